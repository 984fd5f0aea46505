"""Spelling numbers for people."""

from collections.abc import Mapping, Sequence
from typing import Any

from burstcal.fitting.checks.records import Flat
from burstcal.results.summary import Total
from burstcal.results.totals import BY_LABELS

NONE = "–"


def number(value: float | None, digits: int = 3) -> str:
    return NONE if value is None else f"{value:z,.{digits}f}"


def whole(value: float | None) -> str:
    return number(value, 0)


def small(value: float | None) -> str:
    """Three significant digits, for figures that may be tiny."""
    return NONE if value is None else f"{value:z.3g}"


def percent(share: float | None) -> str:
    """A target, exactly as it was asked for.

    >>> percent(0.995)
    '99.5%'
    """
    return NONE if share is None else f"{100 * share:.10g}%"


def figure(value: float | None) -> str:
    """A rate or a ratio, to the digits that mean something.

    >>> figure(0.04321), figure(4.321), figure(12.57), figure(1234.5), figure(0)
    ('0.043', '4.32', '12.6', '1,234', '0')
    """
    if value is None:
        return NONE
    if value >= 99.95 or not value:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 0.995 else f"{value:#.2g}"


def spelled(row: Mapping[str, Any], name: str) -> tuple[str, str]:
    """A figure of one of the survey's tables, and its interval if it has one."""
    ends = (row.get(f"{name}_{end}", row.get(end)) for end in ("lower", "upper"))
    value, (lower, upper) = row[name], ends
    spell = whole if isinstance(lower if value is None else value, int) else figure
    if value is None:
        return (f"at least {spell(lower)}" if lower else NONE), ""
    return spell(value), "" if lower == upper else f"{spell(lower)} to {spell(upper)}"


def spelled_ratio(row: Mapping[str, Any]) -> tuple[str, str]:
    """Of `contrasts.csv`. Where only one end is known, that is the figure to quote."""
    lower, upper = row["lower"], row["upper"]
    if (lower is None) == (upper is None):
        return spelled(row, "ratio")
    return (f"at most {figure(upper)}" if lower is None else f"at least {figure(lower)}"), ""


def spelled_total(row: Total) -> tuple[str, str]:
    """Of `counts.csv`. With no model to go by, the range of the random answers is only a check."""
    if row.basis.startswith(BY_LABELS) and (row.upper is None or row.lower != row.upper):
        return (f"at least {whole(row.confirmed)}" if row.confirmed else NONE), ""
    ends = whole(row.lower), whole(row.upper)
    return whole(row.estimate), "" if ends[0] == ends[1] else " to ".join(ends)


def value_of(row: Flat, name: str, digits: int = 2) -> str:
    """A figure, or the reason why there is none."""
    found = row.estimate(name)
    return (found.note or NONE) if found.value is None else number(found.value, digits)


def interval_of(row: Flat, name: str, digits: int = 2) -> str:
    found = row.estimate(name)
    if found.value is None or found.lower is None:
        return ""
    return f"({number(found.lower, digits)} to {number(found.upper, digits)})"


def estimate(row: Flat, name: str, digits: int = 2) -> str:
    return f"{value_of(row, name, digits)} {interval_of(row, name, digits)}".strip()


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for the terminal: the first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
