"""Answers typed into a review queue, which are set aside before a new run replaces the queue."""

import itertools
import shutil
from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

_KEPT = "review_answers"


def answered_in(path: Path) -> pl.Series | None:
    """The sequences that have a class in a table. None if it was saved in a way we cannot read."""
    try:
        table = read_table(Source(path), [["sequence"], ["class"]], may_be_empty=True)
        return table.text("sequence").filter(table.text("class").is_not_null()).rename("sequence")
    except InputError:
        return None


def kept_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{_KEPT}*.csv"))


def place_to_keep(queue: Path) -> Path | None:
    """None where nobody has worked on the queue."""
    if not queue.is_file() or ((answered := answered_in(queue)) is not None and not len(answered)):
        return None
    names = (f"{_KEPT}_{number}.csv".replace("_1.", ".") for number in itertools.count(1))
    places = map(queue.with_name, names)
    return next(p for p in places if not p.exists() or p.read_bytes() == queue.read_bytes())


def keep_typed_answers(queue: Path) -> None:
    if (kept := place_to_keep(queue)) and not kept.exists():
        shutil.copyfile(queue, kept)
