"""The default model: one penalised logistic regression over all (sequence, class) pairs."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from burstcal.models import features
from burstcal.models.evidence import Evidence
from burstcal.models.pooled_fit import Problem, Solution, solve
from burstcal.models.predictions import Predictions
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.profile import Profile

# Rounding the sequence's part of an unscored pair's logit leaves few distinct rows to hold.
_LEVELS_PER_LOGIT = 100


class Pooled(msgspec.Struct, frozen=True, tag="pooled", tag_field="kind"):
    coefficients: dict[str, float]
    centres: dict[str, float]  # of the evidence that only scored pairs have
    abundance: list[float]  # by class
    sureness: list[float]
    class_terms: list[tuple[float, float, float]]  # offset, offset if scored, slope on the mean

    def predict(self, evidence: Evidence) -> Predictions:
        return next(predictions_of([self], evidence))


def predictions_of(models: Sequence[Pooled], evidence: Evidence) -> Iterator[Predictions]:
    """Of the fits of one `PooledFitter`, which share their features.

    A class that is new since the fit counts as the rarest, with no terms of its own.
    """
    new, centres = (0, evidence.n_classes - len(models[0].abundance)), models[0].centres
    abundance = np.pad(models[0].abundance, new, "minimum")
    sureness = np.pad(models[0].sureness, new, "minimum")
    of_any, of_unscored = features.of_any_pair(evidence), features.of_unscored_pairs(evidence)
    own = features.of_scored_pairs(evidence, abundance, sureness)
    own = {name: own.pop(name) - centre for name, centre in centres.items()}
    sequence, column, faint = evidence.sequence, evidence.column, np.flatnonzero(~evidence.scored)
    for model in models:
        weights = model.coefficients
        offset, if_scored, slope = np.pad(model.class_terms, (new, (0, 0))).T
        by_class = weights["abundance"] * abundance / features.LOGIT_UNIT + offset
        common = features.weighed(weights, of_any)
        by_sequence = common + features.weighed(weights, of_unscored)
        steps, level = np.unique((by_sequence * _LEVELS_PER_LOGIT).round(), return_inverse=True)
        unlisted = steps[:, None] / _LEVELS_PER_LOGIT + by_class
        # Summed in the order of the stored model, which then predicts the same to the last bit.
        logits = common[sequence] + by_class[column] + weights["scored"]
        logits += features.weighed(weights, own) + if_scored[column] + slope[column] * own["mean"]
        logits[faint] = unlisted[level[sequence[faint]], column[faint]]
        yield Predictions(sequence, column, logits, level, unlisted)


class PooledFitter:
    """Fits to one set of labelled sequences, under any weights. A weight of 0 holds one out."""

    def __init__(self, evidence: Evidence, truth: Flags | Floats, profile: Profile) -> None:
        abundance, sureness = profile.abundance, profile.sureness
        scored = evidence.scored
        sequence, column = evidence.sequence[scored], evidence.column[scored]
        own = features.of_scored_pairs(evidence, abundance, sureness)
        own = {name: values[scored] for name, values in own.items()}
        self._centres = {name: float(x.sum() / max(1, len(x))) for name, x in own.items()}
        own = {name: own[name] - centre for name, centre in self._centres.items()}
        common, unscored = features.of_any_pair(evidence), features.of_unscored_pairs(evidence)
        by_class = abundance / features.LOGIT_UNIT
        design = {name: values[sequence] for name, values in common.items()}
        design |= {name: np.zeros(len(sequence)) for name in unscored}
        design |= {"abundance": by_class[column], "scored": np.ones(len(sequence)), **own}
        self._names, self._profile = list(design), profile
        prior_mean, prior_sd = np.array([features.PRIORS[name] for name in design]).T
        self._problem = Problem(
            by_sequence=np.column_stack([*common.values(), *unscored.values()]),
            by_class=by_class,
            sequence=sequence,
            column=column,
            design=np.column_stack(list(design.values())),
            slope_on=own["mean"],
            truth=truth,
            prior_mean=prior_mean,
            prior_sd=prior_sd,
            class_scales=np.array(features.CLASS_SCALES),
        )
        self._first: Solution | None = None

    def fit(self, weights: Floats) -> Pooled:
        # The loss is convex, so starting from an earlier fit saves steps and changes nothing else.
        solution = solve(self._problem, weights, self._first)
        self._first = self._first or solution
        return Pooled(
            coefficients=dict(zip(self._names, solution.shared.tolist(), strict=True)),
            centres=self._centres,
            abundance=self._profile.abundance.tolist(),
            sureness=self._profile.sureness.tolist(),
            class_terms=[(a, b, c) for a, b, c in solution.by_class.tolist()],
        )
