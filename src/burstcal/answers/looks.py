"""A look: what one person said of one sequence. A correction replaces it, and a second adds one."""

from enum import StrEnum

import polars as pl


class Manner(StrEnum):
    """How an answer was given. A corrected look keeps the manner that comes first here."""

    FINAL = "final"  # reviewed in another tool, or settled for good: taken as true
    BLIND = "blind"  # one sequence, with no guess shown
    GRID = "grid"  # with a guess shown, on a screen or queue that the picture had no say in
    PICKED = "picked"  # out of a grid, by someone who had seen it


IS_FINAL = pl.col("manner") == Manner.FINAL.value
LOOKS = pl.Schema(
    {
        "sequence": pl.String(),
        "labeller": pl.String(),  # empty where nobody gave a name
        "manner": pl.String(),
        # `empty` for nothing. With `cannot tell` or a vague name, it leaves classes open.
        "classes": pl.List(pl.String),
        "asked": pl.Int64(),  # the batch
        "at_random": pl.Boolean(),  # the look by which its sequence is in the random sample
        "guess": pl.String(),  # the class that a grid asked about
        "chance": pl.Float64(),  # the model's probability of the guess at that time
        "rules": pl.Boolean(),  # the one look that stands for its sequence where one must
    }
)
COUNTS = pl.Schema({"sequence": pl.String(), "class": pl.String(), "count": pl.Int64()})
