"""From a figure in each plausible survey to its estimate and interval."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from burstcal.stats.arrays import Floats

LEVEL = 0.95
SURVEYS = 400


def interval(values: NDArray[Any]) -> Floats:
    """The median, the lower and the upper end, over the first axis. Each is one of the values."""
    ordered, last = np.sort(values, axis=0), len(values) - 1
    tail = int(last * (1 - LEVEL) / 2)
    return np.asarray(ordered[[last // 2, tail, last - tail]], dtype=np.float64)


def resampled_interval(values: Floats, resampled: Floats) -> Floats:
    """With ends from the surveys' bootstrap samples, less the bias that resampling brings."""
    middle = interval(values)[0]
    _, lower, upper = interval(resampled - resampled.mean(axis=0) + values.mean(axis=0))
    return np.array([middle, np.minimum(lower, middle), np.maximum(upper, middle)])
