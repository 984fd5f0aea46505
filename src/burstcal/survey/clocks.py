"""Signs that a camera's clock, or its trigger, went wrong."""

from dataclasses import dataclass

import polars as pl

from burstcal.errors import counted
from burstcal.notices import Notice
from burstcal.survey.block import Block
from burstcal.survey.paths import file_of, folder_of

_RUNAWAY_IMAGES = 500
_FILES_IN_AN_INSTANT = 20
_FAULTS = {
    "runaway": (
        "sequence",
        f"Runaway trigger? Over {_RUNAWAY_IMAGES} images in {{}}, such as {{!r}}. Each still "
        "counts as one sequence.",
    ),
    "clock-reset": (
        "site",
        "Clock reset? Time jumps backwards in file order, or by years, at {}; see {!r}. Correct "
        "the times with --times, or sequences and dates there may be wrong.",
    ),
    "stopped-clock": (
        "site",
        "Stopped clock? Many files share one time at {}; see {!r}. Correct the times with --times.",
    ),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    count: int
    example: str


def faults(block: Block, *, by_time: bool) -> list[Fault]:
    runaway = block.sequences.filter(pl.col("n_images") > _RUNAWAY_IMAGES)["sequence"]
    found = [Fault("runaway", len(runaway), runaway[0])] if len(runaway) else []
    timed = block.images.drop_nulls("timestamp")
    suspects = {"clock-reset": _resets(timed)} | (
        {"stopped-clock": _stuck(timed)} if by_time else {}
    )
    return found + [
        Fault(kind, images["site"].n_unique(), images["image"].sort()[0])
        for kind, images in suspects.items()
        if len(images)
    ]


def fault_warnings(found: list[Fault]) -> list[Notice]:
    return [
        Notice(kind, text.format(counted(sum(each.count for each in same), noun), same[0].example))
        for kind, (noun, text) in _FAULTS.items()
        if (same := [fault for fault in found if fault.kind == kind])
    ]


def _resets(images: pl.DataFrame) -> pl.DataFrame:
    images = images.with_columns(camera=pl.col("site").rle_id())
    time = pl.col("timestamp")
    far_off = images.filter((time - time.median().over("camera")).abs() > pl.duration(days=730))
    # Shorter names first, so that 9.jpg comes before 10.jpg.
    ordered = images.sort("camera", pl.col("image").str.len_bytes(), "image")
    follows = (pl.col("camera").diff() == 0) & (pl.col("image").str.len_bytes().diff() == 0)
    jumps = ordered.with_columns(
        before=pl.col("image").shift(), size=pl.len().over("camera")
    ).filter(follows & (time.diff() < -pl.duration(hours=12)))
    jumps = jumps.filter(folder_of(pl.col("image")) == folder_of(pl.col("before")))
    # Where it happens all the time, the names just do not follow the time.
    jumps = jumps.filter(pl.len().over("camera") <= (pl.col("size") // 100).clip(1, 5))
    return pl.concat([far_off, jumps.select(far_off.columns)])


def _stuck(images: pl.DataFrame) -> pl.DataFrame:
    instant = ["sequence", "timestamp"]
    crowded = images.filter(
        pl.all_horizontal(
            pl.col(name) == pl.col(name).shift(_FILES_IN_AN_INSTANT) for name in instant
        )
    )
    return crowded.filter(file_of(pl.col("image")) == pl.col("image"))
