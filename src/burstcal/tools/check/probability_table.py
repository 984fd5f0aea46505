"""Any table with a column of probabilities and a column of outcomes."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.errors import InputError, counted
from burstcal.fitting.checks.metrics import ProbabilityRows
from burstcal.notices import Notice
from burstcal.options import TableSource
from burstcal.stats.arrays import logit
from burstcal.tabular.cells import Table
from burstcal.tabular.csv_output import unescaped
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

MOST_GROUPS = 200


@dataclass(frozen=True)
class Titles:
    probability: str
    outcome: str
    weight: str | None = None
    cluster: str | None = None
    by: str | None = None


@dataclass(frozen=True)
class ProbabilityTable:
    table: Table
    probability: pl.Series  # of every row of the table
    rows: pl.DataFrame  # the complete rows, sorted so that their order has no say: index, group
    arrays: ProbabilityRows
    warnings: list[Notice]

    def with_column(self, name: str, values: pl.Series) -> pl.DataFrame:
        """The table as it came, with one more column. Its name gives way to any of the user's."""
        columns: dict[str, pl.Series] = {}
        for title, cells in [
            *zip(self.table.header, self.table.cells, strict=True),
            (name, values),
        ]:
            while title in columns:
                title += "_"
            columns[title] = _as_it_came(cells)
        return pl.DataFrame(columns)


def read_probabilities(source: Source, titles: Titles) -> ProbabilityTable:
    table = read_table(source, [[title] for title in vars(titles).values() if title])
    probability = table.shares(titles.probability)
    rows = pl.DataFrame({"p": probability, "y": table.flags(titles.outcome)}).with_columns(
        w=table.numbers(titles.weight) if titles.weight else 1.0,
        cluster=table.text(titles.cluster) if titles.cluster else 0,
        group=table.text(titles.by).fill_null("(blank)") if titles.by else 0,
    )
    if titles.weight:
        bad = (rows["w"] < 0) | rows["w"].is_infinite()
        table.refuse(bad, [titles.weight], "is not a weight", "Give a number from 0 up.")
    rows = rows.with_row_index().drop_nulls()
    missing, rows = len(table) - len(rows), rows.filter(pl.col("w") > 0).sort(pl.exclude("index"))
    if not len(rows):
        raise InputError(
            f"{source.name}: no row has both a probability and an outcome. Fill them in."
        )
    if rows["group"].n_unique() > MOST_GROUPS:
        raise InputError(
            f"`{titles.by}` has over {MOST_GROUPS} groups. Give --by a coarser column."
        )
    y, p, w = (rows[name].cast(pl.Float64).to_numpy() for name in "ypw")
    clusters = rows["cluster"].rank("dense").to_numpy().astype(np.int64) if titles.cluster else None
    left_out = Notice(
        "missing-cells", f"{source.name}: left out {counted(missing, 'row')} with a missing cell."
    )
    warnings = [left_out] if missing else []
    return ProbabilityTable(
        table, probability, rows, ProbabilityRows(y, p, logit(p), w, clusters), warnings
    )


def table_of_arrays(
    table: TableSource, probability: str | ArrayLike, outcome: str | ArrayLike
) -> pl.DataFrame:
    try:
        columns = {"probability": probability, "outcome": outcome}
        arrays = {name: np.asarray(each, dtype=np.float64) for name, each in columns.items()}
    except (TypeError, ValueError):
        arrays = {}
    shapes = {each.shape for each in arrays.values()}
    if table is not None or len(shapes) != 1 or len(shapes.pop()) != 1:
        raise InputError(
            "Give a table and the names of two columns, or two arrays of numbers of one length."
        )
    return pl.DataFrame(arrays, nan_to_null=True)


def _as_it_came(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        return pl.Series([None if cell is None else str(cell) for cell in cells.to_list()])
    if cells.dtype != pl.String:
        return cells
    # As text, a negative number would be written with an apostrophe in front.
    filled = cells.str.strip_chars().replace(["", "NA"], None)
    numbers = filled.str.replace(",", ".").cast(pl.Float64, strict=False)
    signed = numbers.count() == filled.count() and filled.str.contains("^[+-]").any()
    return numbers if signed else unescaped(cells)
