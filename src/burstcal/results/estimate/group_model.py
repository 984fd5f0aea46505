"""How many animals a sequence holds, learnt from the counted answers and the classifier's boxes.

A count is the boxes of the fullest frame, less those that doubled an animal, plus the animals that
got none. The last come in clumps, at a rate that a Poisson regression gives. With no boxes, every
sequence has one, and the class's own answers say the rest.
"""

from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Floats, Integers, sum_by
from burstcal.stats.logistic import newton

# Priors on the log rate of animals with no box: its level, and its slopes on the log of the boxes
# and on that of the class's usual boxes beyond the first.
_PRIOR_MEANS, _PRIOR_SDS = (-1.5, 1.0, 0.8), (1.5, 0.7, 0.4)
_CLASS_SD, _CLASS_SD_WITHOUT_BOXES, _SITE_SD = 1.2, 1.4, 0.5
_USUAL_FURTHER_BOXES = 0.05  # added to a class's own, which may be none
# A class's share of false boxes starts from that of all classes, as if from this many boxes.
_PRIOR_BOXES = 4
# A herd is much the same in each burst of a visit, so its largest count grows only as this power
# of their number. Answers are of single bursts and cannot tell it, hence an error of its own.
_GROWTH, _GROWTH_SD = 0.3, 0.25


@dataclass(frozen=True)
class GroupModel:
    """Of one class."""

    mean: Floats  # of the log rate at one box, and of its slope on the log of the boxes
    covariance: Floats
    clump: float  # the mean size of one
    boxes: tuple[float, float]  # beyond the first: the false and the true ones

    def draw(
        self,
        survey: Integers,
        site: Integers,
        boxes: Integers,
        bursts: Integers,
        random: np.random.Generator,
    ) -> Integers:
        """The largest count in each of some events, which have so many uncounted `bursts`."""
        size = (int(survey.max(initial=0)) + 1, int(site.max(initial=0)) + 1)
        level, slope = random.multivariate_normal(self.mean, self.covariance, size[0]).T
        level -= self.covariance[0, 0] / 2  # the mode of a log rate is the log of its mean
        growth = random.normal(_GROWTH, _GROWTH_SD, size[0])
        at_sites = random.normal(level[:, None] - _SITE_SD**2 / 2, _SITE_SD, size)
        rate = (np.exp(at_sites) / self.clump)[survey, site]
        long, many = np.flatnonzero(bursts > 1), np.flatnonzero(boxes > 1)
        rate[long] *= bursts[long] ** growth[survey[long]]
        rate[many] *= boxes[many] ** slope[survey[many]]
        count = random.poisson(rate)
        some = np.flatnonzero(count)
        count[some] += random.negative_binomial(count[some], 1 / self.clump)
        false = random.beta(*self.boxes, size[0])
        count[many] -= random.binomial(boxes[many] - 1, false[survey[many]])
        return np.asarray(count + boxes)

    def typical(self, boxes: Integers) -> Integers:
        """The nearest whole number to the mean count of a sequence."""
        unboxed = np.exp(self.mean[0]) * boxes ** self.mean[1]
        kept = 1 + (boxes - 1) * self.boxes[1] / sum(self.boxes)
        return np.asarray(np.round(kept + unboxed), dtype=np.int64)


def fit_groups(
    column: Integers, count: Integers, boxes: Integers, further_boxes: Floats | None
) -> list[GroupModel]:
    """By class, from counted answers. `further_boxes` is a class's mean beyond the first."""
    n_classes = int(column.max()) + 1
    usual = np.zeros(n_classes)
    if further_boxes is not None:
        usual = np.log(further_boxes / _USUAL_FURTHER_BOXES + 1) - 1
    class_sd = _CLASS_SD_WITHOUT_BOXES if further_boxes is None else _CLASS_SD
    levels = np.column_stack([np.ones(n_classes), np.zeros(n_classes), usual, np.eye(n_classes)])
    slope = np.eye(levels.shape[1])[1]
    # Answers of one class with as many boxes share a row.
    (kinds, sizes), row = np.unique([column, boxes], axis=1, return_inverse=True)
    design, answers = levels[kinds] + np.log(sizes)[:, None] * slope, sum_by(row, np.ones(len(row)))
    unboxed = (count - boxes).clip(0)
    clump = (unboxed.sum() + 1.5) / (np.count_nonzero(unboxed) + 1)
    prior = (
        np.append(_PRIOR_MEANS, np.zeros(n_classes)),
        np.append(_PRIOR_SDS, [class_sd] * n_classes),
    )
    fitted, covariance = _poisson(design, sum_by(row, unboxed), answers, 2 * clump - 1, *prior)
    false = sum_by(column, (boxes - count).clip(0), n_classes)
    true = sum_by(column, boxes - 1, n_classes) - false
    share = (false.sum() + 0.5) / (false.sum() + true.sum() + 3)
    false, true = false + _PRIOR_BOXES * share, true + _PRIOR_BOXES * (1 - share)
    views = (np.array([level, slope]) for level in levels)
    return [
        GroupModel(view @ fitted, view @ covariance @ view.T, clump, (false[k], true[k]))
        for k, view in enumerate(views)
    ]


def _poisson(
    design: Floats, totals: Floats, sizes: Floats, dispersion: float, means: Floats, sds: Floats
) -> tuple[Floats, Floats]:
    """The mode and covariance of a quasi-Poisson regression under normal priors."""

    def curvature(rates: Floats) -> Floats:
        return (design.T * rates) @ design / dispersion + np.diag(sds**-2)

    def step_at(point: Floats) -> tuple[float, Floats]:
        logs, excess = design @ point, (point - means) / sds
        rates = sizes * np.exp(logs)
        loss = (rates.sum() - totals @ logs) / dispersion + excess @ excess / 2
        gradient = design.T @ (totals - rates) / dispersion - excess / sds
        return float(loss), np.asarray(np.linalg.solve(curvature(rates), gradient), np.float64)

    mode = newton(means, step_at, 1e-6)
    return mode, np.asarray(np.linalg.inv(curvature(sizes * np.exp(design @ mode))), np.float64)
