"""Spelling numbers for people."""

from collections.abc import Mapping, Sequence
from typing import Any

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


def estimate(row: Mapping[str, Any], name: str, digits: int = 2) -> str:
    """A figure with its interval, or the reason why there is none."""
    if row[name] is None:
        return str(row[f"{name}_note"] or NONE)
    lower, upper = row[f"{name}_lower"], row[f"{name}_upper"]
    interval = "" if lower is None else f" ({number(lower, digits)} to {number(upper, digits)})"
    return number(row[name], digits) + interval


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for the terminal: the first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
