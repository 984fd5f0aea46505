"""BirdNET-Analyzer's tables. A recording is a sequence, and each scored window an image."""

import re

import polars as pl

from burstcal.formats.scores.rows import scores_from_rows
from burstcal.options import Reading
from burstcal.survey.paths import sites_of
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

# In a combined table `Begin Time (s)` runs on across the recordings.
_START = ("File Offset (s)", "Start (s)", "Begin Time (s)", "OFFSET")
_NAME = ("Common name", "Scientific name", "Species Code")
_RECORDING = ("Begin Path", "File", "Begin File", "IN FILE")


def recognises(source: Source) -> bool:
    return has_columns(source, [["Confidence"], _START])


def read(source: Source, reading: Reading) -> Scores:
    table = read_table(source, [["Confidence"], _START, _NAME], may_be_empty=True)
    # Old tables have no path column, and are named after their recording.
    own = re.sub(r"(?i)\.BirdNET\..*$", "", source.path.name if source.path else "recording")
    recording = table.text(*_RECORDING).fill_null(own)
    if table.find("FOLDER"):
        recording = (table.text("FOLDER") + "/").fill_null("") + recording
    start = table.numbers(*_START, required=True).cast(pl.String).str.strip_suffix(".0")
    names = table.text(*_NAME, required=True)
    rows = pl.DataFrame(
        {
            "image": recording + "#t=" + start,
            "sequence": recording,
            "class": names.set(names == "nocall", None),
            "score": table.shares("Confidence", required=True),
        }
    )
    if not len(rows):
        rows = rows.clear(1).with_columns(image=pl.lit(f"{own}#t=0"), sequence=pl.lit(own))
    others = pl.DataFrame({title: table.text(title) for title in _NAME}).with_columns(name=names)
    return scores_from_rows(
        source,
        "birdnet",
        rows.with_columns(site=sites_of(rows["sequence"])),
        classifier="BirdNET",
        exclusive=False,
        synonyms={row[-1]: tuple(filter(None, row[:-1])) for row in others.unique().iter_rows()},
    )
