"""Held-out logits: each labelled sequence is predicted by a model that never saw its label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np

from burstcal.models.calibrator import Calibrator, Fitter
from burstcal.models.evidence import Evidence
from burstcal.models.labelled import Labelled
from burstcal.options import Update
from burstcal.progress import track
from burstcal.stats.arrays import Counts, Flags, Floats
from burstcal.stats.logistic import fit_logistic, with_intercept
from burstcal.stats.repair import LOGIT_BOUND


@dataclass(frozen=True)
class HeldOut:
    logits: Floats  # sequence by class
    not_empty: Floats


def splits(weights: Floats, folds: Counts) -> Iterator[tuple[Flags, Floats]]:
    """For each fold, the sequences in it and the weights that leave them out."""
    for fold in np.unique(folds):
        yield folds == fold, np.where(folds == fold, 0.0, weights)


def cross_validate(
    fit: Callable[[Floats], Calibrator], evidence: Evidence, weights: Floats, folds: Counts
) -> HeldOut:
    held = HeldOut(np.empty((len(folds), evidence.n_classes)), np.empty(len(folds)))
    for rows, others in track(splits(weights, folds), "Cross-validating", len(np.unique(folds))):
        pairs, not_empty = fit(others).predict(evidence)
        held.logits[rows], held.not_empty[rows] = pairs.dense(rows), not_empty[rows]
    return held


def held_out_pairs(fitter: Fitter, folds: Counts) -> Floats:
    """The pairs alone, for a model that is only there to be compared with."""
    weights, evidence = fitter.labelled.fit_weights, fitter.evidence
    if fitter.recipe.model == "none" and not fitter.recipe.calibrate_images:
        return fitter.fit_pairs(weights).predict(evidence).dense()
    logits = np.empty((len(folds), evidence.n_classes))
    for rows, others in splits(weights, folds):
        logits[rows] = fitter.fit_pairs(others).predict(evidence).dense(rows)
    return logits


def updater(
    calibrator: Calibrator, update: Update, evidence: Evidence, labelled: Labelled
) -> Callable[[Floats], Calibrator]:
    """A fit of one shift, or one shift and one slope, to all of a model's logits."""
    logits = calibrator.predict(evidence)[0].dense().clip(-LOGIT_BOUND, LOGIT_BOUND).ravel()
    outcome = labelled.truth.ravel().astype(np.float64)
    size = 1 if update == "intercept" else 2
    design = with_intercept(logits)[:, :size]

    def fit(weights: Floats) -> Calibrator:
        # The weak prior matters only where a fold separates the outcomes.
        spread = np.repeat(weights, evidence.n_classes)
        change = fit_logistic(design, outcome, spread, offset=logits, prior_sd=3.0).tolist()
        line = change[0], 1 + sum(change[1:])
        return msgspec.structs.replace(calibrator, updates=[*calibrator.updates, line])

    return fit
