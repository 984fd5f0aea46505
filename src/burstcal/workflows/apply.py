"""A saved model on new images, and moving it to a new region."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted, listed
from burstcal.formats.folder import require_folder
from burstcal.formats.model_file import MODEL, Model, read_model
from burstcal.formats.result_folder import Input
from burstcal.formats.source import Source
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.drift import difference, mix_of
from burstcal.models.labelled import Labelled, require_both_outcomes
from burstcal.models.profile import FAINTEST
from burstcal.options import (
    SEED,
    Holdout,
    PathLike,
    Reading,
    ReadingKeywords,
    TableSource,
    Update,
    require_choice,
    require_seed,
)
from burstcal.workflows import loading
from burstcal.workflows.assembling import Job, assemble
from burstcal.workflows.auditing import with_audit
from burstcal.workflows.command_line import command_line, flags_of
from burstcal.workflows.fitting import move_model
from burstcal.workflows.gathering import gather, names_of, require_sample
from burstcal.workflows.loading import Survey
from burstcal.workflows.result import Result, record_of, saved
from burstcal.workflows.workers import workers_for

_REFIT = "Check the model on new labels with --labels, or refit with `burstcal run`."


def apply(
    model: Result | PathLike,
    scores: TableSource,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    update: Update | None = None,
    holdout: Holdout = "sequence",
    seed: int = SEED,
    **reading: Unpack[ReadingKeywords],
) -> Result:
    """Use a model on new scores. It is a `model.json`, its folder, or the result of `run`.

    A random sample of `labels` checks the model and gives the totals their intervals. With
    `update` it also moves the model to the new data, and sets the thresholds anew.
    """
    require_choice("update", update, Update)
    require_choice("holdout", holdout, Holdout)
    require_seed(seed)
    require_folder(output)
    if update and labels is None:
        raise InputError(
            "--update needs --labels from the new images. `burstcal sample` draws them."
        )
    fitted, inputs = _opened(model)
    asked, sources = loading.reading_from(reading), loading.score_sources(scores)
    files, label_inputs = (
        loading.read_label_files(labels, asked) if labels is not None else ([], [])
    )
    settings = {"update": update, "holdout": holdout, "seed": seed}
    flags = flags_of({"labels": labels, **settings}, {"holdout": "sequence", "seed": SEED})
    words = command_line("apply", [model, scores], flags, asked)
    with workers_for(asked, sources) as workers:
        survey = loading.load_survey(
            sources, _as_at_the_fit(asked, fitted), workers, fitted.classes
        )
        _require_same_gap(survey, fitted)
        warnings = [*survey.warnings, *_differences(survey, fitted)]
        gathered = gather(survey, files, fitted.calibrator.context, workers) if files else None
        proof = None
        if gathered is not None:
            if update:
                require_both_outcomes(require_sample(gathered, files), names_of(files))
            if gathered.sample and _is_fresh(gathered.sample, fitted, update, warnings):
                fitted, proof = move_model(fitted, survey, gathered.sample, update, holdout, seed)
            fitted, notes = with_audit(fitted, gathered.block, gathered.labels, survey.classes)
            warnings += [*gathered.warnings, *notes]
        job = Job("apply", settings, [*inputs, *survey.inputs, *label_inputs], words)
        return saved(assemble(job, survey, fitted, gathered, proof, workers, warnings), output)


def _opened(model: Result | PathLike) -> tuple[Model, list[Input]]:
    if isinstance(model, Result):
        return record_of(model).model, []
    path = Path(model) / MODEL if Path(model).is_dir() else Path(model)
    return read_model(path), [Input("model", str(path.resolve()), "model", Source(path).checksum())]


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


def _differences(survey: Survey, model: Model) -> Iterator[str]:
    profile, mix, floor = survey.profile, model.score_mix, model.calibrator.floor
    if survey.classifier and model.classifier not in (None, survey.classifier):
        yield (
            f"These scores come from {survey.classifier}, and the model was fitted on "
            f"{model.classifier}. {_REFIT}"
        )
    if new := survey.classes[len(model.classes) :]:
        yield (
            f"The model was not fitted with {listed(new)}. Their probabilities are unchecked, and "
            f"they are never accepted. {_REFIT}"
        )
    expected = np.array(mix.over_half) * profile.n_usable / max(1, sum(mix.by_largest))
    if gone := [model.classes[k] for k in np.flatnonzero(expected >= 5) if not profile.claimed[k]]:
        yield (
            f"No image here is scored for {listed(gone)}, though that was common at the fit. If "
            "the classes were renamed, pass --class-map."
        )
    if shifted := difference(mix_of(profile), mix, model.classes):
        yield f"These sequences are scored unlike those of the fit: {shifted} then. {_REFIT}"
    if floor > 50 * FAINTEST and profile.smallest_score < floor:
        yield (
            f"Scores here go down to {profile.smallest_score:.3g}, and were cut off near "
            f"{2 * floor:.3g} at the fit. {_REFIT}"
        )
    if model.calibrator.context:
        yield CONTEXT_WARNING


def _is_fresh(sample: Labelled, model: Model, update: Update | None, warnings: list[str]) -> bool:
    seen = model.fitted_among(sample.block.sequences)
    fault = (
        f"The model was fitted on {counted(len(seen), 'sequence')} of these labels, so they "
        "cannot check it."
    )
    if seen and update:
        raise InputError(f"{fault} Pass new labels only, or refit on all with `burstcal run`.")
    if seen:
        warnings.append(f"{fault} They correct their own sequences only.")
    return not seen
