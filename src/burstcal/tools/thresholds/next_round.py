"""From which score up to draw a species' next detections.

A curve of correctness against score, fitted to the earlier answers, only chooses where to look.
The threshold's promise does not rest on it.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from burstcal.options import CONFIDENCE
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit
from burstcal.stats.finite_scan import most_caught, too_many
from burstcal.tools.thresholds.detection_rounds import (
    SHARE_OF_RISK,
    DetectionRound,
    fewest_kept,
    verdict_of,
)

# Logistic curves: the logit of being right at the middle score, the slope, and the ceiling.
_CURVES = np.array(list(product(np.arange(-9, 7, 0.5), (0.25, 0.5, 1, 1.5, 2.5, 4, 8), (1, 0.97))))
_PRIOR_MEAN, _PRIOR_SD = 1.0, 3.0
# A threshold that keeps four times as many detections is worth half the chance.
_WORTH = 0.5
_FLOORS, _POINTS = 20, 100


@dataclass(frozen=True)
class NextRound:
    reach: int  # draw among so many detections, from the highest score down
    chance: float | None  # of a first or a lower threshold; unknown before any answer


def ranks_of(scores: Floats) -> Integers:
    """For scores that are sorted from the highest down: how many are as high or higher."""
    return np.asarray(np.searchsorted(-scores, -scores, side="right"), dtype=np.int64)


def plan(
    scores: Floats, fresh: Flags, rounds: Sequence[DetectionRound], size: int, precision: float
) -> NextRound | None:
    """`scores` are sorted from the highest down. None where more labels can gain nothing."""
    verdict = verdict_of(rounds, precision, CONFIDENCE)
    if verdict.kept == len(scores) or not fresh.any():
        return None
    if not any(each.answered.any() for each in rounds):
        return NextRound(len(scores), None)
    middle, ranks = float(np.median(scores)), ranks_of(scores)
    beliefs = _beliefs(rounds, middle)
    wrong = np.concatenate([each.ranks[~each.right] for each in rounds])
    first = max(fewest_kept(len(scores)), verdict.kept + 1, int(fresh.argmax()) + 1)
    # The smallest pool that fills the sheet is checked whole, so it deserves a try of its own.
    whole = int(np.searchsorted(np.cumsum(fresh), size, side="right"))
    tried = np.append(np.geomspace(first, len(scores), _FLOORS).round(), max(first, whole))
    # Under each curve, the share of errors down to each of some evenly spread places in the pool.
    pool, likely = scores[fresh], beliefs > 1e-4
    places = np.unique(np.geomspace(1, len(pool), _POINTS).round()).astype(np.int64)
    errors = 1 - _right(pool[places - 1], middle, _CURVES[likely])
    shares = (np.cumsum(errors * np.diff(places, prepend=0), axis=1) / places).clip(0, 1)
    plans = []
    for reach in np.unique(ranks[tried.astype(np.int64) - 1]).tolist():
        among = int(fresh[:reach].sum())
        drawn = min(size, among)
        fatal = int(too_many(reach, precision) - (wrong <= reach).sum())
        risk = SHARE_OF_RISK * verdict.risk_left
        allowed = drawn if fatal > among else most_caught(among, drawn, max(0, fatal), risk)
        error = shares[:, np.searchsorted(places, among)]
        chance = beliefs[likely] @ special.bdtr(allowed, drawn, error) if allowed >= 0 else 0
        plans.append(NextRound(reach, float(chance)))
    return max(
        plans,
        key=lambda each: (each.chance or 0) * (each.reach**_WORTH - verdict.kept**_WORTH),
    )


def _beliefs(rounds: Sequence[DetectionRound], middle: float) -> Floats:
    scores = np.concatenate([each.scores[each.answered] for each in rounds])
    right = np.concatenate([each.right[each.answered] for each in rounds])
    chances = _right(scores, middle, _CURVES).clip(1e-9, 1 - 1e-9)
    fit = np.log(np.where(right, chances, 1 - chances)).sum(axis=1)
    return np.asarray(special.softmax(fit - ((_CURVES[:, 0] - _PRIOR_MEAN) / _PRIOR_SD) ** 2 / 2))


def _right(scores: Floats, middle: float, curves: Floats) -> Floats:
    """Under each curve, the chance that each detection is right."""
    level, slope, ceiling = curves.T[:, :, None]
    return np.asarray(ceiling * expit(level + slope * (logit(scores, 1e-4) - logit(middle, 1e-4))))


def fewest_to_prove(detections: int, precision: float) -> int:
    """The size of a first round that keeps every detection, if all its answers are yes."""
    fatal, risk = int(too_many(detections, precision)), SHARE_OF_RISK * (1 - CONFIDENCE)
    sizes = range(1, detections + 1)
    return 1 + bisect_left(sizes, 0, key=lambda size: most_caught(detections, size, fatal, risk))
