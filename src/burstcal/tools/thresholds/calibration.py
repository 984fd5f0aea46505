"""`thresholds` on reviewed candidates, with the files of `yolo-label-recovery calibrate`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from burstcal.fitting.checks.metrics import stacked
from burstcal.notices import Notice, announce
from burstcal.progress import track
from burstcal.reading.score_files import input_of
from burstcal.report import numbers, pages
from burstcal.stored.guard import require_replaceable
from burstcal.survey.names import lookalike_warnings
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.auto_review import ClassThresholds, Demands, class_thresholds
from burstcal.tools.thresholds.result import ThresholdsResult

FILES = {"json": "calibration.json", "curve": "threshold_curve.csv", "html": "calibration.html"}
_CHART_STEPS = 200
_MOST_SHOWN, _FEWEST_SHOWN = 20, 5
_NOTES = {
    "wilson": "Scanning thresholds overstates the Wilson rule's confidence, and its REVIEW has no "
    "bound at all. --method exact keeps the stated confidence.",
    "exact": "Each threshold holds at the stated confidence on its own, exactly, for independent "
    "rows. Do not top up the sample until it passes.",
}
_THINNED = "One random row of each group was used, so precision and recall weigh every group alike."
_UNGROUPED = "Rows are taken as independent. If several come from one burst, pass --group-column."


def calibrate(
    rows: pl.DataFrame,
    source: Source,
    output: Path | None,
    wanted: Sequence[str],
    demands: Demands,
    redact: bool,
) -> ThresholdsResult:
    parts = sorted(rows.partition_by("class", as_dict=True).items())
    found = {
        str(name): class_thresholds(part["score"].to_numpy(), part["correct"].to_numpy(), demands)
        for (name,), part in track(parts, "Scanning thresholds", len(parts))
    }
    warnings = [
        Notice("absent-class", f"There is no row of the class {name}.")
        for name in wanted
        if name not in found
    ]
    warnings += [
        Notice("rounded-override", f"{name}: {message}")
        for name, each in found.items()
        for message in each.warnings
    ]
    warnings += lookalike_warnings(found, "classes")
    summary = [
        {"class_name": name, **each.facts, "advice": " ".join(each.advice)}
        for name, each in found.items()
    ]
    classes = pl.DataFrame(summary, infer_schema_length=None)
    notes = _NOTES[demands.method], _THINNED if "group" in rows.columns else _UNGROUPED
    result = ThresholdsResult(
        _calibration(found, demands, source, redact),
        classes,
        stacked({name: each.curve for name, each in found.items()}, "class_name"),
        notes,
        announce(warnings),
        output,
        _text(classes, notes, output),
    )
    if output is not None:
        _save(result, found, source, output)
    return result


def _text(classes: pl.DataFrame, notes: Sequence[str], output: Path | None) -> str:
    shown, rest = _worth_showing(classes)
    columns = ["class_name", "status", "samples", "auto_threshold", "review_threshold"]
    rows = [
        ["n/a" if cell is None else str(cell) for cell in row]
        for row in shown.select(columns).rows()
    ]
    table = numbers.aligned([["class", "status", "rows", "AUTO", "REVIEW"], *rows])
    advice = [
        f"{name}: {text}" for name, text in shown.select("class_name", "advice").rows() if text
    ]
    files = [f"{key}={output.resolve() / name}" for key, name in FILES.items()] if output else []
    return "\n\n".join(filter(None, [table, *map("\n".join, (rest, advice, notes, files))]))


def _worth_showing(classes: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Of many classes, those with an AUTO and then the nearest to one; and a line on the rest."""
    if len(classes) <= _MOST_SHOWN:
        return classes, []
    has_auto = pl.col("auto_threshold").is_not_null()
    found = len(classes.filter(has_auto))
    ranked = classes.sort(has_auto, "accepted", descending=True, maintain_order=True)
    size = min(_MOST_SHOWN, max(found, _FEWEST_SHOWN))
    lines = [
        f"{found:,} of {len(classes):,} classes have an AUTO threshold. The files, and `classes` "
        f"in Python, also hold the {len(classes) - size:,} that are not shown here."
    ]
    if found < len(classes):
        lines.append(
            "Random rows are spread thinly over so many classes. For the species that matter, "
            "`burstcal sample SCORES --species NAME --precision 0.9` draws just the detections "
            "that are needed."
        )
    return ranked.head(size), lines


def _save(
    result: ThresholdsResult, found: dict[str, ClassThresholds], source: Source, folder: Path
) -> None:
    given = input_of(source, "table", "plain", None)
    require_replaceable([folder / name for name in FILES.values()], [given])
    facts = {
        "notes": result.notes,
        "warnings": result.warnings,
        "advice": {name: each.advice for name, each in found.items()},
        "charts": {name: _chart(each.curve) for name, each in found.items()},
    }
    page = pages.render(Path(__file__).with_name("reviewed.html"), result.calibration | facts, {})
    with publish(folder) as staged:
        text = json.dumps(result.calibration, indent=2, ensure_ascii=False) + "\n"
        (staged / FILES["json"]).write_text(text, encoding="utf-8", newline="\n")
        write_csv(result.curve, staged / FILES["curve"], line_end="\r\n")
        (staged / FILES["html"]).write_text(page, encoding="utf-8")


def _chart(curve: pl.DataFrame) -> dict[str, str]:
    """SVG points on a square, thinned so that a page's size does not grow with the rows."""
    thresholds = curve["threshold"].to_numpy()
    grid = np.linspace(0, thresholds[-1], _CHART_STEPS + 1)
    shown = curve[np.searchsorted(thresholds, grid)].with_columns(threshold=grid)
    return {
        name: " ".join(
            f"{_CHART_STEPS * x:.1f},{_CHART_STEPS * (1 - y):.1f}"
            for x, y in shown.select("threshold", name).drop_nulls().iter_rows()
        )
        for name in ("precision", "precision_lower_bound", "recall")
    }


def _calibration(
    found: dict[str, ClassThresholds], demands: Demands, source: Source, redact: bool
) -> dict[str, Any]:
    where = source.name if source.path is None else str(source.path.resolve())
    return {
        "schema_version": 1,
        "generated_at": datetime.now(UTC).isoformat(timespec="microseconds"),
        "source": f"<redacted>/{Path(where).name}" if redact else where,
        # Under the default method the keys are exactly the original's.
        "policy": {key: value for key, value in asdict(demands).items() if value != "wilson"},
        "classes": {name: each.facts for name, each in found.items()},
        "threshold_overrides": {
            name: each.override and f"{name}:{each.override}" for name, each in found.items()
        },
    }
