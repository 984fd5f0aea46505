"""Independent events: records that start long enough after the last one that was kept."""

import math

import numpy as np

from burstcal.errors import InputError
from burstcal.posterior.plausible import Records, Sequences
from burstcal.stats.arrays import Flags, Integers


def require_independence(minutes: float) -> None:
    if not 0 <= minutes < math.inf:
        raise InputError(
            f"--independence-minutes is {minutes}. Give a number from 0 up, such as 30."
        )


def events_among(records: Records, sequences: Sequences, minutes: float) -> Records:
    place = records.survey * sequences.n_sites + sequences.site[records.row]
    return records.take(independent(place, sequences.seconds[records.row], minutes))


def independent(group: Integers, seconds: Integers, minutes: float) -> Flags:
    """For records by group and then by time. This is camtrapR's `lastIndependentRecord`.

    >>> independent(np.array([0, 0, 0, 1]), np.array([0, 20, 40, 41]) * 60, 30).tolist()
    [True, False, True, True]
    """
    if not minutes or not len(group):
        return np.ones(len(group), dtype=bool)
    pause = min(math.ceil(60 * minutes), int(np.ptp(seconds)) + 1)
    steps = np.diff(seconds, prepend=0).clip(0, pause)
    steps[np.diff(group, prepend=group[0] - 1) != 0] = pause
    clock, kept = steps.cumsum(), np.append(steps == pause, True)
    # A record after a long pause is kept whatever came before. Follow on from those.
    last = np.flatnonzero(kept[:-1] & ~kept[1:])
    while len(last):
        following = clock.searchsorted(clock[last] + pause)
        last = following[~kept[following]]
        kept[last] = True
    return kept[:-1]
