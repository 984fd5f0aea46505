"""Activity over the day, and the overlap of two classes (Ridout and Linkie 2009).

The defaults are those of the R package overlap. Events come as counts in `BINS` times of day, with
a row for each survey.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from burstcal.stats.arrays import Floats, Integers

BINS = 288
# With fewer events, a curve and an overlap are mostly noise.
FEWEST_EVENTS = 20
_DAY = 86_400
# Below this many events in the smaller sample the overlap is Δ1, which smooths less; else Δ4.
_SMALL_SAMPLE, _SHARPER = 50, 0.8
_MOMENTS = (1, 2, 3)
_CONCENTRATIONS = np.geomspace(1e-4, 345, 2000)
_ANGLES = 2 * np.pi * np.arange(BINS) / BINS

Singles = NDArray[np.float32]


def time_of_day(seconds: Integers) -> Integers:
    """The nearest bin."""
    return (seconds * BINS + _DAY // 2) // _DAY % BINS


@dataclass(frozen=True)
class Curves:
    """Survey by bin."""

    events: Floats  # by survey
    density: Singles  # each row sums to 1
    sharper: Singles
    weights: Singles  # the share of the events, over the density

    @classmethod
    def of(cls, counts: NDArray[np.number]) -> "Curves":
        """A survey with no event counts as even over the day."""
        events = counts.sum(axis=1, dtype=np.float64)
        shares = np.where(events[:, None] > 0, counts / events.clip(1)[:, None], 1 / BINS)
        moments = np.fft.rfft(shares)
        kernel = _kernel_concentration(np.abs(moments), events)
        density, sharper = (_smoothed(moments, kernel / adjust) for adjust in (1, _SHARPER))
        return cls(events, density, sharper, (shares / density).astype(np.float32))

    def per_hour(self, steps: int) -> Floats:
        """The density at `steps` even times from midnight, with an area of 1 over 24 hours."""
        return self.density[:, :: BINS // steps].astype(np.float64) * BINS / 24

    def overlap(self, other: "Curves") -> Floats:
        """By survey."""
        common = np.minimum(self.density, other.density)
        found = np.vecdot(common, self.weights + other.weights).astype(np.float64) / 2
        small = np.minimum(self.events, other.events) < _SMALL_SAMPLE
        found[small] = np.minimum(self.sharper[small], other.sharper[small]).sum(axis=1)
        return np.asarray(found)


def _kernel_concentration(lengths: Floats, events: Floats) -> Floats:
    """Taylor's (2008) rule, for the largest concentration that any of the first moments implies."""
    implied = [
        np.interp(lengths[:, k], _moment_lengths(k), _CONCENTRATIONS, right=0) for k in _MOMENTS
    ]
    # All at one time of day is beyond the table, and as concentrated as can be.
    kappa = np.where(np.any(implied, axis=0), np.max(implied, axis=0), _CONCENTRATIONS[-1])
    roughness = 3 * kappa**2 * special.ive(2, 2 * kappa) / special.ive(0, kappa) ** 2
    return np.asarray((events * roughness / (4 * np.sqrt(np.pi))) ** 0.4)


@cache
def _moment_lengths(order: int) -> Floats:
    return np.asarray(special.ive(order, _CONCENTRATIONS) / special.ive(0, _CONCENTRATIONS))


def _smoothed(moments: NDArray[np.complex128], concentration: Floats) -> Singles:
    kernel = np.exp(concentration[:, None] * (np.cos(_ANGLES) - 1))
    density = np.fft.irfft(moments * np.fft.rfft(kernel), BINS) / kernel.sum(axis=1, keepdims=True)
    return np.asarray(density.clip(1e-12), dtype=np.float32)
