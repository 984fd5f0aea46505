"""A project's answers as a list to search."""

from typing import Any

import polars as pl
from msgspec import Struct

from burstcal.page.answer_book import AnswerBook
from burstcal.page.replies import Count
from burstcal.page.survey_index import SurveyIndex
from burstcal.project.labels import as_used
from burstcal.survey.names import EMPTY

_ROWS = 50
UNSURE = "?"  # in place of a class: "cannot tell", and every vague answer


class Search(Struct):
    words: str = ""
    name: str | None = None
    origin: str | None = None
    who: str | None = None
    start: Count = 0


def answer_list(index: SurveyIndex, book: AnswerBook, search: Search) -> dict[str, Any]:
    """The latest first. One whose sequence was regrouped is listed, and cannot be reopened."""
    answers = as_used(book.read()).sort("id", descending=True)
    said = zip(answers["number"], answers["classes"].to_list(), strict=True)
    named = [book.given(number).classes or words for number, words in said]
    rows = answers.select(
        *("number", "origin", "at", "images"),
        sequence=pl.coalesce("now", "sequence"),
        who=pl.coalesce(pl.col("who").replace("", None), "name"),
        classes=pl.Series(named, dtype=pl.List(pl.String)),
    ).join(index.sequences.select("number", "site"), "number", "left", maintain_order="left")
    names = rows["classes"].explode(empty_as_null=False).unique().sort().to_list()
    unsure = [name for name in names if name != EMPTY and not index.is_seen_class(name)]
    found = rows.filter(True, *_conditions(search, unsure))
    return {
        "answers": [_entry(index, row) for row in found.slice(search.start, _ROWS).to_dicts()],
        "total": len(found),
        "all": len(rows),
        "names": [name for name in names if name not in unsure],
        "labellers": rows["who"].unique().sort().to_list(),
    }


def _conditions(search: Search, unsure: list[str]) -> list[pl.Expr]:
    parts = pl.col("sequence", "site", "who"), pl.col("classes", "images").list.join(" ")
    text = pl.concat_str(*parts, separator=" ", ignore_nulls=True).str.to_lowercase()
    conditions = [text.str.contains(word, literal=True) for word in search.words.lower().split()]
    if search.name:
        wanted = unsure if search.name == UNSURE else [search.name]
        conditions.append(pl.col("classes").list.eval(pl.element().is_in(wanted)).list.any())
    asked = {"origin": search.origin, "who": search.who}
    return conditions + [pl.col(key) == value for key, value in asked.items() if value]


def _entry(index: SurveyIndex, row: dict[str, Any]) -> dict[str, Any]:
    entry = {name: row[name] for name in ("sequence", "classes", "origin", "who")}
    entry["at"] = row["at"].isoformat()
    if (number := row["number"]) not in index:
        return entry
    kind = index.media.kind(index.files(number)[0])
    first = {"kind": kind, "frame": 0, "still": 0 if kind == "video" else None, "boxes": []}
    return entry | {"row": number, "place": index.place(number)} | first
