"""How much of each class the other sequences of a site hold. Each sum leaves a sequence out.

A pair's presence is its label where that is known, else the first stage's probability where it
is scored, else 0.
"""

import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.records import Columns, FirstStage, Neighbours, Pairs
from burstcal.models.neighbours.timeline import HOUR, WEEK, Ranges, timeline_of
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts, sum_by

VISIT, HOURS = HOUR // 2, 3 * HOUR
# A pair lends to the unscored pairs beside it from this probability up, so that few are listed.
_LENDS_FROM = 0.2


class PairsInTime:
    """A block's scored pairs, and those found without a score, by class, site and time."""

    def __init__(self, evidence: Evidence, answers: Answers) -> None:
        self.evidence, self.timeline = evidence, timeline_of(evidence.sequences)
        self.answer = answers.numbers_in(evidence.sequences)  # by sequence
        scored = Pairs(evidence.sequence[evidence.scored], evidence.column[evidence.scored], {})
        truth, labelled = answers.truth(evidence.n_classes), np.flatnonzero(self.answer >= 0)
        missed, asked = truth[self.answer[labelled]], scored.take(self.answer[scored.sequence] >= 0)
        missed[labelled.searchsorted(asked.sequence), asked.column] = False
        at, column = np.nonzero(missed)
        self.scored, self.missed = scored, Pairs(labelled[at], column, {})
        sequence = np.append(scored.sequence, self.missed.sequence)
        column = np.append(scored.column, column)
        keys = column * evidence.n_sequences + self.timeline.position[sequence]
        self.order = np.argsort(keys)  # of `scored` followed by `missed`
        self._keys, self.sequence, self.column = (x[self.order] for x in (keys, sequence, column))
        self.is_scored = self.order < len(scored.column)
        self._answered = np.flatnonzero(self.answer[self.sequence] >= 0)
        self._answer = self.answer[self.sequence[self._answered]]
        self._label = truth[self._answer, self.column[self._answered]]
        self.site_starts = run_starts(self.column, self.timeline.site[self.sequence])

    def presence(self, probability: Floats, visible: Flags) -> Floats:
        """`probability` is by scored pair, and `visible` says which answers may be used."""
        presence = np.append(probability, np.zeros(len(self.missed.column)))[self.order]
        presence[self._answered[visible[self._answer]]] = self._label[visible[self._answer]]
        return presence

    def ranges(self, column: Integers, positions: Ranges) -> Ranges:
        """Where the pairs of a class lie, for a range of the timeline."""
        start = column * self.evidence.n_sequences
        first, after = (self._keys.searchsorted(start + each) for each in positions)
        return first, after


class ScoredSums:
    """Sums round the scored pairs of some sequences. What no fit changes is found once."""

    def __init__(self, pairs: PairsInTime, wanted: Flags) -> None:
        timeline, rows = pairs.timeline, np.flatnonzero(wanted)
        # The searches are several times faster in the order of time.
        at = np.flatnonzero(wanted[pairs.sequence] & pairs.is_scored)
        row, column = (np.cumsum(wanted) - 1)[pairs.sequence[at]], pairs.column[at]
        back = np.argsort(pairs.order[at], kind="stable")
        self._own, self._pair = at[back], pairs.order[at[back]]
        self._sequence, self._column, self._is_scored = row[back], column[back], pairs.is_scored
        spans = {"visit": VISIT, "hours": HOURS, "week": WEEK}
        windows = {name: timeline.within(seconds, rows) for name, seconds in spans.items()}
        windows["site"] = timeline.at_site(rows)
        self._ranges = {}
        for name, (first, after) in windows.items():
            first, after = pairs.ranges(column, (first[row], after[row]))
            self._ranges[name] = first[back], after[back]
        sizes = {
            f"{name}_size": windows[name][1] - windows[name][0] - 1.0 for name in ("visit", "hours")
        }
        sizes["site_size"] = timeline.site_sizes()[timeline.site[rows]].clip(1) - 1.0
        self._fixed = {name: size[self._sequence] for name, size in sizes.items()}
        self._fixed["hour"] = timeline.hour[rows][self._sequence].astype(np.float64)
        self._fixed |= self._sums("scored", pairs.is_scored.astype(np.float64), "week", "site")

    def of(self, first: FirstStage, presence: Floats) -> Pairs:
        """`_size` counts sequences, `_scored` scored pairs, and `_right` sums their presence."""
        values = self._fixed | {"logit": first.scored[self._pair]}
        values |= self._sums("presence", presence, "visit", "hours", "site")
        values |= self._sums("right", presence * self._is_scored, "week", "site")
        return Pairs(self._sequence, self._column, values)

    def _sums(self, what: str, values: Floats, *windows: str) -> Columns:
        running, own = np.append(0, values.cumsum()), values[self._own]
        ranges = {f"{name}_{what}": self._ranges[name] for name in windows}
        return {
            name: (running[after] - running[first] - own).clip(0)
            for name, (first, after) in ranges.items()
        }


