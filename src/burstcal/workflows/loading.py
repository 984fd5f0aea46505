"""From the user's files to a survey in blocks, and to the labels that match it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.formats.labels import read_labels
from burstcal.formats.labels.plain import array_as_labels
from burstcal.formats.result_folder import Input
from burstcal.formats.scores.plain import array_as_table
from burstcal.formats.side_tables import read_class_map, read_times
from burstcal.formats.source import expand
from burstcal.models.profile import Profile, combined
from burstcal.options import (
    GAP,
    DateOrder,
    LabelsFormat,
    Reading,
    ReadingKeywords,
    ScoreScale,
    ScoresFormat,
    TableSource,
    names_from,
    require_choice,
)
from burstcal.survey import clocks, grouping
from burstcal.survey.classes import Catalogue, ClassMap, target_classes
from burstcal.survey.label_file import LabelFile
from burstcal.survey.labels import Labels, match_labels
from burstcal.survey.names import ANIMAL, EMPTY, lookalike_warnings, name_key
from burstcal.workflows import pieces
from burstcal.workflows.storage import StoredBlock, store
from burstcal.workflows.workers import Workers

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
    warnings: list[str]

    @property
    def sequences(self) -> pl.LazyFrame:
        return pl.concat(block.sequences.scan() for block in self.blocks)

    @property
    def images(self) -> pl.LazyFrame:
        return pl.concat(block.images.scan() for block in self.blocks)


def reading_from(keywords: ReadingKeywords) -> Reading:
    given: dict[str, Any] = dict(keywords)
    given["species_column"] = names_from(given.get("species_column") or ())
    reading = Reading(**given)
    require_choice("score_scale", reading.score_scale, ScoreScale)
    require_choice("date_order", reading.date_order, DateOrder)
    require_choice("scores_format", reading.scores_format, ScoresFormat)
    require_choice("labels_format", reading.labels_format, LabelsFormat)
    if reading.gap is not None and not 0 <= reading.gap < np.inf:
        raise InputError(f"--gap is {reading.gap}. Give a number of seconds, such as 60.")
    return reading


def score_sources(scores: TableSource) -> list[TableSource]:
    sources = [each if _is_table(each) else array_as_table(each) for each in expand(scores)]
    if not sources:
        raise InputError("No scores were given. Name at least one file.")
    return sources


def _is_table(given: object) -> bool:
    return isinstance(given, Path | pl.LazyFrame) or hasattr(given, "columns")


def load_survey(
    sources: list[TableSource], reading: Reading, workers: Workers, known: Sequence[str] = ()
) -> Survey:
    """Read and group the scores. `known` are a model's classes, which then come first."""
    sides, inputs = _side_tables(reading, workers)
    if workers.folder is not None:  # workers have a working directory of their own
        sources = [each.resolve() if isinstance(each, Path) else each for each in sources]
        reading = replace(reading, images=reading.images and Path(reading.images).resolve())
    read = partial(
        pieces.read_piece,
        reading=reading,
        sides=sides,
        several=len(sources) > 1,
        folder=workers.folder,
    )
    parts = workers.map(read, sources, "Reading scores")
    warnings = [warning for part in parts for warning in part.warnings]
    gap = GAP if reading.gap is None else reading.gap
    warnings += _untimed_warnings(parts, gap)
    warnings += lookalike_warnings((name for p in parts for name in p.cameras["camera"]), "sites")
    catalogue = Catalogue.merged([Catalogue(tuple(known), {}, {}), *(p.catalogue for p in parts)])
    classes = _classes(parts, catalogue, known)
    by_time = any(part.needs_grouping for part in parts)
    group = partial(
        pieces.group_block, gap=gap, by_time=by_time, n_classes=len(classes), folder=workers.folder
    )
    grouped = workers.map(group, _plan_blocks(parts, classes), "Grouping images")
    warnings += [warning for each in grouped for warning in each.warnings]
    warnings += clocks.fault_warnings([fault for each in grouped for fault in each.faults])
    classifier = _classifier(parts, warnings)
    spelled = {name_key(name): name for name in classes}
    survey = Survey(
        blocks=[each.block for each in grouped],
        classes=classes,
        catalogue=replace(
            catalogue, names=tuple(spelled.get(name_key(n), n) for n in catalogue.names)
        ),
        class_map=sides.class_map,
        profile=combined([each.profile for each in grouped]),
        classifier=classifier,
        gap=gap if by_time else None,
        inputs=[*(part.input for part in parts), *inputs],
        warnings=warnings,
    )
    _refuse_shared_ids(survey)
    return survey


