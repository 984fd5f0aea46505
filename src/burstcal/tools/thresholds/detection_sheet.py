"""The sheet of detections to check: one row for each window and species, answered yes or no."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
import polars as pl
from msgspec import Meta

from burstcal.errors import InputError, counted, listed
from burstcal.notices import Notice
from burstcal.stored.review_store import looks_in, store_path
from burstcal.stored.sheet import read_sheet
from burstcal.survey.names import CANNOT_TELL, EMPTY, SEPARATOR, name_key
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table
from burstcal.tools.thresholds.detection_rounds import DetectionRound

VERSION = 1
MOST_IN_A_ROUND = 2000
COLUMNS = ["sequence", "class", "question", "site", "start", "seconds", "drawn", "images"]
_REQUIRED = [["sequence"], ["question"], ["drawn"]]
_YES = {"yes", "y", "1", "1.0", "true", "right", "correct"}
_NO = {"no", "n", "0", "0.0", "false", "wrong", EMPTY, CANNOT_TELL}
_Count = Annotated[int, Meta(ge=0, le=10**10)]


class DetectionDraw(msgspec.Struct, frozen=True):
    """How a row was drawn. It is one cell of JSON, in which no spreadsheet rounds a score."""

    version: int
    species: str
    precision: Annotated[float, Meta(ge=0.5, lt=1)]
    detections: _Count  # of the species, in the whole survey
    from_0_8: _Count  # of those, with a score of 0.8 or more
    round: _Count
    size: Annotated[int, Meta(ge=1, le=MOST_IN_A_ROUND)]
    floor: float
    reach: _Count
    score: float
    rank: _Count


def is_detection_sheet(source: Source) -> bool:
    return has_columns(source, _REQUIRED)


def read_checked(sources: Sequence[Source]) -> pl.DataFrame:
    """`COLUMNS`, the fields of `DetectionDraw`, and `right`. A later sheet's answer counts."""
    rows = pl.concat(map(_rows, sources), how="vertical_relaxed")
    rows = rows.with_columns(pl.col("class").drop_nulls().last().over("sequence"))
    rows = rows.unique(["sequence", "drawn"], keep="first", maintain_order=True)
    _require_whole(rows, ", ".join(source.name for source in sources))
    right = [
        bool(_words(answer) & {name_key(species), *_YES}) and CANNOT_TELL not in _words(answer)
        for answer, species in rows.select("class", "species").iter_rows()
    ]
    return rows.with_columns(right=pl.Series(right, dtype=pl.Boolean))


def rounds_of(rows: pl.DataFrame) -> list[DetectionRound]:
    """Of one species."""
    return [
        DetectionRound(
            each["floor"][0],
            each["reach"][0],
            each["score"].to_numpy(),
            each["rank"].to_numpy().astype(np.int64),
            each["right"].to_numpy(),
            each["class"].is_not_null().to_numpy(),
        )
        for each in rows.sort("round").partition_by("round")
    ]


def answer_notices(rows: pl.DataFrame) -> list[Notice]:
    """Of all that counts as wrong without being a plain no."""
    answers = [_words(answer) for answer in rows.filter(~pl.col("right"))["class"]]
    blank = rows.filter(pl.col("class").is_null())["species"]
    unsure = sum(CANNOT_TELL in words for words in answers)
    others = sorted({word for words in answers for word in words - _NO})
    notices = [
        Notice(
            "unanswered-detections",
            f"There is no answer for {counted(len(blank), 'detection')}, of "
            f"{listed(blank.unique(maintain_order=True).to_list(), 5)}. They count as wrong until "
            "they have one. Answers given on the labelling page are in a file that ends in "
            ".review.sqlite, which must lie beside the sheet.",
        ),
        Notice(
            "other-answers",
            f"These answers count as no: {listed(others)}. If one means the species that was "
            "asked about, write `yes` in its place.",
        ),
        Notice(
            "cannot-tell",
            f'"Cannot tell" was the answer for {counted(unsure, "detection")}. They count as '
            "wrong.",
            harmless=True,
        ),
    ]
    return [
        each for each, count in zip(notices, (len(blank), others, unsure), strict=True) if count
    ]


def _words(answer: str | None) -> set[str]:
    return set(map(name_key, (answer or "").split(SEPARATOR))) - {""}


def _rows(source: Source) -> pl.DataFrame:
    if not is_detection_sheet(source):
        raise InputError(
            f"{source.name} is not a sheet of detections. With --precision, --labels takes only "
            "an earlier sheet that was drawn with --precision."
        )
    table, sheet = read_table(source, _REQUIRED), read_sheet(source).rows
    cells = table.text("drawn", required=True)
    drawn = [_decoded(cell, source, row) for cell, row in zip(cells, table.rows, strict=True)]
    given = sheet["class"]
    if source.path:
        keys = ["sequence", "first_image"]
        latest = looks_in(store_path(source.path)).unique(keys, keep="last")
        stored = sheet.select(keys).join(latest, keys, how="left", maintain_order="left")
        given = stored["classes"].list.join(SEPARATOR).alias("class").fill_null(given)
    rows = sheet.with_columns(
        given, site=table.text("site"), start=table.text("start"), drawn=cells
    )
    return rows.select(COLUMNS).hstack(pl.DataFrame(map(msgspec.structs.asdict, drawn)))


def _decoded(cell: str, source: Source, row: int) -> DetectionDraw:
    try:
        if msgspec.json.decode(cell, type=_Versioned).version > VERSION:
            raise InputError(f"{source.name} was written by a newer burstcal. Upgrade burstcal.")
        return msgspec.json.decode(cell, type=DetectionDraw)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{source.name}, row {row}: the `drawn` cell is damaged. Copy it from the sheet as "
            "it was first written; the same command and seed write that again."
        ) from error


class _Versioned(msgspec.Struct):
    version: int


def _require_whole(rows: pl.DataFrame, where: str) -> None:
    species, number = pl.col("species"), pl.col("round")
    mixed = (
        pl.col("sequence").is_duplicated()
        | (pl.len() > pl.col("size")).over(species, number)
        | (pl.struct("size", "floor", "reach").n_unique().over(species, number) > 1)
        | (pl.struct("precision", "detections").n_unique().over(species) > 1)
    )
    short = (pl.len() < pl.col("size")).over(species, number)
    short |= (number.n_unique() != number.max()).over(species)
    for name in rows.filter(mixed)["species"].head(1):
        raise InputError(
            f"{where}: the rows of {name} come from draws that do not belong together. Use one "
            "sheet, and draw each further one with the last as --labels."
        )
    for name in rows.filter(short)["species"].head(1):
        raise InputError(
            f"{where}: rows of {name} are missing, and the rest are no random sample. Put them "
            "back, with or without an answer, or delete all the rows of that species."
        )
