"""A block's sequences in order of site and time, so that any neighbourhood is a range."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from burstcal.stats.arrays import Flags, Integers, run_starts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

HOUR, WEEK = 3600, 7 * 86_400
# More sequences than this in one second at one site show a stuck clock, or dates without times.
MOST_AT_ONCE = 3
_ADJACENT = np.array([-3, -2, -1, 1, 2, 3])

Ranges = tuple[Integers, Integers]  # the first position, and the one after the last


@dataclass(frozen=True)
class Timeline:
    sites: pl.Series  # names in order; "" stands for no site
    site: Integers  # by sequence, as are the next three
    readable: Flags
    hour: Integers  # of the day; -1 without a usable time
    position: Integers
    # By position, in seconds. Sites, and sequences without a time, lie over a week apart.
    clock: Integers

    def within(self, seconds: int, rows: Integers) -> Ranges:
        """For each of some sequences, those that start at most so far off, itself included."""
        now = self.clock[self.position[rows]]
        return self.clock.searchsorted(now - seconds), self.clock.searchsorted(now + seconds + 1)

    def site_sizes(self) -> Integers:
        return np.bincount(self.site[self.readable], minlength=len(self.sites))

    def adjacent(self, seconds: int, rows: Integers) -> "csr_array[np.float64]":
        """Row by position: 1 / (their number + 1) for the few next in time, if near enough."""
        from scipy.sparse import csr_array

        first, after = self.within(seconds, rows)
        others = self.position[rows, None] + _ADJACENT
        near = (others >= first[:, None]) & (others < after[:, None])
        counts = near.sum(axis=1)
        parts = np.repeat(1 / (counts + 1), counts), others[near], np.append(0, counts.cumsum())
        return csr_array(parts, shape=(len(rows), len(self.clock)))


def sites_of(sequences: pl.DataFrame) -> tuple[pl.Series, Integers]:
    """The names in order, and each sequence's place among them."""
    names = sequences["site"].fill_null("")
    sites = names.unique().sort()
    return sites, names.cast(pl.Enum(sites)).to_physical().to_numpy().astype(np.int64)


def timeline_of(sequences: pl.DataFrame) -> Timeline:
    sites, site = sites_of(sequences)
    readable = (sequences["n_failed"] < sequences["n_images"]).to_numpy()
    timed = sequences["start"].is_not_null().to_numpy() & readable
    second = sequences["start"].dt.epoch("s").fill_null(0).to_numpy()
    order = np.lexsort((second, site))
    at_once = np.diff(run_starts(site[order], second[order]), append=len(order))
    timed[order] &= np.repeat(at_once <= MOST_AT_ONCE, at_once)
    order = order[np.argsort((2 * site + timed)[order], kind="stable")]
    follows = (np.diff(site[order]) == 0) & timed[order][:-1]
    pauses = np.where(follows, np.diff(second[order]).clip(0, WEEK + 1), WEEK + 1)
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    hour = np.where(timed, second // HOUR % 24, -1)
    return Timeline(sites, site, readable, hour, position, np.append(0, pauses.cumsum()))
