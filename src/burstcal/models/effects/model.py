"""The effects of classes and sites, and the probabilities as means over them.

A cell is a class at a site. The class lives there or does not. If it does, a pair is true where a
standard normal error falls below the pair's threshold plus the cell's shift. Claims and misses
have a shift each. Before any answer, the mean over all that is the regression's probability.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from burstcal.models.effects import constants as given
from burstcal.models.evidence import Evidence
from burstcal.models.neighbours.model import SecondStage, WithNeighbours, neighbours_in
from burstcal.models.neighbours.records import Neighbours
from burstcal.models.predictions import CellErrors, Predictions
from burstcal.stats.arrays import Floats, Integers, expit, logit

CLAIM, MISS, _FAINT_MISS = 0, 1, 2
_SUREST = 1e-12


class Shift(msgspec.Struct, frozen=True, array_like=True):
    """A normal error, in two parts."""

    mean: float
    shared: float  # the standard deviation that it owes to its class
    own: float


class CellEffect(msgspec.Struct, frozen=True, array_like=True):
    column: int
    evidence: float  # the log of what the answers multiply the odds by that the class lives there
    shifts: tuple[Shift, Shift]


class Baseline(msgspec.Struct, frozen=True):
    """What is expected of a pair before any shift."""

    patchiness: float  # from 0, where every class lives at every site, to 1
    least_miss: float  # the logit of a probability that is added to that of each miss
    miss_lines: list[tuple[int, float, float]]  # column, intercept, slope

    def of(self, before: "Unshifted") -> tuple[Predictions, Floats]:
        """The logits; and site by class, the chance that the class lives there."""
        old, lines = before.logits, np.tile([[0.0], [1.0]], before.logits.unlisted.shape[1])
        for column, *line in self.miss_lines:
            lines[:, column] = line
        listed = np.logaddexp(
            lines[0, old.column] + lines[1, old.column] * old.logits, self.least_miss
        )
        logits = replace(
            old,
            logits=np.where(before.sorts == CLAIM, old.logits, listed),
            unlisted=np.logaddexp(lines[0] + lines[1] * old.unlisted, self.least_miss),
        )
        return logits, 1 - self.patchiness * (1 - before.lives)


class Effects(msgspec.Struct, frozen=True):
    """Each pair of values is for claims and misses."""

    baseline: Baseline
    prior: tuple[Shift, Shift]  # of a class that has no answer
    by_class: list[tuple[Shift, Shift]]  # at a site that has none
    by_site: dict[str, list[CellEffect]]
    steepness: float = 1.0  # multiplies the claims' logits, last of all

    def weigh(self, before: "Unshifted") -> Predictions:
        evidence, (mean, shared, own) = self._tables(before.neighbours)
        old, lives = self.baseline.of(before)
        presence = expit(logit(lives) + evidence)
        # The regression has seen the finds that make a class surer, so they lift no pair again.
        lives = np.maximum(lives, presence)
        scale, spread = scales_of(self.prior), np.sqrt(1 + shared**2 + own**2)
        slope, intercept = scale[:, None, None] / spread, mean / spread

        def moved(logits: Floats, sort: Integers | int, *cell: Integers) -> Floats:
            kind = np.minimum(sort, MISS)
            level = level_of(logits, lives[cell])
            shifted = ndtr(level * slope[kind, *cell] + intercept[kind, *cell])
            return logit(presence[cell] * with_strays(shifted, level, sort), _SUREST)

        site = before.neighbours.site
        site_of_level = np.zeros(len(old.unlisted), dtype=np.int64)
        site_of_level[old.level] = site
        listed = moved(old.logits, before.sorts, site[old.sequence], old.column)
        steeper = np.array([self.steepness, 1])[:, None, None]
        return replace(
            old,
            logits=np.where(before.sorts == CLAIM, self.steepness, 1) * listed,
            unlisted=moved(old.unlisted, MISS, site_of_level),
            errors=CellErrors(presence, steeper * shared, steeper * own),
        )

    def _tables(self, neighbours: Neighbours) -> tuple[Floats, Floats]:
        """Site by class: the evidence, and each part of each kind's shift."""
        sites, n_classes = neighbours.sites, len(neighbours.by_class)
        usual = msgspec.to_builtins(self.by_class + [self.prior] * (n_classes - len(self.by_class)))
        shifts = np.tile(np.array(usual), (len(sites), 1, 1, 1))
        evidence = np.zeros((len(sites), n_classes))
        for row, site in enumerate(sites):
            if cells := self.by_site.get(site):
                column, found, values = zip(*msgspec.to_builtins(cells), strict=True)
                evidence[row, column], shifts[row, column] = found, values
        # A class that was not there may have come by the time of other images.
        evidence[np.bincount(neighbours.site[neighbours.labelled], minlength=len(sites)) == 0] = 0
        return evidence, shifts.transpose(3, 2, 0, 1)


