"""The posterior mode of the pooled model, by Newton's method.

An unscored pair's row of the design is a sequence part beside a class part, so it is never
built. A class's three terms touch no other class, so a Schur complement removes them and leaves
a system the size of the shared coefficients.
"""

from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Flags, Floats, Integers, expit, sum_by
from burstcal.stats.logistic import newton, softplus

# Newton's error after a step this small is about its square.
_LAST_STEP = 1e-4


@dataclass(frozen=True)
class Problem:
    """The shared coefficients begin with those of `by_sequence`, then that of `by_class`."""

    by_sequence: Floats
    by_class: Floats
    sequence: Integers  # of each scored pair
    column: Integers
    design: Floats  # scored pair by shared coefficient
    slope_on: Floats  # what a class's own slope multiplies
    truth: Flags | Floats  # sequence by class
    prior_mean: Floats
    prior_sd: Floats
    class_scales: Floats


@dataclass(frozen=True)
class Solution:
    shared: Floats
    by_class: Floats  # class by 3


@dataclass
class _Derivatives:
    """Of the loss; the gradients point downhill."""

    loss: float
    shared_gradient: Floats
    class_gradient: Floats
    shared_curvature: Floats
    class_curvature: Floats  # class by 3 by 3
    cross_curvature: Floats  # class by 3 by shared


def solve(problem: Problem, weights: Floats, start: Solution | None) -> Solution:
    n_shared, n_classes = len(problem.prior_mean), len(problem.by_class)
    unscored_weights = np.repeat(weights[:, None], n_classes, axis=1)
    unscored_weights[problem.sequence, problem.column] = 0

    def unpacked(point: Floats) -> Solution:
        return Solution(point[:n_shared], point[n_shared:].reshape(n_classes, 3))

    def step_at(point: Floats) -> tuple[float, Floats]:
        at = unpacked(point)
        sums = _of_scored(problem, weights[problem.sequence], at)
        _add_unscored(sums, problem, unscored_weights, at)
        _add_priors(sums, problem, at)
        return sums.loss, _newton_step(sums)

    start = start or _first_guess(problem, unscored_weights)
    return unpacked(newton(np.append(start.shared, start.by_class), step_at, _LAST_STEP))


def _first_guess(problem: Problem, unscored_weights: Floats) -> Solution:
    """The prior means, with the two intercepts moved to the rates that were seen."""
    shared, n_parts = problem.prior_mean.copy(), problem.by_sequence.shape[1]
    odds = np.exp(shared[n_parts] * problem.by_class)
    found = (unscored_weights * problem.truth)[problem.truth > 0].sum()
    shared[0] = np.log((found + 0.5) / (unscored_weights.sum(axis=0) @ odds + 0.5))
    if len(problem.design):
        shared[n_parts + 1] = -np.mean(problem.design @ shared)
    return Solution(shared, np.zeros((len(odds), 3)))


def _of_scored(problem: Problem, weights: Floats, at: Solution) -> _Derivatives:
    from scipy.sparse import csc_array

    column, design, n_classes = problem.column, problem.design, len(problem.by_class)
    own = np.column_stack([np.ones((len(column), 2)), problem.slope_on])
    logits = design @ at.shared + (own * at.by_class[column]).sum(axis=1)
    outcome, fitted = problem.truth[problem.sequence, column], expit(logits)
    residual, variance = weights * (outcome - fitted), weights * fitted * (1 - fitted)

    def class_sums(factor: Floats, table: Floats) -> Floats:
        starts = np.arange(len(column) + 1)
        return np.asarray(csc_array((factor, column, starts), (n_classes, len(column))) @ table)

    level, sloped = variance, variance * problem.slope_on
    flat, cross = class_sums(level, own), class_sums(level, design)
    return _Derivatives(
        loss=float(weights @ (softplus(logits) - outcome * logits)),
        shared_gradient=design.T @ residual,
        class_gradient=class_sums(residual, own),
        shared_curvature=(design.T * variance) @ design,
        class_curvature=np.stack([flat, flat, class_sums(sloped, own)], axis=1),
        cross_curvature=np.stack([cross, cross, class_sums(sloped, design)], axis=1),
    )


def _add_unscored(sums: _Derivatives, problem: Problem, weights: Floats, at: Solution) -> None:
    parts, by_class = problem.by_sequence, problem.by_class
    size = parts.shape[1]
    row, column = parts @ at.shared[:size], by_class * at.shared[size] + at.by_class[:, 0]
    # The odds factorise, which spares an exponential for each pair.
    odds = np.outer(np.exp(row.clip(-300, 300)), np.exp(column.clip(-300, 300)))
    against = odds + 1
    expected = np.divide(odds, against, out=odds)
    expected *= weights
    variance = expected / against
    rows, columns = np.nonzero(problem.truth)
    found = weights[rows, columns] * problem.truth[rows, columns]
    sums.loss += float(
        np.vdot(weights, np.log(against, out=against)) - found @ (row[rows] + column[columns])
    )
    row_residual = sum_by(rows, found, len(row)) - expected.sum(axis=1)
    class_residual = sum_by(columns, found, len(column)) - expected.sum(axis=0)
    class_variance = variance.sum(axis=0)
    cross = np.column_stack([variance.T @ parts, class_variance * by_class])
    sums.shared_gradient[:size] += parts.T @ row_residual
    sums.shared_gradient[size] += by_class @ class_residual
    sums.class_gradient[:, 0] += class_residual
    sums.shared_curvature[:size, :size] += (parts.T * variance.sum(axis=1)) @ parts
    sums.shared_curvature[size, : size + 1] += by_class @ cross
    sums.shared_curvature[:size, size] += by_class @ cross[:, :size]
    sums.class_curvature[:, 0, 0] += class_variance
    sums.cross_curvature[:, 0, : size + 1] += cross


def _add_priors(sums: _Derivatives, problem: Problem, at: Solution) -> None:
    excess, penalty = at.shared - problem.prior_mean, problem.prior_sd**-2
    class_penalty = problem.class_scales**-2
    sums.loss += float(penalty @ excess**2 + (class_penalty * at.by_class**2).sum()) / 2
    sums.shared_gradient -= penalty * excess
    sums.class_gradient -= class_penalty * at.by_class
    sums.shared_curvature += np.diag(penalty)
    sums.class_curvature += np.diag(class_penalty)


def _newton_step(sums: _Derivatives) -> Floats:
    both = np.concatenate([sums.cross_curvature, sums.class_gradient[:, :, None]], axis=2)
    solved = np.linalg.solve(sums.class_curvature, both).reshape(-1, both.shape[2])
    removed = sums.cross_curvature.reshape(len(solved), -1).T @ solved
    shared = np.linalg.solve(
        sums.shared_curvature - removed[:, :-1], sums.shared_gradient - removed[:, -1]
    )
    return np.append(shared, solved[:, -1] - solved[:, :-1] @ shared)
