"""One species' threshold on the classifier's own scale, from rounds of checked detections.

Each round is a simple random sample of the detections that score its floor or more and that no
earlier round drew. The promise is about the survey's own detections, and all rounds share its risk.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Flags, Floats, Integers
from burstcal.stats.finite_scan import boundary, too_many

FEWEST_KEPT = 20
# Of the risk that is left, a round may use this share. What it does not use passes on.
SHARE_OF_RISK = 0.8


@dataclass(frozen=True)
class DetectionRound:
    floor: float
    reach: int  # detections that score the floor or more
    scores: Floats  # of those drawn
    ranks: Integers  # detections that score as much or more
    right: Flags  # anything that a person has not confirmed counts as wrong
    answered: Flags


@dataclass(frozen=True)
class ProvenThreshold:
    threshold: float | None
    kept: int
    risk_left: float


def verdict_of(
    rounds: Sequence[DetectionRound], precision: float, confidence: float, fewest: int = FEWEST_KEPT
) -> ProvenThreshold:
    """The lowest threshold that any round proves. The first round reaches every detection."""
    threshold, kept, risk_left = None, 0, 1 - confidence
    for number, this in enumerate(rounds):
        so_far = rounds[: number + 1]
        scores = np.concatenate([[this.floor], *(each.scores for each in so_far)])
        ranks = np.concatenate([[this.reach], *(each.ranks for each in so_far)])
        scores, ranks = scores[scores >= this.floor], ranks[scores >= this.floor]
        drawn = np.array([_from(each.scores, scores) for each in so_far])
        wrong = np.array([_from(each.scores[~each.right], scores) for each in so_far])
        # Earlier rounds' errors are known, so only the others need to be ruled out.
        fatal = too_many(ranks, precision) - wrong[:-1].sum(axis=0)
        pool = this.reach - int(drawn[:-1, 0].sum())
        most = int(too_many(this.reach, precision))
        limits = boundary(pool, len(this.scores), most, SHARE_OF_RISK * risk_left)
        risk_left -= limits.risk
        certain = wrong[-1] + ranks - drawn.sum(axis=0) < fatal
        passes = certain | limits.rules_out(fatal, wrong[-1])
        passes &= ranks >= fewest_kept(rounds[0].reach, fewest)
        if passes.any() and ranks[passes].max() > kept:
            threshold, kept = float(scores[passes].min()), int(ranks[passes].max())
    return ProvenThreshold(threshold, kept, risk_left)


def fewest_kept(detections: int, fewest: int = FEWEST_KEPT) -> int:
    """A threshold that keeps a handful of many detections is true, but of no use."""
    return max(1, min(fewest, detections // 2))


def _from(values: Floats, thresholds: Floats) -> Integers:
    return np.asarray(len(values) - np.searchsorted(np.sort(values), thresholds), dtype=np.int64)
