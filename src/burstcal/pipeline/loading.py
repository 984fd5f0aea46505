"""From the files of scores to a survey in blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.formats.scores import birdnet
from burstcal.formats.scores.plain import array_as_table
from burstcal.formats.side_tables import read_class_map, read_times
from burstcal.formats.stored.summary import Input
from burstcal.models.profile import Profile, combined
from burstcal.notices import Notice
from burstcal.options import (
    GAP,
    Reading,
    TableSource,
)
from burstcal.pipeline import score_files
from burstcal.pipeline.storage import StoredBlock, store
from burstcal.pipeline.workers import Workers
from burstcal.survey import clocks, coarse_times, copies, grouping
from burstcal.survey.classes import Catalogue, ClassMap, target_classes
from burstcal.survey.names import ANIMAL, EMPTY, lookalike_warnings, name_key
from burstcal.tabular.source import expand

# Blocks depend on the survey alone, so the number of workers cannot change a result.
IMAGES_IN_A_BLOCK = 250_000


@dataclass(frozen=True)
class Survey:
    """In its blocks, `class_index` counts `classes`, then `empty`, then `animal` as evidence."""

    blocks: list[StoredBlock]
    classes: tuple[str, ...]
    catalogue: Catalogue
    class_map: ClassMap
    profile: Profile
    classifier: str | None
    gap: float | None  # None where every image came with a sequence id
    inputs: list[Input]
    warnings: list[Notice]

    @property
    def sequences(self) -> pl.LazyFrame:
        return pl.concat(block.sequences.scan() for block in self.blocks)

    @property
    def images(self) -> pl.LazyFrame:
        return pl.concat(block.images.scan() for block in self.blocks)


def score_sources(scores: TableSource) -> list[TableSource]:
    sources = [each if is_table(each) else array_as_table(each) for each in expand(scores)]
    if not sources:
        raise InputError("No scores were given. Name at least one file.")
    return sources


def is_table(given: object) -> bool:
    return isinstance(given, Path | pl.LazyFrame) or hasattr(given, "columns")


def load_survey(
    sources: list[TableSource], reading: Reading, workers: Workers, known: Sequence[str] = ()
) -> Survey:
    """Read and group the scores. `known` are a model's classes, which then come first."""
    sides, inputs = _side_tables(reading, workers)
    if workers.folder is not None:  # workers have a working directory of their own
        sources = [each.resolve() if isinstance(each, Path) else each for each in sources]
        reading = replace(reading, images=reading.images and Path(reading.images).resolve())
    sources = birdnet.gathered(sources, reading)
    read = partial(
        score_files.read_score_file,
        reading=reading,
        sides=sides,
        several=len(sources) > 1,
        folder=workers.folder,
    )
    files = workers.map(read, sources, "Reading scores")
    warnings = [warning for file in files for warning in file.warnings]
    gap = GAP if reading.gap is None else reading.gap
    warnings += _untimed_warnings(files, gap)
    warnings += lookalike_warnings(
        (name for file in files for name in file.cameras["camera"]), "sites"
    )
    catalogue = Catalogue.merged([Catalogue(tuple(known), {}, {}), *(p.catalogue for p in files)])
    classes = _classes(files, catalogue, known)
    by_time = any(file.needs_grouping for file in files)
    group = partial(
        score_files.group_block,
        gap=gap,
        by_time=by_time,
        n_classes=len(classes),
        folder=workers.folder,
    )
    grouped = workers.map(group, _plan_blocks(files, classes), "Grouping images")
    profile = combined([each.profile for each in grouped])
    warnings += _survey_faults(grouped, profile, gap)
    classifier = _classifier(files, warnings)
    spelled = {name_key(name): name for name in classes}
    survey = Survey(
        blocks=[each.block for each in grouped],
        classes=classes,
        catalogue=replace(
            catalogue, names=tuple(spelled.get(name_key(n), n) for n in catalogue.names)
        ),
        class_map=sides.class_map,
        profile=profile,
        classifier=classifier,
        gap=gap if by_time else None,
        inputs=[*(each for file in files for each in file.inputs), *inputs],
        warnings=warnings,
    )
    _refuse_shared_ids(survey)
    return survey


