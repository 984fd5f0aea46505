"""Scores of one column of probabilities, each with an interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from burstcal.errors import counted
from burstcal.options import CONFIDENCE, ScoreScale
from burstcal.stats import logistic
from burstcal.stats.arrays import (
    Floats,
    Integers,
    cluster_quantile,
    distinct_levels,
    expit,
    group_numbers,
    logit,
    rows,
    sum_by,
)

Term = Literal["slope", "intercept"]

_ONE_OUTCOME = "not estimable: every outcome is the same"


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval. Where it cannot be had, it is None and `note` says why."""

    value: float | None
    lower: float | None = None
    upper: float | None = None
    standard_error: float | None = None
    note: str = ""

    def covers(self, target: float) -> bool:
        if self.lower is None or self.upper is None:
            return False
        return self.lower <= target <= self.upper

    def __str__(self) -> str:
        if self.value is None:
            return self.note
        interval = "" if self.lower is None else f" ({self.lower:.3f} to {self.upper:.3f})"
        return f"{self.value:.3f}{interval}"


def brier(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
) -> Estimate:
    """The Brier score, mean((p - y)²) (Brier 1950). Lower is better.

    The interval is approximate, and assumes independent rows or, if given, `clusters`. With few
    clusters it uses Student's t.

    >>> round(brier([1, 0], [0.8, 0.4]).value, 3)
    0.1
    """
    y, p, w = rows(outcome, probability, weights)
    return mean_loss((p - y) ** 2, w, _numbered(clusters, len(y)), confidence)


def log_loss(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
    scale: ScoreScale = "probability",
) -> Estimate:
    """The log loss, -mean(y·ln p + (1 - y)·ln(1 - p)), unclipped (Good 1952). Lower is better.

    The interval is as for `brier`. With `scale="logit"` the predictions are logits.

    >>> round(log_loss([1, 0], [0.5, 0.5]).value, 4)
    0.6931
    """
    y, p, w = rows(outcome, probability, weights, scale)
    logits = p if scale == "logit" else logit(p)
    losses = np.where(w > 0, logistic.softplus(np.where(y == 1, -logits, logits)), 0.0)
    if np.isinf(losses).any():
        return Estimate(None, note="infinite: a probability of exactly 0 or 1 was wrong")
    return mean_loss(losses, w, _numbered(clusters, len(y)), confidence)


def auc(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
    scale: ScoreScale = "probability",
) -> Estimate:
    """The chance that a positive outranks a negative; a tie counts half.

    The interval is DeLong's (DeLong et al. 1988) on the logit scale, summed by cluster as in
    Obuchowski (1997). It is left out at an AUC of exactly 0 or 1.

    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8]).value
    0.875
    """
    y, p, w = rows(outcome, probability, weights, scale)
    level = distinct_levels(p)[1]
    ones, zeros = sum_by(level, w * y), sum_by(level, w * (1 - y))
    if not ones.any() or not zeros.any():
        return Estimate(None, note=_ONE_OUTCOME)
    zeros_below = (np.cumsum(zeros) - zeros / 2) / zeros.sum()
    ones_above = 1 - (np.cumsum(ones) - ones / 2) / ones.sum()
    value = min(1.0, float(ones @ zeros_below / ones.sum()))
    influence = w * np.where(
        y == 1, (zeros_below[level] - value) / ones.sum(), (ones_above[level] - value) / zeros.sum()
    )
    groups = _numbered(clusters, len(y))
    error = _spread(influence, groups)
    if not error or not 1e-12 < value < 1 - 1e-12:
        return Estimate(value)
    half = cluster_quantile(confidence, groups) * error / (value * (1 - value))
    lower, upper = expit(logit(value) + np.array([-half, half]))
    return Estimate(value, float(lower), float(upper), error)


def calibration_slope(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
    scale: ScoreScale = "probability",
) -> Estimate:
    """b in logit P(y = 1) = a + b·logit(p) (Cox 1958). Under 1 is overconfident.

    Logits are not clipped, so rows at exactly 0 or 1 are left out, with a note. The Wald
    interval assumes independent rows or, if given, `clusters`.

    >>> round(calibration_slope([0, 0, 1, 0, 1, 1], [0.2] * 3 + [0.8] * 3).value, 3)
    0.5
    """
    checked = rows(outcome, probability, weights, scale)
    return _cox("slope", *checked, clusters, confidence, scale)


