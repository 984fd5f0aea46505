"""Totals with intervals that stay valid when the model is wrong (prediction-powered)."""

from dataclasses import dataclass

import numpy as np

from burstcal.stats.arrays import Flags, Floats, normal_quantile


@dataclass(frozen=True)
class Totals:
    estimate: Floats
    lower: Floats
    upper: Floats

    def widened(self, fall: Floats, rise: Floats) -> "Totals":
        return Totals(self.estimate, self.lower - fall, self.upper + rise)

    def within(self, confirmed: Floats, possible: Floats) -> "Totals":
        """Labels from outside the sample cannot steer the estimate, but they do bound it."""
        parts = (self.estimate, self.lower, self.upper)
        return Totals(*(part.clip(confirmed, possible) for part in parts))


def totals(
    elsewhere: Floats, probability: Floats, truth: Flags, weights: Floats, confidence: float
) -> Totals:
    """By class. `elsewhere` sums the probabilities outside the sample; the rest is held out.

    `unseen` is what one more error in the sample would add. Without it, a rare class with no
    error seen would get a narrow interval.
    """
    residual, confirmed = truth - probability, truth.sum(axis=0)
    estimate = confirmed + elsewhere + (weights - 1) @ residual
    unseen = weights.max() - 1
    half = normal_quantile(confidence) * np.sqrt(
        (weights * (weights - 1)) @ residual**2 + unseen**2
    )
    centre = np.maximum(estimate, confirmed)
    return Totals(centre, np.maximum(estimate - half, confirmed), centre + unseen + half)
