"""Counts of animals in other tools' labels."""

import polars as pl

from burstcal.survey.classes import is_species

_MOST_ANIMALS = 100_000


def summed(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Tools give a row to each box, sex or age, so a class's `count` is the sum of its rows.

    It is unknown if one of them has none. A counter that nobody touched stands at 0.
    """
    count = pl.col("count").cast(pl.Float64)
    animals = [name for name in rows["class"].drop_nulls().unique() if is_species(name)]
    given = count.is_between(1, _MOST_ANIMALS) & (count % 1 == 0) & pl.col("class").is_in(animals)
    total = pl.when(given.fill_null(False).all()).then(count.sum()).over(*by, "class")
    return rows.with_columns(count=total.cast(pl.Int64))