def calibration_in_the_large(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
    scale: ScoreScale = "probability",
) -> Estimate:
    """a in logit P(y = 1) = a + logit(p) (Van Calster et al. 2019). Under 0, p is too high.

    The assumptions are those of `calibration_slope`.

    >>> round(calibration_in_the_large([0, 0, 0, 1], [0.5] * 4).value, 3)
    -1.099
    """
    checked = rows(outcome, probability, weights, scale)
    return _cox("intercept", *checked, clusters, confidence, scale)


def mean_loss(
    losses: Floats, weights: Floats, clusters: Integers | None, confidence: float
) -> Estimate:
    """A weighted mean of losses. They are skewed, so the interval is set on the log scale."""
    value = float(weights @ losses / weights.sum())
    error = _spread(weights * (losses - value) / weights.sum(), clusters)
    if not error or value <= 0:
        return Estimate(value)
    factor = float(np.exp(cluster_quantile(confidence, clusters) * error / value))
    return Estimate(value, value / factor, value * factor, error)


def mean_difference(differences: Floats, weights: Floats, clusters: Integers | None) -> Estimate:
    """A weighted mean of paired differences, with a 95% interval."""
    value = float(weights @ differences / weights.sum())
    error = _spread(weights * (differences - value) / weights.sum(), clusters)
    return (
        Estimate(value)
        if error is None
        else _wald(value, error, cluster_quantile(CONFIDENCE, clusters))
    )


def _cox(
    term: Term,
    y: Floats,
    p: Floats,
    w: Floats,
    clusters: ArrayLike | None,
    confidence: float,
    scale: ScoreScale,
) -> Estimate:
    logits = p if scale == "logit" else logit(p)
    finite = np.isfinite(logits)
    used = finite & (w > 0)
    groups = None
    if clusters is not None:
        groups = group_numbers(group_numbers(clusters, len(y))[used], int(used.sum()))
    y, logits, w = y[used], logits[used], w[used]
    if not y.size:
        return Estimate(None, note="not estimable: every probability is exactly 0 or 1")
    if np.ptp(y) == 0:
        return Estimate(None, note=_ONE_OUTCOME)
    if term == "slope" and np.ptp(logits) < 1e-9:
        return Estimate(None, note="not estimable: every probability is the same")
    if term == "slope" and logistic.separated(y, logits):
        return Estimate(None, note="not estimable: the probabilities separate the outcomes")
    # Most of a class's rows are unscored, and tie. The fit needs only their sums.
    distinct, level = distinct_levels(logits)
    mass, (design, offset) = sum_by(level, w), _cox_design(term, distinct)
    coefficients = logistic.fit_logistic(
        design, sum_by(level, w * y) / mass, mass / w.mean(), offset=offset
    )
    left_out = int((~finite).sum())
    note = f"{counted(left_out, 'row')} at exactly 0 or 1 left out" if left_out else ""
    if groups is not None and groups.max() == 0:
        return Estimate(float(coefficients[-1]), note="no interval from a single cluster")
    fitted = expit(design @ coefficients + offset)[level]
    error = logistic.standard_errors(design[level], y, fitted, w, groups)[-1]
    return _wald(float(coefficients[-1]), float(error), cluster_quantile(confidence, groups), note)


def _cox_design(term: Term, logits: Floats) -> tuple[Floats, Floats | float]:
    """The design and the offset."""
    if term == "slope":
        return logistic.with_intercept(logits), 0.0
    return np.ones((len(logits), 1)), logits


def _wald(value: float, error: float, quantile: float, note: str = "") -> Estimate:
    half = quantile * error
    return Estimate(value, value - half, value + half, error, note)


def _numbered(clusters: ArrayLike | None, size: int) -> Integers | None:
    return None if clusters is None else group_numbers(clusters, size)


def _spread(influence: Floats, clusters: Integers | None) -> float | None:
    sums = influence if clusters is None else sum_by(clusters, influence)
    return float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1))) if len(sums) > 1 else None
