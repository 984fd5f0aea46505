"""Making a project, and changing its inputs and options."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE
from burstcal.errors import Cure, InputError, listed
from burstcal.notices import Notice
from burstcal.options import TableSource
from burstcal.project.cache import cached_survey
from burstcal.project.folder import Project, as_set_out, locked, open_project
from burstcal.project.idle_options import idle_options
from burstcal.project.labels import ledger_in
from burstcal.project.settings import (
    FILES,
    OF_LABELS,
    OF_THE_MACHINE,
    OPTIONS,
    Settings,
    as_stored,
    edited,
    first_text,
    settings_from,
    text_of,
    write_settings,
)
from burstcal.project.standing import standing_of
from burstcal.reading.loading import score_sources
from burstcal.stored.backups import copies_in
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.project_files import INPUTS, LEDGER, SETTINGS
from burstcal.survey.paths import name_of
from burstcal.survey.survey import Survey
from burstcal.tabular.publishing import publish_file, require_folder
from burstcal.tabular.source import Source


def new_project(folder: Path, scores: TableSource, options: Mapping[str, Any]) -> Project:
    require_folder(folder)
    is_new = not folder.exists()
    try:
        with locked(folder):
            if (folder / SETTINGS).exists():
                is_new = False
                raise InputError(
                    f"{folder} is a project already, and stays as it is. A second project needs "
                    "another folder.",
                    Cure("Give this one new scores or options", command="add"),
                )
            kept, for_now = _sorted(folder, options)
            kept["scores"] = [_stored(folder, each, "scores") for each in score_sources(scores)]
            text = edited(first_text(folder), kept)
            if not (folder / LEDGER).exists() and not copies_in(folder):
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
    folder: Path, options: Mapping[str, Any], scores: TableSource = None, reset: Sequence[str] = ()
) -> tuple[Project, list[Notice]]:
    """Open a project, which keeps the options and the scores that it is given.

    The options named in `reset` go back to their defaults.
    """
    text_of(folder)
    with locked(folder):
        kept, for_now = _sorted(folder, options)
        kept = dict.fromkeys(map(_option_named, reset)) | kept
        before = text_of(folder)
        names = [name for name, value in kept.items() if edited(before, {name: value}) != before]
        notices = list(_kept_notices([name for name in names if kept[name] is not None]))
        settings = settings_from(folder, before)
        replaced = {
            kept[name]: [settings.reading[name]]
            for name in names
            if name in FILES and kept[name] and name in settings.reading
        }
        if replaced:
            kept["replaced"] = settings.own.replaced | replaced
        if scores is not None:
            of_scores, again = _with_scores(settings, scores, kept, for_now)
            kept, notices = kept | of_scores, notices + again
        project = changed(folder, kept, **for_now)
        return project, [
            *notices,
            *idle_options(options, project.survey, project.settings.plan.recipe),
        ]


def changed(folder: Path, changes: Mapping[str, object], **for_now: Any) -> Project:
    """Refuses a class map that would leave the project without results."""
    with locked(folder):
        if changes.get("class_map"):
            _require_results(as_set_out(folder, edited(text_of(folder), changes), **for_now))
        return open_project(folder, changes, **for_now)


def _require_results(project: Project) -> None:
    ledger = ledger_in(standing_of(project))[0]
    found = ledger.pairs.filter("present", pl.col("class").is_in(ledger.classes))
    if not len(found) and len(ledger.answers):
        earlier = ledger_in(standing_of(open_project(project.folder)))[0]
        if len(earlier.pairs.filter("present", pl.col("class").is_in(earlier.classes))):
            raise InputError(
                "With that, no answer would name a class that the classifier scores, and nothing "
                "could be estimated. Nothing was changed."
            )


def _option_named(given: str) -> str:
    name = given.strip().lstrip("-").replace("-", "_")
    if name not in OPTIONS:
        known = listed(sorted(each.replace("_", "-") for each in OPTIONS), len(OPTIONS))
        raise InputError(f"A project keeps no option {given!r}. It keeps: {known}.")
    return name


def _kept_notices(names: Sequence[str]) -> Iterator[Notice]:
    if names:
        flags = listed([f"`{name.replace('_', '-')}`" for name in names])
        yield Notice(
            "kept-options",
            f"The project keeps your choice of {flags} from now on.",
            harmless=True,
            cure=Cure("To go back to a default", "reset", (names[0].replace("_", "-"),), "add"),
        )


def with_deployments(project: Project, table: bytes, **options: Any) -> Project:
    """From a file that has no path here, as one chosen in a browser. It is kept if it fits."""
    with locked(project.folder):
        path = unused_input(project.folder, "deployments.csv")
        with publish_file(path) as draft:
            draft.write_bytes(table)
        try:
            options |= {"deployments": path}
            text = edited(text_of(project.folder), _sorted(project.folder, options)[0])
            for each in as_set_out(project.folder, text).survey.effort.notices:
                if each.kind == "unlisted-sites" or each.doubts:
                    raise InputError(f"{each.text} Nothing was changed.", each.cure, each.kind)
            return with_options(project.folder, options)[0]
        except InputError as error:
            path.unlink()
            text = error.text.replace(str(path.resolve()), "The table")
            raise InputError(text, error.cure, error.kind) from error


def _sorted(folder: Path, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that the settings keep, and those for this command only."""
    given = {name: value for name, value in options.items() if value is not None}
    for_now = {name: given.pop(name) for name in (*OF_THE_MACHINE, *OF_LABELS) if name in given}
    for name in sorted(given.keys() - {"simulated"}):
        _option_named(name)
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
    path = unused_input(folder, f"{role}.parquet")
    with publish_file(path) as draft:
        pl.DataFrame(source.frame).write_parquet(draft)
    return as_stored(path, folder)


