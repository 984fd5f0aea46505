"""What to aim the labels at, and how the purposes that serve it are weighed against each other."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.stats.arrays import Floats

# A project begins with this many random labels. After them, this share of each batch is random.
FIRST_RANDOM = 100
RANDOM_SHARE = 0.2

Table = Literal["all", "species", "site-species", "rates", "detection-history"]


class Purpose(StrEnum):
    SPECIES = "species"  # to see a class that nobody has seen
    LISTS = "lists"  # to see it at a site where nobody has
    OCCASIONS = "occasions"  # to see it at a site in an occasion
    RECORDS = "records"  # to settle a doubtful record, which counts most in a rare class
    COUNTS = "counts"  # to learn how far a site's scores of a class can be trusted


# How much each purpose counts, in the order of `Purpose`.
WEIGHTS: dict[Table, tuple[float, ...]] = {
    "all": (1, 1, 6, 1, 0.3),
    "species": (10, 0.3, 0, 0.3, 0),
    "site-species": (1, 3, 0, 0, 0.1),
    "rates": (0, 0, 2, 1, 1),
    "detection-history": (0.3, 0.3, 6, 0, 0.1),
}
# Of the aimed labels, for as long as a surprise is worth following up.
_FOLLOW_UP_SHARE = 0.08
# Added to a class's total, so that the very rarest do not take every label.
_SMALLEST_TOTAL = 3.0
# Each further look for one class within a batch counts this much of the last.
_SPECIES_AGAIN, _FOLLOW_UP_AGAIN = 0.5, 0.8


@dataclass(frozen=True)
class Aim:
    species: tuple[str, ...] = ()  # those that matter; none for all
    table: Table = "all"
    occasion_days: int = 7

    def __post_init__(self) -> None:
        if self.table not in WEIGHTS:
            raise InputError(
                f"Cannot aim at {self.table!r}. Choose one of {', '.join(get_args(Table))}."
            )
        if self.occasion_days < 1:
            raise InputError(
                f"--occasion-days is {self.occasion_days}. Give a number of days, such as 7."
            )

    @property
    def weights(self) -> dict[Purpose, float]:
        return {
            each: weight
            for each, weight in zip(Purpose, WEIGHTS[self.table], strict=True)
            if weight
        }


@dataclass(frozen=True)
class Sizes:
    """Of the survey's tables as they now stand, for the classes that are aimed at."""

    records: Floats  # by class
    entries: int  # of the sites' species lists
    detections: int  # cells of the detection histories


def batch_of(
    prospects: dict[Purpose, pl.DataFrame], follow_ups: pl.DataFrame, sizes: Sizes, aim: Aim, n: int
) -> pl.Series:
    """The best `n` sequences. Each table has `sequence`, `column` and `gain`.

    A gain counts as a share of the table that it corrects. So labels go where the tables are
    still worst, and one look may serve several purposes.
    """
    again = {Purpose.SPECIES: _SPECIES_AGAIN}
    best = _ranked(
        _worths(prospects[each], weight / _size_for(each, sizes), again.get(each, 1.0))
        for each, weight in aim.weights.items()
    )
    leads = _ranked([_worths(follow_ups, np.ones(len(sizes.records)), _FOLLOW_UP_AGAIN)])
    in_order = [leads.head(math.ceil(_FOLLOW_UP_SHARE * n)), best, leads]
    return pl.concat(in_order).unique(maintain_order=True).head(n)


def _worths(rows: pl.DataFrame, by_class: Floats, again: float) -> pl.DataFrame:
    rows = rows.sort(-pl.col("gain"), "sequence")
    worth = pl.col("gain") * again ** pl.int_range(pl.len()).over("column")
    return rows.select("sequence", worth=worth * pl.Series(by_class).gather(rows["column"]))


def _ranked(worths: Iterable[pl.DataFrame]) -> pl.Series:
    # Rounded, so that the order of a sum cannot decide.
    sums = pl.concat(worths).group_by("sequence").agg(pl.sum("worth").round_sig_figs(9))
    return sums.sort(-pl.col("worth"), "sequence")["sequence"]


def _size_for(purpose: Purpose, sizes: Sizes) -> Floats:
    """By class: the gain that would amount to a whole table. Each class counts alike."""
    n_classes = max(1, int((sizes.records >= 1).sum()))
    of_whole = {
        Purpose.SPECIES: n_classes,
        Purpose.LISTS: sizes.entries + 1,
        Purpose.OCCASIONS: sizes.detections + 1,
    }
    if purpose in of_whole:
        return np.full(len(sizes.records), float(of_whole[purpose]))
    return n_classes * (sizes.records + _SMALLEST_TOTAL)
