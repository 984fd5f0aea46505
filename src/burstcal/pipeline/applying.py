"""A saved model on new images, and moving it to a new region."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from burstcal.diagnostics.drift import difference, mix_of
from burstcal.diagnostics.representativeness import sample_warnings
from burstcal.errors import InputError, counted, listed
from burstcal.formats.stored.model import Model
from burstcal.formats.stored.summary import Settings
from burstcal.labels.ledger import Ledger
from burstcal.labels.sample import Sample
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.profile import FAINTEST
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource, Update
from burstcal.pipeline.assembling import Assembled, Job, assemble
from burstcal.pipeline.auditing import with_audit
from burstcal.pipeline.fitting import move_model
from burstcal.pipeline.gathering import labelled_block, ledger_of, read_label_files, require_sample
from burstcal.pipeline.loading import Survey, load_survey, score_sources
from burstcal.pipeline.workers import workers_for

_REFIT = "Check the model on new labels with --labels, or refit with `burstcal run`."


def apply_model(
    model: Model, scores: TableSource, labels: TableSource, reading: Reading, job: Job
) -> Assembled:
    asked, sources = msgspec.convert(job.settings, Settings), score_sources(scores)
    files, label_inputs = read_label_files(labels, reading) if labels is not None else ([], [])
    with workers_for(reading, sources) as workers:
        survey = load_survey(sources, _as_at_the_fit(reading, model), workers, model.classes)
        _require_same_gap(survey, model)
        notices = [*survey.warnings, *_differences(survey, model)]
        ledger, checked = Ledger.blank(survey.classes), None
        if files:
            ledger, of_labels = ledger_of(survey, files)
            block = labelled_block(survey, ledger, model.calibrator.context, workers)
            sample = ledger.random_sample(block, survey.profile.n_usable)
            if asked.update:
                require_sample(sample, ledger, files)
            if sample and _is_fresh(sample, model, asked.update, notices):
                model, checked = move_model(
                    model, survey, sample, asked.update, asked.holdout, asked.seed
                )
            model, of_audit = with_audit(model, ledger, block)
            notices += [*of_labels, *sample_warnings(ledger, block, survey.profile), *of_audit]
        job = replace(job, inputs=[*job.inputs, *survey.inputs, *label_inputs])
        return assemble(job, survey, model, ledger, checked, workers, notices)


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
            f"The model was fitted on sequences grouped with --gap {model.gap:g}, not "
            f"{survey.gap:g}. Leave out --gap, or refit with `burstcal run`."
        )


def _differences(survey: Survey, model: Model) -> Iterator[Notice]:
    profile, mix, floor = survey.profile, model.score_mix, model.calibrator.floor
    if survey.classifier and model.classifier not in (None, survey.classifier):
        yield Notice(
            "other-classifier",
            f"These scores come from {survey.classifier}, and the model was fitted on "
            f"{model.classifier}. {_REFIT}",
        )
    if new := survey.classes[len(model.classes) :]:
        yield Notice(
            "new-classes",
            f"The model was not fitted with {listed(new)}. Their probabilities are unchecked, "
            f"and they are never accepted. {_REFIT}",
        )
    expected = np.array(mix.over_half) * profile.n_usable / max(1, sum(mix.by_largest))
    if gone := [model.classes[k] for k in np.flatnonzero(expected >= 5) if not profile.claimed[k]]:
        yield Notice(
            "missing-classes",
            f"No image here is scored for {listed(gone)}, though that was common at the fit. "
            "If the classes were renamed, pass --class-map.",
        )
    if shifted := difference(mix_of(profile), mix, model.classes):
        yield Notice(
            "other-scores",
            f"These sequences are scored unlike those of the fit: {shifted} then. {_REFIT}",
        )
    if floor > 50 * FAINTEST and profile.smallest_score < floor:
        yield Notice(
            "other-scores",
            f"Scores here go down to {profile.smallest_score:.3g}, and were cut off near "
            f"{2 * floor:.3g} at the fit. {_REFIT}",
        )
    if model.calibrator.context:
        yield CONTEXT_WARNING


def _is_fresh(sample: Sample, model: Model, update: Update | None, warnings: list[Notice]) -> bool:
    seen = model.fitted_among(sample.block.sequences)
    fault = (
        f"The model was fitted on {counted(len(seen), 'sequence')} of these labels, so they "
        "cannot check it."
    )
    if seen and update:
        raise InputError(f"{fault} Pass new labels only, or refit on all with `burstcal run`.")
    if seen:
        warnings.append(
            Notice("labels-of-the-fit", f"{fault} They correct their own sequences only.")
        )
    return not seen
