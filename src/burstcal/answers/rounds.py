"""A round: the sequences that were chosen together, and how. That decides what they may prove."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from burstcal.answers.design import Design, design_from
from burstcal.stats.arrays import Flags, Floats

# A sheet is in random order, so a gap of this many rows was not chosen by what they show.
NOT_REACHED = 12
_OF_A_ROW = ("sequence", "order", "weight", "batch")


class Origin(StrEnum):
    """In the order of precedence: a sequence drawn at random stays so, whoever else saw it."""

    SAMPLE = "sample"
    AUDIT = "audit"
    AIMED = "aimed"  # by the model, and answered blind
    QUEUE = "queue"
    CHOSEN = "chosen"  # by a person who had seen the picture, so it corrects only its sequence


# Chosen by what a model knew. These train the next one, and check nothing.
TEACHING = (Origin.AIMED, Origin.QUEUE)


@dataclass(frozen=True)
class Round:
    origin: Origin
    number: int | None
    design: Design | None  # None for labels that are not from one of our sheets
    rows: pl.DataFrame  # sequence, order, weight, batch: the answered sequences, as in their file
    passed_over: int = 0  # rows of its sheet that were left out between answered ones
    # Where the survey has grown since: sequence, and the `coverage` from 0 to 1, which says
    # whether that labelled sequence was there to be drawn.
    frame: pl.DataFrame | None = None
    vouched: bool = False  # drawn by a project's own order, so as good as a sheet's design

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def brings_weights(self) -> bool:
        """Weights of the user's own. Those of a sheet are worked out anew from its design."""
        return self.design is None and self.rows["weight"].count() > 0

    @property
    def is_drawn_by_us(self) -> bool:
        return self.design is not None or self.vouched

    def holds(self, sequences: pl.Series) -> Flags:
        return sequences.is_in(self.rows["sequence"].implode()).to_numpy()

    def coverage(self, sequences: pl.Series) -> Floats:
        if self.frame is None:
            return np.ones(len(sequences))
        return sequences.replace_strict(*self.frame, default=1.0).to_numpy()

    def provenance(self) -> pl.DataFrame:
        """Its rows, with the columns that a label file needs to give this round again."""
        return self.rows.select(
            "sequence",
            origin=pl.lit(self.origin.value),
            round=pl.lit(self.number, pl.Int64),
            weight="weight",
            design=pl.lit(self.design and str(self.design), pl.String),
            order="order",
            batch="batch",
        )


def rounds_of(rows: pl.DataFrame, as_read: pl.DataFrame) -> tuple[Round, ...]:
    """Sort matched label rows into their rounds, in the order of precedence.

    `as_read` also has the rows that matched nothing, which nobody passed over.
    """
    answered = as_read.drop_nulls(["class", "design", "order"])
    keys = ["origin", "round", "design", "unweighted"]
    rows = rows.with_columns(
        pl.col("origin").fill_null(Origin.SAMPLE.value).cast(pl.Enum(Origin)),
        unweighted=pl.col("weight").is_null() & pl.col("design").is_null(),
    ).sort(*keys, "sequence", "weight", "order", "batch", nulls_last=True)
    return tuple(
        Round(
            Origin(part["origin"][0]),
            part["round"][0],
            part["design"][0] and design_from(part["design"][0]),
            part.select(_OF_A_ROW).filter(part["sequence"].is_first_distinct()),
            _passed_over(answered.filter(pl.col("design").eq_missing(part["design"][0]))["order"]),
        )
        for part in (rows.partition_by(keys) if len(rows) else ())
    )


def _passed_over(order: pl.Series) -> int:
    gaps = np.diff(order.unique().sort().to_numpy(), prepend=0) - 1
    return int(gaps[gaps < NOT_REACHED].clip(0).sum())
