"""Per-class AUTO and REVIEW thresholds from a reviewed sample of a detector's candidates."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.api.species_thresholds import species_thresholds
from burstcal.fitting.checks.metrics import stacked
from burstcal.notices import Notice, announce
from burstcal.options import (
    ENCODING,
    SEED,
    PathLike,
    TableSource,
    ThresholdMethod,
    checks_options,
    names_from,
)
from burstcal.report import numbers, pages
from burstcal.survey.names import lookalike_warnings
from burstcal.tabular.publishing import refuse_inputs
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.charts import chart_points
from burstcal.tools.thresholds.detection_rows import one_row_a_group, thresholds_by_class
from burstcal.tools.thresholds.detection_sheet import is_detection_sheet
from burstcal.tools.thresholds.detections import ClassThresholds, Demands
from burstcal.tools.thresholds.reviewed_detections import FILES, read_reviewed, write_calibration

_AUTO_PRECISION = 0.98
_MOST_SHOWN, _FEWEST_SHOWN = 20, 5
_NOTES = {
    "wilson": "Scanning thresholds overstates the Wilson rule's confidence, and its REVIEW has no "
    "bound at all. --method exact keeps the stated confidence.",
    "exact": "Each threshold holds at the stated confidence on its own, exactly, for independent "
    "rows. Do not top up the sample until it passes.",
}
_THINNED = "One random row of each group was used, so precision and recall weigh every group alike."
_UNGROUPED = "Rows are taken as independent. If several come from one burst, pass --group-column."


@dataclass(frozen=True)
class ThresholdsResult:
    """`calibration` is the content of `calibration.json`; `print` the result for a summary.

    For a sheet of detections, `classes` is `thresholds.csv` and `curve` is `checked.csv`.
    """

    calibration: dict[str, Any]
    classes: pl.DataFrame  # its `classes`, with `advice` where a target is not supported
    curve: pl.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    output: Path | None
    _text: str = field(default="", repr=False)

    def __str__(self) -> str:
        if self._text:
            return self._text
        shown, rest = _worth_showing(self.classes)
        columns = ["class_name", "status", "samples", "auto_threshold", "review_threshold"]
        rows = [
            ["n/a" if cell is None else str(cell) for cell in row]
            for row in shown.select(columns).rows()
        ]
        table = numbers.aligned([["class", "status", "rows", "AUTO", "REVIEW"], *rows])
        advice = [
            f"{name}: {text}" for name, text in shown.select("class_name", "advice").rows() if text
        ]
        files = (
            [f"{key}={self.output.resolve() / name}" for key, name in FILES.items()]
            if self.output
            else []
        )
        return "\n\n".join(
            filter(None, [table, *map("\n".join, (rest, advice, self.notes, files))])
        )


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


@checks_options
def thresholds(
    table: TableSource,
    output: PathLike | None = None,
    *,
    class_column: str = "class_name",
    confidence_column: str = "conf",
    verdict_column: str = "verdict",
    classes: str | Sequence[str] = (),
    target_auto_precision: float = _AUTO_PRECISION,
    auto_confidence_level: float = 0.95,
    target_review_recall: float = 0.95,
    min_auto_samples: int = 20,
    redact_paths: bool = False,
    method: ThresholdMethod = "wilson",
    group_column: str | None = None,
    seed: int = SEED,
    encoding: str = ENCODING,
) -> ThresholdsResult:
    """Find AUTO and REVIEW thresholds from reviewed detections.

    A sheet from `sample --precision` gives one threshold for each species, at that precision.

    Args:
        table: One row for each reviewed candidate, or a sheet of detections.
        output: Folder for calibration.json, threshold_curve.csv and calibration.html.
        class_column: Column of class names, in which letter case counts.
        confidence_column: Column of the detector's confidence.
        verdict_column: Column of verdicts, such as accept and reject.
        classes: Use only these classes.
        target_auto_precision: Precision required from AUTO up.
        auto_confidence_level: Confidence of the bound; 0 for no bound.
        target_review_recall: Share of the true candidates to keep from REVIEW up.
        min_auto_samples: Fewest rows from AUTO up.
        redact_paths: Leave folder names out of the files.
        method: `exact` keeps its stated confidence; `wilson` overstates it.
        group_column: Column that names each row's burst. One random row of each is used.
        seed: For that pick.
        encoding: Text encoding of the table, such as cp1252.

    Returns:
        Each class's thresholds, and the curve that they were read from.
    """
    demands = Demands(
        target_auto_precision, auto_confidence_level, target_review_recall, min_auto_samples, method
    )
    source, wanted = Source(table, encoding=encoding), names_from(classes)
    if is_detection_sheet(source):
        findings = species_thresholds(
            source,
            None if output is None else Path(output),
            wanted,
            precision=None if target_auto_precision == _AUTO_PRECISION else target_auto_precision,
            confidence=auto_confidence_level,
            fewest=min_auto_samples,
            redact=redact_paths,
        )
        return ThresholdsResult(**vars(findings))
    titles = class_column, confidence_column, verdict_column
    rows = read_reviewed(source, titles, group_column, wanted)
    found = thresholds_by_class(one_row_a_group(rows, seed) if group_column else rows, demands)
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
    result = ThresholdsResult(
        calibration=_calibration(found, demands, source, redact_paths),
        classes=pl.DataFrame(summary, infer_schema_length=None),
        curve=stacked({name: each.curve for name, each in found.items()}, "class_name"),
        notes=(_NOTES[method], _THINNED if group_column else _UNGROUPED),
        warnings=announce(warnings),
        output=None if output is None else Path(output),
    )
    if result.output is not None:
        _save(result, found, source, result.output)
    return result


def _save(
    result: ThresholdsResult, found: dict[str, ClassThresholds], source: Source, folder: Path
) -> None:
    if source.path is not None:
        refuse_inputs([folder / name for name in FILES.values()], [str(source.path.resolve())])
    facts = {
        "notes": result.notes,
        "warnings": result.warnings,
        "advice": {name: each.advice for name, each in found.items()},
        "charts": {name: chart_points(each.curve) for name, each in found.items()},
    }
    page = pages.render("thresholds.html", result.calibration | facts, {})
    write_calibration(folder, result.calibration, result.curve, page)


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
