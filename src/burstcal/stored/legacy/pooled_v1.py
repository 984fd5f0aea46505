"""The pooled model of format versions 1 and 2, with the evidence that it was fitted on.

Frozen. It repeats formulas of `models/features.py` on purpose, so that those are free to change.
"""

import numpy as np
from msgspec import Struct

from burstcal.models.evidence import Evidence
from burstcal.models.predictions import Predictions
from burstcal.stats.arrays import Floats, logit, sum_by

_UNIT, _LEVELS_PER_LOGIT = 3.0, 100
_SHARED = "intercept log_length empty rival_if_unscored animal_if_unscored abundance scored"
_OWN = "mean largest spread rival abundance_if_scored sureness share fraction box"
_CONTEXT = ("site", "nearby")


class PooledV1(Struct, frozen=True, tag="pooled", tag_field="kind"):
    coefficients: dict[str, float]
    centres: dict[str, float]
    abundance: list[float]
    sureness: list[float]
    class_terms: list[tuple[float, float, float]]

    def __post_init__(self) -> None:
        sized = 0 < len(self.abundance) == len(self.sureness) == len(self.class_terms)
        known = set(self.centres) - set(_CONTEXT) == set(_OWN.split())
        if not (sized and known and {*_SHARED.split(), *self.centres} <= set(self.coefficients)):
            raise ValueError("its parts do not fit together")

    def predict(self, evidence: Evidence) -> Predictions:
        weight, n_new = self.coefficients, evidence.n_classes - len(self.abundance)
        abundance = np.pad(self.abundance, (0, n_new), "minimum")
        sureness = np.pad(self.sureness, (0, n_new), "minimum")
        offset, if_scored, slope = np.pad(self.class_terms, ((0, n_new), (0, 0))).T
        by_class = weight["abundance"] * abundance / _UNIT + offset
        common = weight["intercept"] + weight["log_length"] * np.log(evidence.length)
        common += weight["empty"] * (evidence.empty / _UNIT)
        unscored = weight["rival_if_unscored"] * (evidence.best / _UNIT)
        unscored += weight["animal_if_unscored"] * (evidence.animal / _UNIT)
        rounded = ((common + unscored) * _LEVELS_PER_LOGIT).round()
        steps, level = np.unique(rounded, return_inverse=True)
        unlisted = steps[:, None] / _LEVELS_PER_LOGIT + by_class
        own = _of_scored_pairs(evidence, abundance, sureness)
        own = {name: own[name] - centre for name, centre in self.centres.items()}
        sequence, column = evidence.sequence, evidence.column
        logits = common[sequence] + by_class[column] + weight["scored"]
        weighed = sum(weight[name] * values for name, values in own.items())
        logits += weighed + if_scored[column] + slope[column] * own["mean"]
        logits = np.where(evidence.scored, logits, unlisted[level[sequence], column])
        return Predictions(sequence, column, logits, level, unlisted)


def _of_scored_pairs(evidence: Evidence, abundance: Floats, sureness: Floats) -> dict[str, Floats]:
    heights, rows, starts = evidence.heights, evidence.rows, evidence.starts
    mean = evidence.mean_over_images(heights)
    variance = evidence.mean_over_images(heights**2) - mean**2
    share = evidence.mean_over_images((heights > 1e-9).astype(np.float64))
    claim = share * evidence.largest_score
    fraction = claim / np.maximum(sum_by(evidence.sequence, claim)[evidence.sequence], 1e-300)
    box = np.nan_to_num(np.fmax.reduceat(rows["box"].to_numpy(), starts), nan=1.0)
    in_logits = {
        "mean": mean,
        "largest": evidence.largest,
        "spread": np.sqrt(np.where(variance > 1e-10, variance, 0)),
        "rival": evidence.best_rival(),
        "abundance_if_scored": abundance[evidence.column],
        "fraction": logit(fraction, 0.02),
        "box": logit(box, 0.01),
    }
    return {
        **{name: values / _UNIT for name, values in in_logits.items()},
        "sureness": sureness[evidence.column],
        "share": share,
        **{name: rows[name].to_numpy()[starts] for name in _CONTEXT if name in rows.columns},
    }
