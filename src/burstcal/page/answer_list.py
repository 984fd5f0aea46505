"""The answers as a list to search."""

from typing import Annotated

import polars as pl
from msgspec import Meta, Struct

from burstcal.answers.looks import Manner
from burstcal.page.answer_book import AnswerBook
from burstcal.page.bursts import Facts
from burstcal.page.survey_index import TIME
from burstcal.survey.names import EMPTY

UNSURE = "?"  # in place of a class: "cannot tell", and every vague answer


class Search(Struct):
    words: str = ""
    name: str | None = None
    origin: str | None = None
    who: str | None = None
    disputed: bool = False
    size: Annotated[int, Meta(ge=1, le=100_000)] = 50


def answer_list(book: AnswerBook, search: Search, origins: pl.DataFrame | None = None) -> Facts:
    """The latest first. `origins` has the `origin` that each `number` counts with."""
    bursts = book.bursts
    names = book.looks["classes"].explode(empty_as_null=False).unique().sort().to_list()
    unsure = [name for name in names if name != EMPTY and not bursts.is_seen_class(name)]
    looks = book.looks.join(bursts.table.select("number", "site", "start"), "number")
    if origins is not None:
        looks = looks.drop("origin").join(origins, "number")
    here = {at: f"{at.astimezone():{TIME}}" for at in looks["at"].drop_nulls().unique()}
    looks = looks.with_columns(
        disputed=pl.col("number").is_in(book.disputed.implode()),
        given_at=pl.Series([here.get(at) for at in looks["at"]], dtype=pl.String),
    )
    matching = looks.filter(True, *_conditions(search, unsure))
    found = book.answers.join(matching, "number", "semi").sort(
        "revision", "number", descending=True
    )
    shown = found.head(search.size).to_dicts()
    of_burst = looks.join(found.head(search.size), "number", "semi").sort("first")
    own = of_burst.partition_by("number", as_dict=True)
    pictures = bursts.pictures([(row["number"], row["classes"][0]) for row in shown])
    return {
        "answers": [
            _entry(book, row, own[row["number"],].to_dicts()) | picture
            for row, picture in zip(shown, pictures, strict=True)
        ],
        "total": len(found),
        "all": len(book.answers),
        "disputed": len(book.disputed),
        "names": [name for name in names if name not in unsure],
        "labellers": looks["labeller"].drop_nulls().unique().sort().to_list(),
    }


def _conditions(search: Search, unsure: list[str]) -> list[pl.Expr]:
    parts = pl.col("sequence", "site", "labeller"), pl.col("classes", "images").list.join(" ")
    taken = pl.col("start").dt.strftime(TIME)
    text = pl.concat_str(*parts, taken, "given_at", separator=" ", ignore_nulls=True)
    words = search.words.lower().replace("·", " ").split()
    conditions = [text.str.to_lowercase().str.contains(word, literal=True) for word in words]
    if search.name:
        wanted = unsure if search.name == UNSURE else [search.name]
        conditions.append(pl.col("classes").list.eval(pl.element().is_in(wanted)).list.any())
    asked = {"origin": search.origin, "labeller": search.who, "disputed": search.disputed}
    return conditions + [pl.col(key) == value for key, value in asked.items() if value]


def _entry(book: AnswerBook, row: Facts, looks: list[Facts]) -> Facts:
    return book.said(row) | {
        "row": row["number"],
        "sequence": row["sequence"],
        "place": book.bursts.place(row["number"]),
        "origin": looks[0]["origin"],
        "at": looks[-1]["given_at"],
        "disputed": looks[0]["disputed"],
        "is_final": row["manner"] == Manner.FINAL,
        "looks": [book.said(each) | {"labeller": each["labeller"]} for each in looks],
    }
