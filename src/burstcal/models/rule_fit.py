"""Fitting the repairs of a rule."""

from typing import cast

import msgspec
import numpy as np

from burstcal.answers.sample import Sample
from burstcal.errors import InputError
from burstcal.models.evidence import Evidence
from burstcal.models.image_level import image_rows
from burstcal.models.predictions import Predictions
from burstcal.models.recipe import Recipe
from burstcal.models.rule_model import RuleModel, rows_by_class
from burstcal.options import RepairMethod
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit, sum_by
from burstcal.stats.logistic import newton, softplus
from burstcal.stats.repair import CLIP, isotonic_steps
from burstcal.survey.profile import Profile

# Keeps a slope at 0 where all of a class's rows have one value.
_RIDGE = 1e-6
# With fewer positives or negatives, an isotonic fit is a cliff at one label's score. Platt's line
# then takes its place, in fine steps.
_FEWEST_FOR_ISOTONIC, _FINE_STEP = 10, 0.25
_FINE_KNOTS, _COARSE_KNOTS = np.arange(-14, 14, _FINE_STEP), np.array([-14.0, -4, -2, 0, 2])


class RuleFitter:
    def __init__(
        self, recipe: Recipe, evidence: Evidence, sample: Sample, profile: Profile
    ) -> None:
        self._recipe, self._evidence, self._sample = recipe, evidence, sample
        # Calibrated scores average to the share of positive images.
        self._mean_scores = profile.score_sums / (profile.n_images - profile.n_failed_images)
        self._images = image_rows(sample) if recipe.calibrate_images else None
        if self._images is not None and len(np.unique(self._images.outcome)) < 2:
            raise InputError(
                "--calibrate-images needs labels by image, both right and wrong scores among them. "
                "Key the labels by `image`, or mark the frames in `burstcal review`."
            )

    def fit(self, weights: Floats) -> RuleModel:
        recipe, prior, line = self._recipe, self._mean_scores, (0.0, 1.0)
        if self._images is not None:
            prior, line = self._image_shares(weights), self._images.platt(weights)
        if recipe.image_prior:
            prior = np.full(len(prior), recipe.image_prior)
        method = cast(RepairMethod, recipe.model)
        model = RuleModel(recipe.rule, method, prior.clip(CLIP, 1 - CLIP).tolist(), line)
        return _with_repairs(model, self._evidence, self._sample.truth, weights)

    def _image_shares(self, weights: Floats) -> Floats:
        frames, sequence = self._sample.frames, self._sample.block.sequence_of_images()
        shown = frames.drop_nulls()
        found = np.bincount(
            shown["class_index"].to_numpy(),
            weights[sequence[shown["image_index"].to_numpy()]],
            self._evidence.n_classes,
        )
        seen = weights[sequence[frames["image_index"].unique().sort().to_numpy()]].sum()
        return np.asarray((found + 0.5) / (seen + 1))


def _with_repairs(model: RuleModel, evidence: Evidence, truth: Flags, weights: Floats) -> RuleModel:
    if model.method == "none":
        return model
    column, logits, ones, mass = _rows(model.pooled(evidence), truth, weights)
    # Platt's smoothed targets keep the fit finite for the many classes with few positives.
    positives, negatives = sum_by(column, ones)[column], sum_by(column, mass - ones)[column]
    targets = ones * (positives + 1) / (positives + 2) + (mass - ones) / (negatives + 2)
    lines = _fit_lines(column, logits, targets, mass, free_slope=model.method != "intercept")
    if model.method != "isotonic":
        return msgspec.structs.replace(model, lines=[(a, b) for a, b in lines.tolist()])
    found, labelled = truth[weights > 0].sum(axis=0), int((weights > 0).sum())
    steps = [
        _steps(logits[rows], ones[rows], mass[rows], line, count, labelled - count)
        for rows, count, line in zip(rows_by_class(column), found, lines, strict=True)
    ]
    return msgspec.structs.replace(model, steps=[(x.tolist(), y.tolist()) for x, y in steps])


def _steps(
    logits: Floats, ones: Floats, mass: Floats, line: Floats, positives: int, negatives: int
) -> tuple[Floats, Floats]:
    """One class's isotonic fit. No sample proves a probability of 0 or 1."""
    if not positives:
        return _COARSE_KNOTS, expit(_COARSE_KNOTS) / (negatives + 2)
    if min(positives, negatives) < _FEWEST_FOR_ISOTONIC:
        return _FINE_KNOTS, expit(line[0] + line[1] * (_FINE_KNOTS + _FINE_STEP / 2))
    knots, levels = isotonic_steps(ones / mass, logits, mass)
    levels = np.where(levels > 0, levels, min(1 / (negatives + 2), levels[levels > 0][0]))
    ceiling = max(1 - 1 / (positives + 2), levels[levels < 1].max(initial=0))
    return knots, levels.clip(None, ceiling)


def _rows(
    raw: Predictions, truth: Flags, weights: Floats
) -> tuple[Integers, Floats, Floats, Floats]:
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
    column: Integers, logits: Floats, targets: Floats, mass: Floats, *, free_slope: bool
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
