"""What `--context` meant in format version 1. Frozen: only its models and audits still use it."""

from dataclasses import replace

import numpy as np
import polars as pl

from burstcal.notices import Notice
from burstcal.stats.arrays import expit, run_starts
from burstcal.survey.block import Block

CONTEXT_COLUMNS = ("site", "nearby")
CONTEXT_WARNING = Notice(
    "context",
    "This model has the --context of an earlier burstcal, which was not tested with occupancy "
    "models. For those, refit it with `burstcal run`.",
)
_FADES_IN_SECONDS = 1800.0
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)


def with_context(block: Block) -> Block:
    """Add the context of each pair to its score rows. A sequence is never its own neighbour."""
    rows = block.scores
    starts = run_starts(rows["sequence_index"].to_numpy(), rows["class_index"].to_numpy())
    sequences = block.sequences.select(
        place=pl.col("site").rank("dense"),
        others=pl.len().over("site") - 1,
        second=pl.col("start").dt.epoch("s"),
    )
    pairs = sequences[rows["sequence_index"].gather(starts)].with_columns(
        column=rows["class_index"].gather(starts),
        sure=expit(np.maximum.reduceat(rows["logit"].to_numpy(), starts)) ** 4,
    )
    sure, second, group = pl.col("sure"), pl.col("second"), pl.col("group")
    pairs = pairs.with_row_index().sort("place", "column", "second", "index")
    pairs = pairs.with_columns(group=pl.struct("place", "column").rle_id())
    near = [
        pl.when(group.shift(step) == group).then(
            sure.shift(step) * (-(second.shift(step) - second).abs() / _FADES_IN_SECONDS).exp()
        )
        for step in _NEIGHBOURS
    ]
    elsewhere = (sure.sum().over("group") - sure).clip(0)
    context = pairs.select(
        "index",
        site=((elsewhere + 0.1) / (pl.col("others") + 10)).log() / 3,
        nearby=pl.max_horizontal(near).fill_null(0.0).sqrt(),
    ).sort("index")
    pair = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(rows)))
    return replace(block, scores=rows.hstack(context.select(CONTEXT_COLUMNS)[pair]))
