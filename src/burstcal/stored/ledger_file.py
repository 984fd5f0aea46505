"""`labels.sqlite`, a project's ledger: its answers, its questions and its sequences' numbers."""

import io
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from burstcal.errors import Cure
from burstcal.stored import answer_log
from burstcal.stored.answer_log import AnswerLog, Logged, StepKind, insert, new_step, table_in
from burstcal.stored.database import Database
from burstcal.stored.legacy import ledger_v1

FORMAT_VERSION = 2
RESTORE = Cure("Bring back the newest of the project's own copies", "restore", command="add")

_TABLES = """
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
    again INTEGER,  -- whether it is asked for a second look
    guess TEXT, chance REAL,  -- for a grid: the class to ask about, and its probability
    PRIMARY KEY (step, place)
);
"""
LEDGER_FILE = Database(
    "ledger",
    0x62757274,
    FORMAT_VERSION,
    answer_log.TABLES + _TABLES + answer_log.only_growing("steps", "strata", "asked", "answers"),
    RESTORE,
    {1: ledger_v1.UPGRADE},
)
ASKED = pl.Schema(
    {"step": int, "place": int, **answer_log.OF_A_SEQUENCE, "at_random": bool, "again": bool}
    | {"guess": str, "chance": float}
)


@dataclass(frozen=True)
class Books(Logged):
    """The ledger as it stood at one moment, less the members of its strata."""

    asked: pl.DataFrame


class LedgerFile(AnswerLog):
    def __init__(self, path: Path) -> None:
        super().__init__(path, LEDGER_FILE)

    def books(self) -> Books:
        with self._reading() as store:
            asked = table_in(store, "asked", ASKED).with_columns(pl.col("again").fill_null(False))
            return Books(**vars(answer_log.entries_in(store)), asked=asked)

    def n_answers(self) -> int:
        with self._reading() as store:
            return int(store.execute("SELECT max(id) FROM answers").fetchone()[0] or 0)

    def follows(self, earlier: "LedgerFile") -> bool:
        """Whether this one is that one, or has grown from it."""
        query = (
            "SELECT *, (SELECT group_concat(number || classes) FROM answers WHERE id = "
            "(SELECT max(id) FROM answers WHERE step <= :step)) FROM steps WHERE step = :step"
        )
        last, marks = {"step": earlier.last_step()}, []
        for each in (self, earlier):
            with each._reading() as store:
                marks.append(store.execute(query, last).fetchone())
        return bool(marks[0] == marks[1])

    def copy_to(self, path: Path) -> None:
        with self._reading() as store, closing(sqlite3.connect(path)) as copy:
            store.backup(copy)

    def members(self) -> list[tuple[int, pl.DataFrame]]:
        """Of each stratum, which is named by its step."""
        with self._reading() as store:
            rows = store.execute("SELECT step, members FROM strata ORDER BY step")
            return [(step, pl.read_parquet(members)) for step, members in rows]

    def add_stratum(self, members: pl.DataFrame, facts: object) -> None:
        packed = io.BytesIO()
        members.write_parquet(packed)
        with self._writing() as store:
            step = new_step(store, "sequences", "", "", facts)
            store.execute("INSERT INTO strata VALUES (?, ?)", (step, packed.getvalue()))

    def add_batch(self, kind: StepKind, name: str, asked: pl.DataFrame, facts: object) -> None:
        with self._writing() as store:
            step = new_step(store, kind, name, "", facts)
            insert(store, "asked", ASKED, asked.with_columns(step=step))
