"""Finding a card that was copied into two folders, where each of its animals would count twice.

A copy has the times and the scores of its original, whatever its files are called. Two cameras
can agree on those by chance, as on a shared schedule, but not image after image.
"""

import numpy as np
import polars as pl

from burstcal.errors import counted, listed
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.stats.arrays import sum_by
from burstcal.survey.block import Block
from burstcal.survey.paths import folder_of, name_of

_FEWEST_SCORES, _FEWEST_SEQUENCES = 5, 3
_SHARE_OF_STRETCH = 0.8
_IMAGES_AT_ONCE = 2_000_000
_PLACE = ("site", "folder")


def marks_of(block: Block) -> pl.DataFrame:
    """A row for each image whose scores tell it apart, with a `mark` that a copy would share."""
    rounded = (pl.col("logit").clip(-50, 50) * 1000).round().cast(pl.Int64)
    hashes = block.scores.select((rounded * 2**24 + pl.col("class_index")).hash() // 2**32 + 1)
    scores = sum_by(block.scores["image_index"].to_numpy(), hashes.to_series(), len(block.images))
    images = block.images.with_columns(
        scores=scores.astype(np.int64), sequence=block.sequence_of_images().astype(np.uint32)
    ).filter(pl.col("scores") > 0)
    moment = images["timestamp"].cast(pl.Int64).hash()
    if images["timestamp"].has_nulls():
        names = images.select(name_of(pl.col("image")).hash()).to_series()
        moment = moment.zip_with(images["timestamp"].is_not_null(), names)
    images = images.with_columns(
        folder=folder_of(pl.col("image")), mark=moment ^ pl.col("scores").hash()
    ).with_columns(place=pl.col("site").hash(1) ^ pl.col("folder").hash(2))
    if (block.images["camera"] != block.images["site"]).any():
        # A picture that was sorted into two species' folders is in one sequence, and counts once.
        images = images.filter(pl.struct("sequence", "mark").is_first_distinct())
    # What a camera scores all the time, such as a sure blank, is no sign of anything.
    usual = (pl.len().over("place") // 10).clip(2)
    return images.filter(pl.len().over("place", "scores") <= usual).select(
        *_PLACE, "place", "mark", "scores", "sequence", rank=pl.int_range(pl.len()).over("place")
    )


def copy_warnings(marks: pl.LazyFrame, n_images: int) -> list[Notice]:
    """`marks` are those of every block. They are compared a share at a time."""
    shares = n_images // _IMAGES_AT_ONCE + 1
    parts = (_matches(marks.filter(pl.col("scores") % shares == share)) for share in range(shares))
    pairs = (
        pl.concat(parts)
        .group_by("place", "place_2")
        .agg(pl.sum("images", "scores", "sequences"), pl.min("^from.*$"), pl.max("^to.*$"))
    )
    stretch = pl.min_horizontal(pl.col(f"to{side}") - pl.col(f"from{side}") for side in ("", "_2"))
    copies = pairs.filter(
        pl.col("scores") >= _FEWEST_SCORES,
        pl.col("sequences") >= _FEWEST_SEQUENCES,
        pl.col("images") >= _SHARE_OF_STRETCH * (stretch + 1),
    )
    if not len(copies):
        return []
    places = marks.unique("place").select("place", *_PLACE).collect(engine="streaming")
    names = {place: _name(site, folder) for place, site, folder in places.iter_rows()}
    found = sorted(
        " and ".join(sorted([names[one], names[other]]))
        for one, other in copies.select("place", "place_2").iter_rows()
    )
    return [
        Notice(
            "copied-card",
            f"A card copied twice? At least {counted(int(copies['images'].sum()), 'image')} lie in "
            f"two places, with the same scores and times: {listed(found, 5)}. They are counted "
            "twice. Take one copy out of the scores, and run again.",
            doubts=ALL_NUMBERS,
        )
    ]


def _matches(marks: pl.LazyFrame) -> pl.DataFrame:
    """For each two places, the images that they share and the stretch that these lie in."""
    rows = marks.drop(_PLACE).collect().filter(pl.col("mark").is_duplicated())
    # Frames of one second with one score are paired off in order.
    rows = rows.with_columns(nth=pl.int_range(pl.len()).over("mark", "place"))
    # Each is held against its neighbour alone, or a shared schedule would take quadratic time.
    rows = rows.sort("mark", "nth", "place").with_columns(pl.all().shift().name.suffix("_2"))
    return (
        rows.filter(mark=pl.col("mark_2"), nth=pl.col("nth_2"))
        .group_by("place", "place_2")
        .agg(
            *(pl.min(f"rank{side}").alias(f"from{side}") for side in ("", "_2")),
            *(pl.max(f"rank{side}").alias(f"to{side}") for side in ("", "_2")),
            images=pl.len(),
            scores=pl.n_unique("scores"),
            sequences=pl.n_unique("sequence"),
        )
    )


def _name(site: str, folder: str) -> str:
    if not folder:
        return repr(site)
    return repr(folder) if site in folder else f"{folder!r} (site {site})"
