"""Independent events: records that start long enough after the last one that was kept."""

import math

import numpy as np

from burstcal.errors import Cure, InputError
from burstcal.stats.arrays import Flags, Integers


def require_independence(minutes: float) -> None:
    if not 0 <= minutes < math.inf:
        raise InputError(
            f"The time between events is {minutes} minutes.",
            Cure("Give a number from 0 up, such as 30", option="independence_minutes"),
        )


def independent(group: Integers, seconds: Integers, minutes: float) -> Flags:
    """For records sorted by group and time. This is camtrapR's `lastIndependentRecord`.

    >>> independent(np.array([0, 0, 0, 1]), np.array([0, 20, 40, 41]) * 60, 30).tolist()
    [True, False, True, True]
    """
    if not minutes or not len(group):
        return np.ones(len(group), dtype=bool)
    span = int(np.ptp(seconds)) + 1
    pause = min(math.ceil(60 * minutes), span)
    # One clock for all groups, on which each begins well after the one before it has ended.
    clock = group * np.int64(2 * span)
    clock += seconds
    kept = np.ones(len(clock) + 1, dtype=bool)
    np.greater_equal(clock[1:], clock[:-1] + pause, out=kept[1:-1])
    # A record after a long pause is kept whatever came before. Follow on from those.
    last = np.flatnonzero(kept[:-1] & ~kept[1:])
    while len(last):
        following = clock.searchsorted(clock[last] + pause)
        last = following[~kept[following]]
        kept[last] = True
    return kept[:-1]
