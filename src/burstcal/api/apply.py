"""Using a saved model."""

from pathlib import Path
from typing import Any

from burstcal.api.command_line import command_line
from burstcal.api.projects import result_in
from burstcal.api.result import Result, record_of, saved
from burstcal.errors import InputError
from burstcal.fitting.model import Model
from burstcal.options import (
    SEED,
    Holdout,
    PathLike,
    Reading,
    TableSource,
    Update,
    checks_options,
)
from burstcal.project.loose import labelled_from
from burstcal.reading.loading import score_sources
from burstcal.results.applying import apply_model, survey_for
from burstcal.results.assembling import Job
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.model_file import MODEL
from burstcal.stored.result_folder import read_saved_model
from burstcal.survey.inputs import Input
from burstcal.tabular.publishing import require_folder
from burstcal.tabular.source import Source
from burstcal.workers.pool import workers_for


@checks_options
def apply(
    model: Result | PathLike,
    scores: TableSource,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    update: Update | None = None,
    holdout: Holdout = "sequence",
    seed: int = SEED,
    **reading: Any,
) -> Result:
    """Use a saved model on new images.

    A random sample of `labels` checks the model and gives the totals their intervals. With
    `update` it also moves the model to the new data, and sets the thresholds anew.

    Args:
        model: A model.json, or the result or project that holds it.
        scores: The classifier's output: one file or many.
        output: Folder for the result.
        labels: Labels of the new images, to check the model on. Repeatable.
        update: Move the model to the new labels: by a shift, or by a shift and a slope.
        holdout: What cross-validation of an update leaves out.
        seed: For the folds.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        A result like that of `run`.
    """
    require_folder(output)
    if update and labels is None:
        raise InputError(
            "--update needs --labels from the new images. `burstcal sample` draws them."
        )
    fitted, inputs = _opened(result_in(model))
    asked, settings = Reading(**reading), {"update": update, "holdout": holdout, "seed": seed}
    words = command_line(apply, [model, scores], {"labels": labels, **settings}, asked)
    job = Job("apply", settings, inputs, words)
    sources = score_sources(scores)
    files, of_labels = ([], []) if labels is None else read_label_files(labels, asked)
    with workers_for(asked, sources) as workers:
        survey, labelled = survey_for(fitted, sources, asked, workers), None
        if files:
            context = fitted.calibrator.context
            labelled = labelled_from(survey, files, of_labels, asked, workers, context=context)
        assembled = apply_model(fitted, survey, labelled, job, workers)
    return saved(Result(assembled), output)


def _opened(model: Result | PathLike) -> tuple[Model, list[Input]]:
    if isinstance(model, Result):
        return record_of(model).model, []
    path = Path(model) / MODEL if Path(model).is_dir() else Path(model)
    return read_saved_model(path), [
        Input("model", str(path.resolve()), "model", Source(path).checksum())
    ]
