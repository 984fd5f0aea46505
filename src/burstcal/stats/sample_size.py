"""How many labels a recalibration, or a validation, needs."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from burstcal.stats.arrays import Floats, logit, normal_quantile

_Z = 1.96  # as Riley et al. round it


def chance_within(n: ArrayLike, *, slope: float, spread: float, tolerance: float) -> Floats:
    """The chance that Platt scaling on n labels leaves a held-out slope within `tolerance` of 1.

    The fitted slope b is taken as normal around the raw `slope` k, with error spread/√n. The
    held-out slope is k/b.

    >>> round(float(chance_within(1000, slope=1.667, spread=3.414, tolerance=0.1)), 2)
    0.88
    """
    precision = abs(slope) * np.sqrt(np.asarray(n, dtype=np.float64)) / spread
    above, below = tolerance / (1 - tolerance), -tolerance / (1 + tolerance)
    return np.asarray(special.ndtr(above * precision) - special.ndtr(below * precision))


def labels_for_chance(chance: float, *, slope: float, spread: float, tolerance: float) -> int:
    """The fewest labels at which `chance_within` reaches `chance`."""
    too_few = 0
    enough = math.ceil(
        (normal_quantile(chance) * spread * (1 + tolerance) / slope / tolerance) ** 2
    )
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if chance_within(middle, slope=slope, spread=spread, tolerance=tolerance) >= chance:
            enough = middle
        else:
            too_few = middle
    return enough


def riley_slope(probability: ArrayLike, weights: ArrayLike | None = None, *, width: float) -> int:
    """Rows for a 95% interval of this width on the slope (Riley et al. 2021)."""
    q = np.clip(np.asarray(probability, dtype=np.float64), 1e-15, 1 - 1e-15)
    w = None if weights is None else np.asarray(weights, dtype=np.float64)
    i0, i1, i2 = (np.average(logit(q) ** k * q * (1 - q), weights=w) for k in range(3))
    return math.ceil(i0 / ((width / 2 / _Z) ** 2 * (i0 * i2 - i1**2)))


def riley_observed_expected(*, prevalence: float, width: float) -> int:
    """Rows for a 95% interval of this width on observed/expected (Riley et al. 2021)."""
    return math.ceil((1 - prevalence) / (prevalence * (math.asinh(width / 2) / _Z) ** 2))


def riley_auc(*, auc: float, prevalence: float, width: float) -> int:
    """Rows for a 95% interval of this width on the AUC (Riley et al. 2021)."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    scale = auc * (1 - auc) / (prevalence * (1 - prevalence) * (width / 2 / _Z) ** 2)
    # The root of N² = scale·(1 + (N/2 - 1)·shape).
    half = scale * shape / 4
    return math.ceil(half + math.sqrt(half**2 + scale * (1 - shape)))
