"""`labels.sqlite`, a project's ledger. It only grows: a correction is a new row."""

import io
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

from burstcal.errors import InputError
from burstcal.stored.database import Database

FORMAT_VERSION = 1
StepKind = Literal["sequences", "sheet", "page", "audit", "answers", "take-back"]

_TABLES = """
CREATE TABLE steps (  -- one for each time that something was written
    step INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,  -- sequences; a batch that is asked as a sheet, page or audit; answers;
                         -- take-back, whose facts list the steps of answers that no longer count
    at TEXT NOT NULL,  -- UTC
    name TEXT NOT NULL,  -- of the file, if there was one
    who TEXT NOT NULL,
    facts TEXT NOT NULL  -- JSON
);
CREATE TABLE strata (  -- sequences that came together, each with its permanent number
    step INTEGER PRIMARY KEY REFERENCES steps,
    members BLOB NOT NULL  -- Parquet: number, sequence, site, start, first_image, n_images
);
CREATE TABLE asked (
    step INTEGER NOT NULL REFERENCES steps,
    place INTEGER NOT NULL,  -- in its batch, from 1
    number INTEGER NOT NULL, sequence TEXT NOT NULL,
    images TEXT NOT NULL,  -- JSON list
    at_random INTEGER NOT NULL,  -- whether the fixed random order called for it
    PRIMARY KEY (step, place)
);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    step INTEGER NOT NULL REFERENCES steps,
    number INTEGER NOT NULL, sequence TEXT NOT NULL,
    images TEXT NOT NULL,  -- JSON list
    classes TEXT NOT NULL,  -- JSON list, of the sequence as a whole
    details TEXT NOT NULL,  -- JSON list of what is said of single images, and of absences
    whole INTEGER NOT NULL,  -- 0 for a partial label; 1, with no classes or details, takes back
    origin TEXT NOT NULL,
    weight REAL,  -- in a random sample from outside: 1 / its chance, against that sample's mean
    round INTEGER, design TEXT, "order" INTEGER  -- as on its sheet
);
""" + "".join(
    f"CREATE TRIGGER no_{change.lower()}_in_{table} BEFORE {change} ON {table} "
    "BEGIN SELECT RAISE(ABORT, 'the ledger only grows'); END;"
    for table in ("steps", "strata", "asked", "answers")
    for change in ("UPDATE", "DELETE")
)
_FILE = Database("ledger", 0x62757274, FORMAT_VERSION, _TABLES, "Put back a copy of it.")

_TEXTS = pl.List(pl.String)
# `event` marks a label of another tool's group of images, which says nothing of that very one.
DETAIL = pl.Struct(
    {"image": pl.String, "class": pl.String, "present": pl.Boolean, "event": pl.Boolean}
)
_STEPS = pl.Schema({"step": int, "kind": str, "at": str, "name": str, "who": str, "facts": str})
_OF_A_SEQUENCE: dict[str, Any] = {"number": int, "sequence": str, "images": _TEXTS}
ASKED = pl.Schema({"step": int, "place": int, **_OF_A_SEQUENCE, "at_random": bool})
ANSWERS = pl.Schema(
    {"id": int, "step": int, **_OF_A_SEQUENCE, "classes": _TEXTS, "details": pl.List(DETAIL)}
    | {"whole": bool, "origin": str, "weight": float, "round": int, "design": str, "order": int}
)


@dataclass(frozen=True)
class Books:
    """The ledger as it stood at one moment, less the members of its strata."""

    steps: pl.DataFrame  # `at` is a time
    asked: pl.DataFrame
    answers: pl.DataFrame
    taken_back: pl.DataFrame  # answers of whole files, which count as never given

    def of_kind(self, *kinds: StepKind) -> pl.DataFrame:
        steps = self.steps.join(self.taken_back, "step", how="anti", maintain_order="left")
        return steps.filter(pl.col("kind").is_in(kinds))


class LedgerFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        _FILE.create(self.path)

    def read(self) -> Books:
        with self._opened() as store:
            store.execute("BEGIN")
            steps, answers = _table(store, "steps", _STEPS), _table(store, "answers", ANSWERS)
            lists = steps.filter(kind="take-back")["facts"].str.json_decode(pl.List(pl.Int64))
            is_gone = pl.col("step").is_in([step for each in lists for step in each])
            return Books(
                steps.with_columns(pl.col("at").str.to_datetime("%+", time_zone="UTC")),
                _table(store, "asked", ASKED),
                answers.filter(~is_gone),
                answers.filter(is_gone),
            )

    def n_answers(self) -> int:
        """Far quicker than `read`, and it changes with every answer."""
        with self._opened() as store:
            return int(store.execute("SELECT max(id) FROM answers").fetchone()[0] or 0)

    def members(self) -> list[tuple[int, pl.DataFrame]]:
        """Of each stratum, which is named by its step."""
        with self._opened() as store:
            rows = store.execute("SELECT step, members FROM strata ORDER BY step")
            return [(step, pl.read_parquet(members)) for step, members in rows]

    def add_stratum(self, members: pl.DataFrame, facts: object) -> None:
        packed = io.BytesIO()
        members.write_parquet(packed)
        with self._step("sequences", "", "", facts) as (store, step):
            store.execute("INSERT INTO strata VALUES (?, ?)", (step, packed.getvalue()))

    def add_batch(self, kind: StepKind, name: str, asked: pl.DataFrame, facts: object) -> None:
        with self._step(kind, name, "", facts) as (store, step):
            _insert(store, "asked", ASKED, asked.with_columns(step=step))

    def add_answers(self, parts: Sequence[tuple[str, pl.DataFrame, object]], who: str) -> None:
        """Each part is a source's name, its answers and its facts. All go in, or none."""
        with self._opened() as store:
            store.execute("BEGIN IMMEDIATE")
            for name, answers, facts in parts:
                step = _new_step(store, "answers", name, who, facts)
                _insert(store, "answers", ANSWERS, answers.with_columns(step=step))
            store.execute("COMMIT")

    def take_back(self, name: str, steps: Sequence[int]) -> None:
        with self._opened() as store:
            _new_step(store, "take-back", name, "", steps)

    @contextmanager
    def _step(
        self, kind: StepKind, name: str, who: str, facts: object
    ) -> Iterator[tuple[sqlite3.Connection, int]]:
        with self._opened() as store:
            store.execute("BEGIN IMMEDIATE")
            yield store, _new_step(store, kind, name, who, facts)
            store.execute("COMMIT")

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        if not self.path.is_file():
            raise InputError(
                f"{self.path} is missing. It holds the project's answers, so put it back."
            )
        with _FILE.opened(self.path) as store:
            store.row_factory = None
            try:
                yield store
            except (TypeError, pl.exceptions.PolarsError) as error:
                raise sqlite3.DatabaseError("a row of it is damaged") from error


def _new_step(store: sqlite3.Connection, kind: StepKind, name: str, who: str, facts: object) -> int:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    values = (kind, at, name, who, msgspec.json.encode(facts).decode())
    query = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?) RETURNING step"
    return int(store.execute(query, values).fetchone()[0])


def _insert(store: sqlite3.Connection, table: str, schema: pl.Schema, rows: pl.DataFrame) -> None:
    def cells(row: Mapping[str, Any]) -> list[object]:
        values = map(row.get, schema)
        return [json.dumps(v, ensure_ascii=False) if isinstance(v, list) else v for v in values]

    places = ", ".join("?" * len(schema))
    store.executemany(f"INSERT INTO {table} VALUES ({places})", map(cells, rows.to_dicts()))


def _table(store: sqlite3.Connection, table: str, schema: pl.Schema) -> pl.DataFrame:
    lists = {name: kind for name, kind in schema.items() if isinstance(kind, pl.List)}
    flags = [name for name, kind in schema.items() if kind == pl.Boolean]
    stored = dict(schema) | dict.fromkeys(lists, pl.String()) | dict.fromkeys(flags, pl.Int64())
    rows = store.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()
    return pl.DataFrame(rows, stored, orient="row").with_columns(
        pl.col(flags).cast(pl.Boolean),
        *(pl.col(name).str.json_decode(kind) for name, kind in lists.items()),
    )
