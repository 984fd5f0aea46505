"""Undoing the addition of a wrong file."""

from pathlib import Path, PureWindowsPath

import polars as pl

from burstcal.errors import InputError, counted, listed
from burstcal.project.folder import Project, locked, open_project
from burstcal.project.importing import answered_queue
from burstcal.project.settings import settings_from, text_of
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.project_files import LEDGER, SETTINGS
from burstcal.stored.review_store import store_path


def take_back_file(folder: Path, given: str) -> str:
    """A file of labels or of scores, known by its name. Returns what was done, in words."""
    name = _name(given)
    text_of(folder)
    with locked(folder):
        settings = settings_from(folder, text_of(folder))
        scores = settings.own.scores
        named = [each for each in scores if _name(each) == name]
        exact = [each for each in named if settings.found(each).resolve() == Path(given).resolve()]
        added = LedgerFile(folder / LEDGER).read().of_kind("answers")["name"]
        if not named or (name in added and not exact):
            return _labels(open_project(folder), name)
        if len(gone := exact or named) > 1:
            raise InputError(
                f"Several files of scores are called {name}. Give the path of one, or take its "
                f"name out of {folder / SETTINGS}."
            )
        if len(scores) == 1:
            raise InputError(f"{name} holds the project's only scores. Add the right file first.")
        open_project(folder, {"scores": [each for each in scores if each not in gone]})
        return f"The project no longer reads {gone[0]}. Any answers for its images are kept."


def _labels(project: Project, name: str) -> str:
    books = project.ledger.read()
    added = books.of_kind("answers").filter(pl.col("name") != "")
    steps = added.filter(name=name)["step"].to_list()
    if not steps:
        known = [*map(_name, project.settings.own.scores), *added["name"].unique().sort()]
        raise InputError(f"The project has nothing from {name}. It has: {listed(known, 30)}.")
    if (queue := answered_queue(project.folder)) and queue.name == name:
        raise InputError(
            f"The next run would take the answers of {queue} in again. First move it, and any "
            f"{store_path(queue).name}, out of that folder."
        )
    project.ledger.take_back(steps, name)
    answers = counted(len(books.answers.filter(pl.col("step").is_in(steps))), "answer")
    return f"Took back {answers} of {name}. Any that they had replaced count again."


def _name(path: str) -> str:
    """With either kind of slash."""
    return PureWindowsPath(path).name
