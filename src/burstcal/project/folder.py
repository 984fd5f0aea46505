"""An open project: its settings, its survey and its ledger."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.project.cache import cached_survey
from burstcal.project.register import registered
from burstcal.project.settings import (
    FILES,
    Settings,
    edited,
    settings_from,
    text_of,
    write_settings,
)
from burstcal.stored.backups import keep_copy, require_newest
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.project_files import LEDGER, SETTINGS
from burstcal.survey.survey import Survey
from burstcal.tabular.publishing import PATH_ADVICE
from burstcal.workers.pool import Workers, workers_for

RESULT = "result"
_LOCK = ".project.lock"


@dataclass(frozen=True)
class Project:
    settings: Settings
    reading: Reading  # with paths that lead to the files
    survey: Survey
    for_aiming: Survey  # a large one without its hopeless pairs
    register: pl.DataFrame  # sequence, number, stratum, usable
    cache: Path  # for anything that is worked out from this survey alone
    notices: list[Notice]

    @property
    def folder(self) -> Path:
        return self.settings.folder

    @property
    def ledger(self) -> LedgerFile:
        return LedgerFile(self.folder / LEDGER)

    def workers(self) -> AbstractContextManager[Workers]:
        return workers_for(self.reading, self.settings.scores)

    @property
    def state(self) -> tuple[object, ...]:
        """It changes when the settings or an input do, and is quick to get."""
        tables = (self.settings.reading.get(name) for name in FILES if name != "images")
        paths = [self.folder / SETTINGS, *self.settings.scores]
        paths += map(self.settings.found, filter(None, tables))
        return tuple(
            (p.stat().st_size, p.stat().st_mtime_ns) if p.exists() else None for p in paths
        )

    def with_images(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows with a `sequence` of the survey, each with its `number` and its list of `images`."""
        wanted = pl.col("sequence").is_in(rows["sequence"].implode())
        images = self.survey.images.filter(wanted).select("sequence", "image").collect()
        listed = images.group_by("sequence").agg(images="image")
        facts = self.register.filter(wanted).select("sequence", "number").join(listed, "sequence")
        for name in rows.join(facts, "sequence", how="anti")["sequence"]:
            raise InputError(f"The project has no burst {name!r}.")
        return rows.join(facts, "sequence", maintain_order="left")


def open_project(folder: Path, changes: Mapping[str, object] = {}, **for_now: Any) -> Project:
    """`changes` go into the settings, if the survey can be read with them.

    `for_now` are reading options that the project does not keep.
    """
    text_of(folder)  # before a lock file is left in a folder that is no project
    with locked(folder):
        text = edited(text_of(folder), changes) if changes else text_of(folder)
        project = as_set_out(folder, text, **for_now)
        if text != text_of(folder):
            write_settings(folder, text)
        return project


def as_set_out(folder: Path, text: str, **for_now: Any) -> Project:
    """The project that these settings would give. The caller holds the lock."""
    settings = settings_from(folder, text)
    require_newest(folder)
    keep_copy(folder)
    reading = settings.to_read(**for_now)
    cached = cached_survey(settings, reading)
    register = registered(cached, LedgerFile(folder / LEDGER), settings.plan.seed)
    return Project(
        settings, reading, cached.survey, cached.for_aiming, register, cached.folder, cached.notices
    )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """For work that reads the project and then writes to it. A thread may take it again."""
    lock = FileLock(folder.resolve() / _LOCK, is_singleton=True)
    try:
        lock.acquire()
    except OSError as error:
        otherwise = "Copy the project to a folder that you may write to, on a disk with room."
        advice = PATH_ADVICE.get(error.errno, otherwise)
        raise InputError(f"Cannot write to {folder} ({error.strerror}). {advice}") from error
    try:
        yield
    finally:
        lock.release()
