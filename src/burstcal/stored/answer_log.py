"""Answers in SQLite, as a project's ledger and a sheet's review store both keep them.

The log only grows. A correction is a new row of the same look, and to undo is a step of its own.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
import polars as pl

from burstcal.stored.database import Database

StepKind = Literal["sequences", "sheet", "page", "audit", "answers", "take-back"]

TABLES = """
CREATE TABLE steps (  -- one for each time that something was written
    step INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- sequences; a batch that is asked as a sheet, page or audit; answers;
                         -- take-back, whose facts list the steps of answers that no longer count
    at TEXT NOT NULL,  -- UTC
    name TEXT NOT NULL,  -- of the file, if there was one
    who TEXT NOT NULL,
    facts TEXT NOT NULL  -- JSON
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL REFERENCES steps,
    number INTEGER NOT NULL,  -- in a project; 0 in a review store
    sequence TEXT NOT NULL,
    images TEXT NOT NULL,  -- JSON list
    classes TEXT NOT NULL,  -- JSON list, of the sequence as a whole
    details TEXT NOT NULL,  -- JSON list of what is said of single images, and of absences
    whole INTEGER NOT NULL,  -- 0 for a partial label; 1, with no classes or details, takes back
    origin TEXT NOT NULL,
    weight REAL,  -- in a random sample from outside: 1 / its chance, against that sample's mean
    round INTEGER, design TEXT, "order" INTEGER,  -- as on its sheet
    look INTEGER,  -- of a sequence's rows with the same one, the last counts
    manner TEXT, labeller TEXT,
    counts TEXT,  -- JSON list of class and count
    notes TEXT,
    guess TEXT, chance REAL,  -- what a grid asked, and how likely the model found that
    n_images INTEGER
);
"""
TEXTS = pl.List(pl.String)
# `event` marks a label of another tool's group of images, which says nothing of that very one.
DETAIL = pl.Struct(
    {"image": pl.String, "class": pl.String, "present": pl.Boolean, "event": pl.Boolean}
)
COUNT = pl.Struct({"class": pl.String, "count": pl.Int64})
OF_A_SEQUENCE: dict[str, Any] = {"number": int, "sequence": str, "images": TEXTS}
_OF_AN_ANSWER: dict[str, Any] = (
    {"id": int, "step": int, **OF_A_SEQUENCE, "classes": TEXTS, "details": pl.List(DETAIL)}
    | {"whole": bool, "origin": str, "weight": float, "round": int, "design": str, "order": int}
    | {"look": int, "manner": str, "labeller": str, "counts": pl.List(COUNT), "notes": str}
    | {"guess": str, "chance": float, "n_images": int}
)
ANSWERS = pl.Schema(_OF_AN_ANSWER)
_STEPS = pl.Schema({"step": int, "kind": str, "at": str, "name": str, "who": str, "facts": str})


def only_growing(*tables: str) -> str:
    return "".join(
        f"CREATE TRIGGER no_{change.lower()}_in_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;"
        for table in tables
        for change in ("UPDATE", "DELETE")
    )


@dataclass(frozen=True)
class Logged:
    """A log as it stood at one moment."""

    steps: pl.DataFrame  # `at` is a time
    answers: pl.DataFrame
    taken_back: pl.DataFrame  # answers of whole steps, which count as never given

    def of_kind(self, *kinds: StepKind) -> pl.DataFrame:
        steps = self.steps.join(self.taken_back, "step", how="anti", maintain_order="left")
        return steps.filter(pl.col("kind").is_in(kinds))


class AnswerLog:
    def __init__(self, path: Path, database: Database) -> None:
        self.path, self._database = path, database

    def create(self) -> None:
        self._database.create(self.path)

    def read(self) -> Logged:
        with self._reading() as store:
            return entries_in(store)

    def last_step(self) -> int:
        """Far quicker than `read`, and it changes with everything that is written."""
        with self._reading() as store:
            return int(store.execute("SELECT max(step) FROM steps").fetchone()[0] or 0)

    def add_answers(self, parts: Sequence[tuple[str, pl.DataFrame, object]], who: str) -> int:
        """Each part is a source's name, its answers and its facts. All go in, or none.

        An answer with no `look` is a new one. Returns the last step.
        """
        step = 0
        with self._writing() as store:
            for name, answers, facts in parts:
                step = new_step(store, "answers", name, who, facts)
                rows = pl.concat([ANSWERS.to_frame(), answers], how="diagonal_relaxed")
                rows = rows.with_columns(
                    pl.col("look").fill_null(step),
                    pl.col("labeller").fill_null(who),
                    pl.col("n_images").fill_null(pl.col("images").list.len()),
                    step=step,
                )
                insert(store, "answers", ANSWERS, rows)
        return step

    def take_back(self, steps: Sequence[int], name: str = "", who: str = "") -> None:
        """What they had replaced counts again."""
        with self._writing() as store:
            new_step(store, "take-back", name, who, steps)

    def undo(self, step: int, who: str = "") -> None:
        self.take_back([step], who=who)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._opened(writing=False) as store:
            store.execute("BEGIN")
            yield store

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._opened(writing=True) as store:
            store.execute("BEGIN IMMEDIATE")
            yield store
            store.execute("COMMIT")

    @contextmanager
    def _opened(self, *, writing: bool) -> Iterator[sqlite3.Connection]:
        with self._database.opened(self.path, writing=writing) as store:
            try:
                yield store
            except (TypeError, pl.exceptions.PolarsError) as error:
                raise sqlite3.DatabaseError("a row of it is damaged") from error


def entries_in(store: sqlite3.Connection) -> Logged:
    steps, answers = table_in(store, "steps", _STEPS), table_in(store, "answers", ANSWERS)
    answers = answers.with_columns(pl.col("counts").fill_null([]))
    lists = steps.filter(kind="take-back")["facts"].str.json_decode(pl.List(pl.Int64))
    is_gone = pl.col("step").is_in([step for each in lists for step in each])
    return Logged(
        steps.with_columns(pl.col("at").str.to_datetime("%+", time_zone="UTC")),
        answers.filter(~is_gone),
        answers.filter(is_gone),
    )


def new_step(store: sqlite3.Connection, kind: StepKind, name: str, who: str, facts: object) -> int:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    values = (kind, at, name, who, msgspec.json.encode(facts).decode())
    query = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?)"
    return store.execute(query, values).lastrowid or 0


def insert(store: sqlite3.Connection, table: str, schema: pl.Schema, rows: pl.DataFrame) -> None:
    def cells(row: Mapping[str, Any]) -> list[object]:
        values = map(row.get, schema)
        return [json.dumps(v, ensure_ascii=False) if isinstance(v, list) else v for v in values]

    places = ", ".join("?" * len(schema))
    store.executemany(f"INSERT INTO {table} VALUES ({places})", map(cells, rows.to_dicts()))


def table_in(store: sqlite3.Connection, table: str, schema: pl.Schema) -> pl.DataFrame:
    lists = {name: kind for name, kind in schema.items() if isinstance(kind, pl.List)}
    flags = [name for name, kind in schema.items() if kind == pl.Boolean]
    stored = dict(schema) | dict.fromkeys(lists, pl.String()) | dict.fromkeys(flags, pl.Int64())
    rows = store.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()
    return pl.DataFrame(rows, stored, orient="row").with_columns(
        pl.col(flags).cast(pl.Boolean),
        *(pl.col(name).str.json_decode(kind) for name, kind in lists.items()),
    )
