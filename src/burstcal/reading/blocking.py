"""The third step of reading: dealing whole cameras into blocks, and forming their sequences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.notices import Notice
from burstcal.reading.placing import Placed
from burstcal.stats.arrays import Integers
from burstcal.survey import clocks, coarse_times, copies, grouping, videos
from burstcal.survey.block import StoredBlock, store_block
from burstcal.survey.names import name_key
from burstcal.survey.profile import Profile, profile_of
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class FileSlice:
    """The part of a file that belongs to one block."""

    images: Stored
    rows: Stored
    boxes: Stored
    image_start: int
    n_images: int
    row_start: int
    n_rows: int
    box_start: int
    n_boxes: int
    columns: Integers  # for each of the file's classes; -1 where it is of no use


@dataclass(frozen=True)
class Grouped:
    block: StoredBlock
    profile: Profile
    faults: list[clocks.Fault]
    coarse: list[coarse_times.CoarseSite]
    untimed_videos: videos.Untimed
    marks: Stored  # by which a copy of an image is known
    warnings: list[Notice]


def plan_blocks(
    files: Sequence[Placed], column: Mapping[str, int], images_in_each: int
) -> list[list[FileSlice]]:
    """Deal the cameras in sorted order. `column` is by the key of each class's name."""
    lookups = [
        np.array([column.get(name_key(name), -1) for name in each.file.catalogue.names], np.int64)
        for each in files
    ]
    cameras = pl.concat(file.cameras.with_columns(source=n) for n, file in enumerate(files))
    size = pl.col("n_images")
    places = cameras.group_by("camera").agg(size.sum()).sort("camera")
    places = places.select("camera", block=(size.cum_sum() - size) // images_in_each)
    slices = (
        cameras.join(places, "camera")
        .group_by("block", "source")
        .agg(
            pl.min("image_start"),
            size.sum(),
            pl.min("row_start"),
            pl.sum("n_rows"),
            pl.min("box_start"),
            pl.sum("n_boxes"),
        )
        .sort("block", "source")
    )
    blocks: dict[int, list[FileSlice]] = {}
    for block, source, *extents in slices.iter_rows():
        file = files[source]
        own = FileSlice(file.images, file.rows, file.boxes, *extents, lookups[source])
        blocks.setdefault(block, []).append(own)
    return list(blocks.values())


def group_block(
    slices: Sequence[FileSlice],
    *,
    gap: float,
    by_time: bool,
    n_classes: int,
    has_boxes: bool,
    folder: Path | None,
) -> Grouped:
    images, rows, boxes, offset = [], [], [], 0
    for each in slices:
        images.append(each.images.load(each.image_start, each.n_images))
        scores = each.rows.load(each.row_start, each.n_rows)
        column = each.columns[scores["class_index"].to_numpy()]
        scores = scores.with_columns(
            pl.col("image_index") - each.image_start + offset, class_index=column.astype(np.uint32)
        )
        rows.append(scores if (each.columns >= 0).all() else scores.filter(column >= 0))
        found = each.boxes.load(each.box_start, each.n_boxes)
        column = each.columns[found["class_index"].to_numpy()]
        # A box whose class is of no use is still some animal.
        column = np.where(column < 0, n_classes + 1, column).astype(np.uint32)
        boxes.append(
            found.with_columns(
                pl.col("image_index") - each.image_start + offset, class_index=column
            )
        )
        offset += each.n_images
    ungrouped = pl.concat(images)
    block, warnings = grouping.group(
        ungrouped, pl.concat(rows), pl.concat(boxes), gap, has_boxes=has_boxes
    )
    return Grouped(
        block=store_block(block, folder),
        profile=profile_of(block, n_classes),
        faults=clocks.faults(block, by_time=by_time),
        coarse=coarse_times.coarse_sites(ungrouped, gap),
        untimed_videos=videos.untimed_videos(ungrouped),
        marks=store(copies.marks_of(block), folder),
        warnings=warnings,
    )
