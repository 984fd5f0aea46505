"""The evidence that the pooled model weighs, and what it believes of each before any label."""

import numpy as np

from burstcal.models.context import CONTEXT_COLUMNS
from burstcal.models.evidence import Evidence
from burstcal.stats.arrays import Floats, logit, sum_by

Features = dict[str, Floats]

# Logits are divided by this, so that one prior scale suits all the evidence.
LOGIT_UNIT = 3.0
# Mean and standard deviation of each coefficient's normal prior.
PRIORS = {
    "intercept": (0.0, 10.0),
    "scored": (0.0, 10.0),
    "log_length": (0.0, 0.5),
    "rival_if_unscored": (0.0, 0.5),
    "empty": (-0.5, 1.0),
    "animal_if_unscored": (0.0, 1.0),
    "abundance": (1.2, 0.5),
    "mean": (1.3, 0.7),
    "largest": (1.3, 0.7),
    "spread": (1.0, 3.0),
    "rival": (-1.0, 0.5),
    "abundance_if_scored": (-0.7, 0.5),
    "sureness": (0.5, 0.5),
    "share": (0.0, 0.5),
    "fraction": (-0.3, 0.7),
    "box": (0.0, 1.0),
    "site": (0.5, 1.0),
    "nearby": (0.5, 1.0),
}
# Standard deviations of a class's own offset, its offset where scored, and its slope on the mean.
CLASS_SCALES = (0.6, 0.6, 0.5)


def weighed(coefficients: dict[str, float], values: Features) -> Floats:
    total = np.zeros(np.broadcast_shapes(*(each.shape for each in values.values())))
    term = np.empty_like(total)
    for name, value in values.items():
        total += np.multiply(value, coefficients[name], out=term)
    return total


def of_any_pair(evidence: Evidence) -> Features:
    """By sequence: what counts alike for scored and unscored classes."""
    return {
        "intercept": np.ones(evidence.n_sequences),
        "log_length": np.log(evidence.length),
        "empty": evidence.empty / LOGIT_UNIT,
    }


def of_unscored_pairs(evidence: Evidence) -> Features:
    """By sequence."""
    return {
        "rival_if_unscored": evidence.best / LOGIT_UNIT,
        "animal_if_unscored": evidence.animal / LOGIT_UNIT,
    }


def of_scored_pairs(evidence: Evidence, abundance: Floats, sureness: Floats) -> Features:
    """By pair. The model centres these on the scored pairs."""
    heights = evidence.heights
    mean = evidence.mean_over_images(heights)
    variance = evidence.mean_over_images(heights**2) - mean**2
    share = evidence.mean_over_images((heights > 1e-9).astype(np.float64))
    claim = share * evidence.largest_score
    claims = sum_by(evidence.sequence, claim)[evidence.sequence]
    boxes = evidence.largest_by_pair(evidence.rows["box"].cast(float).fill_null(-1).to_numpy())
    features = {
        "mean": mean / LOGIT_UNIT,
        "largest": evidence.largest / LOGIT_UNIT,
        "spread": np.sqrt(np.where(variance > 1e-10, variance, 0)) / LOGIT_UNIT,
        "rival": evidence.best_rival() / LOGIT_UNIT,
        "abundance_if_scored": (abundance / LOGIT_UNIT)[evidence.column],
        "sureness": sureness[evidence.column],
        "share": share,
        "fraction": logit(claim / np.maximum(claims, 1e-300), 0.02) / LOGIT_UNIT,
        # Where no box was classified, there is no doubt about one.
        "box": logit(np.where(boxes < 0, 1.0, boxes), 0.01) / LOGIT_UNIT,
    }
    given = [name for name in CONTEXT_COLUMNS if name in evidence.rows.columns]
    return features | {name: evidence.rows[name].to_numpy()[evidence.starts] for name in given}
