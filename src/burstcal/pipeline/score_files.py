"""The two steps of reading that can run anywhere: sorting a file, and forming a block."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.formats.image_folder import with_exif_times
from burstcal.formats.scores import birdnet, read_scores
from burstcal.formats.scores.birdnet_silence import with_silent
from burstcal.formats.side_tables import with_times
from burstcal.formats.stored.summary import Input
from burstcal.models.profile import Profile, profile_of
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.pipeline.storage import Stored, StoredBlock, store, store_block
from burstcal.stats.arrays import Integers
from burstcal.survey import clocks, coarse_times, copies, grouping
from burstcal.survey.classes import Catalogue, ClassMap, catalogue_of, with_class_map
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source


@dataclass(frozen=True)
class ScoreFile:
    """One source, sorted by camera."""

    inputs: list[Input]
    images: Stored
    rows: Stored
    cameras: pl.DataFrame  # camera, image_start, n_images, row_start, n_rows
    catalogue: Catalogue
    scored: tuple[str, ...]
    classifier: str | None
    n_untimed: int
    untimed_example: str
    needs_grouping: bool
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class FileSlice:
    """The part of a file that belongs to one block."""

    images: Stored
    rows: Stored
    image_start: int
    n_images: int
    row_start: int
    n_rows: int
    columns: Integers  # for each of the file's classes; -1 where it is of no use


@dataclass(frozen=True)
class Grouped:
    block: StoredBlock
    profile: Profile
    faults: list[clocks.Fault]
    coarse: list[coarse_times.CoarseSite]
    marks: Stored  # by which a copy of an image is known
    warnings: list[Notice]


@dataclass(frozen=True)
class SideTables:
    class_map: ClassMap
    times: Stored | None = None
    times_name: str = ""


def open_source(given: TableSource, reading: Reading, name: str) -> Source:
    return Source(given, name=name, encoding=reading.encoding, date_order=reading.date_order)


def input_of(source: Source, role: str, file_format: str, checksum: str | None) -> Input:
    path = None if source.path is None else str(source.path.resolve())
    return Input(role, path, file_format, checksum)


def read_score_file(
    given: TableSource, *, reading: Reading, sides: SideTables, several: bool, folder: Path | None
) -> ScoreFile:
    scores, inputs = scores_in(given, reading)
    if not several:
        listed = None if sides.times is None else sides.times.load()["image"]
        scores = with_silent(scores, listed, reading)
    scores = with_class_map(scores, sides.class_map)
    if sides.times is not None:
        scores = with_times(scores, sides.times.load(), sides.times_name)
    if reading.images is not None:
        scores = with_exif_times(scores, Path(reading.images))
    images, rows = grouping.by_camera(scores, one_of_several=several)
    runs = images["camera"].rle().struct.unnest()
    ends = np.cumsum(runs["len"].to_numpy(), dtype=np.int64)
    row_ends = np.searchsorted(rows["image_index"].to_numpy(), ends.astype(np.uint32))
    n_images, n_rows = np.diff(ends, prepend=0), np.diff(row_ends, prepend=0)
    cameras = runs.select(
        camera="value",
        image_start=ends - n_images,
        n_images=n_images,
        row_start=row_ends - n_rows,
        n_rows=n_rows,
    )
    untimed = grouping.untimed(images)
    return ScoreFile(
        inputs=inputs,
        images=store(images, folder),
        rows=store(rows, folder),
        cameras=cameras,
        catalogue=catalogue_of(scores),
        scored=tuple(scores.classes[index] for index in rows["class_index"].unique()),
        classifier=scores.classifier,
        n_untimed=len(untimed),
        untimed_example=untimed[0] if len(untimed) else "",
        needs_grouping=images["sequence"].has_nulls(),
        warnings=scores.warnings,
    )


def scores_in(given: TableSource, reading: Reading) -> tuple[Scores, list[Input]]:
    if isinstance(given, birdnet.Tables):
        sources = [open_source(path, reading, "") for path in given.paths]
        scores = birdnet.read_together(sources, reading)
        return scores, [input_of(each, "scores", "birdnet", each.checksum()) for each in sources]
    source = open_source(given, reading, "the scores table")
    _ = source.kind  # reads the file, once, before two threads share it
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(source.checksum)
        scores = read_scores(source, reading)
    return scores, [input_of(source, "scores", scores.format, checksum.result())]


def group_block(
    slices: Sequence[FileSlice], *, gap: float, by_time: bool, n_classes: int, folder: Path | None
) -> Grouped:
    images, rows, offset = [], [], 0
    for each in slices:
        images.append(each.images.load(each.image_start, each.n_images))
        scores = each.rows.load(each.row_start, each.n_rows)
        column = each.columns[scores["class_index"].to_numpy()]
        scores = scores.with_columns(
            pl.col("image_index") - each.image_start + offset, class_index=column.astype(np.uint32)
        )
        rows.append(scores if (each.columns >= 0).all() else scores.filter(column >= 0))
        offset += each.n_images
    ungrouped = pl.concat(images)
    block, warnings = grouping.group(ungrouped, pl.concat(rows), gap)
    return Grouped(
        block=store_block(block, folder),
        profile=profile_of(block, n_classes),
        faults=clocks.faults(block, by_time=by_time),
        coarse=coarse_times.coarse_sites(ungrouped, gap),
        marks=store(copies.marks_of(block), folder),
        warnings=warnings,
    )
