"""Answers to a sheet whose sequences have since been joined or divided.

A video may have joined its photos, or a second camera the first, and a time-lapse picture may have
left a visit. The old sequence that holds a new one's first image stands for it. So each new
sequence had the same chance to be drawn, however many old ones it is made of.
"""

import polars as pl

from burstcal.answers.rounds import Origin
from burstcal.errors import counted
from burstcal.notices import Notice
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key

_OLD = ["sequence", "first_image"]
_DRAW = ["weight", "round", "origin", "design", "order", "batch", "labeller", "manner", "look"]
_CLASS, _LEADS = pl.col("class"), pl.col("leads")


def in_present_groups(
    rows: pl.DataFrame, sheet: pl.DataFrame | None, sequences: pl.LazyFrame, images: pl.LazyFrame
) -> pl.DataFrame:
    """Label rows under today's ids. `leads` is null for those whose sequence is as it was.

    `seen` is how many of the present sequence's images the row was about.
    """
    moves = _moves(rows, sheet, sequences, images)
    rows = rows.join(moves, _OLD, how="left", maintain_order="left")
    moved, whole = _LEADS.is_not_null(), pl.col("image").is_null()
    unclear = moved & whole & ~pl.col("sole") & ~_says(rows, EMPTY)
    return rows.with_columns(
        pl.when(unclear).then(pl.lit(CANNOT_TELL)).otherwise(_CLASS).alias("class"),
        pl.when(~moved).then(pl.col("first_image", "n_images")).name.keep(),
        sequence=pl.coalesce("ours", "sequence"),
    ).drop("ours", "sole")


def united(rows: pl.DataFrame, sequences: pl.LazyFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """Make one answer of those for the parts of a sequence. `rows` are of all the label files."""
    if not rows["leads"].count():
        return rows, []
    whole = pl.col("image").is_null()
    afresh = (_LEADS.is_null() & whole).any().over("sequence")
    parts = rows.filter(_LEADS.is_not_null() & ~afresh)
    led = _LEADS.any().over("sequence")
    joined = parts.filter(led).with_columns(
        pl.col("file", *_DRAW).get(_LEADS.arg_max()).over("sequence")
    )
    is_empty = _says(rows, EMPTY)
    outdone = is_empty & whole & (~is_empty & whole).any().over("sequence")
    # What was found in a lesser part stands, but that part alone proves nothing absent.
    lesser = parts.filter(~led, ~_says(rows, EMPTY, CANNOT_TELL)).with_columns(
        *(pl.lit(None, rows.schema[name]).alias(name) for name in _DRAW if name != "origin"),
        origin=pl.lit(Origin.CHOSEN.value),
        image=pl.coalesce("image", "one_image"),
    )
    kept = pl.concat([rows.filter(_LEADS.is_null()), joined.filter(~outdone), lesser])
    return kept, _notices(parts.filter(led & whole), parts["sequence"].n_unique(), sequences)


def _says(rows: pl.DataFrame, *meanings: str) -> pl.Expr:
    """In any spelling, such as `Blank` for `empty`."""
    return _CLASS.is_in([name for name in rows["class"].unique() if name_key(name) in meanings])


def _moves(
    rows: pl.DataFrame, sheet: pl.DataFrame | None, sequences: pl.LazyFrame, images: pl.LazyFrame
) -> pl.DataFrame:
    """For each old sequence that has changed in one of the ways above, the present ones."""
    old = rows.select(*_OLD, "n_images").drop_nulls().unique(_OLD)
    firsts = sequences.filter(pl.col("first_image").is_in(old["first_image"].implode()))
    same = firsts.select("first_image", "n_images").collect() if len(old) else old
    old = old.join(same, ["first_image", "n_images"], how="anti")
    # A review store by itself has only the first image of each.
    listed = pl.concat_list("first_image")
    if sheet is not None:
        old = old.join(sheet.unique(_OLD), _OLD, how="left")
        listed = pl.coalesce("images", listed)
    old = old.select(*_OLD, "n_images", image=listed, listed=listed.list.len())
    old = old.explode("image", empty_as_null=False)
    if not len(old):
        images, sequences = images.clear(), sequences.clear()
    near = images.filter(pl.col("image").is_in(old["image"].implode()))
    found = old.join(near.select("image", ours="sequence").collect(), "image")
    kept_id = pl.col("ours") == pl.col("sequence")
    found = found.filter(kept_id | ~kept_id.any().over(*_OLD, "image"))
    held = sequences.filter(pl.col("sequence").is_in(found["ours"].implode()))
    now = held.rename({"sequence": "ours", "first_image": "first", "n_images": "size"}).collect()
    if "time_lapse" not in now.columns:  # of a result of the first release
        now = now.with_columns(time_lapse=False)
    parts = (
        found.filter(pl.len().over(_OLD) == pl.col("listed"))
        .join(now.select("ours", "first", "size", "time_lapse"), "ours")
        .group_by(*_OLD, "ours")
        .agg(
            pl.first("time_lapse", "size", "n_images"),
            leads=(pl.col("image") == pl.col("first")).any(),
            one_image=pl.min("image"),
            seen=pl.len(),
        )
    )
    alone, by_clock = pl.len().over(_OLD) == 1, pl.col("time_lapse")
    grown = alone & (pl.col("size") >= pl.col("n_images"))
    return parts.filter(grown | (~alone & by_clock.any().over(_OLD))).select(
        *_OLD,
        "ours",
        "leads",
        "one_image",
        seen=pl.when(alone).then("n_images").otherwise("seen"),
        sole=alone | (~by_clock & ((~by_clock).sum().over(_OLD) == 1)),
    )


def _notices(parts: pl.DataFrame, count: int, sequences: pl.LazyFrame) -> list[Notice]:
    if not count:
        return []
    seen = parts.unique(["sequence", "one_image"]).group_by("sequence").agg(pl.sum("seen"))
    sizes = sequences.filter(pl.col("sequence").is_in(seen["sequence"].implode())).collect()
    unseen = len(seen.join(sizes, "sequence").filter(pl.col("seen") < pl.col("n_images")))
    text = (
        f"The images of {counted(count, 'labelled burst')} are grouped otherwise than when the "
        "sheet was made, as when a video joins its photos. The answers have followed their images."
    )
    if unseen:
        text += (
            f" For {unseen:,} of them, the answer about the first images stands for the rest, "
            "which nobody saw. An animal that shows only there is missed, so look at them again "
            "or draw a new sample."
        )
    return [Notice("regrouped-labels", text, harmless=not unseen)]
