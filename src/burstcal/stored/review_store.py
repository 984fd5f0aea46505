"""The review store: the answers given on the labelling page, in SQLite beside their sheet."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.answers.label_file import LABEL_SCHEMA, label_rows
from burstcal.stored.database import Database, version_of
from burstcal.survey.names import EMPTY

FORMAT_VERSION = 1
_SUFFIX = ".review.sqlite"
# An answer keeps its row's facts, so that it outlives a queue that a new run replaces.
_FACTS = ("sequence", "first_image", "n_images", "origin", "round", "weight", "design", "order")
_TABLES = """
CREATE TABLE IF NOT EXISTS answers (
    sequence TEXT NOT NULL, first_image TEXT NOT NULL, n_images INTEGER, origin TEXT,
    round INTEGER, weight REAL, design TEXT, "order" INTEGER,
    classes TEXT NOT NULL,  -- JSON list; empty once an answer is taken back
    frames TEXT NOT NULL,  -- JSON: for each image, whether it shows the animal; empty if unmarked
    revision INTEGER NOT NULL,
    saved_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (sequence, first_image)
);
"""
_STORE = Database(
    "review store",
    0x62757273,
    FORMAT_VERSION,
    _TABLES,
    "Copy it again from where the labelling was done. To go on without its answers, delete it.",
)


@dataclass(frozen=True)
class Answer:
    classes: list[str]
    frames: dict[str, bool]
    revision: int  # 0 before any answer


def store_path(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}{_SUFFIX}")


def is_store(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return path.name.endswith(_SUFFIX) or file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def read_answers(path: Path, sequence: str | None = None) -> dict[tuple[str, str], Answer]:
    """By sequence and first image: all of them, or those of one sequence."""
    return {(row["sequence"], row["first_image"]): answer for row, answer in _rows(path, sequence)}


def save_answer(path: Path, facts: Mapping[str, Any], answer: Answer) -> bool:
    """Commit an answer that builds on `answer.revision`, unless another came in between."""
    values = {name: facts[name] for name in _FACTS} | {"first_image": facts["first_image"] or ""}
    if not path.exists():
        _STORE.create(path)
    with _STORE.opened(path) as store:
        if not version_of(store):
            store.executescript(_STORE.script)
        store.execute("BEGIN IMMEDIATE")
        query = "SELECT * FROM answers WHERE sequence = :sequence AND first_image = :first_image"
        row = store.execute(query, values).fetchone()
        if (row["revision"] if row else 0) != answer.revision:
            return False
        given = json.dumps(answer.classes), json.dumps(answer.frames), answer.revision + 1
        store.execute(
            "REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, CURRENT_TIMESTAMP)",
            [*values.values(), *given],
        )
        store.execute("COMMIT")
        return True


def stored_labels(path: Path) -> pl.DataFrame:
    """The answers as label rows. Marked frames become image labels where there is one class."""
    records = []
    for number, (row, answer) in enumerate(_rows(path), start=1):
        facts = {name: row[name] for name in _FACTS} | {"row": number}
        facts["first_image"] = facts["first_image"] or None
        records += [facts | {"class": name} for name in answer.classes]
        if len(answer.classes) == 1:
            records += [
                facts | {"image": image, "class": answer.classes[0] if shows else EMPTY}
                for image, shows in answer.frames.items()
            ]
    return label_rows(pl.DataFrame(records, schema=LABEL_SCHEMA).drop("present"))


def _answer(row: sqlite3.Row) -> Answer:
    parts = {name: json.loads(row[name]) for name in ("classes", "frames")}
    return msgspec.convert(parts | {"revision": row["revision"]}, Answer)


def _rows(path: Path, sequence: str | None = None) -> list[tuple[sqlite3.Row, Answer]]:
    if not path.exists():
        return []
    with _STORE.opened(path) as store:
        chosen = "" if sequence is None else "WHERE sequence = :sequence"
        query = f'SELECT * FROM answers {chosen} ORDER BY "order", sequence'
        rows = store.execute(query, {"sequence": sequence}).fetchall() if version_of(store) else []
        try:
            return [(row, _answer(row)) for row in rows]
        except (TypeError, ValueError, msgspec.ValidationError) as error:
            raise sqlite3.DatabaseError("an answer in it is damaged") from error
