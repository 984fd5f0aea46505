"""Undoing the addition of a wrong file: of labels, of scores, or a table such as a class map."""

from pathlib import Path, PureWindowsPath

import polars as pl

from burstcal.errors import InputError, counted, listed
from burstcal.project.folder import locked, open_project
from burstcal.project.importing import answered_queue
from burstcal.project.settings import FILES, Settings, settings_from, text_of
from burstcal.project.wording import wording_in
from burstcal.stored.backups import keep_copy, require_newest
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.project_files import LEDGER
from burstcal.stored.review_store import store_path


def take_back_file(folder: Path, given: str) -> str:
    """It is known by its path or, where that is enough, by its name. Returns what was done."""
    text_of(folder)
    with locked(folder):
        require_newest(folder)
        settings, ledger = settings_from(folder, text_of(folder)), LedgerFile(folder / LEDGER)
        entries = ledger.read()
        added = entries.of_kind("answers").filter(pl.col("name") != "")
        steps: dict[str, list[int]] = {}
        for step, name, facts in added["step", "name", "facts"].rows():
            steps.setdefault(wording_in(facts).path or name, []).append(step)
        tables = {settings.reading[role]: role for role in FILES if role in settings.reading}
        typed = _meant(given, [*settings.own.scores, *tables, *steps], settings)
        if typed not in steps:
            return _input(settings, typed, tables.get(typed))
        if (queue := answered_queue(folder)) and queue.name == _name(typed):
            raise InputError(
                f"The next run would take the answers of {queue} in again. First move it, and any "
                f"{store_path(queue).name}, out of that folder."
            )
        ledger.take_back(steps[typed], _name(typed))
        keep_copy(folder)
    answers = counted(len(entries.answers.filter(pl.col("step").is_in(steps[typed]))), "answer")
    return f"Took back {answers} of {_name(typed)}. Any that they had replaced count again."


def _meant(given: str, known: list[str], settings: Settings) -> str:
    named = [each for each in dict.fromkeys(known) if _name(each) == _name(given)]
    exact = [each for each in named if settings.found(each).resolve() == Path(given).resolve()]
    # Another file of that name, in a folder that was spelled out, is not the one that was added.
    elsewhere = Path(given).parent != Path() and Path(given).exists()
    found = exact or [e for e in named if not (elsewhere and settings.found(e).exists())]
    if not found:
        names = listed([each if each in named else _name(each) for each in known], 30)
        raise InputError(
            f"The project has nothing from {given if named else _name(given)}. It has: {names}."
        )
    if len(found) > 1:
        places = listed([str(settings.found(each)) for each in found])
        raise InputError(
            f"Several files are called {_name(given)}: {places}. Give the path of one."
        )
    return found[0]


def _input(settings: Settings, typed: str, role: str | None) -> str:
    """What it had replaced is read again."""
    replaced = dict(settings.own.replaced)
    earlier = [each for each in replaced.pop(typed, []) if settings.found(each).exists()]
    scores = [e for each in settings.own.scores for e in (earlier if each == typed else [each])]
    if not scores:
        raise InputError(f"{typed} holds the project's only scores. Add the right file first.")
    change = {role: earlier[0] if earlier else None} if role else {"scores": scores}
    open_project(settings.folder, {**change, "replaced": replaced or None})
    again = f" It reads {listed(earlier)} again." if earlier else ""
    return f"The project no longer reads {typed}.{again} Every answer is kept."


def _name(path: str) -> str:
    """With either kind of slash."""
    return PureWindowsPath(path).name
