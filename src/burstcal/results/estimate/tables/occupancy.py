"""occupancy.csv: the share of sites with a record, and the share that a class is thought to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from burstcal.posterior.plausible import interval
from burstcal.results.estimate.groupings import MONTH, Grouping
from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.single_season import Histories, pooled_fit
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally, frame_of, with_ends
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Integers, run_starts
from burstcal.survey.occasions import Occasions

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Season:
    """The detection histories of one group."""

    by: str
    name: str
    cell: NDArray[np.int32]  # by sequence: its site and occasion as one number; -1 for none
    site: Integers  # by cell
    occasions: Integers  # by site


class OccupancyTally(TableTally[Rows]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        super().__init__(survey, layout)
        asked = [each for each in layout.groupings if each.contrasted and each.by != MONTH]
        seasons = (
            _season(each, group, layout)
            for each in (layout.groupings[0], *asked)
            for group in range(len(each.names))
            if not (layout.is_effort_in_doubt or (layout.has_times and each.withheld[group]))
        )
        self._seasons = [each for each in seasons if len(each.occasions)]

    def count(self, found: Found) -> Counts:
        """The occasions with a record, at each site."""
        records, counts = found.records, []
        for each in self._seasons:
            cell, width = each.cell[records.row], len(each.occasions)
            survey, cell = records.survey[cell >= 0], cell[cell >= 0]
            firsts = run_starts(survey, cell)
            place = survey[firsts] * width + each.site[cell[firsts]]
            counts.append(np.bincount(place, None, records.n_surveys * width).reshape(-1, width))
        return counts

    def of_class(self, subject: Subject, counts: Counts) -> Rows:
        rows = []
        for each, detections in zip(self._seasons, counts, strict=True):
            naive, fitted = subject.shown(interval((detections > 0).mean(axis=1))), [np.nan] * 4
            if subject.basis.is_drawn:
                found = pooled_fit(Histories.of(detections, each.occasions))
                fitted = [*subject.shown(found[:3]), found[3]]
            rows.append((subject.name, each.by, each.name, len(each.occasions), *naive, *fitted))
        return rows

    def frames(self, parts: Sequence[tuple[Subject, Rows]]) -> dict[str, pl.DataFrame]:
        numbers = ",".join(["sites", *with_ends("naive"), "occupancy,lower,upper,detection"])
        table = frame_of((row for _, rows in parts for row in rows), "class,by,group", numbers)
        return {"occupancy": table.cast({"sites": pl.Int64})}


def _season(grouping: Grouping, group: int, layout: Layout) -> Season:
    """With the occasions of the exported history. With no dates, each site has a single one."""
    units = pl.Series(np.flatnonzero(grouping.group == group), dtype=pl.Int64)
    inside = pl.col("unit").is_in(units.implode())
    rows = layout.rows.with_row_index("row").filter(inside, layout.surveyed)
    if layout.is_dated:
        spells = layout.spells.filter(inside)
        whole = layout.asked.period.cut(layout.effort.deployments)
        origins = spells if grouping.is_calendar else whole
        occasions = Occasions(origins, spells, layout.asked.occasion_days, by_site=False)
        cells = occasions.effort()
        placed = occasions.place(rows.select("site", "start", sequence="row"))
    else:
        cells = layout.sites[np.unique(layout.by_site.group[units])].select("site", occasion=1)
        placed = rows.select("site", sequence="row", occasion=1)
    placed = placed.join(cells.with_row_index("cell"), ["site", "occasion"])
    cell = np.full(len(layout.unit), -1, dtype=np.int32)
    cell[placed["sequence"].to_numpy()] = placed["cell"].to_numpy()
    site = cells["site"].rle_id().cast(pl.Int64).to_numpy()
    return Season(grouping.by, grouping.names[group], cell, site, np.bincount(site))
