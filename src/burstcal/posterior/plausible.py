"""Plausible surveys: complete surveys drawn from the posterior.

Classes are drawn one at a time, each from its own random stream.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from burstcal.models.effects.model import MISS
from burstcal.posterior.cells import KINDS, Dependence
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts, sum_by, uniform_keys

LEVEL, SURVEYS = 0.95, 400
_PAIRS_IN_A_BLOCK = 2_000_000


@dataclass(frozen=True)
class Sequences:
    """A survey's sequences, by site and then by time."""

    site: Integers
    seconds: Integers  # by the camera's clock, from 1970; 0 where there is no time
    timed: Flags
    open: Flags  # neither fully labelled nor failed, so it may hold what the model expects
    n_sites: int
    # The site as the model had it. A table of deployments may since have joined several.
    place: Integers

    def __len__(self) -> int:
        return len(self.site)

    @cached_property
    def hour(self) -> Integers:
        return self.seconds // 3600 % 24

    @cached_property
    def by_hour(self) -> Integers:
        return np.bincount(self.hour, minlength=24)

    @cached_property
    def by_place(self) -> tuple[Integers, Integers]:
        """The rows in that order, and the edges of the places among them."""
        return np.argsort(self.place, kind="stable"), np.append(0, np.bincount(self.place).cumsum())


@dataclass(frozen=True)
class Chances:
    """What is known of one class. Arrays follow its listed pairs."""

    name: str
    row: Integers  # of `Sequences`, in order
    probability: Floats  # after the answers
    confirmed: Flags  # a person saw it, and it is very unlikely to be a slip
    waiting: Flags  # a person named it, and it needs a second look
    score: Floats  # the classifier's best; NaN where the result does not say
    boxes: Integers  # the most in one frame, or -1
    count: Integers  # of animals, by a person, or -1
    dependence: Dependence  # whose cells are the places

    @property
    def expected(self) -> float:
        return float(self.probability.sum() + self.dependence.unlisted.sum())


@dataclass(frozen=True)
class Records:
    """The sequences that hold a class in each of `n_surveys`, by survey and then by row."""

    survey: Integers
    row: Integers
    n_surveys: int

    @classmethod
    def single(cls, rows: Integers) -> "Records":
        return cls(np.zeros(len(rows), dtype=np.int64), rows, 1)

    @property
    def counts(self) -> Integers:
        return np.bincount(self.survey, minlength=self.n_surveys)

    def take(self, wanted: Flags) -> "Records":
        return Records(self.survey[wanted], self.row[wanted], self.n_surveys)


def plausible_surveys(
    sequences: Sequences, chances: Chances, count: int, seed: int
) -> Iterator[Records]:
    """`count` surveys of one class, in blocks of a bounded size."""
    rows, pools = chances.row[chances.dependence.pair], _Pools(sequences, chances, seed)
    for true, pooled in _drawn(chances, count, seed):
        survey, pair = np.divmod(np.flatnonzero(true), max(1, len(rows)))
        keys = np.append(survey * len(sequences) + rows[pair], pools.keys(pooled))
        keys.sort(kind="stable")
        yield Records(*np.divmod(keys, len(sequences)), len(true))


def plausible_totals(chances: Chances, count: int, seed: int) -> Integers:
    """The sequences in each of those surveys, without the work of saying which they are."""
    blocks = _drawn(chances, count, seed)
    return np.concatenate([np.count_nonzero(true, axis=1) + n.sum(axis=1) for true, n in blocks])


def interval(values: NDArray[Any], level: float = LEVEL) -> Floats:
    """The mean of a figure over the surveys of the first axis, and its lower and upper end."""
    ordered, last = np.sort(values, axis=0), len(values) - 1
    tail = int(last * (1 - level) / 2)
    mean = values.mean(axis=0)
    return np.array([mean, np.minimum(ordered[tail], mean), np.maximum(ordered[-1 - tail], mean)])


def stream_of(name: str, purpose: str, seed: int) -> np.random.Generator:
    """A class's own random numbers, which no other class can change."""
    return np.random.default_rng([seed, int(uniform_keys([name], purpose)[0] * 2**53)])


