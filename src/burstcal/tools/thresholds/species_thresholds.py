"""`thresholds` on a sheet of checked detections: one threshold for each species."""

from pathlib import Path
from typing import Any

import polars as pl

from burstcal.errors import InputError, listed
from burstcal.notices import announce, notes_in
from burstcal.reading.score_files import input_of
from burstcal.report import numbers, pages
from burstcal.stored.guard import require_replaceable
from burstcal.survey.names import name_key
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.detection_rounds import verdict_of
from burstcal.tools.thresholds.detection_sheet import (
    VERSION,
    answer_notices,
    read_checked,
    rounds_of,
)
from burstcal.tools.thresholds.result import ThresholdsResult

_TABLE, _CHECKED, _PAGE = "thresholds.csv", "checked.csv", "thresholds.html"
_TEMPLATE = Path(__file__).with_name("species.html")
_SCHEMA = {
    "class": pl.String,
    "threshold": pl.Float64,
    "precision": pl.Float64,
    "confidence": pl.Float64,
    "detections": pl.Int64,
    "kept": pl.Int64,
    "from_0_8": pl.Int64,
    "checked": pl.Int64,
    "right": pl.Int64,
    "advice": pl.String,
}
_TITLES = ["species", "threshold", "keeps", "of", "a cut at 0.8 keeps", "right", "of checked"]


def species_thresholds(
    source: Source,
    output: Path | None,
    classes: tuple[str, ...],
    *,
    precision: float | None,
    confidence: float,
    fewest: int,
    redact: bool,
) -> ThresholdsResult:
    rows = _asked_for(read_checked([source]), classes, precision, source.name)
    if not confidence:
        raise InputError("A sheet of detections needs an --auto-confidence-level above 0.")
    table, notices = _threshold_table(rows, confidence, fewest), answer_notices(rows)
    checked = rows.select(
        pl.col("species").alias("class"),
        pl.col("images").list.first().alias("image"),
        *("site", "start", "round", "score"),
        answer="class",
        right="right",
    )
    name = Path(source.name).name if redact else source.name
    again = (
        "For another sheet, repeat the sample command with a new output and "
        f"--labels {name}. It draws where a threshold is most likely, and keeps these answers."
    )
    more = [again] if table["advice"].str.starts_with("Another").any() else []
    notes, warnings = (_promise_of(table), *more, *notes_in(notices)), announce(notices)
    lines = [numbers.aligned([_TITLES, *map(_cells_of, table.to_dicts())]), notes[0]]
    advised = table.drop_nulls("advice").group_by("advice", maintain_order=True).agg("class")
    lines.append(
        "\n".join([*(f"{listed(names)}: {text}" for text, names in advised.rows()), *more])
    )
    if output is not None:
        _save(table, checked, {"source": name, "warnings": warnings}, notes, source, output)
        lines.append(f"Thresholds: {output / _TABLE}\nReport: {output / _PAGE}")
    calibration = {"version": VERSION, "source": name, "classes": table.to_dicts()}
    text = "\n\n".join(filter(None, lines))
    return ThresholdsResult(calibration, table, checked, notes, warnings, output, text)


def _asked_for(
    rows: pl.DataFrame, classes: tuple[str, ...], precision: float | None, where: str
) -> pl.DataFrame:
    names = {name_key(name): name for name in rows["species"].unique(maintain_order=True)}
    for name in (name for name in classes if name_key(name) not in names):
        raise InputError(f"{where} has no row of {name}. It has {listed(list(names.values()))}.")
    if classes:
        rows = rows.filter(pl.col("species").is_in([names[name_key(name)] for name in classes]))
    if precision is not None and (rows["precision"] != precision).any():
        raise InputError(
            f"{where} was drawn for a precision of {rows['precision'][0]}, and its promise holds "
            "only for a precision that was chosen before the answers. Leave out "
            "--target-auto-precision, or draw a new sheet."
        )
    return rows


def _save(
    table: pl.DataFrame,
    checked: pl.DataFrame,
    facts: dict[str, object],
    notes: tuple[str, ...],
    source: Source,
    folder: Path,
) -> None:
    given = input_of(source, "table", "plain", None)
    ours = [folder / _CHECKED] if (folder / _PAGE).exists() else []
    require_replaceable([folder / name for name in (_TABLE, _CHECKED, _PAGE)], [given], ours=ours)
    score, right = pl.col("score"), pl.col("right")
    marks = checked.drop_nulls("answer").group_by("class")
    scores = marks.agg(yes=score.filter(right), no=score.filter(~right))
    shown = table.join(scores, "class", how="left", maintain_order="left")
    shown = shown.with_columns(pl.col("yes", "no").fill_null([]))
    facts = facts | {"promise": notes[0], "notes": notes[1:], "rounds": checked["round"].max()}
    facts |= {
        "titles": _TITLES,
        "rows": [row | {"cells": _cells_of(row)} for row in shown.to_dicts()],
    }
    with publish(folder) as staged:
        write_csv(table, staged / _TABLE, for_excel=True)
        write_csv(checked, staged / _CHECKED, for_excel=True)
        (staged / _PAGE).write_text(pages.render(_TEMPLATE, facts, {}), "utf-8")


def _threshold_table(checked: pl.DataFrame, confidence: float, fewest: int) -> pl.DataFrame:
    rows = [_row(each, confidence, fewest) for each in checked.partition_by("species")]
    return pl.DataFrame(rows, _SCHEMA)


def _row(rows: pl.DataFrame, confidence: float, fewest: int) -> dict[str, Any]:
    first = rows.row(0, named=True)
    verdict = verdict_of(rounds_of(rows), first["precision"], confidence, fewest)
    return first | {
        "class": first["species"],
        "threshold": verdict.threshold,
        "confidence": confidence,
        "kept": verdict.kept,
        "checked": rows["class"].count(),
        "right": rows["right"].sum(),
        "advice": None if verdict.kept == first["detections"] else _advice(rows, verdict.kept),
    }


def _advice(rows: pl.DataFrame, kept: int) -> str | None:
    if rows["class"].has_nulls():
        return "Answer the rest of its rows."
    if len(rows) == rows["detections"][0]:
        return None if kept else "Every detection is checked, so use the answers themselves."
    if not rows["right"].any():
        return "None was right, so more labels are unlikely to help."
    return f"Another sheet may give {'a lower' if kept else 'a'} threshold."


def _cells_of(row: dict[str, Any]) -> list[str]:
    """A threshold is never rounded, since that would let in detections that were not tested."""
    found = row["threshold"] is not None
    counts = (numbers.whole(row[name]) for name in ("detections", "from_0_8", "right", "checked"))
    return [
        row["class"],
        repr(row["threshold"]) if found else "none",
        numbers.whole(row["kept"] if found else None),
        *counts,
    ]


def _promise_of(table: pl.DataFrame) -> str:
    precisions = " or ".join(map(numbers.percent, table["precision"].unique().sort()))
    return (
        "Keep each species' detections that score its threshold or more. At least "
        f"{precisions} of those are right, with {numbers.percent(table['confidence'][0])} "
        "confidence for each species. That holds for the scores that the sheet was drawn from, "
        "and not for other recordings or settings."
    )
