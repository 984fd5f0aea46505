"""What `thresholds` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl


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
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text
