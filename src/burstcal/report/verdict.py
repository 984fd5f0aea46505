"""A survey's result in plain words: can I use it, for which species, and what comes next?"""

import textwrap
from collections.abc import Iterator

from burstcal.diagnostics.assessment import FITTED
from burstcal.diagnostics.metrics import HOLDS, OFF, TOO_FEW, UNCLEAR
from burstcal.diagnostics.records import Metrics, UpdateGains
from burstcal.errors import counted, listed
from burstcal.formats.stored.summary import Summary, Verdict
from burstcal.report.numbers import aligned, estimate, percent, whole

_TOTALS_SHOWN = 10
ANSWERS = {
    HOLDS: "Yes. The probabilities agree with what was found",
    OFF: "Not as they are. The probabilities disagree with what was found",
    UNCLEAR: "With care. The probabilities are neither confirmed nor ruled out by what was found",
    TOO_FEW: "Not yet. There are not enough labels to check the probabilities",
}


def of_survey(summary: Summary) -> Verdict:
    sections = {
        "Can I use these numbers?": _trust(summary),
        "For which species?": _species(summary),
        "What is decided?": _decisions(summary),
        "What next?": _next_steps(summary),
    }
    return {title: lines for title, found in sections.items() if (lines := list(found))}


def in_lines(verdict: Verdict) -> list[str]:
    bullet = textwrap.TextWrapper(96, initial_indent="- ", subsequent_indent="  ")
    return ["\n".join([title, *map(bullet.fill, lines)]) for title, lines in verdict.items()]


def for_terminal(summary: Summary) -> str:
    survey = summary.survey
    sizes = [counted(getattr(survey, f"{noun}s"), noun) for noun in ("image", "sequence", "site")]
    heading = ", ".join([*sizes, counted(survey.classes, "class", "classes")]) + "."
    if summary.simulated:
        heading = f"Simulated survey: {heading}"
    counts = sorted(summary.tables.counts, key=lambda row: -row.estimate)[:_TOTALS_SHOWN]
    level = percent(summary.policy.targets.confidence)
    rows = [["Sequences with", "estimate", f"{level} interval", "scores over 0.5"]]
    for row in counts:
        interval = row.basis if row.lower is None else f"{whole(row.lower)} to {whole(row.upper)}"
        rows.append([row.name, whole(row.estimate), interval, whole(row.over_half)])
    return "\n\n".join([heading, *in_lines(summary.verdict), aligned(rows)])


def _trust(summary: Summary) -> Iterator[str]:
    if summary.metrics is None:
        yield (
            "They are unchecked here: no labels of these images tested them. Totals are the "
            "model's expectation, with no interval."
        )
        return
    metrics = summary.metrics
    yield (
        f"{ANSWERS[metrics.calibration]} in "
        f"{counted(summary.labels.sample, 'held-out labelled sequence')}."
    )
    if metrics.slope is not None:
        yield (
            f"Calibration slope {estimate(metrics, 'slope')}, ideally 1. Calibration in the large "
            f"{estimate(metrics, 'in_the_large')}, ideally 0."
        )
    raw = [row for row in summary.tables.comparison or () if row.model == "max_prob"]
    if raw and metrics.brier is not None:
        yield (
            f"The squared error (Brier score) is {metrics.brier:.3f}, against "
            f"{raw[0].brier:.3f} for taking each sequence's largest score."
        )
    if summary.update:
        yield _update(summary.update, metrics)
    if summary.warnings:
        yield "Read the warnings before you rely on them."


def _update(update: UpdateGains, metrics: Metrics) -> str:
    shift, slope = (f"{estimate(update, name, 4)}" for name in ("gain_of_shift", "gain_of_slope"))
    gains = (
        f"Held out, a shift lowers the Brier score by {shift}, and a new slope by a further "
        f"{slope}."
    )
    if metrics.calibration == TOO_FEW:
        return "There are not enough labels to tell whether a shift alone is enough."
    if (update.gain_of_slope_lower or 0) > 0:
        return f"A shift alone is not enough: use --update platt. {gains}"
    return f"These labels show no need for more than a shift (--update intercept). {gains}"


def _fitted_classes(summary: Summary) -> list[Metrics]:
    return [row for row in summary.tables.classes or () if row.model == FITTED]


def _species(summary: Summary) -> Iterator[str]:
    rows = sorted(_fitted_classes(summary), key=lambda row: -row.positives)
    titles = {
        HOLDS: "Checked, and they hold",
        OFF: "Checked, and they are off",
        UNCLEAR: "Unclear, so label more",
        TOO_FEW: "Not enough labels to check on their own",
    }
    for judged, title in titles.items():
        if names := [str(row.name) for row in rows if row.calibration == judged]:
            yield f"{title}: {listed(names)}."
    if unscored := summary.labels.never_scored:
        yield f"Labelled, but never scored by the classifier: {listed(unscored)}."


