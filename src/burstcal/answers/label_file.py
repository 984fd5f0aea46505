"""What people found, in one shape for every file format, before it is matched to a survey."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.names import SEPARATOR

LABEL_SCHEMA = pl.Schema(
    {
        "row": pl.Int64(),  # where the user finds it in the source
        "sequence": pl.String(),  # the key is `image` where that is given, else `sequence`
        "image": pl.String(),
        "event": pl.String(),  # set where the label is of another tool's whole group of images
        "class": pl.String(),  # one class; null where a row of a sheet is not filled in
        "present": pl.Boolean(),  # false for an explicit 0
        "weight": pl.Float64(),
        "round": pl.Int64(),
        "origin": pl.String(),  # an `Origin`; null counts as sample
        "design": pl.String(),  # how a sheet was drawn
        "order": pl.Int64(),  # the row's place in the sheet as it was written
        "n_images": pl.Int64(),  # of the sequence when the sheet was written
        "first_image": pl.String(),  # of a sheet's row, in case Excel has changed its id
        "batch": pl.Int64(),  # in which a project asked for the sequence; later ones are higher
        "count": pl.Int64(),  # the most animals of the class in one frame; null if not counted
        "notes": pl.String(),
        "labeller": pl.String(),
        "manner": pl.String(),  # a `Manner`; null counts as final
        "look": pl.Int64(),  # tells one person's looks at a sequence apart; later ones are higher
        "guess": pl.String(),
        "chance": pl.Float64(),
    }
)


class Worded(Protocol):
    """What a source of labels knows of its own words."""

    @property
    def synonyms(self) -> Mapping[str, tuple[str, ...]]: ...

    @property
    def lineages(self) -> Mapping[str, tuple[str, ...]]: ...


@dataclass(frozen=True)
class LabelFile:
    """The labels of one source. Machine-made and unreviewed rows are already left out."""

    name: str  # of the source, for messages
    format: str
    rows: pl.DataFrame  # LABEL_SCHEMA
    synonyms: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a class's other names
    lineages: dict[str, tuple[str, ...]] = field(default_factory=dict)  # its taxa, highest first
    warnings: tuple[Notice, ...] = ()
    # row, image, and a list of the `other_names` that its file may have among the scores;
    # optionally its `time`
    other_names: pl.DataFrame | None = None
    # For a sheet: each `sequence` as it then was, with the list of its `images`
    sheet: pl.DataFrame | None = None
    advice: str = ""  # on a name that several images have, where this format needs its own
    # The source's checksum where, read as scores, its table would give these very classes
    checksum_as_scores: str | None = None
    path: Path | None = None


def label_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """Complete a frame to LABEL_SCHEMA: `present` defaults to true, other columns to null."""
    defaults = {"present": True}
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(defaults.get(name)))
        .cast(kind)
        .alias(name)
        for name, kind in LABEL_SCHEMA.items()
    )


def one_class_a_row(frame: pl.DataFrame) -> pl.DataFrame:
    """Split cells that join several classes. A list of `counts` goes with them, one for one."""
    names = pl.col("class").str.split(SEPARATOR).list.eval(pl.element().str.strip_chars())
    rows = frame.with_columns(names.list.filter(pl.element() != "")).with_row_index("cell")
    rows = rows.explode("class", empty_as_null=True)
    if "counts" in rows.columns:
        place = pl.int_range(pl.len()).over("cell")
        rows = rows.with_columns(count=pl.col("counts").list.get(place, null_on_oob=True))
    return rows.drop("cell", "counts", strict=False)