def _side_tables(reading: Reading, workers: Workers) -> tuple[score_files.SideTables, list[Input]]:
    sides, inputs = score_files.SideTables({}), []
    if reading.class_map is not None:
        source = score_files.open_source(reading.class_map, reading, "the class map")
        sides = replace(sides, class_map=read_class_map(source))
        inputs.append(score_files.input_of(source, "class_map", "plain", source.checksum()))
    if reading.times is not None:
        source = score_files.open_source(reading.times, reading, "the times table")
        times = store(read_times(source), workers.folder)
        sides = replace(sides, times=times, times_name=source.name)
        inputs.append(score_files.input_of(source, "times", "plain", source.checksum()))
    return sides, inputs


def _untimed_warnings(files: Sequence[score_files.ScoreFile], gap: float) -> list[Notice]:
    return grouping.untimed_warnings(
        sum(file.n_untimed for file in files),
        sum(int(file.cameras["n_images"].sum()) for file in files),
        max(file.untimed_example for file in files),
        each_alone=gap == 0,
    )


def _survey_faults(
    grouped: Sequence[score_files.Grouped], profile: Profile, gap: float
) -> list[Notice]:
    coarse = [site for each in grouped for site in each.coarse]
    return [
        *(warning for each in grouped for warning in each.warnings),
        *clocks.fault_warnings(
            [fault for each in grouped for fault in each.faults], profile.n_images
        ),
        *coarse_times.coarse_warnings(coarse, profile.n_sequences, gap),
        *copies.copy_warnings(pl.concat(each.marks.scan() for each in grouped), profile.n_images),
    ]


def _classifier(files: Sequence[score_files.ScoreFile], warnings: list[Notice]) -> str | None:
    names = sorted({file.classifier for file in files if file.classifier})
    if len(names) > 1:
        warnings.append(
            Notice(
                "mixed-classifiers",
                f"The scores come from different classifiers: {'; '.join(names)}. One "
                "calibration may not suit them all, so run each on its own.",
            )
        )
    return "; ".join(names) or None


def _classes(
    files: Sequence[score_files.ScoreFile], catalogue: Catalogue, known: Sequence[str]
) -> tuple[str, ...]:
    old = set(map(name_key, known))
    scored = {name_key(name) for file in files for name in file.scored} | old
    targets = target_classes(name for name in catalogue.names if name_key(name) in scored)
    classes = (*known, *(name for name in targets if name_key(name) not in old))
    if not classes:
        raise InputError("No image has a score for any class. Check the classifier's run.")
    return classes


def _plan_blocks(
    files: Sequence[score_files.ScoreFile], classes: Sequence[str]
) -> list[list[score_files.FileSlice]]:
    """Deal whole cameras, in sorted order, into blocks of about one size."""
    column = {EMPTY: len(classes), ANIMAL: len(classes) + 1}
    column |= {name_key(name): position for position, name in enumerate(classes)}
    lookups = [
        np.array([column.get(name_key(name), -1) for name in file.catalogue.names], dtype=np.int64)
        for file in files
    ]
    cameras = pl.concat(file.cameras.with_columns(source=n) for n, file in enumerate(files))
    size = pl.col("n_images")
    places = cameras.group_by("camera").agg(size.sum()).sort("camera")
    places = places.select("camera", block=(size.cum_sum() - size) // IMAGES_IN_A_BLOCK)
    slices = (
        cameras.join(places, "camera")
        .group_by("block", "source")
        .agg(pl.min("image_start"), size.sum(), pl.min("row_start"), pl.sum("n_rows"))
        .sort("block", "source")
    )
    blocks: dict[int, list[score_files.FileSlice]] = {}
    for block, source, image_start, n_images, row_start, n_rows in slices.iter_rows():
        tables = files[source].images, files[source].rows
        own = score_files.FileSlice(
            *tables, image_start, n_images, row_start, n_rows, lookups[source]
        )
        blocks.setdefault(block, []).append(own)
    return list(blocks.values())


def _refuse_shared_ids(survey: Survey) -> None:
    """Each block has checked its own ids. Between blocks, a share of the ids at a time."""
    shares = survey.profile.n_sequences // 5_000_000 + 1
    name = pl.col("sequence")
    for share in range(shares if len(survey.blocks) > 1 else 0):
        ids = survey.sequences.select(name).filter(name.hash() % shares == share).collect()
        if len(twice := ids.filter(name.is_duplicated())):
            raise grouping.id_at_two_sites(twice["sequence"].sort()[0])
