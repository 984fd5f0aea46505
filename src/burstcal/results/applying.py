"""A saved model on new images, and moving it to a new region."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.labelled import Labelled
from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import Sample, has_both_outcomes
from burstcal.errors import InputError, counted, listed
from burstcal.fitting.auditing import bound_to, with_audit
from burstcal.fitting.checks.drift import difference, mix_of
from burstcal.fitting.checks.metrics import OFF
from burstcal.fitting.fingerprint import is_version_1
from burstcal.fitting.fitting import CheckedSample, move_model, refuted_promises
from burstcal.fitting.model import Model
from burstcal.models.context import CONTEXT_WARNING
from burstcal.notices import ALL_NUMBERS, Notice, Numbers
from burstcal.options import Reading, TableSource, Update
from burstcal.reading.loading import load_survey
from burstcal.results.assembling import Assembled, Job, assemble
from burstcal.results.summary import FitSettings
from burstcal.survey.block import Block
from burstcal.survey.profile import FAINTEST
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

_REFIT = "Check the model on new labels with --labels, or refit with `burstcal run`."


def apply_model(
    saved: Model, survey: Survey, labelled: Labelled | None, job: Job, workers: Workers
) -> Assembled:
    asked = msgspec.convert(job.settings, FitSettings)
    model = here = _brought_to(survey, saved)
    ledger, block, checked = Ledger.blank(survey.classes), None, None
    notices: list[Notice] = []
    inputs = [*job.inputs, *survey.inputs]
    if labelled:
        ledger, block, population = labelled.ledger, labelled.block, survey.profile.n_usable
        notices, inputs = list(labelled.notices), [*inputs, *labelled.inputs]
        sample = (
            labelled.required_sample(population)
            if asked.update
            else ledger.random_sample(block, population)
        )
        if sample and _is_fresh(sample, model, asked.update, notices):
            model, checked = _moved(here, survey, sample, asked, workers)
        refit = partial(_refit, here, survey, block, asked, workers)
        model, of_audit = with_audit(model, survey, ledger, block, refit, workers)
        notices += of_audit
    if not asked.update:
        audited = model.policy != here.policy
        notices += _differences(survey, model, is_checked=checked is not None or audited)
        notices += _refuted(model, checked, asked.seed) if checked and not audited else []
    notices = [*survey.warnings, *notices, *([CONTEXT_WARNING] if model.calibrator.context else [])]
    job = replace(job, inputs=inputs)
    return assemble(job, survey, model, ledger, block, checked, workers, notices)


def survey_for(
    model: Model, sources: list[TableSource], reading: Reading, workers: Workers
) -> Survey:
    """Read as at the model's fit."""
    survey = load_survey(sources, _as_at_the_fit(reading, model), workers, model.classes)
    _require_same_gap(survey, model)
    return survey


def _brought_to(survey: Survey, saved: Model) -> Model:
    """Its promises were made of one survey. On any other, only its thresholds are left."""
    model = bound_to(saved, survey)
    if not is_version_1(saved.fingerprint):
        is_own = model.fingerprint == saved.fingerprint
    else:  # format version 1 does not name its survey
        ids = pl.Series([name for name, _ in saved.fitted_on], dtype=pl.String).implode()
        seen = saved.fitted_among(survey.sequences.filter(pl.col("sequence").is_in(ids)).collect())
        is_own = len(seen) == len(saved.fitted_on) and mix_of(survey.profile) == saved.score_mix
    return model if is_own else msgspec.structs.replace(model, policy=model.policy.carried_over())


def _moved(
    model: Model, survey: Survey, sample: Sample, asked: FitSettings, workers: Workers
) -> tuple[Model, CheckedSample]:
    model, checked = move_model(
        model, survey, sample, asked.update, asked.holdout, asked.seed, workers
    )
    return bound_to(model, survey), checked