def read_label_files(labels: TableSource, reading: Reading) -> tuple[list[LabelFile], list[Input]]:
    files, inputs = [], []
    for given in expand(labels):
        table = given if _is_table(given) else array_as_labels(given)
        source = pieces.open_source(table, reading, "the labels table")
        files.append(read_labels(source, reading))
        inputs.append(pieces.input_of(source, "labels", files[-1].format, source.checksum()))
    if not files:
        raise InputError("No labels were given. `burstcal sample` writes a sheet to fill in.")
    return files, inputs


def labels_for(survey: Survey, files: Sequence[LabelFile]) -> Labels:
    return match_labels(
        files, survey.sequences, survey.images, survey.catalogue, survey.classes, survey.class_map
    )


def _side_tables(reading: Reading, workers: Workers) -> tuple[pieces.SideTables, list[Input]]:
    sides, inputs = pieces.SideTables({}), []
    if reading.class_map is not None:
        source = pieces.open_source(reading.class_map, reading, "the class map")
        sides = replace(sides, class_map=read_class_map(source))
        inputs.append(pieces.input_of(source, "class_map", "plain", source.checksum()))
    if reading.times is not None:
        source = pieces.open_source(reading.times, reading, "the times table")
        times = store(read_times(source), workers.folder)
        sides = replace(sides, times=times, times_name=source.name)
        inputs.append(pieces.input_of(source, "times", "plain", source.checksum()))
    return sides, inputs


def _untimed_warnings(parts: Sequence[pieces.Piece], gap: float) -> list[str]:
    return grouping.untimed_warnings(
        sum(part.n_untimed for part in parts),
        sum(int(part.cameras["n_images"].sum()) for part in parts),
        max(part.untimed_example for part in parts),
        each_alone=gap == 0,
    )


def _classifier(parts: Sequence[pieces.Piece], warnings: list[str]) -> str | None:
    names = sorted({part.classifier for part in parts if part.classifier})
    if len(names) > 1:
        warnings.append(
            f"The scores come from different classifiers: {'; '.join(names)}. One "
            "calibration may not suit them all, so run each on its own."
        )
    return "; ".join(names) or None


def _classes(
    parts: Sequence[pieces.Piece], catalogue: Catalogue, known: Sequence[str]
) -> tuple[str, ...]:
    old = set(map(name_key, known))
    scored = {name_key(name) for part in parts for name in part.scored} | old
    targets = target_classes(name for name in catalogue.names if name_key(name) in scored)
    classes = (*known, *(name for name in targets if name_key(name) not in old))
    if not classes:
        raise InputError("No image has a score for any class. Check the classifier's run.")
    return classes


def _plan_blocks(parts: Sequence[pieces.Piece], classes: Sequence[str]) -> list[list[pieces.Span]]:
    """Deal whole cameras, in sorted order, into blocks of about one size."""
    column = {EMPTY: len(classes), ANIMAL: len(classes) + 1}
    column |= {name_key(name): position for position, name in enumerate(classes)}
    lookups = [
        np.array([column.get(name_key(name), -1) for name in part.catalogue.names], dtype=np.int64)
        for part in parts
    ]
    cameras = pl.concat(part.cameras.with_columns(piece=n) for n, part in enumerate(parts))
    size = pl.col("n_images")
    places = cameras.group_by("camera").agg(size.sum()).sort("camera")
    places = places.select("camera", block=(size.cum_sum() - size) // IMAGES_IN_A_BLOCK)
    spans = (
        cameras.join(places, "camera")
        .group_by("block", "piece")
        .agg(pl.min("image_start"), size.sum(), pl.min("row_start"), pl.sum("n_rows"))
        .sort("block", "piece")
    )
    blocks: dict[int, list[pieces.Span]] = {}
    for block, piece, image_start, n_images, row_start, n_rows in spans.iter_rows():
        tables = parts[piece].images, parts[piece].rows
        span = pieces.Span(*tables, image_start, n_images, row_start, n_rows, lookups[piece])
        blocks.setdefault(block, []).append(span)
    return list(blocks.values())


def _refuse_shared_ids(survey: Survey) -> None:
    """Each block has checked its own ids. Between blocks, a share of the ids at a time."""
    shares = survey.profile.n_sequences // 5_000_000 + 1
    name = pl.col("sequence")
    for share in range(shares if len(survey.blocks) > 1 else 0):
        ids = survey.sequences.select(name).filter(name.hash() % shares == share).collect()
        if len(twice := ids.filter(name.is_duplicated())):
            raise grouping.id_at_two_sites(twice["sequence"].sort()[0])
