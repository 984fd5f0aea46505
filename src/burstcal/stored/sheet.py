"""The sheet that people fill in: a sample, an audit or a review queue, one row per sequence."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from burstcal.answers.design import Design
from burstcal.answers.rounds import Origin
from burstcal.errors import InputError
from burstcal.reading.own_columns import OF_A_PROJECT, counts_in, own_columns, whole_numbers
from burstcal.stored.review_store import store_path
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

# Excel breaks a row apart at 32,767 characters in a cell, so longer lists of images go on in
# `images_2`, `images_3` and so on.
CELL_LIMIT = 30_000
_COLUMNS = [["sequence"], ["images"]]
_UNFILLED = pl.lit(None, pl.String).alias("class")


class About(msgspec.Struct):
    """What the labelling page needs beyond the rows. It stands in one cell of the sheet."""

    classes: list[str] = []  # the commonest first
    command: list[str] = []  # to run next, less this sheet as --labels
    made_in: str = ""  # the folder from which the command's paths lead

    def from_here(self, words: list[str]) -> list[str]:
        """A command of that time, with paths that lead to the same files from here."""

        def moved(word: str) -> str:
            there = os.path.join(self.made_in, word)  # noqa: PTH118
            is_path = glob.glob(glob.escape(there)) or glob.glob(there)  # noqa: PTH207
            return os.path.normpath(there) if is_path else word

        if not self.made_in or Path(self.made_in) == Path.cwd():
            return words
        return [*words[:2], *map(moved, words[2:])]


@dataclass(frozen=True)
class Sheet:
    # row, sequence, class, images (a list), suggestion, and the columns of `own_columns`; on a
    # sheet of detections also question and seconds
    rows: pl.DataFrame
    about: About


def is_sheet(source: Source) -> bool:
    return has_columns(source, [*_COLUMNS, ["origin"]])


def write_sheet(rows: pl.DataFrame | pl.LazyFrame, about: About, path: Path) -> None:
    """Write rows whose `images` is a list of names."""
    images = pl.col("images")
    cells = {"images": images.list.join(SEPARATOR)}
    long = rows.lazy().filter(cells["images"].str.len_bytes() > CELL_LIMIT).collect()["images"]
    if len(long):
        step = max(1, CELL_LIMIT // (max(long.explode(empty_as_null=False).str.len_chars()) + 1))
        most = rows.lazy().select(images.list.len().max()).collect().item()
        cells = {
            f"images_{start // step + 1}".removesuffix("_1"): images.list.slice(start, step)
            .list.join(SEPARATOR)
            .replace("", None)
            for start in range(0, most, step)
        }
    about = msgspec.structs.replace(about, made_in=str(Path.cwd()))
    while len(note := msgspec.json.encode(about).decode()) > CELL_LIMIT:
        fewer = about.classes[: len(about.classes) * 9 // 10]
        about = About(
            fewer, about.command if len(" ".join(about.command)) < 5000 else [], about.made_in
        )
    once = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(note))
    write_csv(rows.lazy().select(pl.exclude("images"), about=once, **cells), path, for_excel=True)


def read_sheet(source: Source) -> Sheet:
    """Read a sheet, also after Excel has sorted it or saved it again."""
    table = read_table(source, _COLUMNS, may_be_empty=True)
    cells = [table.text("images")]
    while column := table.find(f"images_{len(cells) + 1}"):
        cells.append(table.text(column))
    joined = pl.concat_str(cells, separator=SEPARATOR, ignore_nulls=True)
    images = joined.str.split(SEPARATOR).list.filter(pl.element() != "")
    rows = own_columns(table).with_columns(
        counts_in(table, table.text("class")),
        table.text("class").alias("class"),
        sequence=table.text("sequence", required=True),
        images=images,
        suggestion=table.text("suggestion"),
        n_images=whole_numbers(table, "n_images"),
        question=table.text("question"),
        seconds=table.numbers("seconds", strict=False),
    )
    try:
        notes = table.text("about").drop_nulls()
        about = msgspec.json.decode(notes[0], type=About) if len(notes) else About()
    except msgspec.DecodeError as error:
        raise InputError(f"{source.name}: the `about` cell is damaged. Empty it.") from error
    about.command = about.from_here(about.command)
    return Sheet(rows.with_columns(first_image=pl.col("images").list.first()), about)


def sample_rows(
    drawn: pl.DataFrame,
    sequences: pl.LazyFrame,
    images: pl.LazyFrame,
    origin: Origin,
    design: Design,
) -> pl.DataFrame:
    """The sheet for `drawn`, a table of `sequence` and `weight` in the order to label them."""
    wanted = pl.col("sequence").is_in(drawn["sequence"].implode())
    listed = images.filter(wanted).collect().group_by("sequence").agg(images="image")
    rows = drawn.with_row_index("order", 1).join(sequences.filter(wanted).collect(), "sequence")
    return (
        rows.join(listed, "sequence")
        .sort("order")
        .select(
            *("sequence", _UNFILLED, "site", "start", "n_images", "order", "weight"),
            round=design.round,
            origin=pl.lit(origin.value),
            design=pl.lit(str(design)),
            images="images",
        )
    )


def batch_rows(asked: pl.DataFrame, sequences: pl.LazyFrame) -> pl.DataFrame:
    """A project's sheet, from `sequence`, `place` and `images`."""
    facts = sequences.filter(pl.col("sequence").is_in(asked["sequence"].implode())).collect()
    return asked.join(facts, "sequence", maintain_order="left").select(
        *("sequence", _UNFILLED, "site", "start", "n_images"),
        order="place",
        origin=pl.lit(OF_A_PROJECT),
        images="images",
    )


def queue_rows(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A review queue, from rows that have a `worth`."""
    return rows.sort("worth", "sequence", descending=[True, False]).select(
        *("sequence", _UNFILLED, "suggestion", "probability", "site", "start", "n_images"),
        origin=pl.lit(Origin.QUEUE.value),
        images="images",
    )


def refuse_existing_sheet(path: Path) -> None:
    for each in (path, store_path(path)):
        if each.exists():
            raise InputError(
                f"{each} exists already and may hold someone's labels, so it stays as it is. "
                "Give the new sheet another name. The earlier one goes to --labels: of `add` in a "
                "project, and otherwise of this command."
            )
    if path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
        raise InputError(f"A sheet is a CSV file, which Excel opens. Name it {path.stem}.csv.")


def publish_sheet(rows: pl.DataFrame, about: About, path: Path) -> None:
    with publish_file(path) as draft:
        write_sheet(rows, about, draft)
        refuse_existing_sheet(path)
