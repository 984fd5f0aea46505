"""Small dense logistic regressions."""

from collections.abc import Callable

import numpy as np

from burstcal.stats.arrays import Floats, Integers, expit, sum_by

_MOST_STEPS = 100
_SETTLED = 1e-9


def newton(
    start: Floats, step_at: Callable[[Floats], tuple[float, Floats]], tolerance: float = _SETTLED
) -> Floats:
    """Minimise a convex loss. `step_at` gives the loss at a point and the Newton step from it."""
    point = start
    loss, step = step_at(point)
    for _ in range(_MOST_STEPS):
        if np.abs(step).max(initial=0) < tolerance:
            return point + step
        # Far from the optimum the curvature can vanish, and a full step would overshoot wildly.
        step = step / max(1.0, np.abs(step).max() / 10)
        while (trial := step_at(point + step))[0] > loss + 1e-11 * abs(loss):
            step = step / 2
            if np.abs(step).max() < tolerance:
                return point
        point, (loss, step) = point + step, trial
    return point


def softplus(logits: Floats) -> Floats:
    """log(1 + exp(x)), several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))))


def fit_logistic(
    design: Floats,
    outcome: Floats,
    weights: Floats,
    *,
    offset: Floats | float = 0.0,
    prior_mean: Floats | float = 0.0,
    prior_sd: Floats | float = np.inf,
) -> Floats:
    """Maximum likelihood, or the posterior mode under independent normal priors."""
    size = design.shape[1]
    penalty = np.ones(size) / np.square(prior_sd)

    def step_at(coefficients: Floats) -> tuple[float, Floats]:
        logits = design @ coefficients + offset
        fitted, excess = expit(logits), coefficients - prior_mean
        loss = weights @ (softplus(logits) - outcome * logits) + penalty @ excess**2 / 2
        gradient = design.T @ (weights * (outcome - fitted)) - penalty * excess
        curvature = _information(design, fitted, weights) + np.diag(penalty + 1e-12)
        return float(loss), np.asarray(np.linalg.lstsq(curvature, gradient)[0], dtype=np.float64)

    return newton(np.zeros(size) + prior_mean, step_at)


def standard_errors(
    design: Floats, outcome: Floats, fitted: Floats, weights: Floats, clusters: Integers | None
) -> Floats:
    """Wald errors; the sandwich form where rows are clustered or weighted unequally."""
    weights = weights / weights.mean()
    covariance = np.linalg.pinv(_information(design, fitted, weights))
    if clusters is not None or np.ptp(weights) > 0:
        scores = design * (weights * (outcome - fitted))[:, None]
        if clusters is not None:
            scores = np.column_stack([sum_by(clusters, column) for column in scores.T])
        covariance = covariance @ (scores.T @ scores) @ covariance * len(scores) / (len(scores) - 1)
    return np.asarray(np.sqrt(np.abs(np.diag(covariance))))


def separated(outcome: Floats, predictor: Floats) -> bool:
    """Whether a cut in the predictor splits the outcomes, so that no finite slope fits best."""
    ones, zeros = predictor[outcome == 1], predictor[outcome == 0]
    return bool(ones.min() >= zeros.max() or ones.max() <= zeros.min())


def with_intercept(predictor: Floats) -> Floats:
    return np.column_stack([np.ones_like(predictor), predictor])


def _information(design: Floats, fitted: Floats, weights: Floats) -> Floats:
    return (design.T * (weights * fitted * (1 - fitted))) @ design
