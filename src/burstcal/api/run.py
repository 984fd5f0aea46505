"""Calibrating a survey."""

from typing import Any

from burstcal.api.command_line import command_line
from burstcal.api.projects import or_on_a_project, run_project
from burstcal.api.result import Result, saved
from burstcal.decisions.policy import Targets
from burstcal.errors import InputError
from burstcal.models.recipe import Recipe
from burstcal.options import (
    CONFIDENCE,
    EMPTY_RECALL,
    PRECISION,
    RECALL,
    SEED,
    Holdout,
    ModelName,
    PathLike,
    Reading,
    Rule,
    Scope,
    TableSource,
    checks_options,
)
from burstcal.project.idle_options import idle_options
from burstcal.project.loose import labelled_from
from burstcal.reading.loading import load_survey, score_sources
from burstcal.report import figures
from burstcal.results.calibrating import Plan, calibrate_survey
from burstcal.stored.label_sources import read_label_files
from burstcal.tabular.publishing import require_folder
from burstcal.workers.pool import workers_for


@checks_options
@or_on_a_project(run_project)
def run(
    scores: TableSource,
    labels: TableSource = None,
    output: PathLike | None = None,
    *,
    model: ModelName = Recipe.model,
    rule: Rule = Recipe.rule,
    image_prior: float | None = None,
    calibrate_images: bool = False,
    context: bool | None = None,
    holdout: Holdout = "sequence",
    precision: float = PRECISION,
    recall: float = RECALL,
    empty_recall: float = EMPTY_RECALL,
    confidence: float = CONFIDENCE,
    scope: Scope = "survey",
    seed: int = SEED,
    **reading: Any,
) -> Result:
    """Calibrate a survey from a random sample of labelled bursts.

    `scores` and `labels` are each a path, a polars or pandas frame, or a list of these. For one
    class they can be an n-by-m array and n labels, with NaN for none.

    Args:
        scores: A project, which keeps any option given here, or the classifier's output files.
        labels: What people found: a sheet, a table or another tool's export. Repeatable.
        output: Folder for the result. A project has its own, `result`.
        model: `pooled` shares strength across species; the others repair --rule class by class.
        rule: How a burst's scores are combined, for the models other than `pooled`.
        image_prior: Share of positive images, for `product`. The default is the mean score.
        calibrate_images: Fit Platt scaling to the image scores before the rule. Needs image labels.
        context: Use the site, the hour and nearby bursts as evidence. `pooled` does by default.
        holdout: What cross-validation leaves out. `site` tests the model on new cameras.
        precision: Share of the accepted pairs that must be right.
        recall: Share of the true pairs that must be accepted or reviewed.
        empty_recall: Share of the non-empty bursts that must be kept.
        confidence: Of each promise, and of the totals' intervals.
        scope: One promise over all classes, or one for each, which takes far more labels.
        seed: For the folds.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        Probabilities, decisions and totals, with the held-out figures that check them.
    """
    if labels is None:
        raise InputError(
            "No labels were given. Pass --labels, or a project in place of the scores. `burstcal "
            "start` makes a project, and `burstcal sample` writes a sheet to fill in."
        )
    plan = Plan(
        Recipe(model, rule, image_prior, context, calibrate_images),
        Targets(precision, recall, empty_recall, confidence, scope),
        holdout,
        seed,
    )
    require_folder(output)
    asked = Reading(**reading)
    if output is not None:
        figures.import_early()
    words = command_line(run, [scores], {"labels": labels, **plan.settings}, asked)
    sources, (files, inputs) = score_sources(scores), read_label_files(labels, asked)
    with workers_for(asked, sources) as workers:
        survey = load_survey(sources, asked, workers)
        labelled = labelled_from(survey, files, inputs, asked, workers)
        given = {"rule": rule, "image_prior": image_prior, "gap": asked.gap}
        labelled.notices.extend(idle_options(given, survey, plan.recipe))
        assembled = calibrate_survey(survey, labelled, plan, words, workers)
    return saved(Result(assembled), output)
