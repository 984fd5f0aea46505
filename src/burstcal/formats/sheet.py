"""The sheet that people fill in: a sample, an audit or a review queue, one row per sequence."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.formats.csv_output import write_csv
from burstcal.formats.tables import read_table
from burstcal.survey.names import SEPARATOR

# Excel breaks a row apart at 32,767 characters in a cell, so longer lists of images go on in
# `images_2`, `images_3` and so on.
CELL_LIMIT = 30_000


@dataclass(frozen=True)
class Sheet:
    """A sheet as the labelling page needs it."""

    path: Path
    # sequence, class (answers typed into the file), images (list), origin, suggestion,
    # round, weight, design, order, n_images; null where the file lacks the column
    rows: pl.DataFrame


def write_sheet(rows: pl.LazyFrame, path: Path) -> None:
    """Write rows whose `images` is a list of names."""
    images = pl.col("images")
    longest_cell, longest_name, most_images = (
        rows.select(
            cell=(images.list.eval(pl.element().str.len_chars() + 1).list.sum()).max(),
            name=images.list.eval(pl.element().str.len_chars() + 1).list.max().max(),
            count=images.list.len().max(),
        )
        .fill_null(1)
        .collect(engine="streaming")
        .row(0)
    )
    per_cell = most_images if longest_cell <= CELL_LIMIT else max(1, CELL_LIMIT // longest_name)
    cells = {
        "images" if start == 0 else f"images_{start // per_cell + 1}": images.list.slice(
            start, per_cell
        )
        .list.join(SEPARATOR)
        .replace("", None)
        for start in range(0, most_images, per_cell)
    }
    write_csv(rows.with_columns(**cells), path, for_excel=True)


def read_sheet(path: Path, *, encoding: str = "utf-8-sig") -> Sheet:
    """Read a sheet, also after Excel has sorted it or saved it again."""
    table = read_table(path, required=[["sequence"], ["images"]], encoding=encoding)
    cells = [table.text("images")]
    while column := table.find(f"images_{len(cells) + 1}"):
        cells.append(table.text(column))
    images = pl.select(
        pl.concat_str(cells, separator=SEPARATOR, ignore_nulls=True)
        .str.split(SEPARATOR)
        .list.eval(pl.element().filter(pl.element() != ""))
    ).to_series()
    texts = {
        name: table.text(name) if table.find(name) else pl.lit(None, pl.String)
        for name in ("class", "origin", "suggestion", "design")
    }
    numbers = {
        name: table.numbers(name, optional=True) if table.find(name) else pl.lit(None, pl.Float64)
        for name in ("round", "weight", "order", "n_images")
    }
    rows = pl.DataFrame({"sequence": table.text("sequence"), "images": images})
    if rows["sequence"].has_nulls() or rows["sequence"].is_duplicated().any():
        raise InputError(
            f"{table.name}: a sheet has one row for each sequence, but here a `sequence` is "
            "missing or repeated. Use the file as `burstcal sample` or `burstcal run` wrote it."
        )
    return Sheet(
        path,
        rows.with_columns(**texts, **numbers).with_columns(
            pl.col("round", "order", "n_images").cast(pl.Int64),
            pl.col("origin").str.to_lowercase(),
        ),
    )