def _drawn(chances: Chances, count: int, seed: int) -> Iterator[tuple[Flags, Integers]]:
    """Survey by single pair, whether it is true; survey by cell, the true pairs of its pool."""
    pairs, random = chances.dependence, stream_of(chances.name, "surveys", seed)
    cells, first, n_cells = pairs.cells, pairs.visit_starts, len(pairs.lives)
    threshold = pairs.level * np.sqrt(1 + pairs.spread[pairs.kind, pairs.cell] ** 2)
    threshold, at = threshold.astype(np.float32), pairs.kind[first] * n_cells + pairs.cell[first]
    # What a whole class shares is drawn in strata, so that few surveys show its full range.
    strata = random.permuted(np.tile(np.arange(count), (KINDS + 1, 1)), axis=1).T
    of_class = (strata + random.random(strata.shape)) / max(1, count)
    size, anywhere = max(1, _PAIRS_IN_A_BLOCK // (len(threshold) + 8 * n_cells)), pairs.lives.max()
    groups, at = np.unique(at, return_inverse=True)
    kind, cell = np.divmod(groups, n_cells)
    for start in range(0, count, size):
        shares = of_class[start : start + size]
        lives = random.random((len(shares), n_cells)) * anywhere < pairs.lives
        lives &= shares[:, -1:] < anywhere
        shared = ndtri(shares[:, :-1].clip(1e-12))
        shift = random.standard_normal((len(shares), len(groups))) * cells.own[kind, cell]
        shift += shared[:, kind] * cells.shared[kind, cell]
        pooled = _pooled(
            pairs, lives, shared[:, MISS], (cell[kind == MISS], shift[:, kind == MISS]), random
        )
        shift = np.where(lives[:, cell], shift, -np.inf).astype(np.float32)
        error = random.standard_normal((len(shares), len(first)), np.float32)
        error -= shift.take(at, axis=1)
        yield error.take(pairs.visit, axis=1) < threshold, pooled


def _pooled(
    pairs: Dependence,
    lives: Flags,
    shared: Floats,
    drawn: tuple[Integers, Floats],
    random: np.random.Generator,
) -> Integers:
    """Survey by cell. `drawn` has the cells whose misses have their shifts already, and those."""
    cells, shifts, pooled = pairs.cells, np.zeros(lives.shape), np.zeros(lives.shape, np.int64)
    survey, cell = at = np.nonzero(lives)
    own = random.standard_normal(len(cell)) * cells.own[MISS, cell]
    shifts[at] = own + shared[survey] * cells.shared[MISS, cell]
    shifts[:, drawn[0]] = drawn[1]
    hits = random.poisson(pairs.pool_hazard(shifts[at], cell))
    # Each further hit may fall on a pair that is true already.
    pooled[at] = _distinct(hits, pairs.pool_size[cell], random).clip(0, cells.size[cell])
    return pooled


def _distinct(hits: Integers, size: Floats, random: np.random.Generator) -> Integers:
    """How many of `size` pairs are hit: their mean number, rounded up or down by lot."""
    at = hits > 1
    pairs = size[at].clip(1 + 1e-9)
    mean = -pairs * np.expm1(hits[at] * np.log1p(-1 / pairs))
    hits[at] = np.floor(mean + random.random(len(mean)))
    return hits


def _smoothed(by_hour: NDArray[Any]) -> Floats:
    return np.convolve(np.pad(by_hour + 0.5, 1, "wrap"), [1, 2, 1], "valid")


class _Pools:
    """Says which of a pool's pairs are true, by their probabilities."""

    def __init__(self, sequences: Sequences, chances: Chances, seed: int) -> None:
        self._sequences, self._chances = sequences, chances
        self._random = stream_of(chances.name, "pools", seed)

    def keys(self, pooled: Integers) -> Integers:
        """Survey times the number of sequences, plus row."""
        at = np.nonzero(pooled)
        survey, place = (np.repeat(each, pooled[at]) for each in at)
        keys = np.zeros(0, dtype=np.int64)
        # One that falls on the same sequence as another is drawn again.
        for _ in range(20):
            if not len(place):
                break
            (order, edges), running = self._sequences.by_place, self._running
            low, high = running[edges[place]], running[edges[place + 1]]
            position = running.searchsorted(self._random.uniform(low, high), "right") - 1
            rows = order[position.clip(0, edges[place + 1] - 1)]
            keys = np.sort(np.append(keys, survey * len(order) + rows))
            first = run_starts(keys)
            survey, rows = np.divmod(np.delete(keys, first), len(order))
            keys, place = keys[first], self._sequences.place[rows]
        return keys

    @cached_property
    def _running(self) -> Floats:
        """The sum of the pooled pairs' probabilities before each sequence, in order of place."""
        sequences, chances, pairs = self._sequences, self._chances, self._chances.dependence
        # Missed animals keep their class's hours.
        own = sum_by(sequences.hour[chances.row], chances.probability, 24)
        own, usual = map(_smoothed, (own, sequences.by_hour))
        weight = (own / usual)[sequences.hour] * sequences.open
        weight[chances.row] = 0
        each = pairs.unlisted / sum_by(sequences.place, weight, len(pairs.lives)).clip(1e-300)
        weight *= each[sequences.place]
        weight[chances.row] = chances.probability * ~pairs.is_single
        return np.append(0, weight[sequences.by_place[0]].cumsum())
