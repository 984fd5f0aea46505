"""How often chance alone would give a count, where some rows are drawn from many."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from burstcal.stats.arrays import Floats, Integers

# The chi-square approximation needs about this many in each group.
_LEAST_EXPECTED = 5


def at_least(found: ArrayLike, marked: ArrayLike, drawn: int, among: int) -> Floats:
    """The chance of `found` or more of the `marked` rows among those drawn.

    It is the binomial tail that bounds the hypergeometric one, so it errs on the high side.

    >>> round(float(at_least(3, 3, 10, 100)), 6)
    0.001
    """
    trials, other = np.minimum(marked, drawn), np.maximum(marked, drawn)
    return np.asarray(special.bdtrc(np.asarray(found) - 1, trials, other / max(1, among)))


def either_way(found: Integers, marked: Integers, drawn: int, among: int) -> Floats:
    """The chance of a count as far out as `found`, on either side."""
    if 2 * drawn > among:  # the bound is tighter for the rows that were left
        found, drawn = marked - found, among - drawn
    trials, other = np.minimum(marked, drawn), np.maximum(marked, drawn)
    at_most = special.bdtr(found, trials, other / among)
    return np.asarray(2 * np.minimum(at_most, at_least(found, marked, drawn, among)))


def as_uneven(found: Integers, sizes: Integers) -> float:
    """The chance of a draw that fits the groups as badly. Small neighbours are joined."""
    drawn, among = int(found.sum()), int(sizes.sum())
    least = _LEAST_EXPECTED * among / max(1, min(drawn, among - drawn))
    starts, before = [0], 0
    for at, reach in enumerate(np.cumsum(sizes).tolist()):
        if min(reach - before, among - reach) >= least:
            starts.append(at + 1)
            before = reach
    if len(starts) < 2:
        return 1.0
    expected = np.add.reduceat(sizes, starts) * drawn / among
    misfit = ((np.add.reduceat(found, starts) - expected) ** 2 / expected).sum()
    return float(special.chdtrc(len(starts) - 1, misfit * (among - 1) / (among - drawn)))
