"""What can be wrong with probabilities beyond their calibration, in plain words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from burstcal.fitting.checks.metrics import OFF, TOO_FEW
from burstcal.fitting.checks.records import Calibration, Metrics
from burstcal.notices import Notice
from burstcal.stats.metrics import Estimate

NEW_SLOPE = "needs a new slope, and not only a shift"
_WIDEST_NULL = 0.05


def faults(metrics: Metrics, bins: pl.DataFrame) -> Iterator[Notice]:
    if _too_good(metrics):
        yield Notice(
            "training-rows",
            "These rows look like the model's own training data: they fit better than new rows "
            "would. Any fit looks calibrated on its own rows, so check it on others.",
            doubts=("probabilities",),
        )
    if (metrics.ece_null_95 or 0) > _WIDEST_NULL:
        yield Notice(
            "few-rows",
            f"The null band is too wide for a pass to mean much: with {metrics.n:,} rows, "
            f"chance alone gives an ECE of up to {metrics.ece_null_95:.3f}. Use more rows.",
        )
    if _does_not_rise(metrics, bins):
        yield Notice(
            "no-rise",
            "The outcome does not rise steadily with the probability, and no repair can mend "
            "that. Check that the columns are the right way round, or improve the model.",
            doubts=("probabilities",),
        )
    if metrics.auc is None:
        yield Notice(
            "one-outcome", "Every outcome is the same, so the slope and the AUC are not estimable."
        )


def judged_with_bins(metrics: Metrics) -> Calibration:
    """Wavy probabilities can have the right slope and level. Their bins give them away."""
    beyond_chance = (metrics.ece or 0) > max(0.02, 1.5 * (metrics.ece_null_95 or 0))
    return OFF if beyond_chance and metrics.calibration != TOO_FEW else metrics.calibration


def group_finding(metrics: Metrics) -> str:
    if metrics.calibration != OFF:
        return metrics.calibration
    slope = metrics.estimate("slope")
    wrong_slope = slope.lower is not None and not slope.covers(1)
    return NEW_SLOPE if wrong_slope and abs((slope.value or 0) - 1) > 0.15 else "needs a shift"


def _too_good(metrics: Metrics) -> bool:
    if metrics.calibration == TOO_FEW:
        return False
    if (metrics.auc or 0) > 1 - 1e-12:
        return metrics.n >= 100
    # Maximum likelihood puts both exactly on target; new rows land this near about once in 1,000.
    on_target = _on(metrics.estimate("slope"), 1) and _on(metrics.estimate("in_the_large"), 0)
    return on_target or ((metrics.miscalibration or 0) < 1e-12 and (metrics.bins or 0) > 2)


def _on(found: Estimate, target: float) -> bool:
    if found.value is None or found.lower is None or found.upper is None:
        return False
    return abs(found.value - target) < 0.01 * (found.upper - found.lower)


def _does_not_rise(metrics: Metrics, bins: pl.DataFrame) -> bool:
    if metrics.calibration == TOO_FEW:
        return False
    if (metrics.auc_lower or metrics.auc or 0) <= 0.5:
        return True
    rate, count = bins["observed"].to_numpy(), bins["count"].to_numpy()
    both = (rate[:, None] + rate) / 2
    error = np.sqrt(both * (1 - both) * (1 / count[:, None] + 1 / count))
    # The null band knows of weights and clusters, which leave fewer rows' worth than were counted.
    spread = (bins["null_upper"] - bins["null_lower"]).to_numpy() / 4
    error = np.maximum(error, np.hypot(spread[:, None], spread))
    return bool(np.triu(rate[:, None] - rate > 4 * error).any())
