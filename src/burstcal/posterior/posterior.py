"""The posterior: what each sequence holds, how sure that is, and which errors are shared.

Its tables are lazy, so those of a large survey can stay on disk until they are used.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.posterior.cells import Cells, Dependence, clock_of
from burstcal.posterior.plausible import Chances
from burstcal.stats.arrays import Integers, sum_by


@dataclass(frozen=True)
class Posterior:
    """`column` is a class's row in the result's counts."""

    # sequence, site, start, end, time_lapse, failed, and `open`: it may hold an unlisted pair
    sequences: pl.LazyFrame
    # row (of `sequences`), column, kind (claim, miss or answered), probability (after the answers),
    # `named` by a person, `confirmed`, score (the classifier's best), boxes (the most in one
    # frame), count (a person's)
    pairs: pl.LazyFrame
    # A cell is a class at a site. site, column, expected (sequences, listed or not), lives (the
    # chance that the class does, there), and the spreads of the cell's shifts
    cells: pl.LazyFrame

    @property
    def tables(self) -> dict[str, pl.LazyFrame]:
        return dict(vars(self))

    @classmethod
    def joined(cls, parts: Sequence["Posterior"]) -> "Posterior":
        """Of blocks of whole sites."""
        pairs, first = [], 0
        for part in parts:
            pairs.append(part.pairs.with_columns(pl.col("row") + first))
            first += part.sequences.select(pl.len()).collect().item()
        sequences, cells = (pl.concat(p.tables[n] for p in parts) for n in ("sequences", "cells"))
        return cls(sequences, pl.concat(pairs), cells)


class LoadedPosterior:
    """Only numbers are held. A place is a site as the model had it, and rows are as stored."""

    def __init__(self, posterior: Posterior) -> None:
        rows = posterior.sequences.select(pl.col("site").fill_null(""), "start", "open").collect()
        places = pl.Enum(rows["site"].unique().sort())
        place = pl.col("site").fill_null("").cast(places).to_physical().cast(pl.Int64)
        self.place, self.open = rows.select(place).to_series().to_numpy(), rows["open"].to_numpy()
        self.clock, self.size = clock_of(self.place, rows["start"]), sum_by(self.place, self.open)
        self.cells = posterior.cells.with_columns(site=place).collect()
        self.pairs = posterior.pairs.collect()

    def chances(self, name: str, column: int, rows: Integers | None = None) -> Chances:
        """`rows` renumbers the sequences."""
        pairs, cells = (each.get((column,), table.clear()) for each, table in self._by_class)
        stored = pairs["row"].to_numpy().astype(np.int64)
        if rows is not None:
            order = np.argsort(rows[stored], kind="stable")
            pairs, stored = pairs[order], stored[order]
        probability = pairs["probability"].to_numpy()
        return Chances(
            name,
            stored if rows is None else rows[stored],
            probability,
            confirmed=pairs["confirmed"].to_numpy(),
            waiting=(pairs["named"] & ~pairs["confirmed"]).to_numpy(),
            score=pairs["score"].cast(pl.Float64).round(6).to_numpy(),
            boxes=pairs["boxes"].fill_null(-1).cast(pl.Int64).to_numpy(),
            count=pairs["count"].fill_null(-1).cast(pl.Int64).to_numpy(),
            dependence=Dependence(
                Cells.of(cells, cells["site"].to_numpy(), self.size),
                self.place[stored],
                pairs["kind"].to_numpy().astype(np.int64),
                self.clock[stored],
                probability,
            ),
        )

    @cached_property
    def _by_class(self) -> list[tuple[dict[tuple[int, ...], pl.DataFrame], pl.DataFrame]]:
        tables = self.pairs, self.cells
        return [(each.partition_by("column", as_dict=True), each) for each in tables]
