"""The results table of animl, for Python or for R: one class for each box."""

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.box_columns import shapes_in
from burstcal.reading.columns import SITE
from burstcal.reading.scores.rows import scores_from_rows, smoothing_warning
from burstcal.survey.classes import is_species
from burstcal.survey.names import ANIMAL
from burstcal.survey.paths import sites_of
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_REQUIRED = [["filepath"], ["prediction"], ["confidence"], ["conf"]]


def recognises(source: Source) -> bool:
    return has_columns(source, _REQUIRED)


def read(source: Source, reading: Reading) -> Scores:
    """`confidence` already has the box's `conf` as a factor. A video's frames share a class."""
    table = read_table(source, _REQUIRED)
    images, names = table.text("filepath", required=True), table.text("prediction")
    taken = table.times("createdate")
    times = table.times("datetime").fill_null(taken)
    rows = pl.DataFrame(
        {
            "image": images,
            "sequence": table.text("sequence"),
            "site": table.text(*SITE).fill_null(sites_of(images)),
            "timestamp": times,
            "offset": table.offsets("datetime", "createdate"),
            "class": names,
            "score": table.shares("confidence"),
            "failed": names.is_null(),
        }
    ).with_columns(box_index=pl.int_range(pl.len()))
    species = names.is_in(list(filter(is_species, names.drop_nulls().unique())))
    boxes = rows.with_columns(pl.lit(ANIMAL).alias("class"), score=table.shares("conf"))
    shapes = shapes_in(table)[0]
    rows = rows.with_columns(**shapes)
    warnings = [smoothing_warning(source)] if table.find("sequence") else []
    copied = taken.is_null() & (times == table.times("filemodifydate"))
    if table.find("createdate") and copied.any():
        warnings.append(_file_dates_warning(source, images.filter(copied).unique().sort()))
    return scores_from_rows(
        source,
        "animl",
        pl.concat([rows, boxes.filter(species)], how="diagonal").sort("box_index"),
        exclusive=True,
        ids_restart=True,
        warnings=tuple(warnings),
    )


def _file_dates_warning(source: Source, images: pl.Series) -> Notice:
    return Notice(
        "file-dates",
        f"{source.name}: for {counted(len(images), 'file')}, such as {images[0]!r}, animl found "
        "no capture time and took the time of the last change. Copying a card can alter that: "
        "check it.",
        cure=Cure("Give the true times in a table", "times"),
    )
