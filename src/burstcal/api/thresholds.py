"""Per-class AUTO and REVIEW thresholds from a reviewed sample of a detector's candidates."""

from collections.abc import Sequence
from pathlib import Path

from burstcal.options import (
    ENCODING,
    SEED,
    PathLike,
    TableSource,
    ThresholdMethod,
    checks_options,
    names_from,
)
from burstcal.tabular.source import Source
from burstcal.tools.thresholds.auto_review import Demands
from burstcal.tools.thresholds.calibration import calibrate
from burstcal.tools.thresholds.detection_sheet import is_detection_sheet
from burstcal.tools.thresholds.result import ThresholdsResult
from burstcal.tools.thresholds.reviewed_table import one_row_a_group, read_reviewed
from burstcal.tools.thresholds.species_thresholds import species_thresholds

_AUTO_PRECISION = 0.98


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
    folder = None if output is None else Path(output)
    if is_detection_sheet(source):
        return species_thresholds(
            source,
            folder,
            wanted,
            precision=None if target_auto_precision == _AUTO_PRECISION else target_auto_precision,
            confidence=auto_confidence_level,
            fewest=min_auto_samples,
            redact=redact_paths,
        )
    titles = class_column, confidence_column, verdict_column
    rows = read_reviewed(source, titles, group_column, wanted)
    if group_column:
        rows = one_row_a_group(rows, seed)
    return calibrate(rows, source, folder, wanted, demands, redact_paths)