def unused_input(folder: Path, name: str) -> Path:
    stem, suffix = Path(name).stem, Path(name).suffix
    places = (folder / INPUTS / f"{stem}_{number}{suffix}" for number in count(1))
    return next(each for each in places if not each.exists())


def _with_scores(
    settings: Settings, scores: TableSource, changes: Mapping[str, Any], for_now: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Notice]]:
    """The changes by which new files join the project's. One that they score all again leaves."""
    folder, old = settings.folder, settings.own.scores
    given = [_stored(folder, each, "scores") for each in score_sources(scores)]
    new = [each for each in given if settings.found(each) not in settings.scores]
    if not new:  # the last file's scores stand, so those that are given again go last
        old = sorted(old, key=lambda each: settings.found(each) in map(settings.found, given))
    # A rerun may stand in for a file that has gone. Whether it does is seen below.
    gone = [each for each in old if new and not settings.found(each).exists()]
    both = [each for each in (*old, *new) if each not in gone]
    trial = settings_from(folder, edited(text_of(folder), {**changes, "scores": both}))
    survey = cached_survey(trial, trial.to_read(**for_now)).survey
    again = [each for each in old if str(settings.found(each).resolve()) in survey.superseded]
    if gone:
        before = _marks(open_project(folder, **for_now).survey)
        if (~before.is_in(_marks(survey).implode())).sum() > NEGLIGIBLE * len(before):
            return {"scores": [*old, *new]}, []  # to be refused, with the missing file's name
    found: dict[str, Any] = {"scores": [each for each in both if each not in again]}
    if again:
        latest = new[0] if new else old[-1]
        found["replaced"] = settings.own.replaced | changes.get("replaced", {}) | {latest: again}
    images = trial.to_read().images
    if images and survey.root and images.resolve().is_relative_to(survey.root):
        found["images"] = as_stored(Path(survey.root), folder)
    return found, [each for each in survey.warnings if again and each.kind == "replaced-scores"]


def _marks(survey: Survey) -> pl.Series:
    """Cameras reuse file names, and tools spell folders differently, so times count if known."""
    timed = pl.col("timestamp").is_not_null()
    name = pl.when(timed).then(name_of(pl.col("image"))).otherwise(pl.col("site") + pl.col("image"))
    return survey.images.select(pl.struct(name, "timestamp").hash()).collect().to_series()