@dataclass(frozen=True)
class Unshifted:
    """What the regressions say of some sequences, before any class or site has its own effect."""

    neighbours: Neighbours
    logits: Predictions

    @classmethod
    def of(cls, second: SecondStage, neighbours: Neighbours) -> "Unshifted":
        return cls(neighbours, second.weigh(neighbours))

    @cached_property
    def sorts(self) -> Integers:
        """By listed pair: a claim, a miss, or a miss that has a faint score."""
        scored, logits, size = self.neighbours.scored, self.logits, len(self.neighbours.by_class)
        keys, sorts = logits.sequence * size + logits.column, np.full(len(logits.column), MISS)
        at = keys.searchsorted(scored.sequence * size + scored.column)
        sorts[at] = np.where(logits.logits[at] >= logit(given.FAINT), CLAIM, _FAINT_MISS)
        return sorts

    def dense_sorts(self) -> NDArray[np.int8]:
        sorts = np.full((len(self.neighbours.site), len(self.neighbours.by_class)), MISS, np.int8)
        sorts[self.logits.sequence, self.logits.column] = self.sorts
        return sorts

    @cached_property
    def lives(self) -> Floats:
        """Site by class."""
        cells, shape = (
            self.neighbours.by_site,
            (len(self.neighbours.sites), len(self.neighbours.by_class)),
        )
        total, cubes = np.zeros((2, *shape))
        total[cells.sequence, cells.column] = cells.values["presence"]
        cubes[cells.sequence, cells.column] = cells.values["sure"]
        return chance_of_living(total, cubes)


class WithEffects(WithNeighbours, frozen=True, tag="effects"):
    effects: Effects

    def predict(self, evidence: Evidence) -> Predictions:
        """For whole sites only. Every pair of `evidence` is listed, and some unscored ones too."""
        neighbours = neighbours_in(evidence, self.first, self.answers)
        return self.effects.weigh(Unshifted.of(self.second, neighbours))


def chance_of_living(total: Floats, cubes: Floats) -> Floats:
    """From the sum of a cell's probabilities and of their cubes.

    Many weak pairs with no strong one among them are usually one mistake that recurs.
    """
    sureness = cubes / (total + 1) + given.LIVES_UNSCORED
    return expit(given.LIVES_INTERCEPT + given.LIVES_SLOPE * np.log(sureness))


def level_of(logits: Floats, lives: Floats) -> Floats:
    """The probit of a pair's probability if its class lives there, which is never quite 1."""
    chance = expit(logits).clip(_SUREST**2, 1 - _SUREST)
    return np.asarray(ndtri(np.minimum(chance / lives, np.sqrt(chance))))


def with_strays(shifted: Floats, level: Floats, sort: NDArray[np.integer] | int) -> Floats:
    is_expected = (sort == MISS) & (level >= ndtri(given.FAINT))
    share = np.take(given.STRAYS, np.where(is_expected, _FAINT_MISS, sort))
    return np.asarray((1 - share) * shifted + share * ndtr(level))


def scales_of(prior: tuple[Shift, Shift]) -> Floats:
    """From a level to a threshold, which undoes the averaging over the shifts."""
    variances = np.array([each.shared**2 + each.own**2 for each in prior])
    return np.asarray(np.sqrt(1 + np.array(given.AVERAGED) * variances))
