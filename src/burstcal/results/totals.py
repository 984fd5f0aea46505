"""The totals of the classes: the posterior's, and their check by the random answers.

The check is prediction-powered, so it stays valid when the model is wrong.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from burstcal.posterior.plausible import SURVEYS, Chances, interval, plausible_totals
from burstcal.results.summary import Total
from burstcal.stats.arrays import Flags, Floats, normal_quantile
from burstcal.survey.profile import CUT

CHECKED, UNCHECKED = "model and labels", "the model's expectation"
BY_LABELS, CONFIRMED_ONLY = "labels alone", "confirmed only"
MOSTLY_MISSED = "labels alone: the classifier mostly misses it"
# Where high scores find so much less of a class than of all, the model has little to go by.
_MISSED_BELOW = 1 / 8


@dataclass(frozen=True)
class Totals:
    estimate: Floats
    lower: Floats
    upper: Floats

    def widened(self, fall: Floats, rise: Floats) -> "Totals":
        return Totals(self.estimate, self.lower - fall, self.upper + rise)

    def within(self, confirmed: NDArray[Any], possible: NDArray[Any]) -> "Totals":
        """Labels from outside the sample cannot steer the interval, but they do bound it."""
        parts = (self.estimate, self.lower, self.upper)
        return Totals(*(part.clip(confirmed, possible) for part in parts))


def totals(
    elsewhere: Floats,
    probability: Floats,
    truth: Flags | Floats,
    weights: Floats,
    confidence: float,
) -> Totals:
    """By class. `elsewhere` sums the probabilities outside the sample; the rest is held out.

    `unseen` is what one more error in the sample would add. Without it, a rare class with no
    error seen would get a narrow interval.
    """
    residual, confirmed = truth - probability, truth.sum(axis=0)
    corrected = confirmed + elsewhere + (weights - 1) @ residual
    unseen = weights.max() - 1
    error = np.sqrt((weights * (weights - 1)) @ residual**2 + unseen**2)
    half, centre = normal_quantile(confidence) * error, np.maximum(corrected, confirmed)
    lower, upper = np.maximum(corrected - half, confirmed), centre + unseen + half
    return Totals(centre, lower, upper)


def with_posterior(
    check: Total,
    chances: Chances,
    confidence: float,
    seed: int,
    *,
    is_off: bool = False,
    usual_recall: float = 0.0,
) -> Total:
    """`check` has the figures of the random answers. They stand if they contradict the model.

    They do if they rule out its whole interval or, where its probabilities are off, its estimate.
    `usual_recall` is that of the scores from 0.8 up, over all classes.
    """
    check = replace(check, design_lower=check.lower, design_upper=check.upper)
    if check.basis == UNCHECKED:
        return replace(check, estimate=chances.expected)
    if check.basis != CHECKED or check.lower is None or check.upper is None:
        return check
    lower = upper = 0.0
    # The chance of any is at most the number expected, so most of a long list needs no draws.
    if chances.expected > (1 - confidence) / 2:
        _, lower, upper = interval(plausible_totals(chances, SURVEYS, seed), confidence).tolist()
    mean, found = chances.expected, chances.probability[chances.score >= CUT].sum()
    is_missed = found < _MISSED_BELOW * usual_recall * mean
    if is_missed and chances.confirmed.any() and check.upper > 2 * upper:
        return replace(check, basis=MOSTLY_MISSED)
    least, most = (mean, mean) if is_off else (lower, upper)
    if least > check.upper + 0.5 or most < check.lower - 0.5:
        return replace(check, basis=BY_LABELS)
    return replace(check, estimate=mean, lower=min(lower, mean), upper=max(upper, mean))
