"""accuracy.csv: the classifier's own precision and recall, by sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from burstcal.results.estimate.intervals import share_interval
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally, frame_of, with_ends

THRESHOLDS = (0.5, 0.8)
_ROUNDING = 1e-6  # of a stored score
Rows = list[tuple[Any, ...]]


class AccuracyTally(TableTally[Rows]):
    def count(self, found: Found) -> Counts:
        """For each threshold and for none: the true sequences, and all, that reach it."""
        records, chances, width = found.records, found.chances, len(THRESHOLDS) + 1
        if np.isnan(chances.score).any():  # a result from before scores were kept
            return []
        level = found.by_row(np.searchsorted(THRESHOLDS, chances.score + _ROUNDING), 0)
        cell = records.survey * width + level[records.row]
        true = np.bincount(cell, minlength=records.n_surveys * width).reshape(-1, width)
        scored = np.bincount(level[self.layout.inside], minlength=width)
        return [each[:, ::-1].cumsum(axis=1)[:, ::-1] for each in np.broadcast_arrays(true, scored)]

    def of_class(self, subject: Subject, counts: Counts) -> Rows:
        if not (counts and subject.basis.is_drawn):
            return []
        true, scored = counts
        return [
            (
                subject.name,
                threshold,
                *subject.shown(share_interval(true[:, level], scored[:, level])),
                *subject.shown(share_interval(true[:, level], true[:, 0])),
            )
            for level, threshold in enumerate(THRESHOLDS, 1)
        ]

    def frames(self, parts: Sequence[tuple[Subject, Rows]]) -> dict[str, pl.DataFrame]:
        numbers = ",".join(["threshold", *with_ends("precision", "recall")])
        return {"accuracy": frame_of((row for _, rows in parts for row in rows), "class", numbers)}
