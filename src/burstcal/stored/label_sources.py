"""Reading what is given as labels: our own sheets and review stores, or other tools' files."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows, one_class_a_row
from burstcal.answers.looks import Manner
from burstcal.answers.rounds import Origin
from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.reading.labels import read_labels
from burstcal.reading.labels.plain import array_as_labels
from burstcal.reading.loading import is_table
from burstcal.reading.score_files import input_of, open_source
from burstcal.stored.review_store import is_store, store_path, stored_labels
from burstcal.stored.sheet import is_sheet, read_sheet
from burstcal.survey.inputs import Input
from burstcal.tabular.source import Source, expand
from burstcal.tabular.tables import has_columns

_PLAIN = "plain"


def read_label_files(
    labels: TableSource, reading: Reading, labeller: str | None = None
) -> tuple[list[LabelFile], list[Input]]:
    files, inputs = [], []
    for given in expand(labels):
        table = given if is_table(given) else array_as_labels(given)
        source = open_source(table, reading, "the labels table")
        files.append(_signed(_read(source, reading), source, labeller))
        inputs.append(input_of(source, "labels", files[-1].format, source.checksum()))
    if not files:
        raise InputError("No labels were given.", Cure("Draw a sheet to fill in", command="sample"))
    return files, inputs


def _read(source: Source, reading: Reading) -> LabelFile:
    if source.path and is_store(source.path):
        return LabelFile(str(source.path), _PLAIN, stored_labels(source.path))
    if has_columns(source, [["sequence"], ["question"], ["drawn"]]):
        raise InputError(
            f"{source.name} holds checked detections, which do not say what else a burst "
            "holds. Pass it to `burstcal thresholds`, or to `burstcal sample` with --precision."
        )
    # A sheet of ours is itself, whatever the other label files are.
    return _sheet_labels(source) if is_sheet(source) else read_labels(source, reading)


def _signed(file: LabelFile, source: Source, labeller: str | None) -> LabelFile:
    name = pl.col("labeller").replace("", None).fill_null(pl.lit(labeller, pl.String))
    return replace(file, rows=file.rows.with_columns(name), path=source.path)


def _sheet_labels(source: Source) -> LabelFile:
    """Answers typed into the sheet, and those in its review store. The page's are the later."""
    sheet = read_sheet(source).rows
    # A queue shows the model's guess beside each row.
    hinted = pl.when(origin=Origin.QUEUE.value).then(pl.lit(Manner.GRID.value))
    manner = hinted.otherwise(pl.lit(Manner.BLIND.value))
    typed = label_rows(one_class_a_row(sheet.drop("images").with_columns(manner=manner)))
    as_drawn = sheet.select("sequence", "first_image", "images")
    if source.path is None:
        return LabelFile(source.name, _PLAIN, typed, sheet=as_drawn)
    stored = stored_labels(store_path(source.path))
    rows = pl.concat([typed.join(stored, "sequence", how="anti"), stored])
    warnings = (*_differences(source.name, typed, stored), *_unanswered(source.path, rows))
    return LabelFile(source.name, _PLAIN, rows, warnings=warnings, sheet=as_drawn)


def _differences(name: str, typed: pl.DataFrame, stored: pl.DataFrame) -> list[Notice]:
    both = [side.filter(pl.col("image").is_null()).drop_nulls("class") for side in (typed, stored)]
    sets = [side.group_by("sequence").agg(pl.col("class").unique().sort()) for side in both]
    changed = sets[0].join(sets[1], "sequence").filter(pl.col("class") != pl.col("class_right"))
    return [
        Notice(
            "store-differs",
            f"{name} and its review store differ on {len(changed):,} of the bursts, "
            f"such as {sequence!r}. The answers given on the labelling page count.",
        )
        for sequence in changed["sequence"].sort().head(1)
    ]


def _unanswered(path: Path, labels: pl.DataFrame) -> list[Notice]:
    """`labels` are a sheet's rows with its store's. To stop part of the way down is normal."""
    size, store = labels["sequence"].n_unique(), store_path(path)
    answered = labels.drop_nulls("class")["sequence"].n_unique()
    if answered == size:
        return []
    text = f"{path}: there is no answer for {size - answered:,} of its {counted(size, 'row')}"
    if store.exists():
        text += ", in the sheet or in its review store."
    else:
        text += (
            ", and no review store lies beside it. If answers were given on the labelling page, "
            f"copy {store.name} into the same folder."
        )
    if not answered:
        text += " As it is, this sheet adds nothing."
    return [Notice("unanswered-rows", text, harmless=answered > 0)]
