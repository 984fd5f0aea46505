"""Timelapse's CSV export. It has no standard species column, and cannot tell blank from unseen."""

import re
from collections.abc import Sequence

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows, one_class_a_row
from burstcal.errors import Cure, InputError
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.columns import CLASS
from burstcal.reading.labels.counts import summed
from burstcal.survey.names import EMPTY, SEPARATOR, name_key
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_REQUIRED = [["File"], ["RelativePath"]]
_COUNT = ("Count", "SpeciesCount", "Number", "GroupSize", "Individuals")
_STANDARD = ["RootFolder", "Folder", "DateTime", "Date", "Time", "DeleteFlag", "ImageQuality"]


def recognises(source: Source) -> bool:
    return has_columns(source, _REQUIRED)


def read(source: Source, reading: Reading) -> LabelFile:
    table = read_table(source, _REQUIRED)
    titles = [table.find(name) for name in reading.species_column] or _species_columns(table)
    if None in titles:
        others = table.other_columns(*_REQUIRED, _STANDARD)
        raise InputError(
            f"{source.name} does not show where the species are. Its columns are: "
            f"{', '.join(others)}.",
            Cure(
                "Name the text column, or each species' counter or flag",
                "species_column",
                tuple(others[:4]),
            ),
        )
    folder = (table.text("RelativePath") + "/").fill_null("")
    files = pl.DataFrame({"row": table.rows, "image": folder + table.text("File", required=True)})
    rows = pl.concat(
        files.with_columns(_species(table, title).alias("class"), count=_counts(table, title))
        for title in filter(None, titles)
    )
    several = pl.col("class").str.contains(SEPARATOR, literal=True)
    rows = one_class_a_row(rows.with_columns(count=pl.when(~several).then("count")))
    rows = summed(rows.drop_nulls("class"), "image")
    if reading.unfilled_is_empty:
        unfilled = files.join(rows, "image", how="anti")
        rows = pl.concat(
            [rows, unfilled.with_columns(pl.lit(EMPTY).alias("class"))], how="diagonal"
        )
    warning = Notice(
        "no-empties",
        f"{source.name} labels nothing as empty: rows with no species count as unknown. If you "
        "stopped part of the way, export only the rows that you looked at.",
        cure=Cure(
            "Only if you looked at every row, and left the blank ones unfilled, say so",
            "unfilled_is_empty",
        ),
    )
    has_empty = EMPTY in map(name_key, rows["class"].unique())
    return LabelFile(
        source.name, "timelapse", label_rows(rows), warnings=() if has_empty else (warning,)
    )


def _species_columns(table: Table) -> Sequence[str | None]:
    """Templates often have a second field for a second animal, such as Species2."""
    first = table.find(*CLASS)
    numbered = f"{re.escape(header_key(first or CLASS[3]))}\\d+"
    more = [title for title in table.header if re.fullmatch(numbered, header_key(title))]
    return [*filter(None, [first]), *more] or [None]


def _counts(table: Table, title: str) -> pl.Series:
    """A counter's own number, or that of the field beside a name: Count2 for Species2."""
    own = table.numbers(title, strict=False)
    if own.count():
        # A field of 0 and 1 may be a flag.
        return own if (own > 1).any() else own.clear(len(own))
    number = re.sub(r"^.*?(\d*)$", r"\1", header_key(title))
    names = [
        f"{name}{end}"
        for end in ([number] if number not in "1" else [number, "", "1"])
        for name in _COUNT
    ]
    return table.numbers(*names, strict=False)


def _species(table: Table, title: str) -> pl.Series:
    """The class of each row. A counter or a flag is named after its species."""
    text = table.text(title)
    present = (table.numbers(title, strict=False) > 0).fill_null(table.flags(title, strict=False))
    if present.count() < text.count():
        # A MultiChoice field joins its values so.
        return text.str.replace_all(r",(\S)", f"{SEPARATOR}$1")
    return present.replace_strict({True: title.strip()}, default=None, return_dtype=pl.String)
