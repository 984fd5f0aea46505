"""An exact test of every threshold at once, on a simple random sample from a known pool.

Line up the pool's errors from the highest score down. A threshold that misses its precision has
at least the first j of them above it, and j is known, since all the scores are. The number of
those j that the sample caught is a hypergeometric walk in j, wherever the errors lie. So the
chance that any bad threshold passes is at most the chance that this walk touches a boundary.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from burstcal.stats.arrays import Flags, Floats, Integers

_BISECTIONS = 10
# With more steps than this, calibrating the boundary takes seconds. Bonferroni's is valid too.
_MOST_CALIBRATED = 120
# In a small sample, one more error allowed in the whole pool is worth more than the scan.
_ALWAYS_ALLOWED = 2


@dataclass(frozen=True)
class Boundary:
    """Having caught e errors rules out `steps[e]` or more."""

    steps: tuple[int, ...]
    risk: float  # that anything is ruled out wrongly

    def rules_out(self, errors: Integers, caught: Integers) -> Flags:
        steps = np.array([*self.steps, np.inf])
        return np.asarray(errors >= steps[np.minimum(caught, len(self.steps))])


def too_many(selected: ArrayLike, precision: float) -> Integers:
    """The fewest errors with which so many detections miss the precision.

    >>> too_many([9, 10, 100], 0.9).tolist()
    [1, 2, 11]
    """
    return np.asarray(np.floor(np.multiply(selected, 1 - precision) + 1e-7) + 1, dtype=np.int64)


@lru_cache(maxsize=4096)
def boundary(pool: int, drawn: int, errors: int, risk: float) -> Boundary:
    """For claims about at most so many errors, within this risk.

    >>> found = boundary(10_000, 50, 1001, 0.04)
    >>> len(found.steps), found.steps[-1], found.risk <= 0.04
    (2, 1001, True)
    """
    errors = min(errors, pool)
    allowed = most_caught(pool, drawn, errors, risk)
    if allowed < 0:
        return Boundary((), 0.0)
    if allowed > _MOST_CALIBRATED:
        return Boundary(tuple(_steps(pool, drawn, errors, risk / (allowed + 1)).tolist()), risk)

    def at(level: float) -> Boundary:
        steps = _steps(pool, drawn, errors, level).tolist()
        steps += [errors] * (min(allowed, _ALWAYS_ALLOWED) + 1 - len(steps))
        return Boundary(tuple(steps), _chance_of_touching(pool, drawn, steps))

    valid, invalid = 0.0, risk
    if (best := at(risk)).risk <= risk:
        return best
    best = at(valid)
    for _ in range(_BISECTIONS):
        middle = (valid + invalid) / 2
        if (found := at(middle)).risk <= risk:
            valid, best = middle, found
        else:
            invalid = middle
    return best


def most_caught(pool: int, drawn: int, errors: int, risk: float) -> int:
    """How many a sample may catch, and still rule out so many errors in one test. -1 for none."""
    caught = np.arange(min(drawn, errors))
    return int((np.cumsum(_mass(caught, pool, errors, drawn)) <= risk).sum()) - 1


def _steps(pool: int, drawn: int, errors: int, level: float) -> Integers:
    caught = np.arange(most_caught(pool, drawn, errors, level) + 1)
    failing, passing = caught, np.full(len(caught), errors)
    while (passing - failing > 1).any():
        middle = (failing + passing) // 2
        passes = np.tril(_mass(caught, pool, middle[:, None], drawn)).sum(axis=1) <= level
        failing, passing = np.where(passes, failing, middle), np.where(passes, middle, passing)
    return np.asarray(passing, dtype=np.int64)


def _chance_of_touching(pool: int, drawn: int, steps: list[int]) -> float:
    caught = np.arange(len(steps))
    alive, chance, done = (caught == 0).astype(np.float64), 0.0, 0
    for allowed, step in enumerate(steps):
        so_far = caught[:, None]
        alive = alive @ _mass(caught - so_far, pool - done, step - done, drawn - so_far)
        chance += float(alive[: allowed + 1].sum())
        alive[: allowed + 1], done = 0, step
    return chance


def _mass(caught: ArrayLike, pool: int, errors: ArrayLike, drawn: ArrayLike) -> Floats:
    """The hypergeometric mass function. scipy's takes time in proportion to the pool."""
    ways = _log_ways(errors, caught) + _log_ways(
        pool - np.asarray(errors), np.subtract(drawn, caught)
    )
    return np.asarray(np.exp(ways - _log_ways(pool, np.minimum(drawn, pool))))


def _log_ways(among: ArrayLike, chosen: ArrayLike) -> Floats:
    n, k = np.asarray(among), np.asarray(chosen)
    inside = np.clip(k, 0, n)
    ways = -np.log1p(n) - special.betaln(inside + 1, n - inside + 1)
    return np.asarray(np.where(k == inside, ways, -np.inf))
