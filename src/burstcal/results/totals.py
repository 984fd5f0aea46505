"""Totals with intervals that stay valid when the model is wrong (prediction-powered)."""

from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Flags, Floats, normal_quantile

# The model and the sample count equally where they are this many standard errors apart.
_EVEN_AT = 2.0


@dataclass(frozen=True)
class Totals:
    estimate: Floats
    lower: Floats
    upper: Floats

    def widened(self, fall: Floats, rise: Floats) -> "Totals":
        return Totals(self.estimate, self.lower - fall, self.upper + rise)

    def within(self, confirmed: Floats, possible: Floats) -> "Totals":
        """Labels from outside the sample cannot steer the interval, but they do bound it."""
        parts = (self.estimate, self.lower, self.upper)
        return Totals(*(part.clip(confirmed, possible) for part in parts))


def totals(
    elsewhere: Floats,
    probability: Floats,
    truth: Flags,
    weights: Floats,
    confidence: float,
    expected: Floats | None = None,
) -> Totals:
    """By class. `elsewhere` sums the probabilities outside the sample; the rest is held out.

    `unseen` is what one more error in the sample would add. Without it, a rare class with no
    error seen would get a narrow interval.

    The corrected sum is unbiased but noisy. So the estimate is `expected`, the labels plus the
    model's expectation of the rest, and moves to the corrected sum as the sample contradicts that.
    NaN in `expected` stands for a class with no model.
    """
    residual, confirmed = truth - probability, truth.sum(axis=0)
    corrected = confirmed + elsewhere + (weights - 1) @ residual
    unseen = weights.max() - 1
    error = np.sqrt((weights * (weights - 1)) @ residual**2 + unseen**2)
    half, centre = normal_quantile(confidence) * error, np.maximum(corrected, confirmed)
    lower, upper = np.maximum(corrected - half, confirmed), centre + unseen + half
    gap = np.nan_to_num((corrected if expected is None else expected) - corrected)
    trust = 1 / (1 + (gap / (_EVEN_AT * error + 1e-9)) ** 4)
    return Totals((corrected + trust * gap).clip(lower, upper), lower, upper)
