"""The review store: the answers given on the labelling page, in SQLite beside their sheet."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.answers.rounds import Origin
from burstcal.errors import Cure
from burstcal.stored import answer_log
from burstcal.stored.answer_log import ANSWERS, AnswerLog
from burstcal.stored.database import Database
from burstcal.stored.legacy import review_store_v1
from burstcal.stored.logged_looks import (
    PROVENANCE,
    as_label_rows,
    rows_of,
    standing_looks,
)

FORMAT_VERSION = 2
_SUFFIX = ".review.sqlite"
_TABLES = answer_log.TABLES + answer_log.only_growing("steps", "answers")
_STORE = Database(
    "review store",
    0x62757273,
    FORMAT_VERSION,
    _TABLES,
    Cure("Copy it again from where the labelling was done, or delete it to go on without it"),
    {1: review_store_v1.SET_ASIDE + _TABLES + review_store_v1.CARRY_OVER},
)
_FIRST_IMAGE = pl.col("images").list.first()
# Another survey's queue may take a sheet's place, and use the same ids.
_KEY = pl.concat_str("sequence", _FIRST_IMAGE.fill_null(""), separator="\n").alias("key")


def store_path(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}{_SUFFIX}")


def is_store_name(path: Path) -> bool:
    return path.name.endswith(_SUFFIX)


def is_store(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return is_store_name(path) or file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def log_of(path: Path) -> AnswerLog:
    return AnswerLog(path, _STORE)


def looks_in(path: Path) -> pl.DataFrame:
    """The looks that stand, each with its `first_image`. A store that is not there has none."""
    history = log_of(path).read().answers if path.exists() else ANSWERS.to_frame()
    return standing_looks(history.with_columns(_KEY, first_image=_FIRST_IMAGE), "key")


def record(
    path: Path, rows: pl.DataFrame, replies: Sequence[Reply], manner: Manner, who: str
) -> int:
    """`rows` are the sheet's, one for each reply. Returns the step, by which to undo it.

    An answer keeps its row's facts, so that it outlives a queue that a new run replaces.
    """
    facts = rows.select("images", "n_images", *PROVENANCE, number=0)
    facts = facts.with_columns(pl.col("origin").fill_null(Origin.SAMPLE.value))
    answers = rows_of(replies, manner).hstack(facts)
    if not path.exists():
        log_of(path).create()
    return log_of(path).add_answers([("", answers, {})], who)


def stored_labels(path: Path) -> pl.DataFrame:
    """The answers as label rows. Marked frames become image labels where there is one class."""
    return as_label_rows(looks_in(path))
