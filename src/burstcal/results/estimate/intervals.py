"""From a figure in each plausible survey to its estimate and interval."""

import numpy as np
from scipy import special

from burstcal.posterior.plausible import LEVEL, interval
from burstcal.stats.arrays import Floats


def share_interval(part: Floats, whole: Floats) -> Floats:
    """Of one count over another. NaN where most surveys have none of the second."""
    some = whole > 0
    if some.mean() < 0.5:
        return np.full(3, np.nan)
    _, lower, upper = interval(part[some] / whole[some])
    return np.array([np.clip(part.sum() / whole.sum(), lower, upper), lower, upper])


def resampled_interval(values: Floats, resampled: Floats) -> Floats:
    """With ends from the surveys' bootstrap samples, less the bias that resampling brings."""
    middle = interval(values)[0]
    _, lower, upper = interval(resampled - resampled.mean(axis=0) + values.mean(axis=0))
    return np.array([middle, np.minimum(lower, middle), np.maximum(upper, middle)])


def mixture_interval(means: Floats, errors: Floats) -> Floats:
    """The two ends for a figure that has a normal error of its own in each survey."""
    tails = np.array([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    own = means + special.ndtri(tails)[:, None] * errors
    low, high = own.min(axis=1), own.max(axis=1)
    while (high - low).max() > 1e-4:
        middle = (low + high) / 2
        is_below = special.ndtr((middle[:, None] - means) / errors).mean(axis=1) < tails
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return np.asarray((low + high) / 2)