def _decisions(summary: Summary) -> Iterator[str]:
    work, policy, total = summary.work, summary.policy, summary.survey.sequences
    decided, unlabelled = work.accepted + work.rejected, total - work.labelled
    if not unlabelled:
        yield "Every sequence is labelled, so the labels decide."
        return
    yield (
        f"Of {counted(unlabelled, 'unlabelled sequence')}, {work.accepted:,} are accepted, "
        f"{work.rejected:,} rejected and {work.to_review:,} left to review. That saves "
        f"{decided / unlabelled:.0%} of the work."
    )
    by_class = policy.targets.scope == "class"
    yield from _class_promises(summary) if by_class else _survey_promises(summary)
    yield _skipping(summary)
    if summary.command == "apply":
        yield "The policy's promises hold only for data like that of the fit."


def _survey_promises(summary: Summary) -> Iterator[str]:
    targets = summary.policy.targets
    (accept,), (review,) = summary.policy.accept, summary.policy.review
    level = percent(targets.confidence)
    if accept.threshold is None:
        yield f"Nothing is accepted unseen, with {accept.reason}."
    else:
        yield (
            f"At least {percent(targets.precision)} of the accepted pairs are right, at {level} "
            f"confidence ({_strength(accept.evidence)}). No single class is covered on its own."
        )
    if review.threshold is None:
        yield f"There is no recall promise: {review.reason}. {_lost(summary)}"
    else:
        yield (
            f"At least {percent(targets.recall)} of the true pairs are accepted or queued, at "
            f"{level} confidence ({_strength('cross-validated')})."
        )


def _class_promises(summary: Summary) -> Iterator[str]:
    targets, rows = summary.policy.targets, summary.tables.decisions
    level = f"at {percent(targets.confidence)} confidence each"
    for evidence in ("audited", "cross-validated"):
        if names := [r.name for r in rows if r.accept_from is not None and r.evidence == evidence]:
            yield (
                f"At least {percent(targets.precision)} of the accepted pairs are right, "
                f"{level} ({_strength(evidence)}): {listed(names)}."
            )
    reasons: dict[str, list[str]] = {}
    for column, row in sorted(enumerate(rows), key=lambda each: -each[1].to_review):
        if row.accept_from is None:
            reasons.setdefault(summary.policy.shortfall(column), []).append(row.name)
    for reason, names in reasons.items():
        yield f"Never accepted unseen ({reason}): {listed(names)}."
    if names := [row.name for row in rows if not row.no_recall_promise]:
        yield (
            f"At least {percent(targets.recall)} of the true pairs are accepted or queued, "
            f"{level} ({_strength('cross-validated')}): {listed(names)}."
        )
    if len(names) < len(rows):
        yield (
            "There is no recall promise for "
            f"{counted(len(rows) - len(names), 'class', 'classes')}. {_lost(summary)}"
        )


def _lost(summary: Summary) -> str:
    lost = sum(row.expected_lost for row in summary.tables.decisions if row.no_recall_promise)
    return (
        f"Pairs from probability 0.01 up go to review; the model expects {lost:,.1f} true pairs "
        "below that."
    )


def _skipping(summary: Summary) -> str:
    policy, work = summary.policy, summary.work
    if policy.keep.threshold is None:
        return f"No unlabelled image is skipped as empty: {policy.keep.reason}."
    losses = [row for row in summary.tables.losses or () if row.lost]
    shown = listed([f"{row.name} ({row.lost} of {row.labelled})" for row in losses], 5)
    lost = f" In the sample, skipping would have lost sequences of {shown}." if losses else ""
    return (
        f"{counted(work.skipped_images, 'image')} can be skipped as empty, keeping at least "
        f"{percent(policy.targets.empty_recall)} of the sequences that are not empty "
        f"(cross-validated).{lost}"
    )


def _strength(evidence: str) -> str:
    return f"{evidence}, so {'exact' if evidence == 'audited' else 'approximate'}"


def _next_steps(summary: Summary) -> Iterator[str]:
    if summary.work.labelled == summary.survey.sequences:
        yield "Use the model on new images with `burstcal apply`."
        return
    judged = summary.metrics.calibration if summary.metrics else None
    accept = summary.policy.accept
    promised = [each for each in accept if each.threshold is not None]
    if judged is None:
        yield "Label a random sample of these images (`burstcal sample`), and pass it as --labels."
    elif judged == OFF and summary.command == "apply":
        yield "Move the model with --update platt, or refit it with `burstcal run`."
    elif judged == OFF and summary.asked.model != "pooled":
        yield "Try the default model: leave out --model."
    elif judged != HOLDS or not promised:
        yield "Label more: `burstcal budget` says how many, and `burstcal sample` which."
    if judged != OFF and any(row.calibration == OFF for row in _fitted_classes(summary)):
        yield (
            "A class that is off still has a valid interval on its total. Before you use its "
            "probabilities, label more of it: `burstcal sample --favour CLASS`."
        )
    if any(each.evidence == "audited" and each.threshold is None for each in accept):
        yield "To repeat a failed audit, draw a new sample. Topping it up voids the guarantee."
    if any(each.evidence != "audited" for each in promised):
        yield "For an exact precision, label an audit: `burstcal sample --audit` on this result."
    if summary.work.to_review:
        yield "Work through review_queue.csv with `burstcal review`, and add it as --labels."
