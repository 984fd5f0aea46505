"""A large survey without its hopeless pairs, on which a model is fitted several times as fast.

They count as unscored, and the other pairs keep all their scores. That serves to choose what to
look at. No result is computed from it.
"""

from pathlib import Path

import numpy as np
import polars as pl

from burstcal.stats.arrays import logit, run_starts
from burstcal.survey.survey import Survey
from burstcal.workers.storage import Stored, store

_LARGE_FROM = 2_000_000  # scores
_ALWAYS_FROM = float(logit(0.2))
# A rare class may never score high. So the classes share this many pairs to a sequence evenly.
_BEST_OF_EACH = 1.0


def lean_scores(survey: Survey, folder: Path) -> list[Stored]:
    """Those of each block, kept in `folder`. There are none for a small survey."""
    n_scores = sum(each.scores.scan().select(pl.len()).collect().item() for each in survey.blocks)
    if n_scores < _LARGE_FROM:
        return []
    tables = (_without_hopeless(each.scores.load(), len(survey.classes)) for each in survey.blocks)
    return [store(each, folder, to_keep=True) for each in tables]


def _without_hopeless(scores: pl.DataFrame, n_classes: int) -> pl.DataFrame:
    sequence, column = (scores[name].to_numpy() for name in ("sequence_index", "class_index"))
    starts = run_starts(sequence, column)
    largest = np.maximum.reduceat(scores["logit"].to_numpy(), starts)
    pairs = pl.DataFrame({"column": column[starts], "largest": largest})
    share = int(_BEST_OF_EACH * sequence.max(initial=0) / n_classes) + 1
    last = pl.col("largest").top_k(share).min().clip(upper_bound=_ALWAYS_FROM).over("column")
    # The columns after the classes are evidence of the whole sequence.
    kept = pairs.select((pl.col("largest") >= last) | (pl.col("column") >= n_classes)).to_series()
    return scores.filter(np.repeat(kept.to_numpy(), np.diff(starts, append=len(scores))))
