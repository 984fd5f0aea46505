"""One table of BirdNET's, in any of its layouts, as rows of one shape."""

import re
from dataclasses import replace

import polars as pl

from burstcal.errors import InputError
from burstcal.tabular.cells import Table
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

# In a combined table `Begin Time (s)` runs on across the recordings, so the offset comes first.
_START = ("File Offset (s)", "Start (s)", "Begin Time (s)", "OFFSET", "start_time", "start")
_SPANS = (
    ("Start (s)", "End (s)"),
    ("Begin Time (s)", "End Time (s)"),
    ("start_time", "end_time"),
    ("start", "end"),
)
_SCORE = ("Confidence", "TOP1DIST")
_NAME = ("Common name", "TOP1MATCH", "Scientific name", "species_name", "Species Code")
_RECORDING = ("Begin Path", "File", "Begin File", "IN FILE", "filepath", "input")
_NUMBER = r'"?\d+(?:[.,]\d*)?(?:e-\d+)?"?'
_AUDACITY_LINE = rf"\s*{_NUMBER}\t{_NUMBER}\t[^\t\n]*[^\W\d][^\t\n]*\t{_NUMBER}[ \t]*(?:[\r\n]|$)"


def is_birdnet(source: Source) -> bool:
    if _is_audacity(source):
        return True
    # `start` alone is too common a word: it counts beside BirdNET's own names for a species.
    return has_columns(source, [_SCORE, _START[:4]]) or has_columns(
        source, [_SCORE, _START, ["end", "end_time"], _NAME[2:4]]
    )


def table_of(source: Source) -> Table:
    if _is_audacity(source):
        return _audacity(source)
    return read_table(source, [_SCORE, _START, _NAME], may_be_empty=True)


def detections(table: Table) -> pl.DataFrame:
    """`path` is null where the table names no recording. `short` is Kaleidoscope's name for it."""
    path = short = table.text(*_RECORDING)
    if table.find("FOLDER"):
        short = (table.text("FOLDER") + "/").fill_null("") + path
        path = (table.text("INDIR").str.strip_chars_end("/\\") + "/").fill_null("") + short
    names, scientific = table.text(*_NAME, required=True), table.text("Scientific name")
    if table.find(*_NAME) == table.find("species_name"):
        both = names.str.extract_groups(r"^(.+?)(?:_|, )(.+)$").struct.unnest()
        names, scientific = both["2"].fill_null(names), both["1"]
    start = _seconds(table, *_START, required=True)
    table.refuse(~start.is_between(0, 1e9), _START, "is no place in a recording", "Correct it.")
    return pl.DataFrame(
        {
            "path": path,
            "short": short,
            "start": start,
            "seconds": _lengths(table),
            "class": names.set(names == "nocall", None),
            "scientific": scientific,
            "code": table.text("Species Code"),
            "score": table.shares(*_SCORE, required=True),
        }
    )


def _lengths(table: Table) -> pl.Series:
    for start, end in _SPANS:
        if table.find(start) and table.find(end):
            return _seconds(table, end) - _seconds(table, start)
    return _seconds(table, "DURATION")


def _seconds(table: Table, *names: str, required: bool = False) -> pl.Series:
    values = table.numbers(*names, strict=False)
    if not values.has_nulls():
        return values
    # The `birdnet` package writes 00:01:03.00.
    parts = table.text(*names).str.extract_groups(r"^(\d+):(\d\d):(\d\d(?:\.\d+)?)$").struct
    hours, minutes, seconds = (parts[at].cast(pl.Float64) for at in range(3))
    values = values.fill_null((3600 * hours + 60 * minutes + seconds).round(3))
    table.refuse(values.is_null() & required, names, "is not a number", "Write the seconds there.")
    return values


def _is_audacity(source: Source) -> bool:
    if _is_silent_track(source):
        return True
    if source.kind != "text":
        return False
    start = source.data[:2000].decode(
        "utf-16" if source.data[:2] == b"\xff\xfe" else "utf-8-sig", "ignore"
    )
    return bool(re.match(_AUDACITY_LINE, start))


def _is_silent_track(source: Source) -> bool:
    """With no header, a silent recording's file is empty."""
    named = source.name.lower().endswith(".birdnet.results.txt")
    return named and not source.stored.strip(b"\xef\xbb\xbf \t\r\n")


def _audacity(source: Source) -> Table:
    header = ["Start (s)", "End (s)", "species_name", "Confidence"]
    lines = [] if _is_silent_track(source) else source.text().splitlines()
    # Audacity adds a line that begins with a backslash, for a label's frequencies.
    lines = ["\t".join(header), *("" if line.startswith("\\") else line for line in lines)]
    text = Source("\n".join(lines).encode(), name=source.name)
    table = read_table(text, [_SCORE], may_be_empty=True)
    table = replace(table, rows=table.rows - 1)
    # BirdNET writes one recording's windows in order, and then starts again with the next.
    several = (table.numbers(header[0]).diff() < 0).any()
    if several and ".birdnet." not in source.name.lower():
        raise InputError(
            f"{source.name} holds the Audacity labels of several recordings, and does not say "
            "which is which. Have BirdNET write CSV, or one file for each recording."
        )
    return table
