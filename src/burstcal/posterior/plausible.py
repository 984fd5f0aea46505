"""Plausible surveys: complete surveys drawn from the model, with the labels as they were given.

A classifier's errors are shared: by a whole class, by a site and within a visit. So a pair is
present where the sum of shared and own normal errors falls below a threshold, which is set so that
the pair keeps its probability. Classes are drawn one at a time, each from its own random stream.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from burstcal.posterior.presence import best_at_sites, chance_at_sites
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts, sum_by, uniform_keys

LEVEL, SURVEYS = 0.95, 400
# Below this probability a pair is faint: mostly an animal that the classifier would have missed.
FAINT = 0.02
# Of the errors, on the logit scale.
_OWN_SD, _VISIT_SD, _SITE_SD = 1.7, 1.0, 1.2
_VISIT_SECONDS = 1800
# Of the logarithm of the faint pairs' number.
_FAINT_CLASS_SD, _FAINT_SITE_SD = 0.7, 1.5
_UNTRIED_VARIANCE, _HALVING_FINDS = 3.0, 1.5
# A class that is hardly ever scored may be absent, or else one that the classifier cannot see.
_SURPRISE_SHARE, _SURPRISE_SD = 0.2, 2.0
# Where a site is unlikely to hold a class, the faint pairs add at most this many more if it does.
_FAINT_IF_PRESENT = 1.5
_IN_A_VISIT = 20
_PAIRS_IN_A_BLOCK = 2_000_000


@dataclass(frozen=True)
class Sequences:
    """A survey's sequences, by site and then by time."""

    site: Integers
    seconds: Integers  # by the camera's clock, from 1970; 0 where there is no time
    timed: Flags
    open: Flags  # neither fully labelled nor failed, so it may hold what the model expects
    n_sites: int

    def __len__(self) -> int:
        return len(self.site)

    @cached_property
    def hour(self) -> Integers:
        return self.seconds // 3600 % 24

    @cached_property
    def by_hour(self) -> Integers:
        return np.bincount(self.hour, minlength=24)

    @cached_property
    def clock(self) -> Integers:
        """Seconds that only rise, with a long pause between sites and around a missing time."""
        steps = np.diff(self.seconds, prepend=0)
        steps[(np.diff(self.site, prepend=-1) > 0) | ~self.timed | (steps < 0)] = 86_400
        return steps.cumsum()


