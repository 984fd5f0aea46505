"""A label budget in plain words."""

from collections.abc import Iterator

import msgspec

from burstcal.report.numbers import aligned, percent, whole
from burstcal.tools.budget.summary import BudgetSummary

_CLASSES_SHOWN = 15


def budget_text(summary: BudgetSummary) -> str:
    return "\n\n".join([*_answer(summary), *_tables(summary)])


def _answer(summary: BudgetSummary) -> Iterator[str]:
    if summary.labels is None:
        yield (
            "Not enough labels to estimate a budget: it takes 10 right and 10 wrong scores that "
            "overlap."
        )
    else:
        interval = ""
        if summary.labels_lower is not msgspec.UNSET:
            upper = whole(summary.labels_upper) if summary.labels_upper else "no limit"
            interval = f" (95% interval {whole(summary.labels_lower)} to {upper})"
        yield (
            f"Label about {summary.labels:,} bursts in all{interval}.\n"
            f"That gives a chance of {percent(summary.chance)} that a recalibration lands "
            f"within {percent(summary.tolerance)} of slope 1."
        )
    if summary.pilot:
        yield (
            f"From a pilot of {summary.pilot.labels:,} labelled bursts, out of "
            f"{summary.pilot.sequences:,}."
        )
    else:
        bursts = summary.bursts or {}
        assumed = ", ".join(f"{name} = {value:g}" for name, value in bursts.items())
        yield (
            f"From simulated bursts of one class with {assumed}.\nYour classifier will differ: "
            "label 100 bursts, and pass the result as a pilot."
        )


def _tables(summary: BudgetSummary) -> Iterator[str]:
    tables = summary.tables
    if "chances" in tables:
        yield aligned(
            [
                ["Labels", "chance"],
                *([whole(r["labels"]), f"{r['chance']:.2f}"] for r in tables["chances"]),
            ]
        )
        rows = (
            [row["criterion"], f"{row['width']:g}", whole(row["labels"])] for row in tables["riley"]
        )
        yield "To validate (Riley et al. 2021):\n" + aligned(
            [["95% interval on", "width", "labels"], *rows]
        )
    lines = [
        (
            f"To accept at a precision of {percent(summary.precision)}, with "
            f"{percent(summary.confidence)} confidence:"
        )
    ]
    for row in tables["acceptance"][:_CLASSES_SHOWN]:
        more = f" with about {row['more_labels']:,} more labels" if row["more_labels"] else ""
        lines.append(f"- {row['class']}: {row['finding']}{more}.")
    yield "\n".join(lines)
