"""Signs that a camera's clock, or its trigger, went wrong."""

from dataclasses import dataclass

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.notices import Notice
from burstcal.survey.block import Block
from burstcal.survey.paths import file_of, folder_of, name_of, without_roll_over

_RUNAWAY_IMAGES = 500
_FILES_IN_AN_INSTANT = 20
# No burst is this long, even within a minute. From this share of a survey, its totals are off.
_FILES_OF_MANY_VISITS, _SHARE_THAT_MATTERS = 200, 0.02
# A camera ends its file names with a counter. A bare number is an id from some database.
_COUNTER = r"(\d{1,12})\)?(?:\.[A-Za-z]\w*)?$"
_LONGEST_STEP = 1000
_BREAK, _NO_DEPLOYMENT = pl.duration(days=2 * 365), pl.duration(days=5 * 365)
_FAULTS = {
    "runaway": (
        "sequence",
        f"Runaway trigger? Over {_RUNAWAY_IMAGES} images in {{}}, such as {{!r}}. Each still "
        "counts as one burst.",
    ),
    "clock-reset": (
        "site",
        "Clock reset? Time jumps backwards in file order, or by years, at {}; see {!r}. "
        "Bursts and dates there may be wrong.",
    ),
    "stopped-clock": (
        "site",
        "Stopped clock? Many files share one time at {}; see {!r}. They count as one burst.",
    ),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    count: int
    example: str
    merged: int = 0  # images of separate visits that became one sequence


def faults(block: Block, *, by_time: bool) -> list[Fault]:
    runaway = block.sequences.filter(pl.col("n_images") > _RUNAWAY_IMAGES)["sequence"]
    found = [Fault("runaway", len(runaway), runaway[0])] if len(runaway) else []
    timed = block.images.drop_nulls("timestamp")
    if len(reset := pl.concat([_strays(timed), _jumps(timed)])):
        found.append(_at_sites("clock-reset", reset))
    if by_time and len(stuck := _stuck(timed, _FILES_IN_AN_INSTANT)):
        many = _stuck(timed, _FILES_OF_MANY_VISITS)
        merged = len(many) + _FILES_OF_MANY_VISITS * many["sequence"].n_unique()
        found.append(_at_sites("stopped-clock", stuck, merged))
    return found


def fault_warnings(found: list[Fault], n_images: int) -> list[Notice]:
    return [
        Notice(
            kind,
            text.format(counted(sum(each.count for each in same), noun), same[0].example),
            ("totals",) if sum(e.merged for e in same) >= _SHARE_THAT_MATTERS * n_images else (),
            cure=None if kind == "runaway" else Cure("Give the true times in a table", "times"),
        )
        for kind, (noun, text) in _FAULTS.items()
        if (same := [fault for fault in found if fault.kind == kind])
    ]


def _at_sites(kind: str, images: pl.DataFrame, merged: int = 0) -> Fault:
    return Fault(kind, images["site"].n_unique(), images["image"].sort()[0], merged)


def _strays(images: pl.DataFrame) -> pl.DataFrame:
    """Images years away from the rest of their site, unless they look like a deployment."""
    time = pl.col("timestamp")
    images = images.filter((time.max() - time.min()).over("site") > _BREAK).sort("site", time)
    images = images.with_columns(pause=time.diff().over("site"))
    images = images.with_columns(spell=(pl.col("pause") > _BREAK).fill_null(True).cum_sum())
    spells = images.group_by("site", "spell", maintain_order=True).agg(
        pl.first("image", "timestamp", "pause"), size=pl.len()
    )
    size, next_pause = pl.col("size"), pl.col("pause").shift(-1).over("site")
    few = size <= (size.sum().over("site") // 50).clip(3)
    # A clock that has lost its power starts again on the first of January.
    restarted = (time.dt.ordinal_day() <= 7) & next_pause.is_not_null()
    far = pl.min_horizontal("pause", next_pause) > _NO_DEPLOYMENT
    lesser = size < size.max().over("site")
    return spells.filter(restarted | (lesser & (few | far))).select("site", "image")


def _jumps(images: pl.DataFrame) -> pl.DataFrame:
    """Images that follow another by the camera's counter, and are much earlier by its clock."""
    files = images.select("site", "image", "timestamp", place=pl.col("site").rle_id())
    # Shorter names first, so that 9.jpg comes before 10.jpg.
    files = files.sort("place", pl.col("image").str.len_bytes(), "image")
    steps = files.with_columns(before=pl.col("image").shift(), size=pl.len().over("place")).filter(
        pl.col("place").diff() == 0, pl.col("timestamp").diff() < -pl.duration(hours=12)
    )
    steps = steps.filter(_follows())
    # Where it happens all the time, the names just do not follow the time.
    steps = steps.filter(pl.len().over("place") <= (pl.col("size") // 100).clip(1, 5))
    return steps.select("site", "image")


def _follows() -> pl.Expr:
    """Whether `image` is the next file after `before`, in one folder or across a roll-over."""
    files = [file_of(pl.col(each)) for each in ("image", "before")]
    folders, names = [folder_of(each) for each in files], [name_of(each) for each in files]
    stems = [each.str.replace(_COUNTER, "") for each in names]
    counters = [each.str.extract(_COUNTER, 1).cast(pl.Int64) for each in names]
    counted_on = (stems[0] == stems[1]) & (counters[0] - counters[1]).is_between(1, _LONGEST_STEP)
    rolled_over = without_roll_over(folders[0]) == without_roll_over(folders[1])
    rolled_over &= folders[0] > folders[1]
    from_camera = ~names[0].str.contains(r"^\d+$")
    return from_camera & pl.when(folders[0] == folders[1]).then(counted_on).otherwise(rolled_over)


def _stuck(images: pl.DataFrame, files: int) -> pl.DataFrame:
    instant = ["sequence", "timestamp"]
    crowded = images.filter(
        pl.all_horizontal(pl.col(name) == pl.col(name).shift(files) for name in instant)
    )
    return crowded.filter(file_of(pl.col("image")) == pl.col("image"))
