"""The lines of a threshold chart, thinned so that a page's size does not grow with the rows."""

import numpy as np
import polars as pl

_STEPS = 200
LINES = ("precision", "precision_lower_bound", "recall")


def chart_points(curve: pl.DataFrame) -> dict[str, str]:
    """SVG points on a square of 200 units, from one class's curve."""
    thresholds = curve["threshold"].to_numpy()
    grid = np.linspace(0, thresholds[-1], _STEPS + 1)
    shown = curve[np.searchsorted(thresholds, grid)].with_columns(threshold=grid)
    return {
        name: " ".join(
            f"{_STEPS * x:.1f},{_STEPS * (1 - y):.1f}"
            for x, y in shown.select("threshold", name).drop_nulls().iter_rows()
        )
        for name in LINES
    }
