"""Raven's selection tables. A recording with a selection counts as listened to from end to end."""

import re

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows, one_class_a_row
from burstcal.errors import Cure, InputError, listed
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.own_columns import own_columns
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key
from burstcal.tabular.cells import Table
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_COLUMNS = [["Begin Time (s)"], ["End Time (s)"]]
# People name the column themselves. The first kind says what it holds; the second may.
_SPECIES = ("Species", "Common Name", "Scientific Name", "Species Code", "Species eBird Code")
_ANNOTATION = ("Annotation", "Class", "Label", "Tags", "ID", "Manual ID")
_ENDS = (("Begin Path", "Begin File"), ("End Path", "End File"))
_TABLE_ENDING = r"(?i)(\.(Table|Band\.Limited\.Energy\.Detector)(\.\d+)?)?(\.selections?)?\.\w+$"
_ONLY_HEARD = Notice(
    "no-silent-labels",
    "A Raven table of many recordings has no row for one in which nothing was heard, so the "
    "recordings that it does not name count as unknown. If you listened to any of them, add a "
    "selection with the species `empty` for each. Otherwise the totals come out too high.",
)


def recognises(source: Source) -> bool:
    return has_columns(source, [["Selection"], *_COLUMNS])


def read(source: Source, reading: Reading) -> LabelFile:
    table = read_table(source, _COLUMNS, may_be_empty=True)
    if not len(table):
        rows = pl.DataFrame({"row": 1, "image": _own_recording(source), "class": EMPTY})
        return LabelFile(source.name, "raven", label_rows(rows))
    # A selection that nobody has named may be of any species.
    names = _names(table, reading).fill_null(CANNOT_TELL)
    rows = own_columns(table).with_columns(names.alias("class"))
    first, last = (table.text(*titles) for titles in _ENDS)
    if table.find(*_ENDS[0]):
        table.refuse(first.is_null(), _ENDS[0], "is empty", "Fill it in, or delete the row.")
    else:
        first = first.fill_null(_own_recording(source))
    # A selection may run on into the next file.
    runs_on = (_file_name(first) != _file_name(last)).fill_null(False)
    rows = pl.concat(
        [rows.with_columns(image=first), rows.with_columns(image=last).filter(runs_on)]
    )
    rows = one_class_a_row(label_rows(rows)).unique(["image", "class"], keep="first").sort("row")
    all_heard = first.n_unique() > 1 and EMPTY not in map(name_key, names.unique())
    return LabelFile(source.name, "raven", rows, warnings=(_ONLY_HEARD,) if all_heard else ())


def _file_name(paths: pl.Series) -> pl.Series:
    return paths.str.replace(r"^.*[\\/]", "")


def _names(table: Table, reading: Reading) -> pl.Series:
    def filled(titles: tuple[str, ...]) -> list[str]:
        return [title for title in titles if table.text(title).count()]

    if asked := [title for title in reading.species_column if table.find(title)]:
        return table.text(*asked)
    where = table.source.name
    if table.numbers("Confidence", strict=False).count() and len(filled(_SPECIES[1:])) > 1:
        raise InputError(
            f"{where} holds BirdNET's own detections, not labels.",
            Cure(
                "If a column says all that you heard, name it",
                "species_column",
                otherwise=Cure(
                    "If you have checked the detections, name their columns",
                    "verdict_column",
                    command="thresholds",
                ),
            ),
        )
    if reading.species_column or not (filled(_SPECIES) or len(filled(_ANNOTATION)) == 1):
        raise InputError(
            f"{where}: which column names the species? The last "
            f"ones are {listed(table.header[-6:])}.",
            Cure("Name it", "species_column"),
        )
    return table.text(*filled(_SPECIES), *filled(_ANNOTATION))


def _own_recording(source: Source) -> str:
    """Raven names a table after its recording: `a.Table.1.selections.txt`."""
    if source.path is None:
        raise InputError(f"{source.name} does not name its recordings. Add a `Begin File` column.")
    return f"{source.path.absolute().parent.name}/{re.sub(_TABLE_ENDING, '', source.path.name)}"
