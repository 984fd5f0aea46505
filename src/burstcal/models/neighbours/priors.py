"""What both halves of the second stage are fitted to, and how a survey scales their priors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from burstcal.models.neighbours.features import Rates
from burstcal.models.neighbours.records import Neighbours
from burstcal.stats.arrays import Flags, Floats

# The share of a prior's standard deviation that stays where its pattern does not show.
_BENEFIT_OF_DOUBT = 0.3
PINNED = 1e-4  # of a prior's standard deviation: its coefficient then stays at the mean


@dataclass(frozen=True)
class Taught:
    """Arrays follow the sequences of `neighbours`."""

    neighbours: Neighbours
    truth: Floats
    weights: Floats
    random: Flags
    rates: Rates


def scaled_priors(
    priors: dict[str, tuple[float, float]], names: Sequence[str], strength: dict[str, float]
) -> tuple[Floats, Floats]:
    """Means and standard deviations. A `strength` runs from 0 to 1, which is the default."""
    mean, sd = np.array([priors[name] for name in names]).T
    scale = np.array([strength.get(name, 1.0) for name in names])
    return mean * scale, sd * (_BENEFIT_OF_DOUBT + (1 - _BENEFIT_OF_DOUBT) * scale)
