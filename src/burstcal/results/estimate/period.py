"""The dates to which tables and exports are confined."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import polars as pl

from burstcal.errors import Cure, InputError

_WRITTEN = re.compile(r"([12]\d{3})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")


@dataclass(frozen=True)
class Period:
    """Whole days by the cameras' clocks, with both ends. None leaves an end open.

    >>> print(Period.of("2023", "2024-02"))
    from 2023-01-01 to 2024-02-29
    """

    first_day: date | None = None
    last_day: date | None = None

    @classmethod
    def of(cls, from_: str | date | None, until: str | date | None) -> "Period":
        first, last = _day(from_, "from", closes=False), _day(until, "until", closes=True)
        if first and last and last < first:
            raise InputError(
                f"The period ends on {last}, before it begins on {first}.",
                Cure("Give a later last day", option="until"),
            )
        return cls(first, last)

    @property
    def is_whole(self) -> bool:
        return self.first_day is None and self.last_day is None

    @property
    def opens(self) -> datetime:
        return datetime.combine(self.first_day, time()) if self.first_day else datetime.min

    @property
    def closes(self) -> datetime:
        """The first instant that is outside."""
        if self.last_day is None:
            return datetime.max
        return datetime.combine(self.last_day + timedelta(days=1), time())

    def holds(self, instant: pl.Expr) -> pl.Expr:
        """What has no time is in the whole survey only."""
        return instant.is_between(self.opens, self.closes, closed="left").fill_null(self.is_whole)

    def cut(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows with a `start` and an `end`, shortened to the period. Those outside it go."""
        if self.is_whole:
            return rows
        first, last = ("first", "last") if "first" in rows.columns else ("start", "end")
        inside = rows.filter(pl.col(first) < self.closes, pl.col(last) >= self.opens)
        return inside.with_columns(pl.col("^(start|end|first|last)$").clip(self.opens, self.closes))

    def __str__(self) -> str:
        if self.first_day and self.last_day:
            return f"from {self.first_day} to {self.last_day}"
        if self.first_day:
            return f"from {self.first_day} on"
        return f"up to {self.last_day}" if self.last_day else "at any time"


def _day(given: str | date | None, option: str, *, closes: bool) -> date | None:
    """A year or a month stands for its first day, or with `closes` for its last."""
    if isinstance(given, date):
        return date(given.year, given.month, given.day)
    if given is None or not (text := str(given).strip()):
        return None
    refusal = InputError(
        f"{text!r} is no date.",
        Cure("Write the year first, such as 2023, 2023-04 or 2023-04-30", option=option),
    )
    if not (parts := _WRITTEN.fullmatch(text)):
        raise refusal
    try:
        year, month = int(parts[1]), int(parts[2] or (12 if closes else 1))
        return date(year, month, int(parts[3] or (monthrange(year, month)[1] if closes else 1)))
    except ValueError:
        raise refusal from None
