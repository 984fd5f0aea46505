from pathlib import Path

import burstcal
from burstcal import options
from burstcal.cli.flags import DEFAULT_READING, Output, ReadingFlags, keywords
from burstcal.options import Holdout, ModelName, Rule, Scope


def run(
    scores: list[Path],
    /,
    *,
    labels: list[Path],
    output: Output,
    model: ModelName = "pooled",
    rule: Rule = "mean_logit",
    image_prior: float | None = None,
    calibrate_images: bool = False,
    context: bool = False,
    holdout: Holdout = "sequence",
    precision: float = options.PRECISION,
    recall: float = options.RECALL,
    empty_recall: float = options.EMPTY_RECALL,
    confidence: float = options.CONFIDENCE,
    scope: Scope = "survey",
    seed: int = options.SEED,
    reading: ReadingFlags = DEFAULT_READING,
) -> None:
    """Calibrate a survey: probabilities, decisions, totals and a report.

    Args:
        scores: The classifier's output: one file or many.
        labels: What people found: a sheet, a table or another tool's export. Repeatable.
        output: Folder for the result.
        model: `pooled` shares strength across species; the others repair --rule class by class.
        rule: How a sequence's scores are combined, for the models other than `pooled`.
        image_prior: Share of positive images, for `product`. The default is the mean score.
        calibrate_images: Fit Platt scaling to the image scores before the rule. Needs image labels.
        context: Use neighbouring sequences as evidence. Not for occupancy models.
        holdout: What cross-validation leaves out. `site` tests the model on new cameras.
        precision: Share of the accepted pairs that must be right.
        recall: Share of the true pairs that must be accepted or reviewed.
        empty_recall: Share of the non-empty sequences that must be kept.
        confidence: Of each promise, and of the totals' intervals.
        scope: One promise over all classes, or one for each, which takes far more labels.
        seed: For the folds.
        reading: How to read the survey.
    """
    result = burstcal.run(
        scores,
        labels,
        output,
        model=model,
        rule=rule,
        image_prior=image_prior,
        calibrate_images=calibrate_images,
        context=context,
        holdout=holdout,
        precision=precision,
        recall=recall,
        empty_recall=empty_recall,
        confidence=confidence,
        scope=scope,
        seed=seed,
        **keywords(reading),
    )
    print(result)
