"""The third step of reading: dealing whole sites into blocks, and forming their sequences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.notices import Notice
from burstcal.reading.placing import Placed
from burstcal.stats.arrays import Integers
from burstcal.survey import clocks, coarse_times, copies, grouping, videos
from burstcal.survey.block import Block, StoredBlock, store_block
from burstcal.survey.names import name_key
from burstcal.survey.profile import Profile, profile_of
from burstcal.survey.siting import Siting
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class FileSlice:
    """The part of a file that belongs to one block."""

    images: Stored
    rows: Stored
    boxes: Stored
    runs: pl.DataFrame  # those of `Placed.runs` that are the block's
    dropped: Integers
    renamed: Mapping[str, str]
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
    files: Sequence[Placed],
    column: Mapping[str, int],
    groups: Mapping[str, str],
    images_in_each: int,
) -> list[list[FileSlice]]:
    """Deal the cameras' `groups` in sorted order. `column` is by the key of each class's name."""
    lookups = [
        np.array([column.get(name_key(name), -1) for name in each.file.catalogue.names], np.int64)
        for each in files
    ]
    runs = pl.concat(_with_kept(file).with_columns(source=n) for n, file in enumerate(files))
    runs = runs.filter(pl.col("kept") > 0).with_columns(group=pl.col("deal").replace(groups))
    size = pl.col("kept")
    places = runs.group_by("group").agg(size.sum()).sort("group")
    places = places.select("group", block=(size.cum_sum() - size) // images_in_each)
    runs = runs.join(places, "group").sort("block", "source", "image_start")
    blocks: dict[int, list[FileSlice]] = {}
    for (block, source), own in runs.partition_by("block", "source", as_dict=True).items():
        file = files[source]
        tables = file.images, file.rows, file.boxes
        blocks.setdefault(block, []).append(
            FileSlice(*tables, own, file.dropped, file.renamed, lookups[source])
        )
    return list(blocks.values())


def _with_kept(file: Placed) -> pl.DataFrame:
    starts, sizes = (file.runs[name].to_numpy() for name in ("image_start", "n_images"))
    lost = file.dropped.searchsorted(starts + sizes) - file.dropped.searchsorted(starts)
    return file.runs.with_columns(kept=sizes - lost)


def group_block(
    slices: Sequence[FileSlice],
    *,
    siting: Siting,
    gap: float,
    by_time: bool,
    n_classes: int,
    has_boxes: bool,
    folder: Path | None,
) -> Grouped:
    parts, offset = [], 0
    for each in slices:
        parts.append(_tables_of(each, offset, n_classes))
        offset += len(parts[-1][0])
    images, rows, boxes = (pl.concat(tables) for tables in zip(*parts, strict=True))
    images = siting.sited(images)
    block, warnings = grouping.group(images, rows, boxes, gap, has_boxes=has_boxes)
    block = _with_effort(block, siting)
    return Grouped(
        block=store_block(block, folder),
        profile=profile_of(block, n_classes),
        faults=clocks.faults(block, by_time=by_time),
        coarse=coarse_times.coarse_sites(images, gap),
        untimed_videos=videos.untimed_videos(images),
        marks=store(copies.marks_of(block), folder),
        warnings=warnings,
    )


def _with_effort(block: Block, siting: Siting) -> Block:
    sequences, images = siting.with_effort(block.sequences), block.images
    if siting.table is None:
        images = images.with_columns(sequences["deployment"].gather(block.sequence_of_images()))
    return replace(block, sequences=sequences, images=images)


def _tables_of(
    part: FileSlice, offset: int, n_classes: int
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The images, rows and boxes, numbered from `offset` and in the survey's classes."""
    images = _loaded(part.images, part.runs, "image_start", "n_images")
    starts, sizes = (part.runs[name].to_numpy() for name in ("image_start", "n_images"))
    index = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(len(images))
    kept = ~np.isin(index, part.dropped)
    position = np.full(index[-1] + 1, -1, np.int64)
    position[index[kept]] = offset + np.arange(kept.sum())
    rows = _loaded(part.rows, part.runs, "row_start", "n_rows")
    boxes = _loaded(part.boxes, part.runs, "box_start", "n_boxes")
    # A box whose class is of no use is still some animal.
    of_boxes = np.where(part.columns < 0, n_classes + 1, part.columns)
    if part.renamed:
        images = images.with_columns(pl.col("sequence").replace(part.renamed))
    return (
        images if kept.all() else images.filter(kept),
        _renumbered(rows, position, part.columns),
        _renumbered(boxes, position, of_boxes),
    )


def _loaded(stored: Stored, runs: pl.DataFrame, start: str, size: str) -> pl.DataFrame:
    """The cameras of a site may lie far apart in a file, but mostly follow each other."""
    first, span = runs[start][0], runs[start][-1] + runs[size][-1] - runs[start][0]
    table = stored.load(first, span)
    if span == runs[size].sum():
        return table
    return pl.concat(table.slice(at - first, n) for at, n in runs.select(start, size).iter_rows())


def _renumbered(table: pl.DataFrame, position: Integers, columns: Integers) -> pl.DataFrame:
    image, column = (
        position[table["image_index"].to_numpy()],
        columns[table["class_index"].to_numpy()],
    )
    table = table.with_columns(
        image_index=image.astype(np.uint32), class_index=column.astype(np.uint32)
    )
    wanted = (image >= 0) & (column >= 0)
    return table if wanted.all() else table.filter(wanted)