@dataclass(frozen=True)
class Chances:
    """What is known of one class. Rows are those of `Sequences`, in order."""

    name: str
    row: Integers
    probability: Floats  # 1 or 0 where a person has said so
    confirmed: Flags
    unlisted: Floats  # by site: the sequences expected among the pairs that are not listed
    class_variance: float  # of the error that its logits share
    usual_misses: float  # the sum of a class's faint pairs, as a mean over the survey's classes
    waiting: Flags  # a person named it, and it needs a second look
    score: Floats  # the classifier's best; NaN where the result does not say
    boxes: Integers  # the most in one frame, or -1
    count: Integers  # of animals, by a person, or -1

    @property
    def expected(self) -> float:
        return float(self.probability.sum() + self.unlisted.sum())

    @property
    def untried(self) -> float:
        """Nobody knows how often a class is missed until labels hold it. This falls from 1 to 0."""
        return float(1 / (1 + self.confirmed.sum() / _HALVING_FINDS))

    @property
    def surprises(self) -> float:
        """The mean number of sequences beyond `expected`, at any site. Most surveys have none."""
        return _SURPRISE_SHARE * self.usual_misses * self.untried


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
    random, drawer = stream_of(chances.name, "surveys", seed), _Drawer(sequences, chances)
    size = max(1, _PAIRS_IN_A_BLOCK // (len(drawer.rows) + sequences.n_sites))
    for first in range(0, count, size):
        yield drawer.draw(min(size, count - first), random)


def interval(values: NDArray[Any]) -> Floats:
    """The estimate, the lower and the upper end of a figure, over the surveys of the first axis."""
    ordered, last = np.sort(values, axis=0), len(values) - 1
    tail = int(last * (1 - LEVEL) / 2)
    return np.asarray(ordered[[last // 2, tail, last - tail]], dtype=np.float64)


def stream_of(name: str, purpose: str, seed: int) -> np.random.Generator:
    """A class's own random numbers, which no other class can change."""
    return np.random.default_rng([seed, int(uniform_keys([name], purpose)[0] * 2**53)])


class _Drawer:
    def __init__(self, sequences: Sequences, chances: Chances) -> None:
        self._sequences, self._chances = sequences, chances
        site, probability = sequences.site[chances.row], chances.probability
        self._present = chance_at_sites(site, probability, chances.unlisted).clip(1e-12)
        self._clear = chances.probability >= FAINT
        self.rows = chances.row[self._clear]
        self._site = sequences.site[self.rows]
        pauses = np.diff(sequences.clock[self.rows], prepend=0)
        self._visit = np.cumsum(pauses > _VISIT_SECONDS) - 1
        variance = chances.class_variance + _SITE_SD**2 + _VISIT_SD**2 + _OWN_SD**2
        scale = np.maximum(self._present, best_at_sites(site, probability, sequences.n_sites))
        if_present = probability[self._clear] / scale[self._site]
        threshold = special.ndtri(if_present) * np.sqrt(variance)
        self._threshold = threshold.astype(np.float32)

    def draw(self, size: int, random: np.random.Generator) -> Records:
        present = random.random((size, self._sequences.n_sites)) < self._present
        parts = [self._clear_pairs(present, random), self._faint_pairs(present, random)]
        keys = np.sort(np.concatenate([*parts, self._surprises(size, random)]), kind="stable")
        survey, row = np.divmod(keys[run_starts(keys)], len(self._sequences))
        return Records(survey, row, size)

    def _clear_pairs(self, present: Flags, random: np.random.Generator) -> Integers:
        size, chances = len(present), self._chances
        sites, site = np.unique(self._site, return_inverse=True)
        shared = random.normal(0, _SITE_SD, (size, len(sites)))
        shared += random.normal(0, np.sqrt(chances.class_variance), (size, 1))
        shared = np.where(present[:, sites], shared, np.inf).astype(np.float32)
        n_visits = self._visit.max(initial=-1) + 1
        error = random.standard_normal((size, len(self.rows)), np.float32) * _OWN_SD
        error += (random.standard_normal((size, n_visits), np.float32) * _VISIT_SD)[:, self._visit]
        survey, pair = np.nonzero(error + shared[:, site] < self._threshold)
        return np.asarray(survey * len(self._sequences) + self.rows[pair])

    def _faint_pairs(self, present: Flags, random: np.random.Generator) -> Integers:
        """They are many and seldom true, so draw how many are, and then which."""
        edges, running = self._faint_mass
        mass, (survey, site) = np.diff(edges), np.nonzero(present)
        expected = np.minimum(mass / self._present, mass + _FAINT_IF_PRESENT)[site]
        expected *= _around_one(random, _FAINT_SITE_SD, len(site))
        untried = _UNTRIED_VARIANCE * self._chances.untried
        of_class = _around_one(random, _FAINT_CLASS_SD, len(present))
        expected *= (of_class * random.lognormal(0, np.sqrt(untried), len(present)))[survey]
        survey, site = np.repeat([survey, site], random.poisson(expected), axis=1)
        row = running.searchsorted(edges[site] + mass[site] * random.random(len(site)), "right")
        return np.asarray(survey * len(self._sequences) + row)

    def _surprises(self, size: int, random: np.random.Generator) -> Integers:
        counts = random.poisson(self._chances.surprises * _around_one(random, _SURPRISE_SD, size))
        running = self._unlisted_weight.cumsum()
        survey = np.repeat(np.arange(size), counts * (running[-1] > 0))
        row = running.searchsorted(running[-1] * random.random(len(survey)), "right")
        return np.asarray(survey * len(self._sequences) + row)

    @cached_property
    def _unlisted_weight(self) -> Floats:
        """By sequence: how readily a missed animal goes there, if its pair is not listed."""
        chances = self._chances
        weight = _where_missed(self._sequences, chances.row[chances.probability > 0.5])
        weight *= self._sequences.open
        weight[chances.row] = 0
        return weight

    @cached_property
    def _faint_mass(self) -> tuple[Floats, Floats]:
        """The running sum of the faint probabilities: between sites, and after each sequence."""
        sequences, chances, weight = self._sequences, self._chances, self._unlisted_weight
        each = chances.unlisted / sum_by(sequences.site, weight, sequences.n_sites).clip(1e-9)
        running = np.zeros(len(sequences) + 1)
        mass = np.multiply(each[sequences.site], weight, out=running[1:])
        mass[chances.row] = chances.probability * ~self._clear
        mass.cumsum(out=mass)
        return running[sequences.site.searchsorted(np.arange(sequences.n_sites + 1))], running[1:]


def _where_missed(sequences: Sequences, likely: Integers) -> Floats:
    """Weights by sequence. Missed animals keep their class's hours, often within a visit."""
    hour, shares = sequences.hour, []
    for by_hour in (np.bincount(hour[likely], minlength=24), sequences.by_hour):
        counts = by_hour + 0.5
        shares.append(counts + (np.roll(counts, 1) + np.roll(counts, -1)) / 2)
    weight = (shares[0] / shares[1])[hour]
    clock = sequences.clock[likely]
    opens, closes = (sequences.clock.searchsorted(clock + k * _VISIT_SECONDS) for k in (-1, 1))
    # Both rise, so each visit may start where the one before it closed, and none counts twice.
    opens[1:] = np.maximum(opens[1:], closes[:-1])
    lengths = closes - opens
    weight[np.repeat(closes - lengths.cumsum(), lengths) + np.arange(lengths.sum())] *= _IN_A_VISIT
    return np.asarray(weight)


def _around_one(random: np.random.Generator, log_sd: float, size: int) -> Floats:
    return random.lognormal(-(log_sd**2) / 2, log_sd, size)
