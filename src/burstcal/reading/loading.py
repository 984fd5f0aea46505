"""From the files of scores to a survey in blocks."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.options import GAP, Reading, TableSource, parse_offset
from burstcal.reading.blocking import Grouped, group_block, plan_blocks
from burstcal.reading.effort_table import read_effort
from burstcal.reading.placing import Placed, class_of_folder, place
from burstcal.reading.replacing import with_newest_scores
from burstcal.reading.rooting import rooted
from burstcal.reading.score_files import (
    ScoreFile,
    SideTables,
    input_of,
    open_source,
    read_score_files,
)
from burstcal.reading.scores import addaxai, birdnet
from burstcal.reading.scores.plain import array_as_table
from burstcal.reading.scores.rows import tallied_warnings
from burstcal.reading.side_tables import read_class_map, read_species_list, read_times
from burstcal.survey import clocks, coarse_times, copies, grouping, naming, videos
from burstcal.survey.classes import Catalogue, is_species
from burstcal.survey.effort import Effort, effort_from_images
from burstcal.survey.effort_doubts import with_doubts
from burstcal.survey.inputs import Input
from burstcal.survey.profile import Profile, combined
from burstcal.survey.siting import folder_notices, settle_sites
from burstcal.survey.survey import Survey
from burstcal.tabular.source import Source, expand
from burstcal.workers.pool import Workers
from burstcal.workers.storage import store

# Blocks depend on the survey alone, so the number of workers cannot change a result.
IMAGES_IN_A_BLOCK = 40_000
# Folders that are named after classes were sorted so, if this share of their images scores so.
_SHARE_SORTED = 0.4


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
    pieces = read_score_files(birdnet.gathered(sources, reading), reading, sides, workers)
    if sides.deployments is None:
        sides = replace(sides, deployments=_own_table(pieces, reading))
    pieces, root = rooted(pieces, reading.images and Path(reading.images), sides.deployments)
    if root and reading.images and Path(reading.images).resolve().is_relative_to(root):
        reading = replace(reading, images=root)
    placed, replaced = with_newest_scores(place(pieces, reading, sides, workers))
    standing = [own for own in placed if any(each.n_kept for each in own)]
    survey = _survey_of(standing, reading, sides, workers, known)
    for each in (piece for own in placed for piece in own):
        for table in (
            each.images,
            each.rows,
            each.boxes,
            each.file.images,
            each.file.rows,
            each.file.boxes,
        ):
            table.discard()
    _refuse_shared_ids(survey)
    of_scores = [origin for own in pieces for origin in own[0].inputs]
    gone = [own[0].file for own in placed if not any(each.n_kept for each in own)]
    return replace(
        survey,
        inputs=[*of_scores, *inputs],
        warnings=list(dict.fromkeys([*replaced, *survey.warnings])),
        superseded=[each.path for file in gone for each in file.inputs if each.path],
        root=None if root is None else str(root),
    )


def _survey_of(
    sources: Sequence[Sequence[Placed]],
    reading: Reading,
    sides: SideTables,
    workers: Workers,
    known: Sequence[str],
) -> Survey:
    files, gap = (
        [each for own in sources for each in own],
        GAP if reading.gap is None else reading.gap,
    )
    warnings = [
        *_file_warnings([[each.file for each in own] for own in sources]),
        *_untimed_warnings(files, gap),
    ]
    names = naming.settle(
        [Catalogue.merged(each.file.catalogue for each in own) for own in sources],
        (name for each in files for name in each.file.scored),
        known,
        sides.species,
        _barred(files),
    )
    origins = pl.concat(each.origins_kept for each in files)
    siting = settle_sites(
        origins,
        sides.deployments,
        parse_offset(reading.utc_offset),
        _sorted_by(files, names.catalogue),
    )
    by_time = any(file.needs_grouping for file in files)
    group = partial(
        group_block,
        siting=siting,
        gap=gap,
        by_time=by_time,
        n_classes=len(names.classes),
        has_boxes=any(each.file.has_boxes for each in files),
        folder=workers.folder,
    )
    blocks = plan_blocks(files, names.column, siting.groups, IMAGES_IN_A_BLOCK)
    grouped = workers.map(group, blocks, "Grouping images")
    profile = combined([each.profile for each in grouped])
    classifiers = sorted({each.file.classifier for each in files if each.file.classifier})
    sequences = pl.concat(each.block.sequences.scan() for each in grouped)
    effort = siting.table or effort_from_images(sequences)
    warnings += [
        *folder_notices(siting),
        *names.notices,
        *_survey_faults(grouped, profile, gap),
        *_mixed(classifiers),
    ]
    return Survey(
        blocks=[each.block for each in grouped],
        classes=names.classes,
        catalogue=names.catalogue,
        class_map=sides.class_map,
        profile=profile,
        classifier="; ".join(classifiers) or None,
        gap=gap if by_time else None,
        inputs=[],
        warnings=warnings,
        effort=with_doubts(effort, sequences, offset_given=reading.utc_offset is not None),
        superseded=[],
        root=None,
    )


def _own_table(sources: Sequence[Sequence[ScoreFile]], reading: Reading) -> Effort | None:
    """The deployments that came with the scores, if all of them have some."""
    tables = []
    for first, *_ in sources:
        if first.format not in ("camtrap-dp", "addaxai") or not first.inputs[0].path:
            return None
        source = open_source(Path(first.inputs[0].path), reading, "")
        tables.append(addaxai.deployments_beside(source) if first.format == "addaxai" else source)
    with suppress(InputError):  # they may lack their dates
        return read_effort(list(filter(None, tables))) if all(tables) else None
    return None


def _sorted_by(files: Sequence[Placed], catalogue: Catalogue) -> Callable[[str], bool]:
    """Which folders' names are classes. A site may be called `eland`, but shows few of them."""
    named, agreeing = (sum(each) for each in zip(*(file.sorting for file in files), strict=True))
    if not named or agreeing < _SHARE_SORTED * named:
        return lambda _: False
    return lambda part: bool(class_of_folder(part, catalogue)) or not is_species(part)


