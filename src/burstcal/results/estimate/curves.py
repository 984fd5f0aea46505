"""Activity over the day, and the overlap of two classes (Ridout and Linkie 2009).

The defaults are those of the R package overlap. Events come as counts in even bins of the day, with
a row for each survey.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy import fft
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

Singles = NDArray[np.float32]


def time_of_day(seconds: Integers, bins: int = BINS) -> Integers:
    """The nearest bin."""
    return (seconds * bins + _DAY // 2) // _DAY % bins


@dataclass(frozen=True)
class Curves:
    """Survey by bin."""

    events: Floats  # by survey, as is the next
    concentration: Floats  # of the kernel
    shares: Singles

    @classmethod
    def of(cls, counts: NDArray[np.number]) -> "Curves":
        """A survey with no event counts as even over the day."""
        events, bins = counts.sum(axis=1, dtype=np.float64), counts.shape[1]
        shares = np.where(events[:, None] > 0, counts / events.clip(1)[:, None], 1 / bins)
        angles = np.outer(_angles(bins), range(max(_MOMENTS) + 1))
        lengths = np.hypot(shares @ np.cos(angles), shares @ np.sin(angles))
        return cls(events, _kernel_concentration(lengths, events), shares.astype(np.float32))

    @cached_property
    def density(self) -> Singles:
        """Each row sums to 1."""
        return _smoothed(self.shares, self.concentration)

    @cached_property
    def sharper(self) -> Singles:
        return _smoothed(self.shares, self.concentration / _SHARPER)

    @cached_property
    def weights(self) -> Singles:
        return self.shares / self.density

    def per_hour(self, steps: int) -> Floats:
        """The density at `steps` even times from midnight, with an area of 1 over 24 hours."""
        bins = self.shares.shape[1]
        return np.asarray(self.density[:, :: bins // steps] * bins / 24, dtype=np.float64)

    def overlap(self, other: "Curves") -> Floats:
        """By survey."""
        small = np.minimum(self.events, other.events) < _SMALL_SAMPLE
        by_area = np.minimum(self.sharper, other.sharper).sum(axis=1) if small.any() else 0
        if small.all():
            return np.asarray(by_area, dtype=np.float64)
        common = np.minimum(self.density, other.density)
        at_events = np.vecdot(common, self.weights) + np.vecdot(common, other.weights)
        return np.asarray(np.where(small, by_area, at_events / 2), dtype=np.float64)


def _angles(bins: int) -> Floats:
    return np.linspace(0, 2 * np.pi, bins, endpoint=False)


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


def _smoothed(shares: Singles, concentration: Floats) -> Singles:
    bins = shares.shape[1]
    # The floor keeps clear of numbers so small that they are slow to work with.
    exponent = np.outer(concentration, np.cos(_angles(bins)) - 1).clip(-30)
    kernel = np.exp(exponent, dtype=np.float32)
    density = fft.irfft(fft.rfft(shares) * fft.rfft(kernel), bins) / kernel.sum(axis=1)[:, None]
    return np.asarray(density.clip(1e-9), dtype=np.float32)
