"""Moving a fitted model to a new region."""

from collections.abc import Callable

import msgspec
import numpy as np

from burstcal.answers.sample import Sample
from burstcal.models.calibrator import Calibrator
from burstcal.models.evidence import Evidence
from burstcal.options import Update
from burstcal.stats.arrays import Floats
from burstcal.stats.logistic import fit_logistic, with_intercept
from burstcal.stats.repair import LOGIT_BOUND


def updater(
    calibrator: Calibrator, update: Update, evidence: Evidence, sample: Sample
) -> Callable[[Floats], Calibrator]:
    """A fit of one shift, or one shift and one slope, to all of a model's logits."""
    logits = calibrator.predict(evidence)[0].dense().clip(-LOGIT_BOUND, LOGIT_BOUND).ravel()
    outcome = sample.truth.ravel().astype(np.float64)
    size = 1 if update == "intercept" else 2
    design = with_intercept(logits)[:, :size]

    def fit(weights: Floats) -> Calibrator:
        # The weak prior matters only where a fold separates the outcomes.
        spread = np.repeat(weights, evidence.n_classes)
        change = fit_logistic(design, outcome, spread, offset=logits, prior_sd=3.0).tolist()
        line = change[0], 1 + sum(change[1:])
        return msgspec.structs.replace(calibrator, updates=[*calibrator.updates, line])

    return fit
