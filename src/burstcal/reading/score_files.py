"""The first step of reading, which can run anywhere: one file, or a piece of one, as tables."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.reading.outline import outline
from burstcal.reading.pieces import Piece, pieces_of
from burstcal.reading.scores import birdnet, read_scores
from burstcal.reading.scores.birdnet_silence import with_silent
from burstcal.survey import grouping
from burstcal.survey.classes import Catalogue, ClassMap, catalogue_of, with_class_map
from burstcal.survey.effort import Effort
from burstcal.survey.inputs import Input
from burstcal.survey.scores import Scores
from burstcal.tabular.documents import BrokenRunError
from burstcal.tabular.source import Source
from burstcal.workers.pool import Workers
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class ScoreFile:
    """One source, or a piece of a large one."""

    name: str
    format: str
    inputs: list[Input]
    images: Stored
    rows: Stored
    boxes: Stored
    catalogue: Catalogue
    scored: tuple[str, ...]
    in_range: dict[str, bool]
    has_boxes: bool
    classifier: str | None
    ids_restart: bool
    ids_are_events: bool
    tally: Counter[str]
    warnings: tuple[Notice, ...]
    root: str = ""  # what goes before its paths, where they begin at its own folder
    site: str | None = None  # where only the file's own name tells it


@dataclass(frozen=True)
class SideTables:
    class_map: ClassMap
    times: Stored | None = None
    times_name: str = ""
    deployments: Effort | None = None
    species: list[tuple[str, ...]] = field(default_factory=list)  # the names of each in the region


def open_source(given: TableSource, reading: Reading, name: str) -> Source:
    return Source(given, name=name, encoding=reading.encoding, date_order=reading.date_order)


def input_of(source: Source, role: str, file_format: str, checksum: str | None) -> Input:
    path = None if source.path is None else str(source.path.resolve())
    return Input(role, path, file_format, checksum, source.encoding, source.date_order)


def read_score_files(
    sources: Sequence[TableSource], reading: Reading, sides: SideTables, workers: Workers
) -> list[list[ScoreFile]]:
    """The pieces of each source. A small one is a single piece."""
    read = partial(
        _read, reading=reading, sides=sides, several=len(sources) > 1, folder=workers.folder
    )
    pieces = [pieces_of(given) for given in sources]
    tasks = [each for given, own in zip(sources, pieces, strict=True) for each in own or [given]]
    with ThreadPoolExecutor(1) as pool:
        checksums = {
            own[0].path: pool.submit(Source(own[0].path).checksum) for own in pieces if own
        }
        done = iter(workers.map(read, tasks, "Reading scores", in_python=bool(checksums)))
    found = []
    for given, own in zip(sources, pieces, strict=True):
        outcomes = [next(done) for _ in own or [given]]
        files = list(filter(None, outcomes))
        if len(files) < len(outcomes):  # a cut was wrong, or the file is damaged
            files = list(filter(None, [read(given)]))
        elif own:
            origin = input_of(Source(given), "scores", files[0].format, checksums[given].result())
            files[0] = replace(files[0], inputs=[origin])
        found.append(files)
    return found


def scores_in(given: TableSource, reading: Reading) -> tuple[Scores, list[Input]]:
    if isinstance(given, birdnet.BirdnetTables):
        sources = [open_source(path, reading, "") for path in given.paths]
        scores = birdnet.read_together(sources, reading)
        return scores, [input_of(each, "scores", "birdnet", each.checksum()) for each in sources]
    source = open_source(given, reading, "the scores table")
    _ = source.kind  # reads the file, once, before two threads share it
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(source.checksum)
        scores = read_scores(source, reading)
    return scores, [input_of(source, "scores", scores.format, checksum.result())]


def _scores_in_piece(piece: Piece, reading: Reading) -> Scores | None:
    with suppress(BrokenRunError, InputError):
        source = piece.quick_source()
        source.date_order = reading.date_order
        return read_scores(source, reading)
    # The slower way takes Python's NaN, and can say what is wrong.
    source = open_source(piece.read(), reading, str(piece.path))
    try:
        outline(source)
    except InputError:
        return None
    try:
        return read_scores(source, reading)
    except InputError as error:
        raise InputError(f"{error} Entries are counted from byte {piece.start:,}.") from error


def _read(
    given: TableSource, *, reading: Reading, sides: SideTables, several: bool, folder: Path | None
) -> ScoreFile | None:
    """None for a piece that is no whole JSON."""
    is_piece = isinstance(given, Piece)
    scores, inputs = (
        (_scores_in_piece(given, reading), []) if is_piece else scores_in(given, reading)
    )
    if scores is None:
        return None
    if not several and scores.format == "birdnet":
        listed = None if sides.times is None else sides.times.load()["image"]
        scores = with_silent(scores, listed, reading)
    scores = with_class_map(scores, sides.class_map)
    rows = grouping.weighed_rows(scores)
    boxes = scores.boxes.filter(~scores.images["failed"].gather(scores.boxes["image_index"]))
    boxes = boxes.sort("image_index")
    return ScoreFile(
        name=scores.name,
        format=scores.format,
        inputs=inputs,
        images=store(scores.images, folder),
        rows=store(rows, folder),
        boxes=store(boxes, folder),
        in_range=scores.in_range,
        has_boxes=len(boxes) > 0,
        catalogue=catalogue_of(scores),
        scored=tuple(scores.classes[index] for index in rows["class_index"].unique()),
        classifier=scores.classifier,
        ids_restart=scores.ids_restart,
        ids_are_events=scores.ids_are_events,
        tally=scores.tally,
        warnings=scores.warnings,
    )
