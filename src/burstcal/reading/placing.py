"""The second step of reading: giving each image its time and its site, and sorting by camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.capture_times import with_capture_times
from burstcal.reading.image_folder import ImageFolder
from burstcal.reading.score_files import ScoreFile, SideTables
from burstcal.reading.side_tables import with_times
from burstcal.stats.arrays import Integers
from burstcal.survey import grouping
from burstcal.workers.pool import Workers
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class Placed:
    """A file's tables, sorted by camera."""

    file: ScoreFile
    images: Stored
    rows: Stored
    boxes: Stored
    # camera, and where it starts in each table and how many rows it has there: image_start,
    # n_images, row_start, n_rows, box_start, n_boxes
    cameras: pl.DataFrame
    n_untimed: int
    untimed_example: str
    needs_grouping: bool
    warnings: Sequence[Notice] = ()


def place(
    sources: Sequence[Sequence[ScoreFile]], reading: Reading, sides: SideTables, workers: Workers
) -> list[Placed]:
    """`sources` are the pieces of each."""
    images = None if reading.images is None else ImageFolder(Path(reading.images))
    task = partial(
        _place,
        reading=reading,
        sides=sides,
        images=images,
        several=len(sources) > 1,
        folder=workers.folder,
    )
    if images is not None:  # here, where progress shows and one process writes the cache
        return [each for files in sources for each in task(files)]
    # Only among all of a source's paths does it show which of them are ambiguous.
    groups = sources if sides.times else [[file] for files in sources for file in files]
    return [each for placed in workers.map(task, groups, "Sorting images") for each in placed]


def _place(
    files: Sequence[ScoreFile],
    *,
    reading: Reading,
    sides: SideTables,
    images: ImageFolder | None,
    several: bool,
    folder: Path | None,
) -> list[Placed]:
    parts, name = [file.images.load() for file in files], files[0].name
    rows = pl.concat(parts)
    if sides.times is not None:
        rows = with_times(rows, name, sides.times.load(), sides.times_name)
    rows, warnings = with_capture_times(rows, name, images, reading.date_order)
    rows = grouping.with_cameras(rows, frames_join=reading.gap != 0)
    if files[0].ids_restart and several:
        rows = rows.with_columns(sequence=pl.col("site") + "_" + pl.col("sequence"))
    if sides.deployments is not None:
        rows = sides.deployments.applied_to(rows)
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    placed = [
        _sorted(file, rows.slice(start, len(part)), folder)
        for file, start, part in zip(files, starts, parts, strict=False)
    ]
    return [replace(placed[0], warnings=warnings), *placed[1:]]


def _following(
    stored: Stored, position: pl.Series | None, ends: Integers, folder: Path | None
) -> tuple[Stored, Integers]:
    """A table of the images, in their new order, and where its rows end for each camera."""
    owners = stored.scan().select("image_index").collect().to_series()
    if position is not None:
        table = stored.load().with_columns(image_index=position.gather(owners)).sort("image_index")
        stored, owners = store(table, folder), table["image_index"]
    return stored, np.searchsorted(owners.to_numpy(), ends.astype(np.uint32))


def _sorted(file: ScoreFile, images: pl.DataFrame, folder: Path | None) -> Placed:
    position = None
    if not images["camera"].is_sorted():
        images = images.with_row_index().sort("camera", maintain_order=True)
        position = images.drop_in_place("index").arg_sort()
    runs = images["camera"].rle().struct.unnest()
    ends = np.cumsum(runs["len"].to_numpy(), dtype=np.int64)
    rows, row_ends = _following(file.rows, position, ends, folder)
    boxes, box_ends = _following(file.boxes, position, ends, folder)
    cameras = runs.select(camera="value")
    for start, size, last in (
        ("image_start", "n_images", ends),
        ("row_start", "n_rows", row_ends),
        ("box_start", "n_boxes", box_ends),
    ):
        sizes = np.diff(last, prepend=0)
        cameras = cameras.with_columns(**{start: last - sizes, size: sizes})
    untimed = grouping.untimed(images)
    return Placed(
        file=file,
        images=store(images, folder),
        rows=rows,
        boxes=boxes,
        cameras=cameras,
        n_untimed=len(untimed),
        untimed_example=untimed[0] if len(untimed) else "",
        needs_grouping=images["sequence"].has_nulls(),
    )
