"""Making a project, and changing its inputs and options."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE
from burstcal.errors import InputError, listed
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.project.folder import Project, as_set_out, locked, open_project
from burstcal.project.settings import (
    FILES,
    OF_LABELS,
    OF_THE_MACHINE,
    as_stored,
    edited,
    first_text,
    settings_from,
    text_of,
    write_settings,
)
from burstcal.reading.loading import load_survey, score_sources
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.project_files import LEDGER, SETTINGS
from burstcal.survey.names import EMPTY, name_key
from burstcal.survey.paths import name_of
from burstcal.survey.survey import Survey
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file, require_folder
from burstcal.tabular.source import Source
from burstcal.workers.pool import workers_for

_CLASS_MAP = "class_map.csv"


def new_project(folder: Path, scores: TableSource, options: Mapping[str, Any]) -> Project:
    require_folder(folder)
    is_new = not folder.exists()
    try:
        with locked(folder):
            if (folder / SETTINGS).exists():
                is_new = False
                raise InputError(
                    f"{folder} is a project already, and stays as it is. `burstcal add` gives it "
                    "new scores or options. For a second project, choose another output."
                )
            kept, for_now = _sorted(folder, options)
            kept["scores"] = [_stored(folder, each, "scores") for each in score_sources(scores)]
            text = edited(first_text(folder), kept)
            if not (folder / LEDGER).exists():
                LedgerFile(folder / LEDGER).create()
            project = as_set_out(folder, text, **for_now)
            # This comes last, so a folder that has it is a whole project.
            write_settings(folder, text)
            return project
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def with_options(
    folder: Path, options: Mapping[str, Any], scores: TableSource = None
) -> tuple[Project, list[Notice]]:
    """Open a project, which keeps the options and the scores that it is given."""
    text_of(folder)
    with locked(folder):
        kept, for_now = _sorted(folder, options)
        before = text_of(folder)
        changed = [name for name, value in kept.items() if edited(before, {name: value}) != before]
        flags = listed([f"--{name.replace('_', '-')}" for name in changed])
        text = f"From now on the project keeps {flags}, in {folder / SETTINGS}."
        notices = [Notice("kept-options", text, harmless=True)] * bool(changed)
        if scores is not None:
            kept["scores"], replaced = _with_scores(folder, kept, for_now, scores)
            notices += replaced
        return open_project(folder, kept, **for_now), notices


def rename_class(project: Project, old: str, new: str) -> Project:
    """Or merge it with another. With `old` the same as `new`, that is a class of its own."""
    class_map = {
        source: new if name_key(target) == name_key(old) else target
        for source, target in project.survey.class_map.items()
        if source != name_key(new)
    }
    return _with_class_map(project, class_map | {name_key(old): new})


def restore_class(project: Project, old: str) -> Project:
    """Take back the renaming or merging of that name."""
    class_map = dict(project.survey.class_map)
    if class_map.pop(name_key(old), None) is None:
        raise InputError(f"{old!r} is not merged with any class.")
    return _with_class_map(project, class_map or {EMPTY: EMPTY})  # a table needs a row


def _with_class_map(project: Project, class_map: Mapping[str, str]) -> Project:
    table = pl.DataFrame([*class_map.items()], ["from", "to"], orient="row")
    with locked(project.folder):
        # A class map of the user's own is never written over.
        path = _unused(project.folder, _CLASS_MAP)
        with publish_file(path) as draft:
            write_csv(table, draft, for_excel=True)
        return open_project(project.folder, {"class_map": as_stored(path, project.folder)})


def with_deployments(project: Project, table: bytes) -> Project:
    """From a file that has no path here, as one chosen in a browser. It is kept if it is read."""
    with locked(project.folder):
        path = _unused(project.folder, "deployments.csv")
        with publish_file(path) as draft:
            draft.write_bytes(table)
        try:
            return open_project(project.folder, {"deployments": as_stored(path, project.folder)})
        except InputError as error:
            path.unlink()
            raise InputError(str(error).replace(str(path.resolve()), "The table")) from error


def _sorted(folder: Path, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that the settings keep, and those for this command only."""
    given = {name: value for name, value in options.items() if value is not None}
    for_now = {name: given.pop(name) for name in (*OF_THE_MACHINE, *OF_LABELS) if name in given}
    if "images" in given and not Path(given["images"]).is_dir():
        raise InputError(f"--images {given['images']} is not a folder. Check its name.")
    return given | {n: _stored(folder, given[n], n) for n in FILES if n in given}, for_now


def _stored(folder: Path, given: TableSource, role: str) -> str:
    """A table from Python becomes a file in the project."""
    source = Source(given, name=f"the {role} table")
    if source.path is not None:
        if not source.path.exists():
            raise InputError(f"{source.name} does not exist. Check its name and folder.")
        return as_stored(source.path, folder)
    path = _unused(folder, f"{role}.parquet")
    with publish_file(path) as draft:
        pl.DataFrame(source.frame).write_parquet(draft)
    return as_stored(path, folder)


def _unused(folder: Path, name: str) -> Path:
    stem, suffix = Path(name).stem, Path(name).suffix
    places = (folder / "inputs" / f"{stem}_{number}{suffix}" for number in count(1))
    return next(each for each in places if not each.exists())


def _with_scores(
    folder: Path, kept: Mapping[str, Any], for_now: Mapping[str, Any], scores: TableSource
) -> tuple[list[str], list[Notice]]:
    """New cards join the project's files. A rerun of the classifier takes the old file's place."""
    settings = settings_from(folder, edited(text_of(folder), kept))
    reading, old = (
        settings.to_read(**for_now),
        dict(zip(settings.own.scores, settings.scores, strict=True)),
    )
    new = [_stored(folder, each, "scores") for each in score_sources(scores)]
    new = [each for each in new if settings.found(each) not in old.values()]
    if not new:
        return list(old), []
    fresh = _images_in([settings.found(each) for each in new], reading)
    current = _marks(open_project(folder, **for_now).survey)
    if not current.is_in(fresh.implode()).any():
        return [*old, *new], []
    all_again = _covers(fresh, current)
    again = [
        typed
        for typed, path in old.items()
        if all_again or (path.exists() and _covers(fresh, _images_in([path], reading)))
    ]
    return [*(each for each in old if each not in again), *new], list(_replaced(again, new))


def _replaced(old: Sequence[str], new: Sequence[str]) -> Iterator[Notice]:
    if old:
        text = f"{listed(new)} scores the images of {listed(old)} again, and takes its place."
        yield Notice("replaced-scores", text, harmless=True)


def _covers(fresh: pl.Series, old: pl.Series) -> bool:
    return (~old.is_in(fresh.implode())).sum() <= NEGLIGIBLE * len(old)


def _images_in(paths: list[Path], reading: Reading) -> pl.Series:
    with workers_for(reading, paths) as workers:
        return _marks(load_survey([*paths], reading, workers))


def _marks(survey: Survey) -> pl.Series:
    """Cameras reuse file names, and tools spell folders differently, so times count if known."""
    timed = pl.col("timestamp").is_not_null()
    name = pl.when(timed).then(name_of(pl.col("image"))).otherwise(pl.col("site") + pl.col("image"))
    return survey.images.select(pl.struct(name, "timestamp").hash()).collect().to_series()
