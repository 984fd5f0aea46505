"""The second step of reading: giving each image its time and its camera, and sorting by that."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.notices import Notice
from burstcal.options import GAP, Reading
from burstcal.reading.capture_times import with_capture_times
from burstcal.reading.image_folder import ImageFolder
from burstcal.reading.rooting import at_root
from burstcal.reading.score_files import ScoreFile, SideTables
from burstcal.reading.side_tables import with_times
from burstcal.stats.arrays import Integers
from burstcal.survey import grouping, siting
from burstcal.survey.classes import Catalogue
from burstcal.survey.names import EMPTY, name_key
from burstcal.workers.pool import Workers
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class Placed:
    """A file's tables, sorted by camera."""

    file: ScoreFile
    images: Stored
    rows: Stored
    boxes: Stored
    # `deal` (a camera, or "" where a sequence may span cameras), and where it starts in each table
    # and how many rows it has there: image_start, n_images, row_start, n_rows, box_start, n_boxes
    runs: pl.DataFrame
    origins: pl.DataFrame
    sizes: pl.DataFrame  # camera, size
    # Of the images in folders that are named after a class: all, and those scored as that class.
    sorting: tuple[int, int]
    n_untimed: int
    untimed_example: str
    needs_grouping: bool
    warnings: Sequence[Notice] = ()
    dropped: Integers = field(default_factory=lambda: np.zeros(0, np.int64))  # images, in order
    renamed: Mapping[str, str] = field(default_factory=dict)  # sequence ids

    @property
    def origins_kept(self) -> pl.DataFrame:
        if not len(self.dropped):
            return self.origins
        images = self.images.load().with_row_index()
        return siting.origins_of(images.filter(~pl.col("index").is_in(self.dropped)))

    @property
    def n_kept(self) -> int:
        return int(self.runs["n_images"].sum()) - len(self.dropped)


def place(
    sources: Sequence[Sequence[ScoreFile]], reading: Reading, sides: SideTables, workers: Workers
) -> list[list[Placed]]:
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
        return list(map(task, sources))
    # Only among all of a source's paths does it show which of them are ambiguous.
    groups = sources if sides.times else [[file] for files in sources for file in files]
    done = (each for placed in workers.map(task, groups, "Sorting images") for each in placed)
    return [[next(done) for _ in files] for files in sources]


def _place(
    files: Sequence[ScoreFile],
    *,
    reading: Reading,
    sides: SideTables,
    images: ImageFolder | None,
    several: bool,
    folder: Path | None,
) -> list[Placed]:
    parts, first = [file.images.load() for file in files], files[0]
    rows = at_root(pl.concat(parts), first)
    if sides.times is not None:
        rows = with_times(rows, first.name, sides.times.load(), sides.times_name)
    rows, warnings = with_capture_times(rows, first.name, images, reading.date_order)
    rows = grouping.with_cameras(rows, frames_join=reading.gap != 0)
    if first.ids_restart and several:
        rows = rows.with_columns(sequence=pl.col("site") + "_" + pl.col("sequence"))
    if first.ids_are_events:
        rows = grouping.in_bursts(rows, GAP if reading.gap is None else reading.gap)
    rows = siting.with_folders(rows, sides.deployments)
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    placed = [
        _sorted(file, rows.slice(start, len(part)), folder)
        for file, start, part in zip(files, starts, parts, strict=False)
    ]
    return [replace(placed[0], warnings=warnings), *placed[1:]]


def _sorted(file: ScoreFile, images: pl.DataFrame, folder: Path | None) -> Placed:
    position, sorting = None, _sorting(file, images["camera"])
    images = images.with_columns(deal=pl.when("spans").then(pl.lit("")).otherwise("camera"))
    if not images["deal"].is_sorted():
        images = images.with_row_index().sort("deal", maintain_order=True)
        position = images.drop_in_place("index").arg_sort()
    runs = images.drop_in_place("deal").rle().struct.unnest()
    ends = np.cumsum(runs["len"].to_numpy(), dtype=np.int64)
    rows, row_ends = _following(file.rows, position, ends, folder)
    boxes, box_ends = _following(file.boxes, position, ends, folder)
    runs = runs.select(deal="value")
    for start, size, last in (
        ("image_start", "n_images", ends),
        ("row_start", "n_rows", row_ends),
        ("box_start", "n_boxes", box_ends),
    ):
        sizes = np.diff(last, prepend=0)
        runs = runs.with_columns(**{start: last - sizes, size: sizes})
    untimed = grouping.untimed(images)
    return Placed(
        file=file,
        images=store(images, folder),
        rows=rows,
        boxes=boxes,
        runs=runs,
        origins=siting.origins_of(images),
        sizes=images["camera"].value_counts(name="size"),
        sorting=sorting,
        n_untimed=len(untimed),
        untimed_example=untimed[0] if len(untimed) else "",
        needs_grouping=images["sequence"].has_nulls() or file.ids_are_events,
    )


def _following(
    stored: Stored, position: pl.Series | None, ends: Integers, folder: Path | None
) -> tuple[Stored, Integers]:
    """A table of the images, in their new order, and where its rows end for each camera."""
    owners = stored.scan().select("image_index").collect().to_series()
    if position is not None:
        table = stored.load().with_columns(image_index=position.gather(owners)).sort("image_index")
        stored, owners = store(table, folder), table["image_index"]
    return stored, np.searchsorted(owners.to_numpy(), ends.astype(np.uint32))


def class_of_folder(name: str, catalogue: Catalogue) -> str | None:
    """People also write `foxes`, `01_fox` or `fox (23)`."""
    bare = re.sub(r"^\d+[-_. ]+|[-_ ]*\(\d+\)$", "", name)
    spellings = name, bare, bare.removesuffix("s"), bare.removesuffix("es")
    return next((found for each in spellings for found in catalogue.all_called(each)), None)


def _sorting(file: ScoreFile, cameras: pl.Series) -> tuple[int, int]:
    catalogue = file.catalogue
    named = {
        camera: catalogue.names.index(found)
        for camera in cameras.unique()
        for part in camera.split("/")
        if name_key(part) != EMPTY and (found := class_of_folder(part, catalogue))
    }
    if not named:
        return 0, 0
    column = cameras.replace_strict(named, default=None, return_dtype=pl.UInt32)
    rows = file.rows.scan().filter(pl.col("logit") > 0).collect()
    agreeing = rows.filter(rows["class_index"] == column.gather(rows["image_index"]))
    return column.count(), agreeing["image_index"].n_unique()