def _refit(
    model: Model, survey: Survey, block: Block, asked: FitSettings, workers: Workers, ledger: Ledger
) -> Model | None:
    sample = ledger.random_sample(block, survey.profile.n_usable)
    can_move = asked.update and sample and has_both_outcomes(sample)
    return _moved(model, survey, sample, asked, workers)[0] if sample and can_move else model


def _refuted(model: Model, checked: CheckedSample, seed: int) -> list[Notice]:
    """What new labels show of a model that was not moved to them."""
    advice = "Move the model to them with --update, or refit it with `burstcal run`."
    if checked.assessment.metrics.calibration == OFF:
        text = f"The model does not fit the labels of these images. {advice}"
        return [Notice("misfit", text, ("probabilities", "promises"))]
    return [
        Notice("refuted-promise", f"{text} {advice}", ("promises",))
        for text in refuted_promises(model.policy, checked, seed)
    ]


def _as_at_the_fit(reading: Reading, model: Model) -> Reading:
    changes: dict[str, TableSource] = {"gap": model.gap if reading.gap is None else reading.gap}
    if reading.class_map is None and model.class_map:
        changes["class_map"] = pl.DataFrame(
            {"from": list(model.class_map), "to": list(model.class_map.values())}
        )
    return replace(reading, **changes)


def _require_same_gap(survey: Survey, model: Model) -> None:
    if None not in (survey.gap, model.gap) and survey.gap != model.gap:
        raise InputError(
            f"The model was fitted on bursts grouped with --gap {model.gap:g}, not "
            f"{survey.gap:g}. Leave out --gap, or refit with `burstcal run`."
        )


def _differences(survey: Survey, model: Model, is_checked: bool) -> Iterator[Notice]:
    """Where labels of these images have checked the model, they say more than the scores can."""
    profile, mix, floor = survey.profile, model.score_mix, model.calibrator.floor
    advice = "" if is_checked else f" {_REFIT}"
    doubts: tuple[Numbers, ...] = () if is_checked else ("promises",)
    if survey.classifier and model.classifier not in (None, survey.classifier):
        yield Notice(
            "other-classifier",
            f"These scores come from {survey.classifier}, and the model was fitted on "
            f"{model.classifier}.{advice}",
            () if is_checked else ALL_NUMBERS,
        )
    if new := survey.classes[len(model.classes) :]:
        yield Notice(
            "new-classes",
            f"The model was not fitted with {listed(new)}. Their probabilities are unchecked, "
            "and they are never accepted. Pass --labels with --update, or refit with "
            "`burstcal run`.",
        )
    expected = np.array(mix.over_half) * profile.n_usable / max(1, sum(mix.by_largest))
    if gone := [model.classes[k] for k in np.flatnonzero(expected >= 5) if not profile.claimed[k]]:
        yield Notice(
            "missing-classes",
            f"No image here is scored for {listed(gone)}, though that was common at the fit. "
            "If the classes were renamed, pass --class-map.",
        )
    if shifted := difference(mix_of(profile), mix, model.classes):
        text = f"These bursts are scored unlike those of the fit: {shifted} then.{advice}"
        yield Notice("other-scores", text, doubts)
    if floor > 50 * FAINTEST and profile.smallest_score < floor:
        yield Notice(
            "other-scores",
            f"Scores here go down to {profile.smallest_score:.3g}, and were cut off near "
            f"{2 * floor:.3g} at the fit.{advice}",
            doubts,
        )


def _is_fresh(sample: Sample, model: Model, update: Update | None, warnings: list[Notice]) -> bool:
    seen = model.fitted_among(sample.block.sequences)
    fault = (
        f"The model was fitted on {counted(len(seen), 'burst')} of these labels, so they "
        "cannot check it."
    )
    if seen and update:
        raise InputError(f"{fault} Pass new labels only, or refit on all with `burstcal run`.")
    if seen:
        warnings.append(Notice("labels-of-the-fit", f"{fault} They correct their own bursts only."))
    return not seen
