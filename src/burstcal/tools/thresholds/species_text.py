"""Each species' threshold from a sheet of checked detections, as a table and in words."""

from typing import Any

import polars as pl

from burstcal.report import numbers
from burstcal.tools.thresholds.detection_rounds import verdict_of
from burstcal.tools.thresholds.detection_sheet import rounds_of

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
TITLES = ["species", "threshold", "keeps", "of", "a cut at 0.8 keeps", "right", "of checked"]


def threshold_table(checked: pl.DataFrame, confidence: float, fewest: int) -> pl.DataFrame:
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


def cells_of(row: dict[str, Any]) -> list[str]:
    """A threshold is never rounded, since that would let in detections that were not tested."""
    found = row["threshold"] is not None
    counts = (numbers.whole(row[name]) for name in ("detections", "from_0_8", "right", "checked"))
    return [
        row["class"],
        repr(row["threshold"]) if found else "none",
        numbers.whole(row["kept"] if found else None),
        *counts,
    ]


def promise_of(table: pl.DataFrame) -> str:
    precisions = " or ".join(map(numbers.percent, table["precision"].unique().sort()))
    return (
        "Keep each species' detections that score its threshold or more. At least "
        f"{precisions} of those are right, with {numbers.percent(table['confidence'][0])} "
        "confidence for each species. That holds for the scores that the sheet was drawn from, "
        "and not for other recordings or settings."
    )
