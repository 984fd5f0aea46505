"""The files of `thresholds`, which are those of `yolo-label-recovery calibrate`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.errors import InputError
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

FILES = {"json": "calibration.json", "curve": "threshold_curve.csv", "html": "calibration.html"}
MOST_CLASSES = 5000
_ACCEPTED = ["1", "accept", "accepted", "positive", "true", "tp", "yes"]
_REJECTED = ["0", "reject", "rejected", "negative", "false", "fp", "no"]


def read_reviewed(
    source: Source, titles: Sequence[str], group: str | None, classes: Sequence[str]
) -> pl.DataFrame:
    """`titles` name the class, confidence and verdict. Rows of other classes are not checked."""
    name, confidence, verdict = titles
    table = read_table(source, [[title] for title in (*titles, group) if title])
    table = replace(table, missing=("",))
    names = table.text(name, required=True)
    if classes:
        wanted = names.is_in(list(classes))
        if not wanted.any():
            raise InputError(
                f"{source.name} has no row of {', '.join(classes)}. Its classes, in which letter "
                f"case counts, include {', '.join(names.unique().sort().head(10))}."
            )
        table, names = table.filter(wanted), names.filter(wanted)
    if names.n_unique() > MOST_CLASSES:
        raise InputError(f"`{name}` has over {MOST_CLASSES:,} classes. Check --class-column.")
    # A million verdicts are a handful of words.
    words = table.text(verdict).fill_null("")
    meanings = {
        word: word.lower() in _ACCEPTED
        for word in words.unique()
        if word.lower() in _ACCEPTED + _REJECTED
    }
    correct = words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    advice = f"Write one of {', '.join(_ACCEPTED)}, or of {', '.join(_REJECTED)}."
    table.refuse(correct.is_null(), [verdict], "is not a verdict", advice)
    rows = pl.DataFrame(
        {"class": names, "score": table.shares(confidence, required=True), "correct": correct}
    )
    return rows.with_columns(group=table.text(group, required=True)) if group else rows


def write_calibration(
    folder: Path, calibration: dict[str, Any], curve: pl.DataFrame, page: str
) -> None:
    with publish(folder) as staged:
        text = json.dumps(calibration, indent=2, ensure_ascii=False) + "\n"
        (staged / FILES["json"]).write_text(text, encoding="utf-8", newline="\n")
        write_csv(curve, staged / FILES["curve"], line_end="\r\n")
        (staged / FILES["html"]).write_text(page, encoding="utf-8")
