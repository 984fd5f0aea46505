"""From images to sequences: by the ids given, else by site and the pauses between images."""

from dataclasses import replace

import numpy as np
import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.stats.arrays import Integers, largest_by, logit, run_numbers, run_starts
from burstcal.survey.block import Block
from burstcal.survey.boxes import in_order, with_best_boxes
from burstcal.survey.names import EMPTY, name_key
from burstcal.survey.paths import file_of, sites_of
from burstcal.survey.scores import IMAGE_KEY, Scores
from burstcal.survey.videos import GIVE_TIMES, TABLE_OF_TIMES, videos_of

# From this many images, and this share of all, their broken bursts swell the totals.
_FEWEST_UNTIMED, _SHARE_UNTIMED = 20, 0.02
# Seconds between the pictures of one time-lapse burst, at most. Intervals start at five.
_WITHIN_A_TICK = 4.0
_EACH_ALONE = Cure("Or, if each image really stands alone, say so", "gap", ("0",))
_OWN = pl.col("camera")
_KEPT = (*IMAGE_KEY, "failed", "camera", "deployment", "offset", "zoned")


def with_cameras(images: pl.DataFrame, *, frames_join: bool) -> pl.DataFrame:
    """Add each image's `video`, and its `camera`: the name that the scores give, or its folder.

    No sequence `spans` two sites, except where ids come with no site.
    """
    unplaced = images["sequence"].is_null() & images["timestamp"].is_null()
    videos, sites = videos_of(images["image"], unplaced if frames_join else None), images["site"]
    if sites.has_nulls():
        sites = sites.fill_null(sites_of(videos.fill_null(images["image"])))
    return images.with_columns(
        spans=pl.col("site").is_null() & pl.col("sequence").is_not_null(),
        camera=pl.coalesce("deployment", sites),
        site=sites,
        video=videos,
        time_lapse=pl.col("time_lapse").fill_null(False),
        zoned=pl.col("offset").is_not_null(),
    )


def in_bursts(images: pl.DataFrame, gap: float) -> pl.DataFrame:
    """Divide another tool's events at their pauses. One that is a single burst keeps its id."""
    name, part = pl.col("sequence"), pl.col("part")
    pause = pl.col("timestamp").diff().dt.total_microseconds() > gap * 1e6
    parts = images.select(name, "timestamp").with_row_index().sort(name, "timestamp")
    parts = parts.with_columns(part=pause.fill_null(False).cum_sum().over(name) + 1).sort("index")
    ids = pl.when(part.max().over(name) > 1).then(pl.format("{}_{}", name, part)).otherwise(name)
    return images.with_columns(parts.select(sequence=ids))


def weighed_rows(scores: Scores) -> pl.DataFrame:
    """image_index, class_index, logit and box, sorted by image, less the images that failed."""
    rows, failed = _weighed_by_box(scores), scores.images["failed"]
    if failed.any():
        rows = rows.filter(~failed.gather(rows["image_index"]))
    return rows if rows["image_index"].is_sorted() else rows.sort("image_index")


def _weighed_by_box(scores: Scores) -> pl.DataFrame:
    """A class score holds given the crop, so it counts only as far as the box is real."""
    rows = scores.scores
    empty = [index for index, name in enumerate(scores.classes) if name_key(name) == EMPTY]
    box = rows["box"].set(rows["class_index"].is_in(empty), None) if empty else rows["box"]
    logits = pl.Series(logit((rows["score"] * box.fill_null(1)).to_numpy()))
    if "logit" in rows.columns:
        logits = rows["logit"].zip_with(box.is_null(), logits)
    return rows.select("image_index", "class_index", logit=logits, box=box.cast(pl.Float32))


def group(
    images: pl.DataFrame, rows: pl.DataFrame, boxes: pl.DataFrame, gap: float, *, has_boxes: bool
) -> tuple[Block, list[Notice]]:
    """Form the sequences of whole cameras, whichever sources their images came from."""
    images, position, warnings = _without_repeats(images)
    images = _with_ids(images.with_row_index(), gap)
    sequences, images = _in_order(images)
    position = images["index"].arg_sort().to_numpy()[position]
    block = Block(sequences, images.select(_KEPT), rows)
    boxes = boxes.with_columns(image_index=position[boxes["image_index"].to_numpy()])
    boxes = in_order(boxes, may_repeat=len(images) < len(position))
    sequences = with_best_boxes(sequences, boxes, has_boxes=has_boxes)
    return Block(sequences, block.images, _best_rows(block, position), boxes), warnings


def _without_repeats(images: pl.DataFrame) -> tuple[pl.DataFrame, Integers, list[Notice]]:
    """The distinct images, and which of them each given row is."""
    if images["image"].hash().n_unique() == len(images):
        return images, np.arange(len(images)), []
    own = ["image", "site", "camera"]
    key = [*IMAGE_KEY, "camera"]
    images = images.with_columns(
        pl.col(name).fill_null(pl.col(name).min().over(own)) for name in ("timestamp", "sequence")
    )
    first = pl.int_range(pl.len()).alias("first")
    images = images.with_columns(first).with_columns(
        pl.col("first").min().over(key), pl.col("failed").all().over(key)
    )
    distinct = images.filter(pl.col("first") == first).drop("first")
    clashes = distinct.filter(pl.col("sequence").is_null() & pl.struct(own).is_duplicated())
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
    video, when = pl.col("video"), pl.col("timestamp")
    if images["video"].count():  # its frames go together
        when = pl.when(video.is_null()).then(when).otherwise(when.min().over("site", _OWN, video))
    images = images.with_columns(when=when)
    to_group = pl.col("sequence").is_null() & pl.col("when").is_not_null()
    name = pl.coalesce(video, file_of(pl.col("image")))
    own = pl.when(name.str.contains(r"[/\\]")).then(name).otherwise(_OWN + "_" + name)
    rest = images.filter(~to_group).with_columns(pl.col("sequence").fill_null(own))
    return pl.concat([_by_time(images.filter(to_group), gap), rest])


