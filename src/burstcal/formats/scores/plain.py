"""The plain tables: long, with `class` and `score`, or wide, with a column for each class."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.errors import InputError, counted
from burstcal.formats.columns import CLASS, IMAGE, SEQUENCE, SITE, TIMESTAMP, image_facts
from burstcal.formats.scores.rows import scores_from_rows
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.stats.arrays import expit
from burstcal.survey.names import UNNAMED
from burstcal.survey.scores import Scores
from burstcal.tabular.cells import Table
from burstcal.tabular.csv_output import unescaped
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, missing_column, read_table

_CLASS = (*CLASS, "label", "category")
_SCORE = ("score", "confidence", "conf", "probability", "logit")
_BOX = ("box", "box_confidence", "detection_confidence")
_NOT_CLASSES = (IMAGE, SEQUENCE, SITE, TIMESTAMP, _BOX, ("date", "time", "failed"))


def recognises(source: Source) -> bool:
    return source.kind not in ("json", "bundle")


def read(source: Source, reading: Reading) -> Scores:
    is_long = has_columns(source, [IMAGE, _SCORE])
    table = read_table(source, [IMAGE, _SCORE] if is_long else [IMAGE])
    facts = image_facts(table).with_columns(failed=table.flags("failed"), box=table.shares(*_BOX))
    rows, warnings = (_long if is_long else _wide)(table, facts, reading.score_scale == "logit")
    return scores_from_rows(source, "plain", rows, warnings=tuple(warnings))


def array_as_table(scores: ArrayLike) -> pl.DataFrame:
    """An n-by-m array of one class's scores. NaN pads the shorter bursts."""
    try:
        matrix = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("scores must be paths, a DataFrame or an array of numbers.") from error
    if matrix.ndim != 2 or not matrix.size:
        raise InputError("An array of scores needs a row per sequence and a column per image.")
    listed = ~np.isnan(matrix)
    listed[:, 0] |= ~listed.any(axis=1)
    row, column = np.nonzero(listed)
    sequence = row_ids(len(matrix))[row]
    return pl.DataFrame(
        {
            "image": sequence + "_" + row_ids(matrix.shape[1])[column],
            "sequence": sequence,
            "score": pl.Series(matrix[listed], nan_to_null=True),
        }
    )


def row_ids(count: int) -> pl.Series:
    """Row numbers from 0, padded so that they sort as the rows lie."""
    return pl.int_range(count, eager=True).cast(pl.String).str.zfill(len(str(count - 1)))


def _with_numbers(table: Table, titles: list[str]) -> Iterator[str]:
    """Those of the columns that hold a number, or nothing at all."""
    for run, stack in table.stacks(titles):
        numbers = stack.numbers(run[0], strict=False).is_not_null()
        held = numbers.to_numpy().reshape(len(run), -1).any(axis=1)
        if not held.all():
            held |= stack.text(run[0]).is_null().to_numpy().reshape(len(run), -1).all(axis=1)
        yield from compress(run, np.asarray(held).tolist())


def _scores(table: Table, names: tuple[str, ...], logits: bool) -> dict[str, pl.Series]:
    if not logits:
        return {"score": table.shares(*names, advice="For logits, pass --score-scale logit.")}
    values = table.numbers(*names)
    return {"score": pl.Series(expit(values.to_numpy()), nan_to_null=True), "logit": values}


def _long(table: Table, facts: pl.DataFrame, logits: bool) -> tuple[pl.DataFrame, list[Notice]]:
    names = table.text(*_CLASS) if table.find(*_CLASS) else pl.lit(UNNAMED)
    rows = facts.with_columns(names.alias("class"), **_scores(table, _SCORE, logits))
    named, scored = rows["class"].is_not_null(), rows["score"].is_not_null()
    table.refuse(scored & ~named, _CLASS, "is empty beside a score", "Name the class.")
    if table.find(*_BOX):
        rows = rows.with_columns(box_index=pl.col("box").rank("dense"))
    blank = table.rows.filter(named & ~scored)
    if not table.find(*_CLASS) or not len(blank):
        return rows, []
    return rows, [
        Notice(
            "blank-scores",
            f"{table.source.name}: {counted(len(blank), 'row')}, such as row {blank[0]}, name a "
            "class and no score. That counts as cut off.",
        )
    ]


def _wide(table: Table, facts: pl.DataFrame, logits: bool) -> tuple[pl.DataFrame, list[Notice]]:
    others = table.other_columns(*_NOT_CLASSES)
    titles = list(_with_numbers(table, others))
    if table.find(*_CLASS) or not titles:
        raise missing_column(table.source, [IMAGE, _SCORE])
    ignored = ", ".join(sorted(set(others) - set(titles), key=others.index))
    warning = Notice(
        "ignored-columns",
        f"{table.source.name}: left out, as they hold no numbers: {ignored}.",
    )
    return _lengthened(table, facts, titles, logits), [warning] if ignored else []


def _lengthened(table: Table, facts: pl.DataFrame, titles: list[str], logits: bool) -> pl.DataFrame:
    parts: list[pl.DataFrame] = []
    for run, stack in table.stacks(titles):
        try:
            scores = _scores(stack, (run[0],), logits)
        except InputError:
            for title in run:  # to name the very column
                _scores(table, (title,), logits)
            raise
        column, row = np.divmod(np.arange(len(stack)), len(table))
        names = unescaped(pl.Series(run).str.strip_chars())
        cells = pl.DataFrame({"index": row, "class": names.gather(column), **scores})
        # The first class lists every image, and the first image every class.
        needed = (row == 0) | ((column == 0) & (not parts))
        parts.append(cells.filter(pl.col("score").is_not_null() | pl.Series(needed)))
    rows = pl.concat(parts).sort("index")
    return facts[rows["index"]].hstack(rows)
