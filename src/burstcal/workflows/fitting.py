"""The small central step: from labelled sequences to a model, its held-out proof and a policy."""

import hashlib
from dataclasses import asdict, dataclass

import msgspec
import numpy as np

from burstcal.decisions.policy import Policy, Targets
from burstcal.decisions.promises import Trial, equal_chances, policy_from
from burstcal.formats.model_file import Model
from burstcal.models import assessment
from burstcal.models.assessment import Assessment, Judge, scored_pairs
from burstcal.models.calibrator import Fitter, Recipe
from burstcal.models.diagnosis import flat
from burstcal.models.drift import mix_of
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.labelled import Labelled, folds_of
from burstcal.models.validation import HeldOut, cross_validate, updater
from burstcal.options import Holdout, Update
from burstcal.stats.arrays import expit, uniform_keys
from burstcal.workflows.loading import Survey

AS_FITTED = "as fitted"


@dataclass(frozen=True)
class Proof:
    """A random sample, rated by models that never saw its labels."""

    labelled: Labelled
    evidence: Evidence
    held: HeldOut
    assessment: Assessment


def fit_model(
    survey: Survey,
    labelled: Labelled,
    recipe: Recipe,
    targets: Targets,
    holdout: Holdout,
    seed: int,
) -> tuple[Model, Proof]:
    fitter, weights = Fitter(recipe, labelled, survey.profile), labelled.fit_weights
    folds = folds_of(labelled.block.sequences, holdout, seed)
    calibrator = fitter.fit(weights)
    held = cross_validate(fitter.fit, fitter.evidence, weights, folds)
    judge = Judge(labelled, fitter.evidence, survey.classes)
    others = assessment.rivals(labelled, survey.profile, recipe, folds)
    found = assessment.assess(judge, held, others, recipe.rule, seed)
    images = assessment.assess_images(labelled, folds, seed)
    found = Assessment(found.figures | images.figures, found.tables | images.tables)
    model = Model(
        classes=survey.classes,
        classifier=survey.classifier,
        gap=survey.gap,
        class_map=dict(survey.class_map),
        score_mix=mix_of(survey.profile),
        calibrator=calibrator,
        policy=held_out_policy(labelled, fitter.evidence, held, targets, seed),
        fitted_on=labelled.block.sequences.select("sequence", "first_image").rows(),
        fingerprint=_fingerprint(asdict(recipe), survey, labelled),
    )
    return model, Proof(labelled, fitter.evidence, held, found)


def move_model(
    model: Model,
    survey: Survey,
    labelled: Labelled,
    update: Update | None,
    holdout: Holdout,
    seed: int,
) -> tuple[Model, Proof]:
    """Check a model on new labels and, with `update`, move it to them."""
    evidence = evidence_of(labelled.block, len(survey.classes), model.calibrator.floor)
    pairs, not_empty = model.calibrator.predict(evidence)
    weights, folds = labelled.fit_weights, folds_of(labelled.block.sequences, holdout, seed)
    updates: tuple[Update, ...] = ("intercept", "platt")
    fits = {each: updater(model.calibrator, each, evidence, labelled) for each in updates}
    ways = {AS_FITTED: HeldOut(pairs.dense(), not_empty)}
    ways |= {name: cross_validate(fit, evidence, weights, folds) for name, fit in fits.items()}
    judge, held = Judge(labelled, evidence, survey.classes), ways[update or AS_FITTED]
    logits = {name: way.logits for name, way in ways.items()}
    found = assessment.assess(judge, held, logits, AS_FITTED, seed)
    found.figures["update"] = {
        "method": update,
        **flat("gain_of_shift", judge.gain(logits["intercept"], logits[AS_FITTED])),
        **flat("gain_of_slope", judge.gain(logits["platt"], logits["intercept"])),
    }
    if update is not None:
        seen = labelled.block.sequences.select("sequence", "first_image").rows()
        model = msgspec.structs.replace(
            model,
            classes=survey.classes,
            classifier=survey.classifier or model.classifier,
            score_mix=mix_of(survey.profile),
            calibrator=fits[update](weights),
            policy=held_out_policy(labelled, evidence, held, model.policy.targets, seed),
            fitted_on=[*model.fitted_on, *seen],
            fingerprint=_fingerprint([model.fingerprint, update], survey, labelled),
        )
    return model, Proof(labelled, evidence, held, found)


def held_out_policy(
    labelled: Labelled, evidence: Evidence, held: HeldOut, targets: Targets, seed: int
) -> Policy:
    keys = uniform_keys(labelled.block.sequences["sequence"], f"thin {seed}")
    rows = equal_chances(labelled.weights, keys)
    trial = Trial(expit(held.logits[rows]), scored_pairs(evidence)[rows], labelled.truth[rows])
    return policy_from(trial, expit(held.not_empty[rows]), labelled.not_empty[rows], targets)


def _fingerprint(recipe: object, survey: Survey, labelled: Labelled) -> str:
    """From what went into the fit, so that rounding on another machine cannot change it."""
    facts = [
        recipe,
        survey.classes,
        mix_of(survey.profile),
        list(labelled.block.sequences["sequence"]),
    ]
    facts += [np.flatnonzero(labelled.truth).tolist(), labelled.fit_weights.round(6).tolist()]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:16]
