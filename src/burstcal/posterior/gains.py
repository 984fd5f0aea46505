"""What a look at each pair would be worth to the entries of the tables.

A look at a pair y takes Cov(y, T)² / Var(y) from the variance of an entry T.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.models.effects.model import MISS
from burstcal.posterior.cells import KINDS, Cells, Dependence
from burstcal.posterior.posterior import LoadedPosterior
from burstcal.stats.arrays import Flags, Floats, Integers, largest_by, run_starts, sum_by

# The model can be sure and wrong, so this share of an entry stays open until it is confirmed.
UNCONFIRMED = 0.02
# What a person named gets a second look as if it were this likely, until it is refuted.
_NAMED_AT_LEAST, _REFUTED_BELOW = 0.25, 0.02
# A cell in which less is expected has no entry worth working out.
_LEAST_EXPECTED = 0.005


@dataclass(frozen=True)
class Entries:
    """Of one table."""

    entry: Integers  # of each pair, as is the next
    gain: Floats
    variance: Floats  # by entry, as is the next
    value: Floats


class Gains:
    """Arrays follow the pairs that count one by one, of the classes that are wanted."""

    def __init__(self, posterior: LoadedPosterior, wanted: Flags) -> None:
        is_wanted, size = pl.lit(pl.Series(wanted)).gather(pl.col("column")), len(wanted)
        pairs, cells = (each.filter(is_wanted) for each in (posterior.pairs, posterior.cells))
        row = pairs["row"].to_numpy()
        of_pairs = posterior.place[row] * size + pairs["column"].to_numpy()
        of_cells = cells["site"].to_numpy() * size + cells["column"].to_numpy()
        keys = np.union1d(of_pairs, of_cells[cells["expected"].to_numpy() >= _LEAST_EXPECTED])
        kept, self._n_classes = np.isin(of_cells, keys), size
        place, self.column_of_cell = np.divmod(keys, size)
        self.pairs = Dependence(
            Cells.of(cells.filter(kept), keys.searchsorted(of_cells[kept]), posterior.size[place]),
            keys.searchsorted(of_pairs),
            pairs["kind"].to_numpy().astype(np.int64),
            posterior.clock[row],
            pairs["probability"].to_numpy(),
        )
        single = pairs[self.pairs.pair]
        self.row, self.column = single["row"].to_numpy(), self.column_of_cell[self.pairs.cell]
        self.confirmed, self._named = single["confirmed"].to_numpy(), single["named"].to_numpy()
        self.overlooked = float(cells.filter(~kept)["expected"].sum())

    @cached_property
    def lists(self) -> Entries:
        """Whether each cell holds its class."""
        return self._presence(self.pairs.cell, self.pairs.chance_in_cells())

    @cached_property
    def species(self) -> Entries:
        """Whether the survey does, as far as its best site shows."""
        best = largest_by(self.column_of_cell, self.lists.value, self._n_classes, 0)
        return self._presence(self.column, best)

    def occasions(self, occasion: Floats) -> Entries:
        """Whether a cell does in an occasion, which is by sequence, and NaN without a time."""
        own, cell = np.nan_to_num(occasion[self.row] + 1).astype(np.int64), self.pairs.cell
        group = np.unique(cell * (own.max(initial=0) + 1) + own, return_inverse=True)[1]
        found = self._presence(group, self.pairs.chance_in_groups(group))
        return Entries(group, found.gain * (own > 0), found.variance, found.value)

    @cached_property
    def events(self) -> tuple[Entries, Entries]:
        """The visits of each cell, and of each class. Shifts count by their first-order effect."""
        pairs, cells, n_cells = self.pairs, self.pairs.cells, len(self.pairs.lives)
        p, cell, kind, lives = pairs.probability, pairs.cell, pairs.kind, pairs.lives
        # How fast each pair's probability rises with its shift.
        slope = lives[cell] * _density(pairs.level) / np.sqrt(1 + pairs.spread[kind, cell] ** 2)
        visit = largest_by(pairs.visit, p, len(pairs.visit_starts), 0)
        leads = np.flatnonzero(p == visit[pairs.visit])
        leads = leads[run_starts(pairs.visit[leads])]
        slopes = sum_by((kind * n_cells + cell)[leads], slope[leads], KINDS * n_cells)
        slopes, pool = slopes.reshape(KINDS, n_cells), lives * pairs.pool_size
        slopes[MISS] += pool * _density(pairs.pool_level) / np.sqrt(1 + pairs.spread[MISS] ** 2)
        total = sum_by(cell[leads], visit, n_cells) + pairs.pooled
        absent = (1 - lives) / lives
        own = sum_by(cell[leads], visit * (1 - visit / lives[cell[leads]]), n_cells) + pairs.pooled
        own += absent * total**2 + ((cells.own * slopes) ** 2).sum(axis=0)
        local = p * (1 - visit[pairs.visit] / lives[cell] + (absent * total)[cell])
        local += slope * (cells.own**2 * slopes)[kind, cell]
        loading, by_cell, size = (
            slope * cells.shared[kind, cell],
            cells.shared * slopes,
            self._n_classes,
        )
        by_class = np.array([sum_by(self.column_of_cell, each, size) for each in by_cell])

        def entries(entry: Integers, shared: Floats, own: Floats, total: Floats) -> Entries:
            gain = (local + loading * shared[kind, entry]) ** 2 / (p * (1 - p) + 1e-9)
            return Entries(entry, gain, own + (shared**2).sum(axis=0), total)

        sums = (sum_by(self.column_of_cell, each, size) for each in (own, total))
        return entries(cell, by_cell, own, total), entries(self.column, by_class, *sums)

    def is_confirmed(self, entries: Entries) -> Flags:
        return sum_by(entries.entry, self.confirmed, len(entries.value)) > 0

    def _presence(self, entry: Integers, chance: Floats) -> Entries:
        p = self.pairs.probability
        p = np.maximum(p, _NAMED_AT_LEAST * (self._named & (p >= _REFUTED_BELOW)))
        open_ = sum_by(entry, self.confirmed, len(chance)) == 0
        held = np.maximum(chance, largest_by(entry, p, len(chance), 0)) * (1 - UNCONFIRMED)
        p = p * (1 - UNCONFIRMED)
        gain = p * (open_ * (1 - held) ** 2)[entry] / (1 - p)
        return Entries(entry, gain, open_ * held * (1 - held), chance)


def in_turn(entries: Entries, gain: Floats) -> Floats:
    """What each gain comes to after the larger ones of its entry, as precisions add up."""
    at = np.flatnonzero(gain > 0)
    at = at[np.lexsort((-gain[at], entries.entry[at]))]
    entry, left = entries.entry[at], np.zeros(len(gain))
    variance = entries.variance[entry] + 1e-12
    share = (gain[at] / variance).clip(0, 0.999)
    precision = share / (1 - share)
    before = precision.cumsum() - precision
    before -= before[entry.searchsorted(entry)]
    left[at] = variance * precision / (1 + before) / (1 + before + precision)
    return left


def _density(level: Floats) -> Floats:
    return np.asarray(np.exp(-(level**2) / 2) / np.sqrt(2 * np.pi))
