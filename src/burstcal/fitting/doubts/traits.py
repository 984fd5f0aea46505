"""What is known of a sequence before anyone looks at it, and how the survey divides by that."""

import numpy as np
import polars as pl

from burstcal.stats.arrays import expit, largest_by
from burstcal.survey.block import Block
from burstcal.survey.profile import SCORE_EDGES

# A class is the classifier's answer for a sequence from this score up.
NAMED_FROM = 0.5
# The ways to divide a survey. Those after the first three have an order.
TRAITS = ("site", "named", "certain", "score_bin", "day", "hour", "place", "n_images")
UNORDERED = TRAITS[:3]


def traits_of(block: Block, n_classes: int) -> pl.DataFrame:
    """A row for each sequence with an image that did not fail.

    `score` is the largest of any class, `named` its class where it is high, and `certain` says
    that it is exactly 1. `detected` also counts a detector's `animal`. `place` is the tenth of
    its site's sequences that it falls in.
    """
    sequence, column, logits = (
        block.scores[name].to_numpy() for name in ("sequence_index", "class_index", "logit")
    )
    size, of_class = len(block.sequences), column < n_classes
    score, detected = (
        largest_by(sequence, np.where(rows, logits, -np.inf), size, -np.inf)
        for rows in (of_class, column != n_classes)
    )
    leads = np.flatnonzero(of_class & (logits == score[sequence]))
    leads = leads[expit(logits[leads]).round(9) >= NAMED_FROM]
    named = np.full(size, np.nan)
    named[sequence[leads]] = column[leads]
    start, rounded = pl.col("start"), expit(score).round(9)
    rows = block.sequences.with_columns(
        score=rounded,
        detected=expit(detected).round(9),
        named=pl.Series(named, nan_to_null=True).cast(pl.Int64),
        certain=np.isposinf(score),
        score_bin=np.searchsorted(SCORE_EDGES, rounded, side="right"),
        day=start.dt.date(),
        hour=start.dt.hour(),
    )
    rows = rows.filter(pl.col("n_failed") < pl.col("n_images")).sort("site", "start", "sequence")
    place = (10 * pl.int_range(pl.len()) // pl.len()).over("site")
    return rows.with_columns(place=place).select("sequence", "start", "score", "detected", *TRAITS)


def tallies_of(traits: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """For each trait, its `value` and the `size` that has it. Those of blocks are stacked."""
    return {name: traits.group_by(value=name).agg(size=pl.len()) for name in TRAITS}
