"""`thresholds` on a sheet of detections: one threshold for each species."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from burstcal.errors import InputError, listed
from burstcal.notices import announce, notes_in
from burstcal.report import numbers, pages
from burstcal.survey.names import name_key
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish, refuse_inputs
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.detection_sheet import VERSION, answer_notices, read_checked
from burstcal.tools.thresholds.species_text import TITLES, cells_of, promise_of, threshold_table

_TABLE, _CHECKED, _PAGE = "thresholds.csv", "checked.csv", "thresholds.html"


@dataclass(frozen=True)
class Findings:
    """The fields of a `ThresholdsResult`."""

    calibration: dict[str, object]
    classes: pl.DataFrame
    curve: pl.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    output: Path | None
    _text: str


def species_thresholds(
    source: Source,
    output: Path | None,
    classes: tuple[str, ...],
    *,
    precision: float | None,
    confidence: float,
    fewest: int,
    redact: bool,
) -> Findings:
    rows = _asked_for(read_checked([source]), classes, precision, source.name)
    if not confidence:
        raise InputError("A sheet of detections needs an --auto-confidence-level above 0.")
    table, notices = threshold_table(rows, confidence, fewest), answer_notices(rows)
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
    notes, warnings = (promise_of(table), *more, *notes_in(notices)), announce(notices)
    lines = [numbers.aligned([TITLES, *map(cells_of, table.to_dicts())]), notes[0]]
    advised = table.drop_nulls("advice").group_by("advice", maintain_order=True).agg("class")
    lines.append(
        "\n".join([*(f"{listed(names)}: {text}" for text, names in advised.rows()), *more])
    )
    if output is not None:
        _save(table, checked, {"source": name, "warnings": warnings}, notes, source, output)
        lines.append(f"Thresholds: {output / _TABLE}\nReport: {output / _PAGE}")
    calibration = {"version": VERSION, "source": name, "classes": table.to_dicts()}
    text = "\n\n".join(filter(None, lines))
    return Findings(calibration, table, checked, notes, warnings, output, text)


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
    if source.path is not None:
        refuse_inputs([folder / _TABLE, folder / _CHECKED], [str(source.path.resolve())])
    score, right = pl.col("score"), pl.col("right")
    marks = checked.drop_nulls("answer").group_by("class")
    scores = marks.agg(yes=score.filter(right), no=score.filter(~right))
    shown = table.join(scores, "class", how="left", maintain_order="left")
    shown = shown.with_columns(pl.col("yes", "no").fill_null([]))
    facts = facts | {"promise": notes[0], "notes": notes[1:], "rounds": checked["round"].max()}
    facts |= {
        "titles": TITLES,
        "rows": [row | {"cells": cells_of(row)} for row in shown.to_dicts()],
    }
    with publish(folder) as staged:
        write_csv(table, staged / _TABLE, for_excel=True)
        write_csv(checked, staged / _CHECKED, for_excel=True)
        (staged / _PAGE).write_text(pages.render("species_thresholds.html", facts, {}), "utf-8")