def _barred(files: Sequence[Placed]) -> set[str]:
    """In a survey of two countries, what one of them allows is in range."""
    verdicts = {verdict for each in files for verdict in each.file.in_range.items()}
    return {name for name, stood in verdicts if not stood and (name, True) not in verdicts}


def _side_tables(reading: Reading, workers: Workers) -> tuple[SideTables, list[Input]]:
    sides, inputs = SideTables({}), []

    def opened(role: str, name: str) -> Source:
        source = open_source(getattr(reading, role), reading, name)
        inputs.append(input_of(source, role, "plain", source.checksum()))
        return source

    if reading.class_map is not None:
        sides = replace(sides, class_map=read_class_map(opened("class_map", "the class map")))
    if reading.times is not None:
        source = opened("times", "the times table")
        times = store(read_times(source), workers.folder)
        sides = replace(sides, times=times, times_name=source.name)
    if reading.deployments is not None:
        source = opened("deployments", "the deployments")
        sides = replace(sides, deployments=read_effort([source]))
    if reading.species_list is not None:
        sides = replace(sides, species=read_species_list(opened("species_list", "the species")))
    return sides, inputs


def _file_warnings(sources: Sequence[Sequence[ScoreFile]]) -> Iterator[Notice]:
    for pieces in sources:
        yield from tallied_warnings(pieces[0].name, sum((p.tally for p in pieces), Counter()))
        yield from (warning for piece in pieces for warning in piece.warnings)


def _untimed_warnings(files: Sequence[Placed], gap: float) -> Iterator[Notice]:
    yield from (warning for file in files for warning in file.warnings)
    yield from grouping.untimed_warnings(
        sum(file.n_untimed for file in files),
        sum(int(file.runs["n_images"].sum()) for file in files),
        max(file.untimed_example for file in files),
        each_alone=gap == 0,
    )


def _survey_faults(grouped: Sequence[Grouped], profile: Profile, gap: float) -> list[Notice]:
    coarse = [site for each in grouped for site in each.coarse]
    untimed = [each.untimed_videos for each in grouped if gap]
    return [
        *(warning for each in grouped for warning in each.warnings),
        *videos.untimed_warnings(untimed, profile.n_sequences),
        *clocks.fault_warnings(
            [fault for each in grouped for fault in each.faults], profile.n_images
        ),
        *coarse_times.coarse_warnings(coarse, profile.n_sequences, gap),
        *copies.copy_warnings(pl.concat(each.marks.scan() for each in grouped), profile.n_images),
    ]


def _mixed(classifiers: Sequence[str]) -> Iterator[Notice]:
    if len(classifiers) > 1:
        yield Notice(
            "mixed-classifiers",
            f"The scores come from different classifiers: {'; '.join(classifiers)}. One "
            "calibration may not suit them all, so run each on its own.",
        )


def _refuse_shared_ids(survey: Survey) -> None:
    """Each block has checked its own ids. Between blocks, a share of the ids at a time."""
    shares = survey.profile.n_sequences // 5_000_000 + 1
    name = pl.col("sequence")
    for share in range(shares if len(survey.blocks) > 1 else 0):
        ids = survey.sequences.select(name).filter(name.hash() % shares == share).collect()
        if len(twice := ids.filter(name.is_duplicated())):
            raise grouping.id_at_two_sites(twice["sequence"].sort()[0])
