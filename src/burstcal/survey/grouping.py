"""From images to sequences: by the ids given, else by site and the pauses between images."""

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.stats.arrays import Integers, logit, run_starts
from burstcal.survey.block import Block
from burstcal.survey.names import EMPTY, name_key
from burstcal.survey.paths import file_of, sites_of
from burstcal.survey.scores import IMAGE_KEY, Scores

# From this many images, and this share of all, their broken bursts swell the totals.
_FEWEST_UNTIMED, _SHARE_UNTIMED = 20, 0.02


def by_camera(scores: Scores, *, one_of_several: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One source's images and scores, sorted by `camera`. No sequence spans two cameras.

    `camera` is the site, except where ids come with no site: then a sequence may span folders.
    """
    images = scores.images
    sites = images["site"]
    if sites.has_nulls():
        sites = sites.fill_null(sites_of(images["image"]))
    spans_folders = pl.col("site").is_null() & pl.col("sequence").is_not_null()
    images = images.with_columns(
        camera=pl.when(spans_folders).then(pl.lit("")).otherwise(sites),
        site=sites,
        time_lapse=pl.col("time_lapse").fill_null(False),
    )
    if scores.ids_restart and one_of_several:
        images = images.with_columns(sequence=pl.col("site") + "_" + pl.col("sequence"))
    rows = _weighed_by_box(scores)
    if images["failed"].any():
        rows = rows.filter(~images["failed"].gather(rows["image_index"]))
    if not images["camera"].is_sorted():
        images = images.with_row_index().sort("camera", maintain_order=True)
        rows = rows.with_columns(image_index=images["index"].arg_sort().gather(rows["image_index"]))
        images = images.drop("index")
    return images, rows if rows["image_index"].is_sorted() else rows.sort("image_index")


def _weighed_by_box(scores: Scores) -> pl.DataFrame:
    """A class score holds given the crop, so it counts only as far as the box is real."""
    rows = scores.scores
    empty = [index for index, name in enumerate(scores.classes) if name_key(name) == EMPTY]
    box = rows["box"].set(rows["class_index"].is_in(empty), None) if empty else rows["box"]
    logits = pl.Series(logit((rows["score"] * box.fill_null(1)).to_numpy()))
    if "logit" in rows.columns:
        logits = rows["logit"].zip_with(box.is_null(), logits)
    return rows.select("image_index", "class_index", logit=logits, box=box.cast(pl.Float32))


def group(images: pl.DataFrame, rows: pl.DataFrame, gap: float) -> tuple[Block, list[Notice]]:
    """Form the sequences of whole cameras, whichever sources their images came from."""
    images, position, warnings = _without_repeats(images)
    images = _with_ids(images.with_row_index(), gap)
    sequences, images = _in_order(images)
    position = images["index"].arg_sort().to_numpy()[position]
    block = Block(sequences, images.select(*IMAGE_KEY, "failed"), rows)
    return Block(sequences, block.images, _best_rows(block, position)), warnings


def _without_repeats(images: pl.DataFrame) -> tuple[pl.DataFrame, Integers, list[Notice]]:
    """The distinct images, and which of them each given row is."""
    if images["image"].hash().n_unique() == len(images):
        return images, np.arange(len(images)), []
    images = images.with_columns(
        pl.col(name).fill_null(pl.col(name).min().over("image", "site"))
        for name in ("timestamp", "sequence")
    )
    first = pl.int_range(pl.len()).alias("first")
    images = images.with_columns(first).with_columns(
        pl.col("first").min().over(IMAGE_KEY), pl.col("failed").all().over(IMAGE_KEY)
    )
    distinct = images.filter(pl.col("first") == first).drop("first")
    clashes = distinct.filter(
        pl.col("sequence").is_null() & pl.struct("image", "site").is_duplicated()
    )
    warnings = [
        Notice(
            "repeated-names",
            f"Images of one name and site have different times, such as {name!r}. If they come "
            "from different cameras, put each camera in its own folder or give a `site` column.",
        )
        for name in clashes["image"].sort().head(1)
    ]
    return distinct, images["first"].rank("dense").to_numpy().astype(np.int64) - 1, warnings


def _with_ids(images: pl.DataFrame, gap: float) -> pl.DataFrame:
    if not images["sequence"].has_nulls():
        return images
    to_group = pl.col("sequence").is_null() & pl.col("timestamp").is_not_null()
    timed = images.filter(to_group).sort(pl.col("site").rank("dense"), "timestamp")
    pause = pl.col("timestamp").diff().dt.total_microseconds()
    opens = timed.select(
        ((pl.col("site") != pl.col("site").shift()) | (pause > gap * 1e6)).fill_null(True)
    ).to_series()
    # Site and start name a sequence whatever else the survey holds, and Excel leaves that alone.
    start = pl.col("timestamp").dt.strftime("%Y%m%dT%H%M%S%.f")
    ids = timed.filter(opens).select(pl.col("site") + "_" + start).to_series()
    timed = timed.with_columns(sequence=ids.gather(opens.cum_sum() - 1))
    own = pl.col("site") + "_" + file_of(pl.col("image"))
    in_its_folder = pl.col("image").str.contains(r"[/\\]")
    own = pl.when(in_its_folder).then(file_of(pl.col("image"))).otherwise(own)
    return pl.concat(
        [timed, images.filter(~to_group).with_columns(pl.col("sequence").fill_null(own))]
    )


def _in_order(images: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table of sequences, and the images sorted to follow it."""
    images = images.with_columns(pl.col("sequence").rank("dense").alias("number"))
    images = images.sort("number", "timestamp", "image", nulls_last=True)
    starts = run_starts(images["number"].to_numpy())
    sizes = np.diff(starts, append=len(images))
    cameras = images["camera"]
    if (astray := cameras != cameras.gather(np.repeat(starts, sizes))).any():
        raise id_at_two_sites(images["sequence"].filter(astray)[0])
    sequences = images[starts].select(
        "camera",
        "sequence",
        "site",
        start="timestamp",
        end=images.group_by("number", maintain_order=True).agg(pl.max("timestamp"))["timestamp"],
        n_images=sizes,
        n_failed=np.add.reduceat(images["failed"].to_numpy().astype(np.int64), starts),
        first_image="image",
        time_lapse=np.logical_and.reduceat(images["time_lapse"].to_numpy(), starts),
    )
    order = sequences.select(pl.arg_sort_by("camera", "site", "start", "sequence")).to_series()
    place = np.repeat(order.arg_sort().to_numpy(), sizes)
    images = images.with_columns(site=sequences["site"].gather(images["number"] - 1))
    return sequences[order].drop("camera"), images[np.argsort(place, kind="stable")]


def _best_rows(block: Block, position: Integers) -> pl.DataFrame:
    """One row for each image and class: that of its best box."""
    image = position[block.scores["image_index"].to_numpy()].astype(np.int64)
    sequence, classes = block.sequence_of_images()[image], block.scores["class_index"].to_numpy()
    sizes = block.sequences["n_images"].to_numpy().astype(np.int64)
    first = (np.cumsum(sizes) - sizes)[sequence]
    # One integer that sorts by sequence, class and image.
    key = first * (int(classes.max(initial=0)) + 1) + classes * sizes[sequence] + image - first
    order = np.argsort(key, kind="stable")
    starts = run_starts(key[order])
    logits, box = (block.scores[name].to_numpy()[order] for name in ("logit", "box"))
    if len(starts) < len(order):
        best = np.maximum.reduceat(logits, starts)
        beaten = logits < np.repeat(best, np.diff(starts, append=len(order)))
        logits, box = best, np.fmax.reduceat(np.where(beaten, np.float32("nan"), box), starts)
    kept = order[starts]
    return pl.DataFrame(
        {
            "sequence_index": sequence[kept].astype(np.uint32),
            "class_index": classes[kept],
            "image_index": image[kept].astype(np.uint32),
            "logit": logits,
            "box": pl.Series(box, nan_to_null=True),
        }
    )


def id_at_two_sites(sequence: str) -> InputError:
    return InputError(
        f"The sequence id {sequence!r} is used at two sites. Spell its site one way, or make the "
        "ids unique, for instance by putting the site in front, in the scores and in the labels."
    )


def untimed(images: pl.DataFrame) -> pl.Series:
    """The still images that nothing places in a sequence. A video is a sequence by itself."""
    names = images.filter(pl.col("sequence").is_null() & pl.col("timestamp").is_null())["image"]
    return names.filter(~names.str.contains(r"(?i)#(frame|t)=[\d.]+$|\.(mp4|avi|mov|mkv|wmv)$"))


def untimed_warnings(count: int, total: int, example: str, *, each_alone: bool) -> list[Notice]:
    if count == total and not each_alone:
        raise InputError(
            f"The scores have no capture times and no sequence ids (see {example!r}), so bursts "
            "cannot be formed. Pass --images DIR to read the times from the images, or --times "
            "TABLE. If each image really stands alone, pass --gap 0."
        )
    message = Notice(
        "untimed-images",
        f"No time and no sequence id for {counted(count, 'image')}, such as {example!r}. Each "
        "counts as a sequence by itself. --times or --images can supply the times.",
        doubts=("totals",) if count >= max(_FEWEST_UNTIMED, _SHARE_UNTIMED * total) else (),
    )
    return [message] if count and not each_alone else []
