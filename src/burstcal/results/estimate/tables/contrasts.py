"""contrasts.csv: one group's rate over another's. Periods are compared on the sites of both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from burstcal.posterior.plausible import SURVEYS
from burstcal.results.estimate.groupings import Grouping
from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.ratios import FEWEST_SITES, WIDEST, rate_ratio
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally, frame_of
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Floats, Integers, sum_by

# With more groups, each is set against the one with the most trap-days only.
MOST_PAIRED_GROUPS = 12
_SURVEYS_BY_SITE = 25  # enough to tell how unevenly the events fall
TOO_SPARSE = "cannot be compared: too few events, or most of them at one or two sites"
NO_SHARED_SITE = "cannot be compared: no site ran in both periods"
FEW_SITES = f"no interval: under {FEWEST_SITES} sites"
ONE_SIDED = "only one end is known: a group has few events or none"
OTHER_TIMES = "the groups differ in both sites and dates"

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Comparison:
    by: str
    names: tuple[str, str]  # the later period comes first
    units: Integers
    cells: Integers  # of those units, in `days`
    days: Floats  # side by site
    over_time: bool
    note: str | None

    def at_sites(self, events: Floats) -> Floats:
        """From survey by unit, to survey by side by site."""
        cell = self.days.size * np.arange(len(events))[:, None] + self.cells
        sums = sum_by(cell.ravel(), events[:, self.units].ravel(), len(events) * self.days.size)
        return sums.reshape(-1, *self.days.shape)


class ContrastsTally(TableTally[Rows]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        super().__init__(survey, layout)
        asked = [each for each in layout.groupings if each.contrasted]
        self._comparisons = [one for each in asked for one in _comparisons(each, layout)]
        sides = sparse.lil_array((2 * len(self._comparisons), len(layout.days)))
        for number, each in enumerate(self._comparisons):
            sides[2 * number + each.cells // max(each.days.shape[1], 1), each.units] = 1
        self._sides = sides.tocsr().T

    def count(self, found: Found) -> Counts:
        """Each side's events, and those of each unit in a block's first surveys."""
        if not self._comparisons:
            return []
        sums = found.events_by_unit
        shape = sums.n_surveys, len(self.layout.days)
        events = sparse.csr_array((sums.values, (sums.survey, sums.unit)), shape)
        some = events[: max(1, sums.n_surveys * _SURVEYS_BY_SITE // SURVEYS)]
        sides = sparse.csr_array(events @ self._sides)
        return [sides.toarray().reshape(shape[0], -1, 2), some.toarray()]

    def of_class(self, subject: Subject, counts: Counts) -> Rows:
        if not (counts and subject.basis.is_drawn and subject.events):
            return []
        rows, typical = [], subject.total(counts[0])[0]
        for number, each in enumerate(self._comparisons):
            figures, note = np.full(3, np.nan), each.note
            if typical[number].any():
                events = each.at_sites(counts[1])
                found = rate_ratio(typical[number], counts[0][:, number], events, each.days)
                figures, why = _readable(found)
                figures, note = subject.shown(figures), why or note
            elif note != NO_SHARED_SITE:
                continue
            shared = each.days.shape[1] if each.over_time else None
            rows += [
                (subject.name, each.by, *names, note, *values, shared, later)
                for names, values, later in _both_ways(each.names, figures)
            ]
        return rows

    def frames(self, parts: Sequence[tuple[Subject, Rows]]) -> dict[str, pl.DataFrame]:
        """A ratio to no events at all is blank."""
        rows = (row for _, rows in parts for row in rows)
        table = frame_of(
            rows, "class,by,group,against,note", "ratio,lower,upper,shared_sites,later"
        )
        finite = (
            pl.when(pl.col(name).is_finite()).then(name) for name in ("ratio", "lower", "upper")
        )
        shared = pl.col("shared_sites")
        return {
            "contrasts": table.select(
                *("class", "by", "group", "against"),
                *finite,
                shared.cast(pl.Int64),
                later=pl.when(shared.is_not_null()).then(pl.col("later") > 0),
                note="note",
            )
        }


def _both_ways(
    names: tuple[str, str], figures: Floats
) -> Iterator[tuple[tuple[str, str], Floats, float]]:
    yield names, figures, 1.0
    with np.errstate(divide="ignore"):
        turned = 1 / figures[[0, 2, 1]]
    yield (names[1], names[0]), turned, 0.0


def _readable(figures: Floats) -> tuple[Floats, str | None]:
    """Of a very wide interval, only an end that shows a difference is given."""
    ratio, lower, upper = figures
    if np.isnan(lower):
        return figures, FEW_SITES
    if upper < WIDEST * lower:
        return figures, None
    if lower > 1:
        return np.array([ratio, lower, np.nan]), ONE_SIDED
    if upper < 1:
        return np.array([ratio, np.nan, upper]), ONE_SIDED
    return np.full(3, np.nan), TOO_SPARSE


def _comparisons(grouping: Grouping, layout: Layout) -> Iterator[Comparison]:
    groups = np.flatnonzero(~grouping.withheld & (grouping.days > 0))
    units = {each: np.flatnonzero((grouping.group == each) & (layout.days > 0)) for each in groups}
    pairs = list(combinations(groups, 2))
    if len(groups) > MOST_PAIRED_GROUPS:
        largest = groups[grouping.days[groups].argmax()]
        pairs = [(each, largest) for each in groups if each != largest]
    for pair in pairs:
        sides = [(grouping.names[each], units[each]) for each in pair]
        yield _comparison(grouping, sides, layout)


def _comparison(
    grouping: Grouping, sides: list[tuple[str, Integers]], layout: Layout
) -> Comparison:
    """A site is in two groups only at different times, so groups that share sites are periods."""
    site = layout.by_site.group
    shared = np.intersect1d(site[sides[0][1]], site[sides[1][1]])
    dates = [layout.dates[:, units] for _, units in sides]
    apart = min(each[1].max() for each in dates) <= max(each[0].min() for each in dates)
    over_time = grouping.is_calendar or len(shared) >= (1 if apart else FEWEST_SITES)
    note = OTHER_TIMES if apart and not over_time else None
    if over_time:
        kept = [(name, units[np.isin(site[units], shared)]) for name, units in sides]
        sides, note = (kept, None) if len(shared) else (sides, NO_SHARED_SITE)
        sides.sort(
            key=lambda side: -np.average(layout.dates[0, side[1]], weights=layout.days[side[1]])
        )
    units = np.concatenate([each for _, each in sides])[: 0 if note == NO_SHARED_SITE else None]
    sites, column = np.unique(site[units], return_inverse=True)
    cells = column + len(sites) * (np.arange(len(units)) >= len(sides[0][1]))
    days = sum_by(cells, layout.days[units], 2 * len(sites)).reshape(2, len(sites))
    return Comparison(grouping.by, (sides[0][0], sides[1][0]), units, cells, days, over_time, note)
