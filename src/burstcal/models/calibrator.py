"""From a block's scores to calibrated logits: a fitted model, and the fitting of one."""

from dataclasses import replace

import msgspec
import numpy as np

from burstcal.answers.sample import Sample
from burstcal.models.context import CONTEXT_COLUMNS
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.features import LOGIT_UNIT
from burstcal.models.pooled import PooledFitter
from burstcal.models.predictions import Predictions
from burstcal.models.protocols import Fitter, Predictor
from burstcal.models.recipe import Recipe
from burstcal.models.rule_fit import RuleFitter
from burstcal.stats.arrays import Floats
from burstcal.stats.logistic import fit_logistic, softplus
from burstcal.stats.repair import LOGIT_BOUND
from burstcal.survey.profile import Profile

# For the columns of `_not_empty_design`. Before any label, the classes' own verdict stands.
_NOT_EMPTY_MEAN = np.array([0.0, 1.0, 0.0, 0.0, 0.0])
_NOT_EMPTY_SD = np.array([2.0, 0.5, 1.0, 1.0, 1.0])


class Calibrator(msgspec.Struct, frozen=True):
    floor: float
    context: bool  # whether blocks need the columns of `context.py`
    pairs: Predictor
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


class CalibratorFitter:
    """Fits a recipe to one set of labelled sequences. A weight of 0 holds a sequence out."""

    def __init__(
        self,
        recipe: Recipe,
        sample: Sample,
        profile: Profile,
        targets: tuple[Floats, Floats] | None = None,
    ) -> None:
        """`targets` stand in for the sample's truth and its `not_empty`, where answers may err."""
        targets = targets or (sample.truth.astype(float), sample.not_empty.astype(float))
        self.truth, self.not_empty = targets
        sample = replace(sample, truth=self.truth > 0.5)
        self.recipe, self.sample, self.profile = recipe, sample, profile
        self.evidence = evidence_of(sample.block, sample.truth.shape[1], profile.floor)
        self.pairs: Fitter = (
            PooledFitter(self.evidence, self.truth, profile)
            if recipe.model == "pooled"
            else RuleFitter(recipe, self.evidence, sample, profile)
        )

    def fit(self, weights: Floats) -> Calibrator:
        pairs = self.pairs.fit(weights)
        not_empty = None
        if self.recipe.model != "none":
            not_empty = fit_not_empty(pairs, self.evidence, self.truth, self.not_empty, weights)
        context = set(CONTEXT_COLUMNS) <= set(self.evidence.rows.columns)
        return Calibrator(self.profile.floor, context, pairs, not_empty)


def fit_not_empty(
    pairs: Predictor, evidence: Evidence, truth: Floats, outcome: Floats, weights: Floats
) -> list[float] | None:
    """None where the one class is all that "not empty" means."""
    if evidence.n_classes == 1 and np.allclose(truth[:, 0], outcome, atol=0.01):
        return None
    design = _not_empty_design(pairs.predict(evidence), evidence)
    fitted = fit_logistic(
        design, outcome, weights, prior_mean=_NOT_EMPTY_MEAN, prior_sd=_NOT_EMPTY_SD
    )
    return list(map(float, fitted))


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
