"""The rules of an answer log: which rows a reply makes, which stand, and what those say."""

from collections.abc import Sequence

import polars as pl

from burstcal.answers.label_file import label_rows
from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.answers.reply import Reply
from burstcal.answers.rounds import Origin
from burstcal.stored.answer_log import ANSWERS
from burstcal.survey.names import EMPTY

PRECEDENCE = pl.col("origin").cast(pl.Enum(Origin)).to_physical()
PROVENANCE = ("origin", "weight", "round", "design", "order")
TAKES_BACK = (pl.col("classes").list.len() + pl.col("details").list.len()) == 0
_ASKED_FOR = [Origin.SAMPLE.value, Origin.AUDIT.value, Origin.AIMED.value]
_OF_A_REPLY = ("sequence", "classes", "details", "counts", "guess", "chance", "look")


def standing_looks(history: pl.DataFrame, key: str) -> pl.DataFrame:
    """The last row of each look, oldest look first. `key` is the column that names a sequence.

    A partial label does not replace a whole one. `first` is the id of a look's first row, and
    `first_step` its step. `served` is the step in which it answered a question of ours, if it did,
    and it is `blind` if no guess was shown then.
    """
    unit = [key, "look"]
    rows = history.filter(
        pl.col("id") > pl.col("id").filter(TAKES_BACK).max().over(unit).fill_null(0)
    )
    rows = rows.filter(pl.col("whole") | ~pl.col("whole").any().over(key)).sort("id")
    serves = pl.col("whole") & pl.col("origin").is_in(_ASKED_FOR)
    looks = (
        rows.group_by(unit)
        .agg(
            pl.exclude(*unit, *PROVENANCE, "manner", "guess", "chance").last(),
            pl.col(PROVENANCE).sort_by(PRECEDENCE, "id").first(),
            pl.col("manner").cast(pl.Enum(Manner)).min().cast(pl.String),
            pl.first("guess", "chance"),
            first=pl.min("id"),
            first_step=pl.min("step"),
            served=pl.col("step").filter(serves).min(),
            blind=(serves & (pl.col("manner") != Manner.GRID.value)).any(),
        )
        .sort("first")
    )
    # A final look is replaced by a later one, which takes over how its sequence was chosen.
    looks = looks.with_columns(
        pl.when(IS_FINAL)
        .then(pl.col(name).sort_by(PRECEDENCE, "first").first().over(key, IS_FINAL))
        .otherwise(name)
        .alias(name)
        for name in PROVENANCE
    ).with_columns(
        pl.when(IS_FINAL)
        .then(pl.col("blind").any().over(key, IS_FINAL))
        .otherwise("blind")
        .alias("blind")
    )
    return looks.filter(~IS_FINAL | (pl.col("id") == pl.col("id").max().over(key, IS_FINAL)))


def rows_of(replies: Sequence[Reply], manner: Manner) -> pl.DataFrame:
    cells = [
        (
            each.sequence,
            list(each.classes),
            _details(each),
            [
                {"class": name, "count": n}
                for name, n in each.counts.items()
                if name in each.classes
            ],
            each.guess,
            each.chance,
            each.corrects,
        )
        for each in replies
    ]
    schema = {name: ANSWERS[name] for name in _OF_A_REPLY}
    rows = pl.DataFrame(cells, schema, orient="row")
    return rows.with_columns(whole=True, manner=pl.lit(manner.value))


def as_label_rows(looks: pl.DataFrame) -> pl.DataFrame:
    """A row for each class of a look, and for each thing that it says of one image."""
    rows = looks.drop("counts").with_columns(row="id")
    whole = (
        rows.drop("details").explode("classes", empty_as_null=False).rename({"classes": "class"})
    )
    details = rows.drop("classes").explode("details", empty_as_null=False).unnest("details")
    details = details.with_columns(event=pl.when("event").then(pl.col("row").cast(pl.String)))
    counts = (
        looks.select("counts", row="id").explode("counts", empty_as_null=False).unnest("counts")
    )
    both = pl.concat([whole.with_columns(present=True), details], how="diagonal_relaxed")
    return label_rows(both.join(counts, ["row", "class"], "left", maintain_order="left"))


def _details(reply: Reply) -> list[dict[str, object]]:
    """Marks cannot say which of several classes a frame shows."""
    return [
        {"image": image, "class": reply.classes[0] if shows else EMPTY}
        | {"present": True, "event": False}
        for image, shows in (reply.frames.items() if len(reply.classes) == 1 else ())
    ]
