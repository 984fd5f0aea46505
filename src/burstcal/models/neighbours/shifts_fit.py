"""A logistic regression with a shift for each class and each cell (a site and a class).

Cells nest in classes, so two Schur complements leave a system the size of the coefficients.
"""

from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Floats, Integers, expit, sum_by
from burstcal.stats.logistic import newton, softplus

# Newton's error after a step this small is about its square.
_LAST_STEP = 1e-4
_CELL_SDS = np.geomspace(0.05, 1.6, 16)
_LOG_SD_DOUBT = 0.5


@dataclass(frozen=True)
class ShiftProblem:
    design: Floats  # pair by coefficient
    offset: Floats
    outcome: Floats
    weights: Floats
    cell: Integers  # of each pair
    column: Integers  # of each cell
    n_classes: int
    prior_mean: Floats
    prior_sd: Floats
    class_sd: float


@dataclass(frozen=True)
class ShiftSolution:
    coefficients: Floats
    by_class: Floats
    by_cell: Floats

    def logits(self, problem: ShiftProblem) -> Floats:
        shifts = self.by_class[problem.column] + self.by_cell
        return problem.offset + problem.design @ self.coefficients + shifts[problem.cell]


def solve_shifts(problem: ShiftProblem, cell_sd: float) -> ShiftSolution:
    """The posterior mode."""
    cuts = np.cumsum([len(problem.prior_mean), problem.n_classes])
    start = np.append(problem.prior_mean, np.zeros(problem.n_classes + len(problem.column)))
    mode = newton(
        start, lambda x: _step(problem, ShiftSolution(*np.split(x, cuts)), cell_sd), _LAST_STEP
    )
    return ShiftSolution(*np.split(mode, cuts))


def likely_cell_sd(problem: ShiftProblem, guess: float) -> float:
    """The posterior mean of the cells' spread, from the residuals of a fit with almost none."""
    fitted = expit(solve_shifts(problem, _CELL_SDS[0]).logits(problem))
    residual = sum_by(problem.cell, problem.weights * (problem.outcome - fitted))
    variance = _CELL_SDS[:, None] ** 2
    growth = 1 + variance * _cell_information(problem, fitted)
    log_posterior = (residual**2 * variance / growth - np.log(growth)).sum(axis=1) / 2
    log_posterior -= (np.log(_CELL_SDS / guess) / _LOG_SD_DOUBT) ** 2 / 2
    return float(np.average(_CELL_SDS, weights=np.exp(log_posterior - log_posterior.max())))


def shift_variances(
    problem: ShiftProblem, at: ShiftSolution, cell_sd: float
) -> tuple[Floats, Floats]:
    """By class and by cell, in Laplace's approximation."""
    information = _cell_information(problem, expit(at.logits(problem)))
    of_classes = sum_by(
        problem.column, information / (1 + information * cell_sd**2), problem.n_classes
    )
    return 1 / (of_classes + problem.class_sd**-2), 1 / (information + cell_sd**-2)


def _cell_information(problem: ShiftProblem, fitted: Floats) -> Floats:
    return sum_by(problem.cell, problem.weights * fitted * (1 - fitted))


def _step(problem: ShiftProblem, at: ShiftSolution, cell_sd: float) -> tuple[float, Floats]:
    design, column, logits = problem.design, problem.column, at.logits(problem)
    fitted, penalty = expit(logits), problem.prior_sd**-2
    residual = problem.weights * (problem.outcome - fitted)
    weighted = design.T * (problem.weights * fitted * (1 - fitted))
    excess = at.coefficients - problem.prior_mean
    loss = problem.weights @ (softplus(logits) - problem.outcome * logits) + penalty @ excess**2 / 2
    loss += (np.sum(at.by_class**2) / problem.class_sd**2 + np.sum(at.by_cell**2) / cell_sd**2) / 2
    # Each table holds curvatures against the coefficients and, in its last row, the gradient.
    shared = np.vstack([weighted @ design + np.diag(penalty), residual @ design - penalty * excess])
    sums = np.array([sum_by(problem.cell, row) for row in (*weighted, residual)])
    cells = np.vstack([sums[:-1], sums[-1] - at.by_cell / cell_sd**2])
    information = _cell_information(problem, fitted)
    cell_curvature = information + cell_sd**-2
    absorbed = information / cell_curvature
    classes = np.array([sum_by(column, row, problem.n_classes) for row in sums - cells * absorbed])
    classes[-1] -= at.by_class / problem.class_sd**2
    class_curvature = sum_by(column, information * (1 - absorbed), problem.n_classes)
    class_curvature += problem.class_sd**-2
    shared -= cells / cell_curvature @ cells[:-1].T + classes / class_curvature @ classes[:-1].T
    step = np.linalg.solve(shared[:-1], shared[-1])
    class_step = (classes[-1] - step @ classes[:-1]) / class_curvature
    cell_step = (cells[-1] - step @ cells[:-1]) / cell_curvature - absorbed * class_step[column]
    return float(loss), np.concatenate([step, class_step, cell_step])
