"""What a look at each open pair of a block would be worth, and where the site lists stand.

A cell is a class at a site. Its pairs share the site's shift, and so tend to be wrong together.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.asking.aiming import Purpose
from burstcal.stats.arrays import Flags, Floats, Integers, logit, sum_by
from burstcal.stats.logistic import softplus

# The model can be sure and wrong, and an entry that a person saw is worth more than a likely one.
_UNSEEN = {Purpose.LISTS: 0.1, Purpose.OCCASIONS: 0.03}
# Many weak pairs make no record, however sure their sum. So at least this much stays in doubt.
_UNLISTED = 0.7
# Each further look at one cell, or at one occasion of it, counts this much of the last.
_AGAIN = {
    Purpose.SPECIES: 0.3,
    Purpose.LISTS: 0.2,
    Purpose.OCCASIONS: 0.2,
    Purpose.RECORDS: 0.6,
    Purpose.COUNTS: 0.3,
}
_LEAST_GAIN = 0.02
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True)
class Groups:
    """Cells, or their occasions. Arrays follow the groups."""

    column: Integers
    confirmed: Flags
    absent: Floats  # the chance that no pair is true
    likely: Flags  # one pair is more likely true than not


@dataclass(frozen=True)
class Pairs:
    """Those that people found, and those with no answer that are not hopeless."""

    row: Integers  # of the block's sequences
    column: Integers
    found: Flags
    probability: Floats  # 1 where found
    variance: Floats  # of the site's shift
    askable: Flags
    cell: Integers  # numbered from 0, as is the next
    occasion: Integers  # of a cell
    timed: Flags  # the others of a cell make one occasion, which is no part of a history

    @cached_property
    def cells(self) -> Groups:
        return self._groups(self.cell)

    @cached_property
    def occasions(self) -> Groups:
        return self._groups(self.occasion)

    def gains(self, purpose: Purpose, seen: Flags) -> pl.DataFrame:
        """`row`, `column` and `gain`, of the pairs worth a look. `seen` is by class."""
        gain = self._gain(purpose, seen)
        at = np.flatnonzero(self.askable & (gain >= _LEAST_GAIN))
        group = self.occasion if purpose == Purpose.OCCASIONS else self.cell
        at = at[np.argsort(group[at] - gain[at] / (1 + gain[at]), kind="stable")]
        place = np.arange(len(at)) - group[at].searchsorted(group[at])
        gain = gain[at] * _AGAIN[purpose] ** place.clip(0, 100)
        return pl.DataFrame({"row": self.row[at], "column": self.column[at], "gain": gain})

    def _gain(self, purpose: Purpose, seen: Flags) -> Floats:
        p, variance = self.probability, self.variance
        doubt = p * (1 - p)
        if purpose == Purpose.SPECIES:
            return np.asarray(p * ~seen[self.column])
        if purpose == Purpose.RECORDS:
            return doubt
        if purpose == Purpose.COUNTS:  # the fall in the variance of the cell's count
            shared = variance * sum_by(self.cell, doubt)[self.cell]
            return np.asarray(doubt * (1 + shared) ** 2 / (1 + doubt * variance))
        groups, group = self.cells, self.cell
        if purpose == Purpose.OCCASIONS:
            groups, group, p = self.occasions, self.occasion, p * self.timed
        open_ = _UNSEEN[purpose] + np.maximum(groups.absent, _UNLISTED * ~groups.likely)
        return np.asarray(p * (open_ * ~groups.confirmed)[group])

    @cached_property
    def _surprises(self) -> list[Floats]:
        """-log(1 - p) at some values of the shift, which leave each pair's mean as it is."""
        logits = logit(self.probability, 1e-9) * np.sqrt(1 + np.pi / 8 * self.variance)
        return [softplus(logits + node * np.sqrt(self.variance)) for node in _NODES]

    def _groups(self, group: Integers) -> Groups:
        confirmed = sum_by(group, self.found) > 0
        column = np.zeros(len(confirmed), dtype=np.int64)
        column[group] = self.column
        chances = np.exp([-sum_by(group, each) for each in self._surprises])
        absent = _NODE_WEIGHTS @ chances / _NODE_WEIGHTS.sum()
        return Groups(column, confirmed, absent, sum_by(group, self.probability > 0.5) > 0)
