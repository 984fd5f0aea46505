"""The diagnosis of `check` in plain words."""

from collections.abc import Iterator

from burstcal.errors import counted, listed
from burstcal.fitting.checks.metrics import HOLDS, OFF
from burstcal.fitting.checks.records import RepairFigures
from burstcal.report.numbers import estimate
from burstcal.report.verdict import ANSWERS
from burstcal.results.summary import Verdict
from burstcal.tools.check.summary import CheckSummary

_REPAIRS = {
    "intercept": "a shift of the logit",
    "platt": "Platt scaling (Platt 1999)",
    "isotonic": "isotonic regression (Zadrozny and Elkan 2002)",
}


def of_check(summary: CheckSummary) -> Verdict:
    sections = {
        "Can I use these numbers?": _trust(summary),
        "For which groups?": _groups(summary),
        "What next?": _next_steps(summary),
    }
    return {title: lines for title, found in sections.items() if (lines := list(found))}


def methods_paragraph(summary: CheckSummary) -> str:
    metrics = summary.metrics
    text = (
        f"Calibration was checked with burstcal {summary.burstcal} on "
        f"{counted(metrics.n, 'row')}; the unit is the row. Calibration slope (Cox 1958): "
        f"{estimate(metrics, 'slope')}. Calibration in the large (Van Calster et al. 2019): "
        f"{estimate(metrics, 'in_the_large')}. Brier score (Brier 1950): "
        f"{estimate(metrics, 'brier', 3)}. AUC: {estimate(metrics, 'auc', 3)}. Intervals are 95%"
    )
    cluster = summary.settings.get("cluster")
    text += f", clustered by {cluster}." if cluster else "."
    repair = summary.repair
    if repair and summary.repaired and repair.method != "none":
        text += (
            f" After {_REPAIRS[repair.method]}, {_how(repair)}, the Brier score was "
            f"{estimate(summary.repaired, 'brier', 3)}."
        )
    return text


def _answer(summary: CheckSummary) -> Iterator[str]:
    judged, rows = summary.metrics.calibration, counted(summary.metrics.n, "row")
    off = [str(row.group) for row in summary.groups if row.calibration == OFF]
    if summary.doubts and judged != OFF:
        yield f"No. These {rows} cannot show that the probabilities hold."
    elif off and judged == HOLDS:
        yield (
            f"With care. The probabilities agree with what was found in {rows} taken together, "
            f"but not in every group: {listed(off)}."
        )
    else:
        yield f"{ANSWERS[judged]} in {rows}."
    yield from (str(doubt) for doubt in summary.doubts)


def _trust(summary: CheckSummary) -> Iterator[str]:
    metrics = summary.metrics
    yield from _answer(summary)
    yield (
        f"Calibration slope, ideally 1: {estimate(metrics, 'slope')}. Calibration in the large, "
        f"ideally 0: {estimate(metrics, 'in_the_large')}."
    )
    yield (
        f"The mean gap (ECE) over {counted(metrics.bins or 0, 'bin')} is {metrics.ece:.4f}. "
        f"Chance alone gives {metrics.ece_null_median:.4f}, and up to "
        f"{metrics.ece_null_95:.4f}."
    )
    yield f"Brier score: {estimate(metrics, 'brier', 4)}. AUC: {estimate(metrics, 'auc', 3)}."
    if metrics.slope is not None and metrics.slope_note:
        yield f"For the slope and the level: {metrics.slope_note}."
    if summary.warnings:
        yield "Read the warnings before you rely on them."


def _groups(summary: CheckSummary) -> Iterator[str]:
    by_need: dict[str, list[str]] = {}
    for row in summary.groups:
        by_need.setdefault(str(row.finding), []).append(str(row.group))
    for finding, names in by_need.items():
        yield f"{finding.capitalize()}: {listed(names)}."


def _next_steps(summary: CheckSummary) -> Iterator[str]:
    repair, judged = summary.repair, summary.metrics.calibration
    if summary.doubts:
        yield "Settle the doubt above, and check again."
    if repair is None and summary.doubts:
        return
    if repair is None:
        steps = {HOLDS: "No repair is called for.", OFF: "Try --repair auto."}
        yield steps.get(judged, "Label more rows, drawn at random.")
    elif repair.method == "none":
        advice = "Get more rows, or a better model" if judged == OFF else "Leave them as they are"
        yield f"{advice}: no repair showed a clear held-out gain."
    else:
        gain = estimate(repair, "gain", 4)
        advice = (
            f"Use the column `{repair.column}`."
            if (repair.gain or 0) > 0
            else "It does not help here."
        )
        yield (
            f"Repaired by {_REPAIRS[repair.method]}, {_how(repair)}. Held-out gain in Brier "
            f"score: {gain}. {advice}"
        )


def _how(repair: RepairFigures) -> str:
    rows = repair.calibration_rows
    return "cross-validated" if rows is None else f"fitted on {counted(rows, 'other row')}"
