"""The small central step: from a sample to a model, its held-out check and a policy."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from burstcal.answers.sample import Sample
from burstcal.decisions.policy import Policy, Targets
from burstcal.decisions.promises import Trial, equal_chances, policy_from, shortfalls
from burstcal.fitting.beliefs import Beliefs
from burstcal.fitting.checks.assessment import Assessment, Assessor, assess, image_tables, rivals
from burstcal.fitting.checks.bursts import burst_figures
from burstcal.fitting.checks.drift import mix_of
from burstcal.fitting.checks.metrics import flat
from burstcal.fitting.checks.records import UpdateGains
from burstcal.fitting.checks.validation import HeldOut, cross_validate, folds_of
from burstcal.fitting.fingerprint import fingerprint
from burstcal.fitting.labellers import weigh
from burstcal.fitting.model import Model
from burstcal.fitting.training import (
    LeftOut,
    Trained,
    Training,
    fingerprint_of,
    fixed_for,
    scores_of,
    train,
)
from burstcal.models.evidence import Evidence, evidence_of, scored_pairs
from burstcal.models.updating import updater
from burstcal.options import Holdout, Update
from burstcal.stats.arrays import Flags, Floats, expit, uniform_keys
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

AS_FITTED = "as fitted"


@dataclass(frozen=True)
class CheckedSample:
    """A random sample, rated by models that never saw its labels."""

    sample: Sample
    evidence: Evidence
    held: HeldOut
    for_totals: HeldOut
    assessment: Assessment
    # Where answers may err: each class's probability given them, and one truth drawn from that.
    believed: Floats
    judged: Sample
    excess: Floats | float = 0.0  # see `Trained`
    left_out: LeftOut | None = None


def fit_model(
    survey: Survey,
    training: Training,
    targets: Targets,
    holdout: Holdout,
    seed: int,
    workers: Workers,
) -> tuple[Model, CheckedSample]:
    sample, recipe = training.sample, training.recipe
    # The totals correct a model that knows each site's labels, so their residuals must too.
    for_totals: Holdout = "sequence" if training.uses_neighbours else holdout
    by_way = {way: training.folds(way, seed) for way in (holdout, for_totals)}
    trained, folds = train(survey, training, by_way, workers), by_way[holdout]
    evidence, held = trained.evidence, trained.held[holdout]
    beliefs, weighed = _held_out_beliefs(survey, training, trained, held), trained.left_out.weighed
    judged = beliefs.drawn_for(sample, seed) if weighed else sample
    assessor = Assessor(judged, evidence, survey.classes, holdout)
    found = assess(assessor, held, rivals(judged, survey.profile, recipe, folds), recipe.rule, seed)
    tables = found.tables | image_tables(sample, folds, seed, holdout)
    found = replace(found, tables=tables, bursts=burst_figures(sample))
    model = Model(
        classes=survey.classes,
        classifier=survey.classifier,
        gap=survey.gap,
        class_map=dict(survey.class_map),
        score_mix=mix_of(survey.profile),
        calibrator=trained.calibrator,
        policy=held_out_policy(
            sample, evidence, held, targets, seed, weighed.unnoticed if weighed else 0.0
        ),
        fitted_on=[name for part in training.parts for name in _names_in(part)],
        fingerprint=fingerprint_of(training, survey),
    )
    believed, others = beliefs.probability[: len(sample.truth)], trained.held[for_totals]
    return model, CheckedSample(
        sample, evidence, held, others, found, believed, judged, trained.excess, trained.left_out
    )


def _held_out_beliefs(
    survey: Survey, training: Training, trained: Trained, held: HeldOut
) -> Beliefs:
    """The sample's answers are weighed against the logits that they are to check."""
    beliefs, start = Beliefs.as_given(training.parts), trained.left_out.weighed
    if start is None:
        return beliefs
    prior = expit(np.vstack([held.logits, trained.left_out.logits[len(held.logits) :]]))
    return beliefs.after(weigh(start.looks, prior, start, scores=scores_of(survey, training)))


def move_model(
    model: Model,
    survey: Survey,
    sample: Sample,
    update: Update | None,
    holdout: Holdout,
    seed: int,
    workers: Workers,
) -> tuple[Model, CheckedSample]:
    """Check a model on new labels and, with `update`, move it to them."""
    evidence = evidence_of(sample.block, len(survey.classes), model.calibrator.floor)
    calibrator = fixed_for(sample.block, model.calibrator, survey, workers)
    pairs, not_empty = calibrator.predict(evidence)
    weights, folds = sample.fit_weights, folds_of(sample.block.sequences, holdout, seed)
    updates: tuple[Update, ...] = ("intercept", "platt")
    fits = {each: updater(calibrator, each, evidence, sample) for each in updates}
    ways = {AS_FITTED: HeldOut(pairs.dense(), not_empty)}
    ways |= {name: cross_validate(fit, evidence, weights, folds) for name, fit in fits.items()}
    assessor, held = Assessor(sample, evidence, survey.classes, holdout), ways[update or AS_FITTED]
    logits = {name: way.logits for name, way in ways.items()}
    found = assess(assessor, held, logits, AS_FITTED, seed)
    gains = {
        "method": update,
        **flat("gain_of_shift", assessor.gain(logits["intercept"], logits[AS_FITTED])),
        **flat("gain_of_slope", assessor.gain(logits["platt"], logits["intercept"])),
    }
    found = replace(found, update=msgspec.convert(gains, UpdateGains))
    if update is not None:
        moves = fits[update](weights).updates
        model = msgspec.structs.replace(
            model,
            classes=survey.classes,
            classifier=survey.classifier or model.classifier,
            score_mix=mix_of(survey.profile),
            calibrator=msgspec.structs.replace(model.calibrator, updates=moves),
            policy=held_out_policy(sample, evidence, held, model.policy.targets, seed),
            fitted_on=[*model.fitted_on, *_names_in(sample)],
            fingerprint=fingerprint([model.fingerprint, update], mix_of(survey.profile), [sample]),
        )
    return model, CheckedSample(
        sample, evidence, held, held, found, sample.truth.astype(float), sample
    )


def _names_in(sample: Sample) -> list[tuple[str, str]]:
    return sample.block.sequences.select("sequence", "first_image").rows()


def held_out_policy(
    sample: Sample,
    evidence: Evidence,
    held: HeldOut,
    targets: Targets,
    seed: int,
    unnoticed: float = 0.0,
) -> Policy:
    trial, rows = _trial(sample, evidence, held, seed)
    return policy_from(
        trial, expit(held.not_empty[rows]), sample.not_empty[rows], targets, unnoticed
    )


def refuted_promises(policy: Policy, checked: CheckedSample, seed: int) -> list[str]:
    trial, rows = _trial(checked.sample, checked.evidence, checked.held, seed)
    p_not_empty = expit(checked.held.not_empty[rows])
    return list(shortfalls(policy, trial, p_not_empty, checked.sample.not_empty[rows]))


def _trial(sample: Sample, evidence: Evidence, held: HeldOut, seed: int) -> tuple[Trial, Flags]:
    keys = uniform_keys(sample.block.sequences["sequence"], f"thin {seed}")
    rows = equal_chances(sample.weights, keys)
    probability = expit(held.logits[rows])
    return Trial(probability, scored_pairs(evidence)[rows], sample.truth[rows]), rows
