"""Spelling numbers for people."""

from collections.abc import Sequence

from burstcal.fitting.checks.records import Flat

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
