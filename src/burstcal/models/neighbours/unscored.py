"""The evidence for a pair with no score: how likely the classifier is to have missed an animal.

Each kind belongs to the sequence, or to the class at the site, or to the class at the time of
day. So the logits of a block fit in a table with a row for each kind of sequence.
"""

import numpy as np

from burstcal.models.features import Features, weighed
from burstcal.models.neighbours.features import Rates
from burstcal.models.neighbours.records import Neighbours
from burstcal.stats.arrays import Floats, Integers, expit, sum_by
from burstcal.stats.logistic import softplus

# As in `features.py`. The first stage's logit is an offset.
UNSCORED_PRIORS = {
    "site": (0.85, 0.25),
    "sure": (0.3, 0.25),
    "missed": (0.55, 0.25),
    "beside": (5.2, 0.8),
    "rarity": (-0.9, 0.15),
    "doubt": (0.4, 0.25),
    "period": (0.9, 0.25),
    # A missed animal is mostly one that was taken for another. So it is likeliest where something
    # was claimed, and yet no claim may be right.
    "claimed": (0.9, 0.25),
    "vacant": (1.2, 0.25),
    "blank": (-0.3, 1.5),
}
_PRESENT, _MISSED, _NONE_SURE, _LEAST_CHANCE = 0.5, 0.2, 0.1, 0.02
# A class counts as rare below about this share of all that is scored.
_COMMON_SHARE = 0.03
_PERIODS = 6  # of the day


class UnscoredEvidence:
    """`scored_logits` are the second stage's, for `neighbours.scored`."""

    def __init__(self, neighbours: Neighbours, rates: Rates, scored_logits: Floats) -> None:
        self._neighbours = neighbours
        self._by_site, self._of_listed = _of_sites(neighbours, rates)
        self._by_sequence = _of_sequences(neighbours, scored_logits)
        self._period = np.where(neighbours.hour < 0, _PERIODS, neighbours.hour * _PERIODS // 24)
        hours = rates.by_hour, rates.even_by_hour
        there, even = (each.reshape(_PERIODS, -1, each.shape[1]).sum(axis=1) for each in hours)
        self._by_period = np.pad(np.log((there + 1) / (even + 1)), ((0, 1), (0, 0)))

    def of_pairs(self, sequence: Integers, column: Integers) -> Features:
        """Of pairs that are not among `neighbours.unscored`."""
        site = self._neighbours.site[sequence]
        values = {name: table[site, column] for name, table in self._by_site.items()}
        values["period"] = self._by_period[self._period[sequence], column]
        return values | {name: each[sequence] for name, each in self._by_sequence.items()}

    def of_listed(self) -> Features:
        pairs = self._neighbours.unscored
        return self.of_pairs(pairs.sequence, pairs.column) | self._of_listed

    def table(self, coefficients: dict[str, float]) -> tuple[Integers, Floats]:
        """Each sequence's row, and row by class: the logits of the pairs that are not listed.

        Sequences of one site and period share a row where their own parts lie in one band.
        Each row costs as much as there are classes, so more classes get wider bands.
        """
        neighbours = self._neighbours
        part = neighbours.by_sequence + weighed(coefficients, self._by_sequence)
        width = max(0.4, np.sqrt(len(neighbours.by_class)) / 25)
        band = np.floor(part / width).astype(np.int64)
        key = (neighbours.site * (_PERIODS + 1) + self._period) * (np.ptp(band) + 1) + band
        _, first, row = np.unique(key, return_index=True, return_inverse=True)
        table = (weighed(coefficients, self._by_site) + neighbours.by_class)[neighbours.site[first]]
        table += (coefficients["period"] * self._by_period)[self._period[first]]
        table += np.log(sum_by(row, np.exp(part)) / np.bincount(row))[:, None]
        return row, table


def _of_sequences(neighbours: Neighbours, scored_logits: Floats) -> Features:
    sequence, size = neighbours.scored.sequence, len(neighbours.site)
    none_right = np.exp(-sum_by(sequence, softplus(scored_logits), size))
    return {
        "claimed": np.log(1 - none_right + _LEAST_CHANCE),
        "vacant": np.log(none_right + _LEAST_CHANCE),
        "blank": 1.0 * (np.bincount(sequence, minlength=size) == 0),
    }


def _of_sites(neighbours: Neighbours, rates: Rates) -> tuple[Features, Features]:
    """Site by class, and where each of `neighbours.unscored` differs from that.

    "site" compares what the site holds with an even spread over the survey. "missed" compares the
    animals that its answers found without a score with those that were then to be expected.
    """
    pairs, cells = neighbours.unscored, neighbours.by_site
    at = neighbours.site[pairs.sequence], pairs.column
    even = neighbours.site_size[:, None] * rates.per_sequence
    sums, own = np.zeros((3, *even.shape)), pairs.values["own"]
    sums[:2, cells.sequence, cells.column] = cells.values["presence"], cells.values["sure"]
    np.add.at(sums[2], at, own)
    expected = _expected_misses(neighbours)
    by_class = {
        # The first stage spreads too much over rare classes. Among common ones this levels off.
        "rarity": np.log1p(_COMMON_SHARE * rates.total.sum() / (rates.total + 1)),
        # A class that is seldom in doubt where it is scored is seldom missed outright.
        "doubt": np.log(rates.doubt),
    }
    table = _of_site(sums, even, expected) | {"beside": np.zeros(even.shape)}
    table |= {name: np.broadcast_to(each, even.shape) for name, each in by_class.items()}
    listed = _of_site((sums[:, *at] - own).clip(0), even[at], expected[at])
    return table, listed | {"beside": np.sqrt(pairs.values["beside"])}


def _of_site(sums: Floats, even: Floats, expected: Floats) -> Features:
    presence, sure, missed = sums
    ratio = (presence + _PRESENT) / (even + _PRESENT)
    surprise = (missed + _MISSED) / (expected * ratio + _MISSED)
    any_sure = np.log(np.minimum(sure, 1) + _NONE_SURE)
    return {"site": np.log(ratio), "sure": any_sure, "missed": np.log(surprise)}


def _expected_misses(neighbours: Neighbours) -> Floats:
    """Site by class: the first stage's sum over the unscored pairs of the labelled sequences."""
    rows = np.flatnonzero(neighbours.labelled)
    chances = expit(neighbours.by_sequence[rows, None] + neighbours.by_class)
    scored = neighbours.scored
    asked = neighbours.labelled[scored.sequence]
    chances[rows.searchsorted(scored.sequence[asked]), scored.column[asked]] = 0
    return _sum_rows(chances, neighbours.site[rows], len(neighbours.sites))


def _sum_rows(table: Floats, group: Integers, n_groups: int) -> Floats:
    cells = group[:, None] * table.shape[1] + np.arange(table.shape[1])
    return sum_by(cells.ravel(), table.ravel(), n_groups * table.shape[1]).reshape(n_groups, -1)
