"""A methods paragraph for a paper, with one run's numbers."""

from collections.abc import Iterator, Mapping

from burstcal.errors import counted, listed
from burstcal.report.numbers import estimate, percent
from burstcal.report.trust import Trust, trust_in
from burstcal.results.summary import Summary
from burstcal.survey.names import name_key

_MODELS = {
    "pooled": (
        "a penalised logistic regression shared across classes, on the level, spread and number "
        "of each burst's scores"
    ),
    "platt": "the {rule} rule followed by Platt scaling for each class (Platt 1999)",
    "isotonic": (
        "the {rule} rule followed by isotonic regression for each class (Zadrozny and Elkan 2002), "
        "or by Platt scaling for a class with under ten positive or negative labels"
    ),
    "intercept": "the {rule} rule followed by a shift of the logit for each class",
    "none": "the {rule} rule, without recalibration",
}
NOT_FOR_PUBLICATION = "Not for publication as it stands: see the verdict."


def methods_paragraph(summary: Summary, class_map: Mapping[str, str] | None = None) -> str:
    is_sound = not summary.doubts and trust_in(summary) != Trust.NOT_YET
    return " ".join(
        [
            *([] if is_sound else [NOT_FOR_PUBLICATION]),
            *of_scores(summary),
            *of_merges(class_map or {}),
            *of_answers(summary),
            of_model(summary),
            *_checks(summary),
            *_policy(summary),
        ]
    )


def of_scores(summary: Summary) -> Iterator[str]:
    survey = summary.survey
    if summary.simulated:
        yield "These data are simulated."
    rule = "as they were grouped in the classifier's output"
    if survey.gap is not None:
        rule = f"split at pauses of over {survey.gap:g} s"
    yield (
        f"The {survey.images:,} images from {counted(survey.sites, 'site')} were scored by "
        f"{survey.classifier or '[name and version of the classifier]'}, and formed "
        f"{counted(survey.sequences, 'burst')} (sequences), {rule}."
    )


def of_merges(class_map: Mapping[str, str]) -> Iterator[str]:
    """
    >>> print(*of_merges({"roe": "deer", "red": "deer", "deer": "Deer", "moggy": "cat"}))
    Classes were merged or renamed: roe, red as deer; moggy as cat.
    """
    merged: dict[str, list[str]] = {}
    for name, meant in class_map.items():
        if name != name_key(meant):
            merged.setdefault(meant, []).append(name)
    if merged:
        told = "; ".join(f"{listed(names, 30)} as {meant}" for meant, names in merged.items())
        yield f"Classes were merged or renamed: {told}."


def of_answers(summary: Summary) -> Iterator[str]:
    labels, answered = summary.labels, summary.work.labelled
    if answered == summary.survey.sequences:
        yield "Every burst was labelled."
    elif answered:
        weighted = " (weighted by their inverse chances of selection)" if labels.weighted else ""
        ways = {
            f"taken as a random sample{weighted}": min(labels.sample, answered),
            "chosen by the model where an answer would most improve the tables": labels.aimed,
            "taken from the records that the model left undecided": labels.queue,
            "drawn at random from the accepted records": labels.audit,
            "picked by a person, and not used to fit the model": labels.chosen,
        }
        told = "; ".join(f"{count:,} {way}" for way, count in ways.items() if count)
        yield f"Of the bursts, {answered:,} were labelled: {told}."
    if summary.labellers:
        people = summary.labellers.people
        rates = ", ".join(f"{each.error_rate:.1%}" for each in people)
        yield (
            f"That took {sum(each.answers for each in people):,} answers by "
            f"{counted(len(people), 'labeller')}, of which "
            f"{sum(each.second_looks for each in people):,} were second looks. The model allowed "
            f"for wrong answers, estimated at {rates}."
        )


def of_model(summary: Summary) -> str:
    settings = summary.asked
    if settings.model is None:
        parts = ["a model that had been fitted earlier"]
        parts += [f"with a logistic update ({settings.update})"] if settings.update else []
    else:
        parts = [_MODELS[settings.model].format(rule=settings.rule)]
        parts += ["and on the other bursts of its site and their times"] if settings.context else []
        parts += ["after Platt scaling of the image scores"] if settings.calibrate_images else []
    return (
        f"The probability that a burst holds each class was estimated with burstcal "
        f"{summary.burstcal}, by {', '.join(parts)}."
    )


def _checks(summary: Summary) -> Iterator[str]:
    if summary.metrics is None:
        yield "It was not validated on these images, and totals are sums of its probabilities."
        return
    metrics, settings = summary.metrics, summary.asked
    unit = "burst" if settings.holdout == "sequence" else settings.holdout
    refitted = summary.command == "run" or settings.update
    how = f"In cross-validation by {unit} (up to 5 folds)" if refitted else "On these"
    if metrics.slope is None:
        yield "They were too few to estimate a calibration slope."
    else:
        yield (
            f"{how}, over {metrics.n:,} scored burst-class pairs, the calibration slope "
            f"(Cox 1958) was {estimate(metrics, 'slope')}, calibration in the large (Van Calster "
            f"et al. 2019) {estimate(metrics, 'in_the_large')} and the AUC "
            f"{estimate(metrics, 'auc', 3)}. The Brier score (Brier 1950), summed over classes, "
            f"was {estimate(metrics, 'brier', 3)} per burst. These 95% intervals are clustered "
            f"by {unit}."
        )
    if summary.labels.aimed and settings.context:
        yield "Only random labels served in the checks; each fold was kept from later aimed ones."
    if all(row.estimate is None for row in summary.tables.counts):
        return
    yield (
        "Totals and their intervals are those of complete surveys drawn from the model. They were "
        f"checked against {percent(summary.policy.targets.confidence)} intervals from summed "
        "probabilities plus weighted held-out residuals (prediction-powered inference; "
        "Angelopoulos et al. 2023)."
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
