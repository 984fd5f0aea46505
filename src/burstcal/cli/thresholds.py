from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.options import ENCODING, SEED, ThresholdMethod


def thresholds(
    table: Path,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output-dir", "--output", "-o"])],
    class_column: str = "class_name",
    confidence_column: str = "conf",
    verdict_column: str = "verdict",
    classes: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    target_auto_precision: float = 0.98,
    auto_confidence_level: float = 0.95,
    target_review_recall: float = 0.95,
    min_auto_samples: int = 20,
    redact_paths: bool = False,
    method: ThresholdMethod = "wilson",
    group_column: str | None = None,
    seed: int = SEED,
    encoding: str = ENCODING,
) -> None:
    """Find AUTO and REVIEW thresholds from reviewed detections.

    Args:
        table: One row for each reviewed candidate.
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
    """
    result = burstcal.thresholds(
        table,
        output,
        class_column=class_column,
        confidence_column=confidence_column,
        verdict_column=verdict_column,
        classes=classes,
        target_auto_precision=target_auto_precision,
        auto_confidence_level=auto_confidence_level,
        target_review_recall=target_review_recall,
        min_auto_samples=min_auto_samples,
        redact_paths=redact_paths,
        method=method,
        group_column=group_column,
        seed=seed,
        encoding=encoding,
    )
    print(result)
