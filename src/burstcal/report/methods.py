"""A methods paragraph for a paper, with one run's numbers."""

from collections.abc import Iterator

from burstcal.errors import counted
from burstcal.report.numbers import estimate, percent
from burstcal.results.summary import Summary

_MODELS = {
    "pooled": (
        "a penalised logistic regression shared across classes, on the level, spread and number "
        "of each sequence's scores"
    ),
    "platt": "the {rule} rule followed by Platt scaling for each class (Platt 1999)",
    "isotonic": (
        "the {rule} rule followed by isotonic regression for each class (Zadrozny and Elkan 2002), "
        "or by Platt scaling for a class with under ten positive or negative labels"
    ),
    "intercept": "the {rule} rule followed by a shift of the logit for each class",
    "none": "the {rule} rule, without recalibration",
}


def methods_paragraph(summary: Summary) -> str:
    doubt = "Not for publication as it stands: see the doubts in the verdict."
    return " ".join(
        [*[doubt] * bool(summary.doubts), *_fit(summary), *_checks(summary), *_policy(summary)]
    )


def _fit(summary: Summary) -> Iterator[str]:
    survey, settings, labels = summary.survey, summary.asked, summary.labels
    if summary.simulated:
        yield "These data are simulated."
    gap = "" if survey.gap is None else f", split at pauses of over {survey.gap:g} s"
    source = f" by {survey.classifier}" if survey.classifier else ""
    yield (
        f"The {survey.images:,} images, scored{source or ' by a classifier'}, formed "
        f"{counted(survey.sequences, 'sequence')} at {counted(survey.sites, 'site')}{gap}. "
        "The unit that was calibrated is the sequence."
    )
    if settings.model is not None:
        model = _MODELS[settings.model].format(rule=settings.rule)
        model += ", and on the other sequences of its site and their times" * settings.context
        model += ", after Platt scaling of the image scores" * settings.calibrate_images
    else:
        model = "a model that had been fitted earlier"
        model += f", with a logistic update ({settings.update})" if settings.update else ""
    yield (
        f"The probability that a sequence holds each class was estimated with burstcal "
        f"{summary.burstcal}, by {model}."
    )
    if labels.sample:
        weighted = ", weighted by their inverse chances of selection" * labels.weighted
        yield (
            f"Labels of {counted(labels.sample, 'sequence')} were taken as a random "
            f"sample{weighted}."
        )
    if (asked := labels.queue + labels.aimed) and settings.context:
        yield (
            f"Labels of {counted(asked, 'sequence')} that the model had asked for trained it, and "
            "served in no check."
        )
    if labels.aimed and settings.context:
        yield "Each fold of a check was also kept from the aimed labels that were chosen after it."


def _checks(summary: Summary) -> Iterator[str]:
    if summary.metrics is None:
        yield "It was not validated on these images, and totals are sums of its probabilities."
        return
    metrics, settings = summary.metrics, summary.asked
    refitted = summary.command == "run" or settings.update
    how = f"In cross-validation by {settings.holdout} (up to 5 folds)" if refitted else "On these"
    if metrics.slope is None:
        yield "They were too few to estimate a calibration slope."
    else:
        yield (
            f"{how}, over {metrics.n:,} scored sequence-class pairs, the calibration slope "
            f"(Cox 1958) was {estimate(metrics, 'slope')}, calibration in the large (Van Calster "
            f"et al. 2019) {estimate(metrics, 'in_the_large')} and the AUC "
            f"{estimate(metrics, 'auc', 3)}. The Brier score (Brier 1950), summed over classes, "
            f"was {estimate(metrics, 'brier', 3)} per sequence. These 95% intervals are clustered "
            f"by {settings.holdout}."
        )
    if all(row.estimate is None for row in summary.tables.counts):
        return
    yield (
        f"Approximate {percent(summary.policy.targets.confidence)} intervals of totals come from "
        "summed probabilities plus weighted held-out residuals (prediction-powered inference; "
        "Angelopoulos et al. 2023). Totals are the labels plus the other sequences' probabilities, "
        "moved towards that corrected sum where the two disagree."
    )


def _policy(summary: Summary) -> Iterator[str]:
    policy = summary.policy
    targets = policy.targets
    scope = "over all classes together" if targets.scope == "survey" else "for each such class"
    level = f"at {percent(targets.confidence)} confidence"
    evidence = sorted({each.evidence for each in policy.accept if each.threshold is not None})
    if evidence == ["carried over"] and not summary.asked.update:
        yield "Pairs were accepted and rejected by thresholds that had been set on another survey."
        return
    if evidence:
        yield (
            "Where a scan of binomial tests supported a precision of "
            f"{percent(targets.precision)} {scope}, {level}, pairs were accepted without "
            f"review ({' or '.join(evidence)} thresholds)."
        )
    if any(each.threshold is not None for each in policy.review):
        yield (
            "Where labels allowed, pairs were rejected below a cross-validated order statistic "
            f"that keeps a recall of {percent(targets.recall)} {scope}, {level}."
        )
    if any(each.threshold is None for each in policy.review):
        yield "Without a recall bound, pairs were rejected below a probability of 0.01."
