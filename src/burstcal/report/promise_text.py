"""What a result promises of its decisions, and what each promise covers, in plain words."""

import math
from collections.abc import Iterator

from burstcal.decisions.audit import ROOM
from burstcal.decisions.policy import WITHDRAWN
from burstcal.errors import counted, listed
from burstcal.report.numbers import percent
from burstcal.results.summary import Summary
from burstcal.stats.exact import positives_needed

_CARRIED_OVER, _AUDITED_BY_EYE = "carried over", "audited by eye"
_STRENGTHS = {
    "audited": "audited, so exact",
    _AUDITED_BY_EYE: "audited, so exact if the labellers' error rate is as estimated",
    "cross-validated": "cross-validated, so approximate",
}


def of_promises(summary: Summary) -> Iterator[str]:
    policy = summary.policy
    if all(each.reason == WITHDRAWN for each in policy.accept):
        yield "Every promise is withdrawn. Nothing is accepted unseen, and no image is skipped."
        return
    by_class = policy.targets.scope == "class"
    yield from _class_promises(summary) if by_class else _survey_promises(summary)
    yield _skipping(summary)
    thresholds = [each.threshold for each in (*policy.review, policy.keep)]
    if policy.unnoticed and {*thresholds, *(each.threshold for each in policy.accept)} != {None}:
        yield (
            "These promises are of what the bursts really hold, not of what the labellers said. A "
            "labeller may make the same mistake as the model, and so hide it. The promises allow "
            f"for that in {policy.unnoticed:.1%} of the model's errors, as estimated from the "
            "answers. A mistake that every look repeats cannot be counted."
        )


def random_labels_wanted(summary: Summary) -> int:
    """Roughly how many more would give the survey's missing promises a chance; else 0."""
    policy, sample = summary.policy, summary.labels.sample
    if policy.targets.scope == "class" or not sample or summary.doubts:
        return 0
    (accept,), (review,), targets = policy.accept, policy.review, policy.targets
    needs = [
        (accept.threshold, accept.candidates, targets.precision),
        (review.threshold, review.positives, targets.recall),
        (policy.keep.threshold, policy.keep.positives, targets.empty_recall),
    ]
    ratios = [
        ROOM * positives_needed(recall=share, confidence=targets.confidence) / max(1, count)
        for threshold, count, share in needs
        if threshold is None
    ]
    wanted = sample * (min((each for each in ratios if each > 1), default=1) - 1)
    return min(50 * math.ceil(wanted / 50), summary.survey.sequences - summary.work.labelled)


def _precision(summary: Summary, evidence: str, each: str = "") -> str:
    targets = summary.policy.targets
    claim = f"{percent(targets.precision)} of the accepted pairs are right"
    if evidence == "audited" and summary.policy.unnoticed:
        evidence = _AUDITED_BY_EYE
    return _promise(claim, targets.confidence, evidence, each)


def _recall(summary: Summary, each: str = "") -> str:
    targets = summary.policy.targets
    claim = f"{percent(targets.recall)} of the true pairs are accepted or queued"
    return _promise(claim, targets.confidence, _evidence_of_recall(summary), each)


def _promise(claim: str, confidence: float, evidence: str, each: str) -> str:
    if evidence == _CARRIED_OVER:
        return (
            f"The aim, promised only of the survey of the fit and not of this one, is that {claim}"
        )
    return f"At least {claim}, at {percent(confidence)} confidence{each} ({_STRENGTHS[evidence]})"


def _evidence_of_recall(summary: Summary) -> str:
    """No audit tests a recall, so only labels that the model was fitted or moved on do."""
    is_moved = summary.command == "run" or summary.asked.update
    return "cross-validated" if is_moved else _CARRIED_OVER


def _survey_promises(summary: Summary) -> Iterator[str]:
    (accept,), (review,) = summary.policy.accept, summary.policy.review
    if accept.threshold is None:
        yield f"Nothing is accepted unseen, with {accept.reason}."
    else:
        yield f"{_precision(summary, accept.evidence)}. No single class is covered on its own."
    if review.threshold is None:
        yield f"There is no recall promise: {review.reason}. {_lost(summary)}"
    else:
        yield f"{_recall(summary)}."


def _class_promises(summary: Summary) -> Iterator[str]:
    rows = summary.tables.decisions
    for evidence in ("audited", "cross-validated", _CARRIED_OVER):
        if names := [r.name for r in rows if r.accept_from is not None and r.evidence == evidence]:
            yield f"{_precision(summary, evidence, ' each')}: {listed(names)}."
    reasons: dict[str, list[str]] = {}
    for column, row in sorted(enumerate(rows), key=lambda each: -each[1].to_review):
        if row.accept_from is None:
            reasons.setdefault(summary.policy.shortfall(column), []).append(row.name)
    for reason, names in reasons.items():
        yield f"Never accepted unseen ({reason}): {listed(names)}."
    if names := [row.name for row in rows if not row.no_recall_promise]:
        yield f"{_recall(summary, ' each')}: {listed(names)}."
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
    basis = _evidence_of_recall(summary).replace(_CARRIED_OVER, "at the fit; not promised here")
    losses = [row for row in summary.tables.losses or () if row.lost]
    shown = listed([f"{row.name} ({row.lost} of {row.labelled})" for row in losses], 5)
    lost = f" In the sample, skipping would have lost bursts of {shown}." if losses else ""
    return (
        f"{counted(work.skipped_images, 'image')} can be skipped as empty, keeping at least "
        f"{percent(policy.targets.empty_recall)} of the bursts that are not empty "
        f"({basis}).{lost}"
    )
