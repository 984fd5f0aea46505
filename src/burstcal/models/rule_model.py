"""One of the five rules, with a repair for each class on top."""

import msgspec
import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.predictions import Predictions
from burstcal.options import RepairMethod, Rule
from burstcal.stats.arrays import Counts, Flags, Floats, expit, logit, sum_by
from burstcal.stats.bursts import BurstSums, burst_sums
from burstcal.stats.logistic import newton, softplus
from burstcal.stats.repair import CLIP, LOGIT_BOUND, isotonic_steps, on_steps

# Keeps a slope at 0 where all of a class's rows have one value.
_RIDGE = 1e-6


class RuleModel(msgspec.Struct, frozen=True, tag="rule", tag_field="kind"):
    """Lists go by class. Classes that are new since the fit get the rule alone."""

    rule: Rule
    method: RepairMethod
    image_prior: list[float]
    image_line: tuple[float, float] = (0.0, 1.0)  # Platt scaling of the image logits
    lines: list[tuple[float, float]] = []  # intercept and slope
    steps: list[tuple[list[float], list[float]]] = []  # isotonic: logits where they begin, levels

    def predict(self, evidence: Evidence) -> Predictions:
        raw = self.pooled(evidence)
        if self.method == "none":
            return raw
        columns = np.tile(np.arange(evidence.n_classes), len(raw.unlisted))
        unlisted = self._repaired(raw.unlisted.ravel(), columns).reshape(raw.unlisted.shape)
        logits = self._repaired(raw.logits, raw.column)
        return Predictions(raw.sequence, raw.column, logits, raw.level, unlisted)

    def pooled(self, evidence: Evidence) -> Predictions:
        """The rule alone. Cut-off images of a scored pair count at the floor."""
        intercept, slope = self.image_line
        logits = evidence.rows["logit"].to_numpy()
        if self.method != "none" or self.image_line != (0, 1):
            finite = np.nan_to_num(logits, posinf=LOGIT_BOUND, neginf=-LOGIT_BOUND)
            logits = intercept + slope * finite
        floor = float(expit(intercept + slope * logit(evidence.floor)).clip(CLIP, 1 - CLIP))
        prior = np.full(evidence.n_classes, min(self.image_prior))
        prior[: len(self.image_prior)] = self.image_prior
        sequence, column = evidence.sequence, evidence.column
        sums = burst_sums(logits, evidence.starts).padded(evidence.length[sequence], floor)
        listed = sums.pooled_logits(self.rule, prior[column])
        if self.method == "none":
            level = np.zeros(evidence.n_sequences, dtype=np.int64)
            return Predictions(sequence, column, listed, level, np.full((1, len(prior)), -np.inf))
        by_length = self.rule in ("noisy_or", "product")
        lengths, level = np.unique(evidence.length**by_length, return_inverse=True)
        zero = np.zeros((1, 1))
        nothing = BurstSums(zero, zero, zero, zero, zero, largest=zero - np.inf)
        unlisted = nothing.padded(lengths[:, None], floor).pooled_logits(self.rule, prior)
        raw = Predictions(sequence, column, listed, level, unlisted + np.zeros(len(prior)))
        return raw.mapped(lambda values: values.clip(-LOGIT_BOUND, LOGIT_BOUND))

    def _repaired(self, logits: Floats, column: Counts) -> Floats:
        if self.method != "isotonic":
            lines = np.array([*self.lines, (0.0, 1.0)])[np.minimum(column, len(self.lines))]
            return np.asarray(lines[:, 0] + lines[:, 1] * logits)
        repaired = logits.copy()
        for (knots, levels), rows in zip(self.steps, _rows_by_class(column), strict=False):
            repaired[rows] = on_steps(knots, logit(levels), logits[rows])
        return repaired


def fit_rule(model: RuleModel, evidence: Evidence, truth: Flags, weights: Floats) -> RuleModel:
    """Fit the repairs of a model that has its rule and method."""
    if model.method == "none":
        return model
    column, logits, ones, mass = _rows(model.pooled(evidence), truth, weights)
    if model.method == "isotonic":
        fits = (
            isotonic_steps(ones[rows] / mass[rows], logits[rows], mass[rows])
            for rows in _rows_by_class(column)
        )
        return msgspec.structs.replace(model, steps=[(x.tolist(), y.tolist()) for x, y in fits])
    # Platt's smoothed targets keep the fit finite for the many classes with few positives.
    positives, negatives = sum_by(column, ones)[column], sum_by(column, mass - ones)[column]
    targets = ones * (positives + 1) / (positives + 2) + (mass - ones) / (negatives + 2)
    lines = _fit_lines(column, logits, targets, mass, free_slope=model.method == "platt")
    return msgspec.structs.replace(model, lines=[(a, b) for a, b in lines.tolist()])


def _rows(raw: Predictions, truth: Flags, weights: Floats) -> tuple[Counts, Floats, Floats, Floats]:
    """Class, logit, weight of positives and whole weight; unlisted pairs are lumped by level."""
    n_levels, n_classes = raw.unlisted.shape
    size, listed = n_levels * n_classes, weights[raw.sequence]
    cells = raw.level[raw.sequence] * n_classes + raw.column
    found = listed * truth[raw.sequence, raw.column]
    sequence, column = np.nonzero(truth)
    ones = sum_by(raw.level[sequence] * n_classes + column, weights[sequence], size)
    mass = np.repeat(sum_by(raw.level, weights, n_levels), n_classes) - sum_by(cells, listed, size)
    ones, mass = np.append(found, ones - sum_by(cells, found, size)), np.append(listed, mass)
    used = mass > 1e-9
    columns = np.append(raw.column, np.tile(np.arange(n_classes), n_levels))
    logits = np.append(raw.logits, raw.unlisted)
    return columns[used], logits[used], ones[used].clip(0, mass[used]), mass[used]


def _fit_lines(
    column: Counts, logits: Floats, targets: Floats, mass: Floats, *, free_slope: bool
) -> Floats:
    """One logistic line for each class, all in one Newton iteration."""

    def step_at(point: Floats) -> tuple[float, Floats]:
        intercept, slope = point.reshape(2, -1)
        line = intercept[column] + slope[column] * logits
        fitted = expit(line)
        residual, variance = targets - mass * fitted, mass * fitted * (1 - fitted)
        loss = float(mass @ softplus(line) - targets @ line + _RIDGE * slope @ slope / 2)
        total = sum_by(column, variance) + 1e-9
        shift, tilt = sum_by(column, residual) / total, np.zeros_like(slope)
        centre = sum_by(column, variance * logits) / total
        if free_slope:
            apart = logits - centre[column]
            pull = sum_by(column, residual * apart) - _RIDGE * slope
            tilt = pull / (sum_by(column, variance * apart**2) + _RIDGE)
        return loss, np.append(shift - tilt * centre, tilt)

    slope = np.full(column.max() + 1, 0.0 if free_slope else 1.0)
    total = sum_by(column, mass)
    start = logit(sum_by(column, targets) / total) - slope * sum_by(column, mass * logits) / total
    return newton(np.append(start, slope), step_at, 1e-5).reshape(2, -1).T


def _rows_by_class(column: Counts) -> list[Counts]:
    return np.split(np.argsort(column, kind="stable"), np.cumsum(np.bincount(column))[:-1])
