"""Maps from a miscalibrated probability to a calibrated one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from burstcal.options import RepairMethod, require_choice
from burstcal.stats.arrays import Floats, distinct_levels, expit, logit, probabilities, rows, sum_by
from burstcal.stats.logistic import fit_logistic, separated, with_intercept

CLIP = 1e-6
LOGIT_BOUND = float(logit(1 - CLIP))


@dataclass(frozen=True)
class Repair:
    """A fitted repair. Call it on probabilities."""

    method: RepairMethod
    intercept: float = 0.0
    slope: float = 1.0
    knots: tuple[float, ...] = ()  # isotonic: where each step begins
    levels: tuple[float, ...] = ()
    separated: bool = False  # no finite fit was best, so the outcomes were smoothed

    def __call__(self, probability: ArrayLike) -> Floats:
        p = probabilities(probability)
        if self.method == "none":
            return p
        if self.method == "isotonic":
            return on_steps(self.knots, self.levels, p)
        return expit(self.intercept + self.slope * logit(p, CLIP))


def fit_repair(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    method: RepairMethod = "platt",
) -> Repair:
    """Fit a repair. Judge it on other rows: on its own, any repair looks perfect.

    `intercept` fits expit(a + logit p), and `platt` expit(a + b·logit p), by maximum likelihood
    with p clipped to [1e-6, 1 - 1e-6]. Under separation they fit the smoothed outcomes of Platt
    (1999) and set `separated`. `isotonic` (Zadrozny and Elkan 2002) is a rising step function
    that holds the value of the nearest point at or below. All assume that new rows arise as
    these did.

    >>> repair = fit_repair([0, 0, 1, 0, 1, 1], [0.1] * 3 + [0.9] * 3)
    >>> repair([0.1, 0.9]).round(3).tolist()
    [0.333, 0.667]
    """
    require_choice("method", method, RepairMethod)
    y, p, w = rows(outcome, probability, weights)
    y, p, w = y[w > 0], p[w > 0], w[w > 0]
    if method == "none":
        return Repair(method)
    if method == "isotonic":
        knots, levels = isotonic_steps(y, p, w)
        return Repair(method, knots=tuple(knots.tolist()), levels=tuple(levels.tolist()))
    logits = logit(p, CLIP)
    fits_slope = method == "platt" and np.ptp(logits) > 0
    unbounded = bool(np.ptp(y) == 0 or (fits_slope and separated(y, logits)))
    if unbounded:
        # Weights that are not counts say nothing of how many rows there were.
        counts = w if (w == np.round(w)).all() else w / w.mean()
        ones, zeros = counts @ y, counts @ (1 - y)
        y = np.where(y == 1, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    if fits_slope:
        intercept, slope = fit_logistic(with_intercept(logits), y, w / w.mean())
    else:
        (intercept,), slope = fit_logistic(np.ones((len(y), 1)), y, w / w.mean(), offset=logits), 1
    return Repair(method, float(intercept), float(slope), separated=unbounded)


def isotonic_steps(outcome: Floats, predictor: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Where each step of the isotonic fit begins, and its level. Ties are pooled first."""
    from scipy.optimize import isotonic_regression  # slow to import

    used = weights > 0
    values, level = distinct_levels(predictor[used])
    mass = sum_by(level, weights[used])
    fit = isotonic_regression(sum_by(level, (weights * outcome)[used]) / mass, weights=mass)
    fitted = np.clip(fit.x, 0, 1)
    starts = np.diff(fitted, prepend=-1) > 1e-14
    return values[starts], fitted[starts]


def on_steps(knots: ArrayLike, levels: ArrayLike, predictor: Floats) -> Floats:
    """The level of the step that each value lies on. The first step reaches down to all."""
    step = np.searchsorted(np.asarray(knots), predictor, side="right") - 1
    return np.asarray(np.asarray(levels)[np.maximum(step, 0)])