def _by_time(images: pl.DataFrame, gap: float) -> pl.DataFrame:
    """Pictures that the clock took never join those that an animal set off."""
    by_clock, when = pl.col("time_lapse"), pl.col("when")
    ties = [_OWN] if _has_shared_sites(images) else []
    images = images.sort(pl.col("site").rank("dense"), by_clock, when, *ties)
    longest = pl.when(by_clock).then(min(gap, _WITHIN_A_TICK)).otherwise(gap) * 1e6
    apart = (pl.col("site") != pl.col("site").shift()) | (by_clock != by_clock.shift())
    opens = images.select(apart | (when.diff().dt.total_microseconds() > longest)).to_series()
    opens = opens.fill_null(True)
    # The first camera and its own clock name a sequence, whatever else the survey holds and however
    # that is corrected later. Excel leaves such a name alone.
    start = (when - pl.col("correction")).fill_null(when).dt.strftime("%Y%m%dT%H%M%S%.f")
    name = pl.col("name")
    firsts = images.filter(opens).select(name=_OWN + "_" + start)
    again = pl.format("{}_{}", name, name.cum_count().over(name))
    ids = firsts["name"]
    if ids.is_duplicated().any():
        ids = firsts.select(
            pl.when(name.is_first_distinct()).then(name).otherwise(again)
        ).to_series()
    return images.with_columns(sequence=ids.gather(opens.cum_sum() - 1))


def _in_order(images: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table of sequences, and the images sorted to follow it."""
    images = images.with_columns(
        number=pl.col("sequence").rank("dense"),
        within=pl.when("spans").then(pl.lit("")).otherwise("site"),
    )
    images = images.sort("number", "timestamp", "image", nulls_last=True)
    starts = run_starts(images["number"].to_numpy())
    sizes = np.diff(starts, append=len(images))
    sites = images["within"]
    if (astray := sites != sites.gather(np.repeat(starts, sizes))).any():
        raise id_at_two_sites(images["sequence"].filter(astray)[0])
    if _has_shared_sites(images):
        _refuse_ids_used_again(images)
    sequences = images[starts].select(
        *("within", "sequence", "site", "camera", "deployment", "offset", "zoned"),
        start="timestamp",
        end=images.group_by("number", maintain_order=True).agg(pl.max("timestamp"))["timestamp"],
        n_images=sizes,
        n_failed=np.add.reduceat(images["failed"].to_numpy().astype(np.int64), starts),
        first_image="image",
        time_lapse=np.logical_and.reduceat(images["time_lapse"].to_numpy(), starts),
    )
    order = sequences.select(pl.arg_sort_by("within", "site", "start", "sequence")).to_series()
    place = np.repeat(order.arg_sort().to_numpy(), sizes)
    images = images.with_columns(site=sequences["site"].gather(images["number"] - 1))
    return sequences[order].drop("within"), images[np.argsort(place, kind="stable")]


def _has_shared_sites(images: pl.DataFrame) -> bool:
    return bool((images["camera"] != images["site"]).any())


def _refuse_ids_used_again(images: pl.DataFrame) -> None:
    """Two cameras of a site may share a sequence, but two of its deployments in turn cannot."""
    starts = images.group_by("sequence", "camera").agg(start=pl.min("timestamp"))
    span = (pl.max("start") - pl.min("start")).over("sequence")
    if len(again := starts.filter(span > pl.duration(days=1))):
        raise id_at_two_sites(again["sequence"].sort()[0])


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
        run = run_numbers(starts, len(order))
        best = largest_by(run, logits, len(starts), -np.inf)
        counts = (logits == best[run]) & ~np.isnan(box)
        surest = largest_by(run, np.where(counts, box, np.float64(-1)), len(starts), -1)
        logits, box = best, np.where(surest < 0, np.nan, surest).astype(np.float32)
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
        f"The burst id {sequence!r} is used at two sites. Spell its site one way, or make the "
        "ids unique, for instance by putting the site in front, in the scores and in the labels."
    )


def untimed(images: pl.DataFrame) -> pl.Series:
    """The still images that nothing places in a sequence. A video is a sequence by itself."""
    unplaced = pl.all_horizontal(pl.col("sequence", "timestamp", "video").is_null())
    names = images.filter(unplaced)["image"]
    return names.filter(~names.str.contains(r"#t=[\d.]+$"))


def untimed_warnings(count: int, total: int, example: str, *, each_alone: bool) -> list[Notice]:
    if count == total and not each_alone:
        raise InputError(
            f"The scores have no capture times and no burst ids (see {example!r}), so bursts "
            "cannot be formed.",
            replace(GIVE_TIMES, otherwise=replace(TABLE_OF_TIMES, otherwise=_EACH_ALONE)),
            "no-times",
        )
    message = Notice(
        "untimed-images",
        f"No time and no burst id for {counted(count, 'image')}, such as {example!r}. Each "
        "counts as a burst by itself.",
        cure=GIVE_TIMES,
        doubts=("totals",) if count >= max(_FEWEST_UNTIMED, _SHARE_UNTIMED * total) else (),
    )
    return [message] if count and not each_alone else []
