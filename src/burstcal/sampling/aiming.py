"""What to aim the labels at, and how a batch is shared among the purposes that serve it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

import polars as pl

from burstcal.errors import InputError

# A project begins with this many random labels. After them, this share of each batch is random.
FIRST_RANDOM = 100
RANDOM_SHARE = 0.2

Table = Literal["all", "species", "site-species", "rates", "detection-history"]


class Purpose(StrEnum):
    SPECIES = "species"  # to see a class that nobody has seen
    LISTS = "lists"  # to see it at a site where nobody has
    OCCASIONS = "occasions"  # to see it at a site in an occasion
    RARE = "rare"  # to settle the doubtful records of a rare class
    COUNTS = "counts"  # to learn how far a site's scores of a class can be trusted
    FOLLOW_UP = "follow-up"  # to find more of what the classifier missed


_P = Purpose
# A purpose with nothing left to ask leaves its share to the others.
SHARES: dict[Table, dict[Purpose, float]] = {
    "all": {
        _P.SPECIES: 20,
        _P.LISTS: 35,
        _P.OCCASIONS: 10,
        _P.RARE: 25,
        _P.COUNTS: 25,
        _P.FOLLOW_UP: 5,
    },
    "species": {_P.SPECIES: 80, _P.LISTS: 10, _P.RARE: 5, _P.FOLLOW_UP: 5},
    "site-species": {_P.SPECIES: 20, _P.LISTS: 95, _P.FOLLOW_UP: 1},
    "rates": {_P.RARE: 25, _P.COUNTS: 65, _P.FOLLOW_UP: 10},
    "detection-history": {_P.LISTS: 20, _P.OCCASIONS: 70, _P.COUNTS: 5, _P.FOLLOW_UP: 5},
}
# A look is worth its gain divided by this power of its class's total.
RARITY = {
    _P.SPECIES: 0,
    _P.LISTS: 0.25,
    _P.OCCASIONS: 0.25,
    _P.RARE: 1,
    _P.COUNTS: 1,
    _P.FOLLOW_UP: 0.5,
}
_SMALLEST_TOTAL = 3.0
# Each further look at one class within a batch counts this much of the last.
AGAIN = {_P.SPECIES: 0.5, _P.FOLLOW_UP: 0.8}


@dataclass(frozen=True)
class Aim:
    species: tuple[str, ...] = ()  # those that matter; none for all
    table: Table = "all"
    occasion_days: int = 7

    def __post_init__(self) -> None:
        if self.table not in SHARES:
            raise InputError(
                f"Cannot aim at {self.table!r}. Choose one of {', '.join(get_args(Table))}."
            )
        if self.occasion_days < 1:
            raise InputError(
                f"--occasion-days is {self.occasion_days}. Give a number of days, such as 7."
            )


def batch_of(prospects: pl.DataFrame, aim: Aim, n: int) -> pl.DataFrame:
    """The best `n` rows of `sequence`, `column`, `purpose`, `gain` and the class's `total`.

    The purposes take turns in proportion to their shares, so any first part is shared alike.
    """
    purpose, worth = pl.col("purpose"), pl.col("worth")

    def of(values: dict[Purpose, float], default: float = 1.0) -> pl.Expr:
        by_name = {each.value: float(value) for each, value in values.items()}
        return purpose.replace_strict(by_name, default=default)

    def place(*group: str) -> pl.Expr:
        return pl.int_range(pl.len()).over(group)

    best_first = -worth, "sequence", "column", "purpose"
    rarity = (pl.col("total") + _SMALLEST_TOTAL) ** of(RARITY)
    return (
        prospects.with_columns(worth=pl.col("gain") / rarity)
        .sort(best_first)
        .with_columns(worth * of(AGAIN) ** place("purpose", "column"))
        .sort(best_first)
        .unique(["purpose", "sequence"], keep="first", maintain_order=True)
        .sort((place("purpose") + 0.5) / of(SHARES[aim.table]), "purpose")
        .unique("sequence", keep="first", maintain_order=True)
        .head(n)
    )
