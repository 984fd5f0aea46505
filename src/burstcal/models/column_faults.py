"""What can be wrong with a column of probabilities beyond its calibration, in plain words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from burstcal.models.diagnosis import OFF, TOO_FEW, Row

NEW_SLOPE = "needs a new slope, and not only a shift"
_WIDEST_NULL = 0.05


def faults(metrics: Row, bins: pl.DataFrame) -> Iterator[str]:
    if _too_good(metrics):
        yield (
            "These rows look like the model's own training data: they fit better than new rows "
            "would. Any fit looks calibrated on its own rows, so check it on others."
        )
    if metrics["ece_null_95"] > _WIDEST_NULL:
        yield (
            f"The null band is too wide for a pass to mean much: with {metrics['n']:,} rows, "
            f"chance alone gives an ECE of up to {metrics['ece_null_95']:.3f}. Use more rows."
        )
    if _does_not_rise(metrics, bins):
        yield (
            "The outcome does not rise steadily with the probability, and no repair can mend "
            "that. Check that the columns are the right way round, or improve the model."
        )
    if metrics["auc"] is None:
        yield "Every outcome is the same, so the slope and the AUC are not estimable."


def judged_with_bins(metrics: Row) -> str:
    """A wavy column can have the right slope and level. Its bins give it away."""
    beyond_chance = metrics["ece"] > max(0.02, 1.5 * metrics["ece_null_95"])
    return (
        OFF if beyond_chance and metrics["calibration"] != TOO_FEW else str(metrics["calibration"])
    )


def group_finding(row: Row) -> str:
    if row["calibration"] != OFF:
        return str(row["calibration"])
    wrong_slope = (
        row["slope_lower"] is not None and not row["slope_lower"] <= 1 <= row["slope_upper"]
    )
    return NEW_SLOPE if wrong_slope and abs(row["slope"] - 1) > 0.15 else "needs a shift"


def _too_good(metrics: Row) -> bool:
    if metrics["calibration"] == TOO_FEW:
        return False
    if metrics["auc"] > 1 - 1e-12:
        return bool(metrics["n"] >= 100)
    # Maximum likelihood puts both exactly on target; new rows land this near about once in 1,000.
    on_target = [
        metrics[f"{name}_lower"] is not None
        and abs(metrics[name] - target)
        < 0.01 * (metrics[f"{name}_upper"] - metrics[f"{name}_lower"])
        for name, target in (("slope", 1), ("in_the_large", 0))
    ]
    return all(on_target) or (metrics["miscalibration"] < 1e-12 and metrics["bins"] > 2)


def _does_not_rise(metrics: Row, bins: pl.DataFrame) -> bool:
    if metrics["calibration"] == TOO_FEW:
        return False
    if (metrics["auc_lower"] or metrics["auc"]) <= 0.5:
        return True
    rate, count = bins["observed"].to_numpy(), bins["count"].to_numpy()
    both = (rate[:, None] + rate) / 2
    error = np.sqrt(both * (1 - both) * (1 / count[:, None] + 1 / count))
    return bool(np.triu(rate[:, None] - rate > 4 * error).any())
