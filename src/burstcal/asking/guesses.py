"""Which questions may be asked in a grid, with what guess, and what their tiles show."""

import polars as pl

from burstcal.survey.block import StoredBlock
from burstcal.survey.boxes import SHAPE
from burstcal.survey.names import EMPTY
from burstcal.survey.survey import Survey

# Where the two likeliest classes sum to more than this, the burst may well hold both.
_TWO_CLAIMS_FROM = 1.5


def guesses(survey: Survey, claims: pl.DataFrame, emptiness: float = 1.0) -> pl.DataFrame:
    """`sequence`, `guess` and `chance`, for those that one tile can stand for.

    `claims` has their `sequence`, `class` and `probability`. `emptiness` multiplies the odds of
    nothing that these leave.
    """
    p = pl.col("probability")
    groups = claims.sort("sequence", "probability", "class").group_by("sequence")
    rows = groups.agg(pl.last("class"), p.last(), two=p.top_k(2).sum(), any=p.sum().clip(0, 1))
    whole = pl.col("any") + emptiness * (1 - pl.col("any"))
    rows = rows.with_columns(p / whole, empty=1 - pl.col("any") / whole)
    wanted = pl.col("sequence").is_in(rows["sequence"].implode())
    # The count is null where the scores have no boxes at all. A tile is then a whole frame.
    boxless = pl.col("most_boxes").is_not_null() & pl.col("box_frame").is_null()
    shown = survey.sequences.filter(wanted, ~boxless).select("sequence").collect()
    rows = rows.filter(pl.col("two") <= _TWO_CLAIMS_FROM).join(shown, "sequence", how="semi")
    return rows.select(
        "sequence",
        guess=pl.when(p >= pl.col("empty")).then("class").otherwise(pl.lit(EMPTY)),
        chance=pl.max_horizontal(p, "empty"),
    )


def tiles(survey: Survey, guessed: pl.DataFrame) -> pl.DataFrame:
    """For rows of `sequence` and `guess`: the `site`, and the `image` and `box` to show.

    That is the surest box of the guessed class, or else of any; with no box, the best-scored
    image. `boxes` is the most of that class in one frame.
    """
    column = pl.col("guess").replace_strict(survey.classes, range(len(survey.classes)), default=-1)
    rows = guessed.select("sequence", column=column.cast(pl.Int64))
    return pl.concat(_tiles(block, rows) for block in survey.blocks)


def _tiles(block: StoredBlock, rows: pl.DataFrame) -> pl.DataFrame:
    every = block.images.scan().select("image", "sequence", "site").with_row_index("image_index")
    images = every.join(rows.lazy(), "sequence").collect()
    theirs = pl.col("image_index").is_in(images["image_index"].implode())
    scores = block.scores.scan().filter(theirs).select("image_index", "class_index", "logit")
    shows = pl.concat([block.boxes.scan().filter(theirs), scores], how="diagonal_relaxed").collect()
    is_box, as_guessed = (
        pl.col("confidence").is_not_null(),
        pl.col("class_index") == pl.col("column"),
    )
    shows = images.join(shows, "image_index", how="left").with_columns(
        boxes=(is_box & as_guessed).sum().over("image_index")
    )
    order = (is_box, as_guessed, pl.col("confidence"), pl.col("logit"))
    best = shows.sort(*order, "image_index", descending=[False] * 4 + [True], maintain_order=True)
    return best.group_by("sequence").agg(
        pl.last("site", "image"),
        box=pl.when(is_box.last()).then(pl.concat_list(SHAPE).last()),
        boxes=pl.max("boxes").replace(0, None),
    )
