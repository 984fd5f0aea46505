"""Sorting label rows into looks, and finding the look that rules each sequence."""

import polars as pl

from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.answers.rounds import Origin
from burstcal.survey.names import CANNOT_TELL, EMPTY

_LOOK = ["sequence", "look"]
_ORIGIN = pl.col("origin").fill_null(Origin.SAMPLE.value)


def with_look_numbers(rows: pl.DataFrame) -> pl.DataFrame:
    """`look` rises in the order given, as far as the rows say that, whatever their own order.

    All final labels of a sequence are one look. So are two copies of one sheet's row, unless they
    name different labellers.
    """
    rows = rows.with_columns(
        pl.col("manner").fill_null(Manner.FINAL.value), pl.col("labeller").fill_null("")
    )
    sheet = pl.struct(
        pl.col("batch").fill_null(0),
        _ORIGIN.cast(pl.Enum(Origin)).to_physical(),
        pl.col("round").fill_null(0),
        pl.col("design").fill_null(""),
        pl.col("order").fill_null(0),
    ).rank("dense")
    # A table that numbers its looks may repeat one for each sheet that drew its sequence.
    is_numbered = pl.col("look").is_not_null() & pl.col("first_image").is_null()
    facts = pl.struct(
        pl.when(is_numbered).then(0).otherwise(sheet).alias("sheet"),
        pl.col("look").fill_null(0),
        "labeller",
    )
    number = facts.rank("dense").cast(pl.Int64)
    return rows.with_columns(look=pl.when(IS_FINAL).then(number.max() + 1).otherwise(number))


def looks_of(rows: pl.DataFrame, words: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """LOOKS, with `look`, and `agrees` where nothing in it goes against the ruling one.

    A whole final label rules. Otherwise what was said most often does, and of those the latest.
    """
    said = words.group_by(_LOOK).agg(found=pl.col("class").unique().sort())
    kinds = statements.group_by(_LOOK).agg(pl.col("closed", "complete", "unsure").any())
    looks = (
        rows.sort("labeller")
        .group_by(_LOOK)
        .agg(
            pl.first("labeller", "manner", "guess", "chance"),
            asked=pl.min("batch"),
            drawn=_ORIGIN.eq(Origin.SAMPLE.value).any(),
        )
    )
    found = pl.col("found").fill_null([])
    classes = (
        pl.when(~pl.col("closed"))
        .then(found.list.concat(pl.lit([CANNOT_TELL])))
        .when(found.list.len() == 0)
        .then(pl.lit([EMPTY]))
        .otherwise(found)
    )
    looks = looks.join(kinds, _LOOK).join(said, _LOOK, "left").with_columns(classes=classes)
    looks = looks.with_columns(said=pl.col("classes").list.join("|"))
    whole = pl.col("closed") | pl.col("unsure")
    rank = [pl.col("closed") & IS_FINAL, pl.col("complete"), "closed", whole, "votes", "look"]
    looks = looks.with_columns(votes=pl.len().over("sequence", "said")).sort(rank)
    unprompted = pl.col("drawn") & pl.col("manner").is_in([Manner.FINAL.value, Manner.BLIND.value])
    first_unprompted = pl.col("look").filter(unprompted).min().over("sequence")
    return looks.with_columns(
        rules=pl.col("sequence").is_last_distinct(),
        agrees=(pl.col("said") == pl.col("said").last().over("sequence")) | (~whole & IS_FINAL),
        at_random=pl.col("look").eq_missing(first_unprompted),
    ).sort("look", "sequence")


def counts_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The latest look that counted a class gives its count: the most in any frame."""
    rows = rows.filter("present", pl.col("count") > 0, ~pl.col("class").is_in([EMPTY, CANNOT_TELL]))
    latest = rows.filter(pl.col("look") == pl.col("look").max().over("sequence", "class"))
    return latest.group_by("sequence", "class").agg(pl.max("count")).sort("sequence", "class")
