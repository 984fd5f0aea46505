"""Logits for every (sequence, class) pair, without the matrix of all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by

LISTED_FROM = 0.001  # an unscored pair gets a row of its own from this probability


@dataclass(frozen=True)
class CellErrors:
    """What the pairs of a class at a site share. The sites are in order of name."""

    lives: Floats  # site by class: the chance that the class lives there
    # Claims and misses by site by class: the standard deviations of the shift on the probit scale.
    shared: Floats  # with the class's other sites
    own: Floats


@dataclass(frozen=True)
class Predictions:
    """Pairs with a score are listed, in order. Others have `unlisted[level[sequence], class]`."""

    sequence: Integers
    column: Integers
    logits: Floats
    level: Integers  # by sequence
    unlisted: Floats  # level by class
    errors: CellErrors | None = None  # where the model knows them

    def dense(self, rows: Flags | None = None) -> Floats:
        """The whole matrix, or some of its rows. Not for a whole survey."""
        rows = np.ones(len(self.level), dtype=bool) if rows is None else rows
        matrix, used = self.unlisted[self.level[rows]], rows[self.sequence]
        matrix[(np.cumsum(rows) - 1)[self.sequence[used]], self.column[used]] = self.logits[used]
        return matrix

    def mapped(self, function: Callable[[Floats], Floats]) -> "Predictions":
        return replace(self, logits=function(self.logits), unlisted=function(self.unlisted))

    def sum_over_classes(self) -> Floats:
        excess = self.logits - self.unlisted[self.level[self.sequence], self.column]
        listed = sum_by(self.sequence, excess, len(self.level))
        return np.asarray(self.unlisted.sum(axis=1)[self.level] + listed)

    def sum_by_group(self, group: Integers, n_groups: int, weights: Floats) -> Floats:
        """Group by class: the weighted sum over each group's sequences."""
        from scipy.sparse import csr_array

        n_levels, n_classes = self.unlisted.shape
        mass = csr_array((weights, (group, self.level)), shape=(n_groups, n_levels))
        excess = self.logits - self.unlisted[self.level[self.sequence], self.column]
        cells = group[self.sequence] * n_classes + self.column
        listed = sum_by(cells, excess * weights[self.sequence], n_groups * n_classes)
        return np.asarray(mass @ self.unlisted + listed.reshape(n_groups, n_classes))

    def with_rows(self, sequences: Integers, rows: Floats) -> "Predictions":
        """Replace all the logits of some sequences."""
        level = self.level.copy()
        level[sequences] = len(self.unlisted) + np.arange(len(sequences))
        unlisted = np.vstack([self.unlisted, rows])
        own = level[self.sequence]
        logits = np.where(own >= len(self.unlisted), unlisted[own, self.column], self.logits)
        return replace(self, logits=logits, level=level, unlisted=unlisted)

    def unlisted_from(self, lowest: float) -> tuple[Integers, Integers]:
        """The sequences and classes of the unlisted pairs whose logit is at least `lowest`."""
        level, column = np.nonzero(self.unlisted >= lowest)
        per_level = np.bincount(level, minlength=len(self.unlisted))
        counts = per_level[self.level]
        sequence = np.repeat(np.arange(len(counts)), counts)
        first = (np.cumsum(per_level) - per_level)[self.level] - (np.cumsum(counts) - counts)
        columns = column[first[sequence] + np.arange(len(sequence))]
        new = ~self._lists(sequence, columns)
        return sequence[new], columns[new]

    def top(self) -> tuple[Integers, Floats]:
        """Each sequence's most probable class and its logit; class -1 where all are impossible."""
        column, best = np.full(len(self.level), -1), np.full(len(self.level), -np.inf)
        np.maximum.at(best, self.sequence, self.logits)
        leaders = np.flatnonzero(self.logits == best[self.sequence])
        firsts = leaders[np.diff(self.sequence[leaders], prepend=-1) > 0]
        column[self.sequence[firsts]] = self.column[firsts]
        remaining, open_rows = self.unlisted.copy(), np.arange(len(self.level))
        # Go down each level's classes for as long as one could beat a sequence's listed pairs.
        while len(open_rows):
            leading = remaining.argmax(axis=1)
            candidate = leading[self.level[open_rows]]
            value = remaining[self.level[open_rows], candidate]
            better, listed = value > best[open_rows], self._lists(open_rows, candidate)
            wins = better & ~listed
            column[open_rows[wins]], best[open_rows[wins]] = candidate[wins], value[wins]
            remaining[np.arange(len(remaining)), leading] = -np.inf
            open_rows = open_rows[better & listed]
        return column, best

    def _lists(self, sequence: Integers, column: Integers) -> Flags:
        n_classes = self.unlisted.shape[1]
        keys, listed = sequence * n_classes + column, self.sequence * n_classes + self.column
        return np.asarray(np.append(listed, -1)[np.searchsorted(listed, keys)] == keys)


@dataclass(frozen=True)
class FixedLogits:
    """Stands in for a model on a few sequences, whose logits were worked out among their sites."""

    logits: Floats  # sequence by class

    def predict(self, evidence: Evidence) -> Predictions:
        at = evidence.sequence, evidence.column
        return Predictions(*at, self.logits[at], np.arange(len(self.logits)), self.logits)
