"""What a table is: something that counts one class in blocks of plausible surveys."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from burstcal.posterior.plausible import Chances, Records, interval
from burstcal.results.estimate.events import independent
from burstcal.results.estimate.groupings import Grouping
from burstcal.results.estimate.layout import Layout
from burstcal.results.fitted import Basis, FittedSurvey
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts, sum_by

Part = TypeVar("Part")
Counts = Sequence[NDArray[Any]]  # each has the surveys on its first axis
ENDS = ("", "_lower", "_upper")
_SHOWN = {Basis.UNCHECKED: [0], Basis.SEEN: [1], Basis.CONTRADICTED: [1], Basis.WITHHELD: []}


@dataclass(frozen=True)
class Subject:
    """A class, once its surveys are drawn."""

    chances: Chances
    basis: Basis
    # Its expected sequences over their mean in the draws. Times this, a mean loses most of the
    # draws' own chance, and agrees with the result's totals.
    scale: float
    events: int  # to rank the classes by

    @property
    def name(self) -> str:
        return self.chances.name

    def shown(self, figures: Floats) -> Floats:
        """Of an estimate and the two ends of its interval, those that the basis allows."""
        allowed, left = _SHOWN.get(self.basis, [0, 1, 2]), np.full(figures.shape, np.nan)
        left[allowed] = figures[allowed]
        return left

    def total(self, counts: Floats) -> Floats:
        """The whole number expected of something that adds up, and its interval."""
        mean, lower, upper = interval(counts)
        return np.round([np.clip(mean * self.scale, lower, upper), lower, upper])


@dataclass(frozen=True)
class Found:
    """A class's records within the period, in a block of plausible surveys."""

    chances: Chances
    records: Records
    layout: Layout
    random: np.random.Generator

    @cached_property
    def triggered(self) -> Records:
        """The records that can be events."""
        return within(self.records, self.layout.countable)

    @cached_property
    def firsts(self) -> Integers:
        """Where in `triggered` each event begins."""
        records, layout = self.triggered, self.layout
        place = records.survey * layout.sequences.n_sites + layout.sequences.site[records.row]
        seconds = layout.sequences.seconds[records.row]
        return np.flatnonzero(independent(place, seconds, layout.asked.minutes))

    @cached_property
    def events(self) -> Records:
        records = self.triggered
        return Records(records.survey[self.firsts], records.row[self.firsts], records.n_surveys)

    @cached_property
    def events_by_unit(self) -> "Sums":
        return Sums.of(self.events, self.layout)

    @cached_property
    def records_by_unit(self) -> "Sums":
        """They tell where the class is, so events serve where every record can be one."""
        if self.triggered is self.records:
            return self.events_by_unit
        return Sums.of(self.records, self.layout)

    def by_row(self, values: NDArray[Any], otherwise: int) -> NDArray[np.int16]:
        """A small whole number for each listed pair, as one for each sequence."""
        spread = np.full(len(self.layout.sequences), otherwise, dtype=np.int16)
        spread[self.chances.row] = values
        return spread


@dataclass(frozen=True)
class Sums:
    """Of records, for each survey and unit that has any. A unit may come more than once."""

    survey: Integers
    unit: Integers
    starts: Integers  # among the records
    values: Integers
    n_surveys: int

    @classmethod
    def of(cls, records: Records, layout: Layout) -> "Sums":
        unit = layout.unit[records.row]
        starts = run_starts(records.survey, unit)
        sizes = np.diff(starts, append=len(unit))
        return cls(records.survey[starts], unit[starts], starts, sizes, records.n_surveys)

    def by(self, grouping: Grouping, values: Integers | None = None) -> Floats:
        """Survey by group: the records, or the sum of their `values`."""
        sums = self.values if values is None else np.add.reduceat(values, self.starts)
        width = len(grouping.names) + 1
        cell = self.survey * width + (grouping.group + 1)[self.unit]
        return sum_by(cell, sums, self.n_surveys * width).reshape(-1, width)[:, 1:]


class TableTally(ABC, Generic[Part]):
    """Classes are counted side by side on threads, so only `__init__` may set anything."""

    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        self.survey, self.layout = survey, layout

    @abstractmethod
    def count(self, found: Found) -> Counts:
        """What the table needs of each survey in a block."""

    @abstractmethod
    def of_class(self, subject: Subject, counts: Counts) -> Part:
        """From the counts of all blocks, what is kept of the class."""

    @abstractmethod
    def frames(self, parts: Sequence[tuple[Subject, Part]]) -> dict[str, pl.DataFrame]:
        """Each file's table by its name, from the classes' parts. The commonest come first."""


def within(records: Records, sequences: Flags) -> Records:
    if sequences.all() or (wanted := sequences[records.row]).all():
        return records
    return records.take(wanted)


def frame_of(rows: Iterable[Sequence[Any]], text: str, numbers: str) -> pl.DataFrame:
    """With columns named as in a CSV's header. NaN is a blank."""
    schema = dict.fromkeys(text.split(","), pl.String) | dict.fromkeys(numbers.split(","), float)
    return pl.DataFrame(list(rows), schema, orient="row").fill_nan(None)


def with_ends(*names: str) -> list[str]:
    return [name + end for name in names for end in ENDS]
