"""Activity over the day: by the clock, by the sun and by group; and the overlap of two classes.

The intervals also allow for which events happened to be caught.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from burstcal.posterior.plausible import SURVEYS, stream_of
from burstcal.results.estimate.curves import BINS, FEWEST_EVENTS, Curves, time_of_day
from burstcal.results.estimate.groupings import MONTH
from burstcal.results.estimate.intervals import resampled_interval
from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.sun import sun_hours
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally, frame_of
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Flags, Floats, Integers

MOST_OVERLAPS, MOST_GROUPS = 40, 12  # classes; groups of one grouping
_STEPS = 48  # of a curve
_FEWER_BINS = 96  # enough for a curve from which no overlap is taken
_CLOCK, _SUN, _GROUPS = ("activity", "", ""), ("activity_sun", "", ""), "activity_groups"
CurveKey = tuple[str, str, str]  # the table, `by` and `group`


@dataclass(frozen=True)
class ClassActivity:
    bands: dict[CurveKey, Floats]  # the density and its ends, by step
    curves: tuple[Curves, Curves] | None  # by the clock: as drawn, and resampled


class ActivityTally(TableTally[ClassActivity]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        """Each of `_cells` sorts the sequences into the bins of some curves. 0 is none."""
        super().__init__(survey, layout)
        self._keys: list[CurveKey] = []
        self._cells: list[tuple[Integers, int, int]] = []
        if not layout.has_times or layout.groupings[0].withheld[0]:
            return
        timed, seconds = layout.sequences.timed, layout.sequences.seconds
        self._add([_CLOCK], timed, time_of_day(seconds), BINS)
        if (known := np.isfinite(hours := _by_the_sun(layout))).any():
            by_sun = time_of_day((3600 * np.nan_to_num(hours)).astype(np.int64), _FEWER_BINS)
            self._add([_SUN], known, by_sun, _FEWER_BINS)
        for each in layout.groupings:
            if each.contrasted and each.by != MONTH and 0 < len(each.names) <= MOST_GROUPS:
                keys, group = [(_GROUPS, each.by, n) for n in each.names], each.group[layout.unit]
                cells = group * _FEWER_BINS + time_of_day(seconds, _FEWER_BINS)
                self._add(keys, timed & (group >= 0) & ~each.withheld[group], cells, _FEWER_BINS)

    def _add(self, keys: list[CurveKey], known: Flags, cells: Integers, bins: int) -> None:
        self._keys += keys
        self._cells.append((np.where(known, cells + 1, 0), len(keys), bins))

    def count(self, found: Found) -> Counts:
        events, counts = found.events, []
        for cells, n_curves, bins in self._cells:
            width = n_curves * bins + 1
            each = np.bincount(
                events.survey * width + cells[events.row], None, events.n_surveys * width
            )
            counts += np.hsplit(each.reshape(-1, width)[:, 1:], n_curves)
        return counts

    def of_class(self, subject: Subject, counts: Counts) -> ClassActivity:
        bands, kept, random = {}, None, stream_of(subject.name, "activity", self.layout.asked.seed)
        for key, times in zip(self._keys, counts, strict=True):
            if subject.basis.is_drawn and subject.total(times.sum(axis=1))[0] >= FEWEST_EVENTS:
                again = random.poisson(np.broadcast_to(times, (SURVEYS, times.shape[1])))
                curves = Curves.of(times), Curves.of(again)
                band = resampled_interval(*(each.per_hour(_STEPS) for each in curves))
                bands[key], kept = subject.shown(band.clip(0)), curves if key == _CLOCK else kept
        return ClassActivity(bands, kept)

    def frames(self, parts: Sequence[tuple[Subject, ClassActivity]]) -> dict[str, pl.DataFrame]:
        rows = (
            (key[0], subject.name, *key[1:], 24 * step / _STEPS, *figures)
            for subject, part in parts
            for key, band in part.bands.items()
            for step, figures in enumerate(band.T.tolist())
        )
        curves = frame_of(rows, "table,class,by,group", "hour,density,lower,upper")
        tables = {
            name: curves.filter(table=name).drop("table", "by", "group")
            for name, *_ in (_CLOCK, _SUN)
        }
        tables[_GROUPS] = curves.filter(table=_GROUPS).drop("table")
        return tables | {"overlap": _overlaps(parts)}


def _by_the_sun(layout: Layout) -> Floats:
    """Each sequence's hour. NaN without its place, or its clock's offset from UTC."""
    rows = layout.rows.join(layout.sites, "site", how="left", maintain_order="left")
    utc = (rows["start"] - rows["offset"]).dt.epoch("s")
    known = (utc.is_not_null() & rows["latitude"].is_not_null()).to_numpy()
    hours, places = np.full(len(rows), np.nan), rows.select("latitude", "longitude").filter(known)
    hours[known] = sun_hours(utc.filter(known).to_numpy(), *places.to_numpy().T)
    return hours


def _overlaps(parts: Sequence[tuple[Subject, ClassActivity]]) -> pl.DataFrame:
    rows, active = [], [(subject, part.curves) for subject, part in parts if part.curves]
    for (one, own), (other, others) in combinations(active[:MOST_OVERLAPS], 2):
        found = resampled_interval(*map(Curves.overlap, own, others)).clip(0, 1)
        rows.append((one.name, other.name, *other.shown(one.shown(found))))
    return frame_of(rows, "class,other", "overlap,lower,upper")
