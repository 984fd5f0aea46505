"""Plain labels: a class, or 0/1, for each sequence or image."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.answers.label_file import LabelFile, label_rows, one_class_a_row
from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.columns import (
    CLASS,
    IMAGE,
    SEQUENCE,
    SITE,
    TIMESTAMP,
    class_columns,
    guess_warnings,
    present,
    synonyms_in,
)
from burstcal.reading.own_columns import TITLES, counts_in, own_columns, with_every_look
from burstcal.reading.scores.plain import predicted_columns, row_ids
from burstcal.survey.names import UNNAMED
from burstcal.tabular.cells import Table
from burstcal.tabular.csv_output import unescaped
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, missing_column, read_table

_KEY = (*SEQUENCE[:1], *IMAGE, *SEQUENCE[1:])
_PRESENT = ("label", "present", "outcome", "y")
_LONG = [_KEY, (CLASS[0], *_PRESENT, *CLASS[1:])]
_FILLED = pl.col("class").is_not_null() & pl.col("present").is_not_null()
_NOT_CLASSES = (_KEY, SITE, TIMESTAMP, TITLES)


def recognises(source: Source) -> bool:
    return source.kind not in ("json", "bundle")


def read(source: Source, reading: Reading) -> LabelFile:
    table = read_table(source, _LONG if has_columns(source, _LONG) else [_KEY])
    rows = own_columns(table).with_columns(sequence=table.text(*SEQUENCE), image=table.text(*IMAGE))
    titles = class_columns(table, CLASS)
    if not table.find(*CLASS) and table.find(*_PRESENT) and not _holds_flags(table, _PRESENT):
        titles = present(table, _PRESENT)
    if titles:
        rows = rows.with_columns(table.text(titles[0]).alias("class"))
        rows = rows.with_columns(counts_in(table, rows["class"]))
        if table.find(*_PRESENT) not in (None, titles[0]):
            rows = rows.with_columns(present=table.flags(*_PRESENT))
    else:
        rows = _from_flags(table, rows)
    cells = rows.with_columns(
        pl.col("present") if "present" in rows.columns else pl.lit(True).alias("present")
    )
    rows = label_rows(cells)
    filled = rows.select(_FILLED).to_series()
    keyless = filled & rows["sequence"].is_null() & rows["image"].is_null()
    table.refuse(keyless, _KEY, "is empty beside a label", "Fill it in, or delete the row.")
    if rows["weight"].filter(filled).count():
        unweighted = filled & rows["weight"].is_null() & rows["origin"].is_null()
        table.refuse(unweighted, ["weight"], "is empty", "Give every label a weight, or none.")
    as_predicted = titles and rows["present"].all() and titles[:1] == predicted_columns(table)[:1]
    cells = with_every_look(cells, table) if titles else cells
    return LabelFile(
        source.name,
        "plain",
        label_rows(one_class_a_row(cells.filter(_FILLED))),
        synonyms_in(table, rows["class"]) if titles else {},
        warnings=tuple(guess_warnings(table, titles, CLASS[0])),
        checksum_as_scores=source.checksum() if as_predicted else None,
    )


def array_as_labels(labels: ArrayLike) -> pl.DataFrame:
    """0/1 labels for the rows of an array of scores, or for its cells. NaN is unlabelled."""
    try:
        values = np.asarray(labels, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("labels must be paths, a DataFrame or an array of 0 and 1.") from error
    if values.ndim not in (1, 2) or not values.size:
        raise InputError("An array of labels needs a 0, a 1 or NaN for each row of the scores.")
    label, ids = pl.Series(values.ravel(), nan_to_null=True), row_ids(len(values))
    if values.ndim == 1:
        return pl.DataFrame({"sequence": ids, "label": label})
    row, column = np.indices(values.shape).reshape(2, -1)
    return pl.DataFrame(
        {"image": ids[row] + "_" + row_ids(values.shape[1])[column], "label": label}
    )


def _holds_flags(table: Table, names: tuple[str, ...]) -> bool:
    """Whether a column is meant as 0/1, even if a cell of it is wrong."""
    return bool(2 * table.flags(*names, strict=False).count() >= max(1, table.text(*names).count()))


def _from_flags(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """One 0/1 column for an unnamed class, or one for each class."""
    if title := table.find(*_PRESENT):
        names = {title: UNNAMED}
    else:
        titles = [
            each for each in table.other_columns(*_NOT_CLASSES) if _holds_flags(table, (each,))
        ]
        if not titles:
            raise missing_column(table.source, _LONG)
        names = dict(zip(titles, unescaped(pl.Series(titles).str.strip_chars()), strict=True))
    return pl.concat(
        rows.with_columns(pl.lit(name).alias("class"), present=table.flags(title))
        for title, name in names.items()
    )
