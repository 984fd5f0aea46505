"""From a block's scores to calibrated logits: a fitted model, and the fitting of one."""

from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from burstcal.errors import InputError
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.features import LOGIT_UNIT
from burstcal.models.image_level import ImageRows, image_rows
from burstcal.models.labelled import Labelled
from burstcal.models.pooled import Pooled, PooledFitter
from burstcal.models.predictions import Predictions
from burstcal.models.profile import Profile
from burstcal.models.rule_model import RuleModel, fit_rule
from burstcal.options import ModelName, Rule
from burstcal.stats.arrays import Floats
from burstcal.stats.logistic import fit_logistic, softplus
from burstcal.stats.repair import CLIP, LOGIT_BOUND

# For the columns of `_not_empty_design`. Before any label, the classes' own verdict stands.
_NOT_EMPTY_MEAN = np.array([0.0, 1.0, 0.0, 0.0, 0.0])
_NOT_EMPTY_SD = np.array([2.0, 0.5, 1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Recipe:
    """Which model to fit."""

    model: ModelName = "pooled"
    rule: Rule = "mean_logit"
    image_prior: float | None = None
    context: bool = False
    calibrate_images: bool = False


class Calibrator(msgspec.Struct, frozen=True):
    floor: float
    context: bool
    pairs: Pooled | RuleModel
    # Some labelled classes are never scored, and classes are not independent, so "not empty"
    # has a regression of its own. Without one it is the noisy-or of the classes.
    not_empty: list[float] | None = None
    updates: list[tuple[float, float]] = []  # intercept and slope of each move to a new region

    def predict(self, evidence: Evidence) -> tuple[Predictions, Floats]:
        """Logits of the pairs, and of each sequence holding anything."""
        pairs = self.pairs.predict(evidence)
        for intercept, slope in self.updates:
            pairs = _moved(pairs, intercept, slope)
        top = pairs.top()[1]
        if self.not_empty is not None:
            return pairs, np.maximum(top, _not_empty_design(pairs, evidence) @ self.not_empty)
        return pairs, top if evidence.n_classes == 1 else np.maximum(top, _noisy_or(pairs))


class Fitter:
    """Fits a recipe to one set of labelled sequences. A weight of 0 holds a sequence out."""

    def __init__(self, recipe: Recipe, labelled: Labelled, profile: Profile) -> None:
        self.recipe, self.labelled, self.profile = recipe, labelled, profile
        self.evidence = evidence_of(labelled.block, labelled.truth.shape[1], profile.floor)

    def fit(self, weights: Floats) -> Calibrator:
        labelled, pairs = self.labelled, self.fit_pairs(weights)
        one_question = self.evidence.n_classes == 1 and all(
            labelled.truth[:, 0] == labelled.not_empty
        )
        not_empty = None
        if self.recipe.model != "none" and not one_question:
            design = _not_empty_design(pairs.predict(self.evidence), self.evidence)
            outcome = labelled.not_empty.astype(np.float64)
            not_empty = fit_logistic(
                design, outcome, weights, prior_mean=_NOT_EMPTY_MEAN, prior_sd=_NOT_EMPTY_SD
            ).tolist()
        return Calibrator(self.profile.floor, self.recipe.context, pairs, not_empty)

    def fit_pairs(self, weights: Floats) -> Pooled | RuleModel:
        recipe, profile = self.recipe, self.profile
        if recipe.model == "pooled":
            return self._pooled.fit(weights)
        # Calibrated scores average to the share of positive images.
        means = profile.score_sums / (profile.n_images - profile.n_failed_images)
        prior = np.full(len(means), recipe.image_prior) if recipe.image_prior else means
        line = self._images.platt(weights) if recipe.calibrate_images else (0.0, 1.0)
        if recipe.calibrate_images and not recipe.image_prior:
            prior = self._image_shares(weights)
        model = RuleModel(recipe.rule, recipe.model, prior.clip(CLIP, 1 - CLIP).tolist(), line)
        return fit_rule(model, self.evidence, self.labelled.truth, weights)

    def _image_shares(self, weights: Floats) -> Floats:
        frames, sequence = self.labelled.frames, self.labelled.block.sequence_of_images()
        shown = frames.drop_nulls()
        found = np.bincount(
            shown["class_index"].to_numpy(),
            weights[sequence[shown["image_index"].to_numpy()]],
            self.evidence.n_classes,
        )
        seen = weights[sequence[frames["image_index"].unique().sort().to_numpy()]].sum()
        return np.asarray((found + 0.5) / (seen + 1))

    @cached_property
    def _pooled(self) -> PooledFitter:
        return PooledFitter(self.evidence, self.labelled.truth, self.profile)

    @cached_property
    def _images(self) -> ImageRows:
        rows = image_rows(self.labelled)
        if len(np.unique(rows.outcome)) < 2:
            raise InputError(
                "--calibrate-images needs labels by image, both right and wrong scores among them. "
                "Key the labels by `image`, or mark the frames in `burstcal review`."
            )
        return rows


def _moved(pairs: Predictions, intercept: float, slope: float) -> Predictions:
    return pairs.mapped(lambda logits: intercept + slope * logits.clip(-LOGIT_BOUND, LOGIT_BOUND))


def _noisy_or(pairs: Predictions) -> Floats:
    surprise = pairs.mapped(lambda logits: softplus(np.minimum(logits, 50))).sum_over_classes()
    with np.errstate(divide="ignore"):
        return np.asarray(surprise + np.log(-np.expm1(-surprise.clip(0))))


def _not_empty_design(pairs: Predictions, evidence: Evidence) -> Floats:
    heights = np.column_stack([evidence.empty, evidence.animal, evidence.best]) / LOGIT_UNIT
    any_class = _noisy_or(pairs).clip(-LOGIT_BOUND, LOGIT_BOUND)
    return np.column_stack([np.ones(evidence.n_sequences), any_class, heights])
