"""The columns of our own sheets and tables: how each label came to be, who gave it, its count."""

from enum import StrEnum

import msgspec
import polars as pl

from burstcal.answers.looks import Manner
from burstcal.answers.rounds import Origin
from burstcal.errors import InputError
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.cells import Table

# The origin of every row of a project's sheet. Only its ledger knows which of them are random.
OF_A_PROJECT = "project"
TITLES = ("weight", "round", "origin", "design", "n_images", "count")
_MOST_ANIMALS = 100_000


class _Look(msgspec.Struct):
    labeller: str
    manner: Manner
    classes: list[str]
    guess: str | None
    chance: float | None


def own_columns(table: Table) -> pl.DataFrame:
    """With the `row` of each."""
    origin = table.text("origin").str.to_lowercase()
    is_ours, design = OF_A_PROJECT in origin, table.text("design")
    origin = origin.replace(OF_A_PROJECT, Origin.AIMED.value)
    _require_one_of(Origin, origin, table, "origin")
    weight = table.numbers("weight")
    advice = "A weight is 1 divided by the chance that the burst was drawn."
    table.refuse((weight <= 0) | weight.is_infinite(), ["weight"], "is not above 0", advice)
    # Other tables may have columns of these names with other meanings, such as a taxon's `order`.
    nothing = pl.lit(None, pl.Int64)
    has_manner = origin.count() and table.find("manner")
    manner = table.text("manner").str.to_lowercase() if has_manner else origin.clear(len(origin))
    _require_one_of(Manner, manner, table, "manner")
    from_a_sheet = pl.col("design").is_not_null() | (pl.col("origin") == Origin.AIMED.value)
    rows = pl.DataFrame({"row": table.rows, "origin": origin, "weight": weight, "design": design})
    return rows.with_columns(
        round=whole_numbers(table, "round"),
        order=whole_numbers(table, "order") if design.count() or is_ours else nothing,
        batch=whole_numbers(table, "batch") if Origin.AIMED in origin else nothing,
        look=whole_numbers(table, "look") if has_manner else nothing,
        manner=pl.coalesce(manner, pl.when(from_a_sheet).then(pl.lit(Manner.BLIND.value))),
        labeller=table.text("labeller", "labeler", "who"),
        notes=table.text("notes", "note", "comments", "comment"),
        guess=table.text("guess") if has_manner else pl.lit(None, pl.String),
        chance=table.numbers("chance") if has_manner else pl.lit(None, pl.Float64),
    )


def counts_in(table: Table, classes: pl.Series) -> pl.Series:
    """For each row, a list with the count of each of its classes. `4|` counts only the first."""
    parts = table.text("count").str.split(SEPARATOR).list.eval(pl.element().str.strip_chars())
    digits = pl.element().str.replace(r"[.,]0+$", "")
    counts = parts.list.eval(digits.cast(pl.Int64, strict=False))
    in_range = counts.list.eval(pl.element().is_between(0, _MOST_ANIMALS)).list.sum()
    unread = in_range != parts.list.eval(pl.element() != "").list.sum()
    advice = "Write the most animals in one frame, such as 4, or leave it blank."
    table.refuse(unread & classes.is_not_null(), ["count"], "is not a number of animals", advice)
    names = classes.str.split(SEPARATOR).list.eval(pl.element().str.strip_chars() != "").list.sum()
    advice = f"Give one for each class, in their order: 4{SEPARATOR}1 for sable{SEPARATOR}warthog."
    table.refuse(parts.list.len() != names, ["count"], "does not fit the classes", advice)
    return counts.rename("counts")


def with_every_look(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """labels_used.csv has a sequence's ruling answer in its rows, and all its looks in one cell."""
    if not (table.find("manner") and (cells := table.text("looks")).count()):
        return rows
    rows = rows.with_columns(looks=cells)
    try:
        looks = [
            (text, at, name, each.labeller, each.manner.value, each.guess, each.chance)
            for text in cells.drop_nulls().unique()
            for at, each in enumerate(msgspec.json.decode(text, type=list[_Look]))
            for name in each.classes
        ]
    except msgspec.DecodeError as error:
        raise InputError(f"{table.source.name}: a `looks` cell is damaged. Empty it.") from error
    schema = {"looks": str, "look": int, "class": str, "labeller": str, "manner": str}
    schema |= {"guess": str, "chance": float}
    listed = rows.drop_nulls("looks")
    counts = listed.select("sequence", "class", "counts").unique(["sequence", "class"])
    listed = listed.unique(["sequence", "origin", "round", "design"], maintain_order=True)
    listed = listed.drop(*list(schema)[1:], "counts").with_columns(present=True)
    listed = listed.join(pl.DataFrame(looks, schema, orient="row"), "looks")
    listed = listed.join(counts, ["sequence", "class"], "left")
    both = [rows.filter(pl.col("looks").is_null()), listed]
    return pl.concat(both, how="diagonal_relaxed").drop("looks")


def whole_numbers(table: Table, name: str) -> pl.Series:
    values = table.numbers(name)
    table.refuse(~values.is_between(0, 1e15), [name], "is not a count", "Put back what it was.")
    return values.cast(pl.Int64)


def _require_one_of(kind: type[StrEnum], values: pl.Series, table: Table, title: str) -> None:
    advice = f"On a sheet, put back what it was. Else write one of {', '.join(kind)}."
    table.refuse(~values.is_in([each.value for each in kind]), [title], "is not known", advice)
