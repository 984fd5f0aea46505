"""The posterior: what each sequence holds, how sure that is, and which errors are shared.

Its tables are lazy, so those of a large survey can stay on disk until they are used.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

# Of a pair, where nothing else is known.
UNKNOWN_FACTS = {
    "score": pl.lit(None, pl.Float32),
    "boxes": pl.lit(None, pl.Int16),
    "count": pl.lit(None, pl.Int32),
}


@dataclass(frozen=True)
class Posterior:
    """`column` is a class's row in the result's counts."""

    # sequence, site, start, end, time_lapse, failed, and `open`: it may hold an unlisted pair
    sequences: pl.LazyFrame
    # row (of `sequences`), column, probability (after the answers), `named` by a person,
    # `confirmed`, score (the classifier's best), boxes (most in one frame), count (a person's)
    pairs: pl.LazyFrame
    # A cell is a class at a site. site, column, expected (sequences, listed or not)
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
