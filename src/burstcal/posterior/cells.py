"""How the pairs of some cells hang together. Draws, presence and gains all come from here.

A cell is a class at a site. Where the class lives, a pair is true if its visit's standard normal
error, less the cell's shift, is below the pair's threshold. That threshold is set so that the pair
keeps its probability.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri, softmax

from burstcal.models.effects import constants as given
from burstcal.models.effects.model import MISS
from burstcal.models.neighbours.timeline import MOST_AT_ONCE
from burstcal.stats.arrays import Floats, Integers, largest_by, run_numbers, run_starts, sum_by

ANSWERED = 2  # beside claims and misses: the kind of pair that has no shift
KINDS = 3
_NODES = np.linspace(-3.5, 3.5, 15)
_NODE_WEIGHTS = softmax(-(_NODES**2) / 2)
SPREADS = ("claim_shared", "miss_shared", "claim_own", "miss_own")


@dataclass(frozen=True)
class Cells:
    """As in the posterior's table. Arrays follow the cells."""

    lives: Floats
    expected: Floats
    size: Floats  # sequences that may hold a pair which is not listed
    shared: Floats  # kind by cell, as is the next
    own: Floats

    @classmethod
    def of(cls, table: pl.DataFrame, number: Integers, size: Floats) -> "Cells":
        """`number` says which cell each row is. One with no row holds its listed pairs alone."""
        values = np.zeros((6, len(size)))
        values[:, number] = table.select("lives", "expected", *SPREADS).to_numpy().T
        shared, own = np.pad(values[2:].reshape(2, 2, -1), ((0, 0), (0, 1), (0, 0)))
        return cls(values[0], values[1], size, shared, own)


class Dependence:
    """Pairs count one by one from a chance of `FAINT`. The rest make one pool for each cell.

    `pair` names the single ones by cell, kind and time, and their other arrays follow it.
    """

    def __init__(
        self, cells: Cells, cell: Integers, kind: Integers, clock: Integers, probability: Floats
    ) -> None:
        n_cells = len(cells.lives)
        self.cells, self.spread = cells, np.hypot(cells.shared, cells.own)
        self.lives = np.maximum(cells.lives, largest_by(cell, probability, n_cells, 1e-30))
        chance = probability / self.lives[cell]
        self.is_single = (chance >= given.FAINT) | (kind == ANSWERED)
        pair = np.flatnonzero(self.is_single)
        self.pair = pair = pair[np.lexsort((clock[pair], cell[pair] * KINDS + kind[pair]))]
        self.cell, self.kind, self.probability = cell[pair], kind[pair], probability[pair]
        self.level = ndtri(chance[pair])
        self.visit_starts = _visit_starts(self.cell, self.kind, clock[pair])
        self.visit = run_numbers(self.visit_starts, len(pair))
        faint = probability * ~self.is_single
        unlisted = cells.expected - sum_by(cell, probability, n_cells)
        self.unlisted = np.where((unlisted > 1e-6) & (cells.size > 0), unlisted, 0)
        # As so many like pairs, which have the pool's sum and its sum of squares.
        self.pooled = self.unlisted + sum_by(cell, faint, n_cells)
        total = self.pooled / self.lives
        squares = sum_by(cell, faint**2, n_cells) + self.unlisted**2 / cells.size.clip(1)
        each = (squares / (total * self.lives**2 + 1e-300)).clip(1e-12, 0.5)
        self.pool_size, self.pool_level = total / each, ndtri(each)

    def pool_hazard(self, shift: Floats, cell: Integers | slice = slice(None)) -> Floats:
        """-log of the chance that each cell's pool is empty, at its shift."""
        level = (self.pool_level * np.sqrt(1 + self.spread[MISS] ** 2))[cell] + shift
        return np.asarray(-self.pool_size[cell] * np.log(ndtr(-level).clip(1e-9)))

    def chance_in_cells(self) -> Floats:
        """That each holds a true pair."""
        return self.lives * (1 - self._none(self.cell, len(self.lives), with_pools=True))

    def chance_in_groups(self, group: Integers) -> Floats:
        """The same for groups of a cell's single pairs."""
        lives = largest_by(group, self.lives[self.cell], group.max(initial=-1) + 1, 0)
        return lives * (1 - self._none(group, len(lives), with_pools=False))

    def _none(self, group: Integers, size: int, *, with_pools: bool) -> Floats:
        # A visit holds a true pair exactly if its likeliest is true.
        first = run_starts(self.visit, group)
        level = largest_by(run_numbers(first, len(group)), self.level, len(first), -np.inf)
        spread = self.spread[self.kind[first], self.cell[first]]
        threshold, at = level * np.sqrt(1 + spread**2), self.kind[first] * size + group[first]
        none = np.zeros((KINDS, size))
        for node, weight in zip(_NODES, _NODE_WEIGHTS, strict=True):
            hazards = -np.log(ndtr(-threshold - node * spread).clip(1e-300))
            hazard = sum_by(at, hazards, KINDS * size).reshape(KINDS, size)
            if with_pools:
                hazard[MISS] += self.pool_hazard(node * self.spread[MISS])
            none += weight * np.exp(-hazard)
        return np.asarray(none.prod(axis=0).clip(0, 1))


def clock_of(site: Integers, start: pl.Series) -> Integers:
    """Seconds, in which a sequence with no time of its own is far from every other."""
    seconds = start.dt.epoch("s").fill_null(0).to_numpy()
    order = np.lexsort((seconds, site))
    at_once = np.diff(run_starts(site[order], seconds[order]), append=len(order))
    untimed = start.is_null().to_numpy(writable=True)
    untimed[order] |= np.repeat(at_once > MOST_AT_ONCE, at_once)
    return np.where(untimed, 2**40 + np.arange(len(site)) * 86_400, seconds)


def _visit_starts(cell: Integers, kind: Integers, clock: Integers) -> Integers:
    """A pause ends a visit, and a long stay is cut into several. An answer stands alone."""
    pause = (np.diff(clock, prepend=0) >= given.VISIT_SECONDS) | (kind == ANSWERED)
    first = run_starts(cell, kind, pause.cumsum())
    stay = run_numbers(first, len(cell))
    return run_starts(stay, (clock - clock[first[stay]]) // given.VISIT_SECONDS)
