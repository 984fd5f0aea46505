"""A table of reviewed candidates, as `yolo-label-recovery calibrate` takes it."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from burstcal.errors import InputError
from burstcal.stats.arrays import uniform_keys
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

MOST_CLASSES = 5000
_ACCEPTED = ["1", "accept", "accepted", "positive", "true", "tp", "yes"]
_REJECTED = ["0", "reject", "rejected", "negative", "false", "fp", "no"]


def read_reviewed(
    source: Source, titles: Sequence[str], group: str | None, classes: Sequence[str]
) -> pl.DataFrame:
    """`titles` name the class, confidence and verdict. Rows of other classes are not checked."""
    name, confidence, verdict = titles
    table = read_table(source, [[title] for title in (*titles, group) if title])
    table = replace(table, missing=("",))
    names = table.text(name, required=True)
    if classes:
        wanted = names.is_in(list(classes))
        if not wanted.any():
            raise InputError(
                f"{source.name} has no row of {', '.join(classes)}. Its classes, in which letter "
                f"case counts, include {', '.join(names.unique().sort().head(10))}."
            )
        table, names = table.filter(wanted), names.filter(wanted)
    if names.n_unique() > MOST_CLASSES:
        raise InputError(f"`{name}` has over {MOST_CLASSES:,} classes. Check --class-column.")
    # A million verdicts are a handful of words.
    words = table.text(verdict).fill_null("")
    meanings = {
        word: word.lower() in _ACCEPTED
        for word in words.unique()
        if word.lower() in _ACCEPTED + _REJECTED
    }
    correct = words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    advice = f"Write one of {', '.join(_ACCEPTED)}, or of {', '.join(_REJECTED)}."
    table.refuse(correct.is_null(), [verdict], "is not a verdict", advice)
    rows = pl.DataFrame(
        {"class": names, "score": table.shares(confidence, required=True), "correct": correct}
    )
    return rows.with_columns(group=table.text(group, required=True)) if group else rows


def one_row_a_group(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Of each class. The pick depends on neither the verdicts nor the order of the rows."""
    groups = rows["group"].unique()
    keys = rows.join(
        groups.to_frame().with_columns(key=uniform_keys(groups, f"group {seed}")), "group"
    )
    place = pl.int_range(pl.len()) == (pl.col("key") * pl.len()).floor()
    return keys.sort("score", "correct").filter(place.over("class", "group"))
