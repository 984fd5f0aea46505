"""rates.csv and group_sizes.csv: events, and the individuals in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.results.estimate.animals import group_models, individuals_in
from burstcal.results.estimate.intervals import share_interval
from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally, frame_of, with_ends
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class ClassRates:
    figures: Floats  # events and individuals, each with its ends, by the groups of all groupings
    group_size: Floats
    counted: int


class RatesTally(TableTally[ClassRates]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        super().__init__(survey, layout)
        self._models = group_models(survey)
        self._withheld = np.concatenate([each.withheld for each in layout.groupings])

    def count(self, found: Found) -> Counts:
        values: list[Integers | None] = [None]
        if model := self._models.get(found.chances.name):
            values.append(individuals_in(found, model))
        sums = found.events_by_unit
        return [np.hstack([sums.by(each, of) for each in self.layout.groupings]) for of in values]

    def of_class(self, subject: Subject, counts: Counts) -> ClassRates:
        figures, size = np.full((2, 3, len(self._withheld)), np.nan), np.full(3, np.nan)
        for row, each in zip(figures, counts, strict=False):
            row[:] = np.where(self._withheld, np.nan, subject.shown(subject.total(each)))
        counted = 0
        if subject.name in self._models:
            counted = int((subject.chances.count > 0).sum())
            if subject.basis.is_drawn and not self._withheld[0]:
                size = subject.shown(share_interval(counts[1][:, 0], counts[0][:, 0]))
        return ClassRates(np.vstack(list(figures)), size, counted)

    def frames(self, parts: Sequence[tuple[Subject, ClassRates]]) -> dict[str, pl.DataFrame]:
        table = pl.DataFrame({"class": [subject.name for subject, _ in parts]}).join(
            self.layout.groups, how="cross", maintain_order="left_right"
        )
        figures = np.hstack([part.figures for _, part in parts])
        events, rates, individuals = map(with_ends, ("events", "rate", "individuals"))
        table = table.with_columns(
            pl.Series(name, row).fill_nan(None).cast(pl.Int64)
            for name, row in zip([*events, *individuals], figures, strict=True)
        )
        days = pl.col("trap_days")
        table = table.with_columns(
            pl.when(days > 0).then(100 * pl.col(count) / days).alias(rate)
            for count, rate in zip(events, rates, strict=True)
        )
        sizes = [(subject.name, part.counted, *part.group_size) for subject, part in parts]
        sizes_table = frame_of(sizes, "class", "counted,mean,lower,upper")
        return {
            "rates": table.select(pl.exclude(individuals), *individuals),
            "group_sizes": sizes_table.cast({"counted": pl.Int64}),
        }