class NeighbourSums:
    """All the sums for some of a block's sequences, under any fit."""

    def __init__(self, pairs: PairsInTime, wanted: Flags) -> None:
        timeline, evidence = pairs.timeline, pairs.evidence
        self._pairs, self._rows = pairs, np.flatnonzero(wanted)
        self._scored = ScoredSums(pairs, wanted)
        self._adjacent = timeline.adjacent(VISIT, self._rows)
        self._sites, self._site = np.unique(timeline.site[self._rows], return_inverse=True)
        self._renumbered = np.cumsum(wanted) - 1
        faint = ~evidence.scored & wanted[evidence.sequence]
        self._faint = self._keys(evidence.sequence[faint], evidence.column[faint])

    def of(self, first: FirstStage, presence: Floats, visible: Flags) -> Neighbours:
        timeline, scored = self._pairs.timeline, self._scored.of(first, presence)
        return Neighbours(
            sites=timeline.sites.gather(self._sites).to_list(),
            site_size=timeline.site_sizes()[self._sites],
            by_site=self._by_site(presence),
            site=self._site,
            labelled=np.append(visible, False)[self._pairs.answer[self._rows]],
            by_sequence=_in_bands(first, timeline.site)[self._rows],
            by_class=first.by_class,
            scored=scored,
            unscored=self._unscored(presence, scored, visible),
        )

    def _keys(self, sequence: Integers, column: Integers) -> Integers:
        return self._renumbered[sequence] * self._pairs.evidence.n_classes + column

    def _by_site(self, presence: Floats) -> Pairs:
        pairs, starts = self._pairs, self._pairs.site_starts
        site = pairs.timeline.site[pairs.sequence[starts]]
        sums = {"presence": np.add.reduceat(presence, starts)}
        cells = Pairs(self._sites.searchsorted(site), pairs.column[starts], sums)
        return cells.take(np.isin(site, self._sites))

    def _unscored(self, presence: Floats, scored: Pairs, visible: Flags) -> Pairs:
        from scipy.sparse import csc_array

        pairs, n_classes = self._pairs, self._pairs.evidence.n_classes
        lends = np.flatnonzero(presence >= _LENDS_FROM)
        edges = pairs.column[lends].searchsorted(np.arange(n_classes + 1))
        parts = presence[lends], pairs.timeline.position[pairs.sequence[lends]], edges
        lent = self._adjacent @ csc_array(parts, shape=(len(pairs.answer), n_classes)).tocsr()
        lent.sort_indices()
        near = np.repeat(np.arange(len(self._rows)), np.diff(lent.indptr)) * n_classes
        near += lent.indices
        is_new = ~_among(near, scored.sequence * n_classes + scored.column)
        missed = pairs.missed.take(visible[pairs.answer[pairs.missed.sequence]])
        own = self._keys(missed.sequence, missed.column)
        keys = np.sort(np.concatenate([near[is_new], own, self._faint]), kind="stable")
        keys = keys[run_starts(keys)]
        values = {
            "beside": sum_by(keys.searchsorted(near[is_new]), lent.data[is_new], len(keys)),
            "own": _among(keys, own).astype(np.float64),
        }
        return Pairs(keys // n_classes, keys % n_classes, values)


def _among(keys: Integers, ordered: Integers) -> Flags:
    return np.asarray(np.append(ordered, -1)[ordered.searchsorted(keys)] == keys)


def _in_bands(first: FirstStage, site: Integers) -> Floats:
    """The sequences' parts, averaged within a site's bands.

    Each distinct value at a site costs a row of classes, so more classes get wider bands.
    """
    width = max(0.1, np.sqrt(len(first.by_class)) / 30)
    band = np.floor(first.by_sequence / width).astype(np.int64)
    group = site * (np.ptp(band) + 1) + band - band.min()
    return np.asarray(sum_by(group, first.by_sequence)[group] / np.bincount(group)[group])
