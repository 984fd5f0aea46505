"""Which look each row of a label file is: one that the ledger has, or a further one.

A sheet that is added again corrects its own answers. Only a row that answers a second look, or
that another person gave, is a look of its own.
"""

import zlib
from collections import defaultdict
from typing import Any

import polars as pl

from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.project.standing import Standing

# A file's answer to a first question has the look 0, and one to a second look the step that asked.
_FIRST, _FINAL = 0, -1
CONTENT = (
    pl.struct(pl.col("classes", "details", "counts").list.sort())
    .struct.json_encode()
    .alias("content")
)
_Row = dict[str, Any]


def with_looks(rows: pl.DataFrame, standing: Standing, own: list[int]) -> pl.DataFrame:
    """`rows` have their file's own `look`, if it numbers them, and get the ledger's.

    `own` are the steps in which this very file was added before.
    """
    rows = rows.with_columns(CONTENT).with_row_index("key")
    fallible = rows.filter(~IS_FINAL)
    known = defaultdict[int, list[_Row]](list)
    there = standing.looks.filter(pl.col("number").is_in(fallible["number"].implode()))
    signed = standing.history.filter(pl.col("name") != "", pl.col("labeller") != "")
    signed = signed.group_by("number", "look").agg(signed=pl.last("labeller"))
    earlier = standing.history.filter(pl.col("step").is_in(own)).with_columns(CONTENT)
    earlier = earlier.filter(pl.struct("number", "look").is_last_distinct())
    # The same answers in the same file are one person's, whose name was mended.
    if not len(earlier.join(fallible, ["number", "content"], "anti")):
        signed = signed.join(earlier, ["number", "look"], "anti")
    there = there.join(signed, ["number", "look"], "left", maintain_order="left")
    for each in there.select("number", "look", "manner", "signed", CONTENT).to_dicts():
        known[each["number"]].append(each)
    questions = _questions(fallible, standing)
    # A table that also repeats old answers cannot be told from one that gives the same again.
    repeats = any(r in known and k not in questions for k, r in fallible["key", "number"].rows())
    looks, taken = {}, set[tuple[int, int]]()
    for row in fallible.select(
        "key", "number", "look", "order", "manner", "labeller", "content"
    ).to_dicts():
        look = _look_of(row, known[row["number"]], questions.get(row["key"]), repeats)
        if (row["number"], look) in taken:
            look = _apart(look, row["labeller"], row["look"])
        looks[row["key"]] = look
        taken.add((row["number"], look))
    found = pl.col("key").replace_strict(looks, default=_FINAL, return_dtype=pl.Int64)
    return rows.with_columns(look=found).drop("key")


def _look_of(row: _Row, known: list[_Row], question: int | None, repeats: bool) -> int:
    def is_like(look: _Row) -> bool:
        same_person = not row["labeller"] or look["signed"] in (None, row["labeller"])
        return same_person and (look["manner"] == Manner.GRID) == (row["manner"] == Manner.GRID)

    if row["order"] is None:  # a plain table, or a queue
        same = [each for each in known if each["content"] == row["content"]]
        if own := [each for each in same if each["look"] == row["look"]]:
            return int(own[0]["look"])
        like = [*filter(is_like, known), *filter(is_like, same)]
        if like and (question is None or (same and repeats)):
            return int(like[-1]["look"])
    look = question or _FIRST
    is_taken = any(each["look"] == look and not is_like(each) for each in known)
    return _apart(look, row["labeller"], row["manner"]) if is_taken else look


def _apart(*facts: object) -> int:
    """The same for the same row next time."""
    return _FINAL - 1 - zlib.crc32(repr(facts).encode())


def _questions(rows: pl.DataFrame, standing: Standing) -> dict[int, int]:
    """For the `key` of each row that answers a question, the look that this makes."""
    asked = standing.books.asked.select("number", "step", "again", order="place")
    by_place = rows.select("key", "number", "order").join(asked, ["number", "order"])
    # Two sheets may have a sequence in the same place. The file is the one that it fits best.
    by_place = by_place.sort(pl.len().over("step"), "step").unique("key", keep="last")
    waiting = standing.asked.filter("waiting").select("number", "step", "again")
    plain = rows.filter(pl.col("order").is_null()).select("key", "number").join(waiting, "number")
    look = pl.when("again").then("step").otherwise(_FIRST)
    return dict(pl.concat(each.select("key", look) for each in (by_place, plain)).rows())
