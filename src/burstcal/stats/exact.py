"""Thresholds whose stated confidence is exact, for independent rows.

Precision: every threshold is tried and the lowest that passes is kept. Each is tested at a level
gamma, chosen so that the chance of any pass is at most 1 - confidence when the precision lies
just under the target everywhere, which is the worst case.

Recall: the threshold is an order statistic of the positives' scores.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from burstcal.stats.arrays import Floats, Integers

_BISECTIONS = 20
# With more errors than this to allow for, calibrating gamma takes seconds and moves the
# threshold little, so the Bonferroni level serves. It is valid too.
_MOST_CALIBRATED_ERRORS = 1000
_MOST_ROWS = 10**9


@dataclass(frozen=True)
class Scan:
    """The outcome of `exact_scan`. Without a threshold, the counts and the bound are 0."""

    threshold: float | None
    selected: int
    errors: int
    lower_bound: float
    gamma: float


def exact_scan(
    scores: ArrayLike, correct: ArrayLike, *, precision: float, confidence: float
) -> Scan:
    """Find the lowest score at or above which the precision reaches its target.

    >>> exact_scan([0.9] * 70 + [0.2] * 30, [1] * 70 + [0] * 30, precision=0.95, confidence=0.95
    ... ).threshold
    0.9
    """
    thresholds, selected, errors = tally(scores, correct)
    n_rows = int(selected[-1]) if selected.size else 0
    gamma = scan_level(n_rows, precision=precision, confidence=confidence)
    hopeful = np.flatnonzero(errors <= (1 - precision) * selected + 1)
    passing = hopeful[special.bdtr(errors[hopeful], selected[hopeful], 1 - precision) <= gamma]
    if not passing.size:
        return Scan(None, 0, 0, 0.0, gamma)
    lowest = passing[-1]
    kept, wrong = int(selected[lowest]), int(errors[lowest])
    bound = float(precision_lower_bound(kept - wrong, kept, gamma))
    return Scan(float(thresholds[lowest]), kept, wrong, bound, gamma)


def tally(scores: ArrayLike, correct: ArrayLike) -> tuple[Floats, Integers, Integers]:
    """The distinct scores from the highest down, and the rows and errors at or above each."""
    values, right = np.asarray(scores, dtype=np.float64), np.asarray(correct, dtype=bool)
    if values.ndim != 1 or values.shape != right.shape or np.isnan(values).any():
        raise ValueError("scores and correct must be vectors of one length, without NaN")
    distinct, rows = np.unique(values, return_counts=True)
    wrong = np.sort(values[~right])
    errors = wrong.size - np.searchsorted(wrong, distinct[::-1])
    return distinct[::-1], np.cumsum(rows[::-1], dtype=np.int64), errors.astype(np.int64)


@lru_cache(maxsize=8192)
def scan_level(n_rows: int, *, precision: float, confidence: float) -> float:
    """The level gamma at which a scan over `n_rows` rows tests each threshold.

    >>> round(scan_level(1000, precision=0.95, confidence=0.95), 5)
    0.00819
    """
    if not (0 < precision <= 1 and 0 < confidence < 1):
        raise ValueError("precision must be in (0, 1] and confidence in (0, 1)")
    delta, allowed = 1 - confidence, math.ceil((1 - precision) * n_rows)
    if allowed > _MOST_CALIBRATED_ERRORS:
        return delta / allowed
    if false_pass_chance(n_rows, precision=precision, level=delta) <= delta:
        return delta
    valid, invalid = delta / (allowed + 1), delta
    for _ in range(_BISECTIONS):
        middle = (valid + invalid) / 2
        if false_pass_chance(n_rows, precision=precision, level=middle) <= delta:
            valid = middle
        else:
            invalid = middle
    return valid


def checkpoints(n_rows: int, *, precision: float, level: float) -> Integers:
    """For 0, 1, 2... errors, the fewest rows that pass at `level`, as far as `n_rows` reach."""
    rate = 1 - precision
    errors = np.arange(n_rows if level >= 0.5 else min(n_rows, math.ceil(rate * n_rows)))
    errors = errors[special.bdtr(errors, n_rows, rate) <= level]
    failing, passing = errors, np.full(errors.size, n_rows)
    while (passing - failing > 1).any():
        middle = (failing + passing) // 2
        passes = special.bdtr(errors, middle, rate) <= level
        failing, passing = np.where(passes, failing, middle), np.where(passes, middle, passing)
    return passing.astype(np.int64)


def false_pass_chance(n_rows: int, *, precision: float, level: float) -> float:
    """The chance that a scan at `level` passes anywhere on a flat curve exactly at the target."""
    steps = np.diff(checkpoints(n_rows, precision=precision, level=level), prepend=0).tolist()
    added_errors = {rows: _binomial(rows, 1 - precision) for rows in set(steps)}
    # Before checkpoint e, alive[i] is the chance of e + i errors and no pass so far.
    alive, chance = np.ones(1), 0.0
    for done, rows in enumerate(steps):
        alive = np.convolve(alive, added_errors[rows])[: len(steps) - done]
        chance += float(alive[0])
        alive = alive[1:]
        if not alive.size:
            break
    return chance


def _binomial(trials: int, rate: float) -> Floats:
    """The binomial mass function, without the upper tail that no float sum could feel."""
    mean = trials * rate
    hits = np.arange(min(trials, int(mean + 10 * math.sqrt(mean)) + 15) + 1)
    ways = -special.betaln(hits + 1, trials - hits + 1) - math.log(trials + 1)
    mass: Floats = np.exp(ways + hits * math.log(rate) + (trials - hits) * math.log1p(-rate))
    return mass


def precision_lower_bound(correct: ArrayLike, selected: ArrayLike, level: float) -> Floats:
    """The one-sided Clopper-Pearson bound that is too high with chance at most `level`.

    >>> round(float(precision_lower_bound(59, 59, 0.05)), 4)
    0.9505
    """
    right, rows = np.asarray(correct, dtype=np.float64), np.asarray(selected, dtype=np.float64)
    bound = special.betaincinv(np.where(right > 0, right, 1), rows - right + 1, level)
    return np.where(right > 0, bound, 0.0)


def recall_rank(n_positives: int, *, recall: float, confidence: float) -> int:
    """The rank, from the lowest, of the positive whose score keeps the recall; 0 if too few.

    >>> [recall_rank(m, recall=0.95, confidence=0.95) for m in (58, 59, 300)]
    [0, 1, 9]
    """
    lost = np.arange(n_positives)
    return int(np.count_nonzero(special.bdtr(lost, n_positives, 1 - recall) <= 1 - confidence))


def positives_needed(*, recall: float, confidence: float) -> int:
    """The fewest positives with which `recall_rank` gives a threshold. Needs recall below 1.

    >>> positives_needed(recall=0.98, confidence=0.95)
    149
    """
    if not (0 < recall < 1 and 0 < confidence < 1):
        raise ValueError("recall and confidence must lie strictly between 0 and 1")
    # The logarithms can round either way where recall ** n equals 1 - confidence.
    count = max(1, math.floor(math.log1p(-confidence) / math.log(recall)))
    while special.bdtr(0, count, 1 - recall) > 1 - confidence:
        count += 1
    return count


def rows_to_accept(
    selected: Integers,
    errors: Integers | Floats,
    precision: float,
    confidence: float,
    *,
    at_least: int,
) -> int | None:
    """The rows with which a scan would pass, if its tally kept these proportions.

    It follows the most promising threshold, so it leans low. It is None where no threshold's
    precision is above the target.
    """
    last_at_its_errors = np.diff(errors, append=np.inf) > 0
    hopeful = last_at_its_errors & (selected - errors > precision * selected)
    if not hopeful.any():
        return None
    right, wrong = (selected - errors)[hopeful] / selected[-1], errors[hopeful] / selected[-1]
    total = at_least
    # More rows lower gamma, which asks for a few more rows again.
    while total < _MOST_ROWS:
        # gamma changes slowly and is costly for many rows, so there a round number serves.
        step = 1 if total < 1000 else 10 ** int(math.log10(total))
        gamma = scan_level(-(-total // step) * step, precision=precision, confidence=confidence)
        enough = _rows_to_pass(right, wrong, precision, gamma, at_least=total)
        if enough == total:
            return total
        total = enough
    return None


def _rows_to_pass(
    right: Floats, wrong: Floats, precision: float, gamma: float, *, at_least: int
) -> int:
    """The fewest rows at which a threshold with these shares of all rows passes at gamma."""
    failing, passing = at_least - 1, _MOST_ROWS
    while passing - failing > 1:
        rows = (failing + passing) // 2
        # The binomial tail, continued to fractional counts.
        if (special.betainc(right * rows, wrong * rows + 1, precision) <= gamma).any():
            passing = rows
        else:
            failing = rows
    return passing
