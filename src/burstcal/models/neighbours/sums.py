"""How much of each class the other sequences of a site hold. Each sum leaves a sequence out.

A pair's presence is its label where that is known, else the first stage's probability where it
is scored, else 0.
"""

from dataclasses import dataclass

import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.records import Columns, FirstStage, Neighbours, Pairs
from burstcal.models.neighbours.timeline import HOUR, WEEK, Ranges, timeline_of
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts, sum_by

VISIT, HOURS = HOUR // 2, 3 * HOUR
# A pair lends to the unscored pairs beside it from this probability up, so that few are listed.
_LENDS_FROM = 0.2


@dataclass(frozen=True)
class Holdings:
    """Of the `PairsInTime` under one fit. Running totals make any range's sum a difference."""

    values: Floats
    running: Floats
    running_scored: Floats  # over the scored pairs alone
    sure: Floats  # the cube, to which one likely pair adds more than many doubtful ones
    running_sure: Floats


class PairsInTime:
    """A block's scored pairs, and those found without a score, by class, site and time."""

    def __init__(self, evidence: Evidence, answers: Answers) -> None:
        self.evidence, self.timeline = evidence, timeline_of(evidence.sequences)
        self.answer = answers.numbers_in(evidence.sequences)  # by sequence
        scored = Pairs(evidence.sequence[evidence.scored], evidence.column[evidence.scored], {})
        truth, labelled = answers.truth(evidence.n_classes), np.flatnonzero(self.answer >= 0)
        missed, asked = truth[self.answer[labelled]], scored.take(self.answer[scored.sequence] >= 0)
        missed[labelled.searchsorted(asked.sequence), asked.column] = 0
        at, column = np.nonzero(missed)
        self.scored, self.missed = scored, Pairs(labelled[at], column, {"own": missed[at, column]})
        sequence = np.append(scored.sequence, self.missed.sequence)
        column = np.append(scored.column, column)
        # Two stable sorts take linear time: one is nearly in order, the other of small numbers.
        order = np.argsort(self.timeline.position[sequence], kind="stable")
        narrow = column.astype(np.min_scalar_type(evidence.n_classes))
        self.order = order[np.argsort(narrow[order], kind="stable")]  # of `scored`, then `missed`
        self.sequence, self.column = sequence[self.order], column[self.order]
        self._keys = self.column * evidence.n_sequences + self.timeline.position[self.sequence]
        self.is_scored = self.order < len(scored.column)
        self.running_count = _running(self.is_scored)
        self._answered = np.flatnonzero((self.answer >= 0)[self.sequence])
        self._answer = self.answer[self.sequence[self._answered]]
        self._label = truth[self._answer, self.column[self._answered]]
        self.site_starts = run_starts(self.column, self.timeline.site[self.sequence])

    def presence(self, probability: Floats, visible: Flags) -> Holdings:
        """`probability` is by scored pair, and `visible` says which answers may be used."""
        values = np.append(probability, np.zeros(len(self.missed.column)))[self.order]
        values[self._answered[visible[self._answer]]] = self._label[visible[self._answer]]
        running = _running(values)
        of_scored = _running(values * self.is_scored) if len(self.missed.column) else running
        sure = values * values * values
        return Holdings(values, running, of_scored, sure, _running(sure))

    def within(self, at: Integers, positions: Ranges) -> Ranges:
        """Round each of some pairs, where those of its class lie, for a range of the timeline."""
        start, ends = self.column[at] * self.evidence.n_sequences, (at.copy(), at + 1)
        n_keys = self.evidence.n_classes * self.evidence.n_sequences
        if n_keys < 4 * len(at):  # counting the keys is then quicker than searching them
            before = np.append(0, np.cumsum(np.bincount(self._keys, minlength=n_keys)))
            return before[start + positions[0]], before[start + positions[1]]
        own = self._keys[at] - start
        for end, wanted, alone in zip(ends, positions, (own, own + 1), strict=True):
            wider = np.flatnonzero(wanted != alone)
            end[wider] = self._keys.searchsorted((start + wanted)[wider])
        return ends

    def at_site(self, at: Integers) -> Ranges:
        edges = np.append(self.site_starts, len(self.order))
        cell = edges.searchsorted(at, side="right")
        return edges[cell - 1], edges[cell]


class ScoredSums:
    """Sums round the scored pairs of some sequences. What no fit changes is found once."""

    def __init__(self, pairs: PairsInTime, wanted: Flags) -> None:
        timeline, rows = pairs.timeline, np.flatnonzero(wanted)
        self._at = at = np.flatnonzero(wanted[pairs.sequence] & pairs.is_scored)
        self._row = row = (np.cumsum(wanted) - 1)[pairs.sequence[at]]
        self._pair, self._column = pairs.order[at], pairs.column[at]
        self._ranges = {"site": pairs.at_site(at)}
        self._fixed = {
            "site_size": (timeline.site_sizes()[timeline.site[rows]].clip(1) - 1.0)[row],
            "hour": timeline.hour[rows].astype(np.float64)[row],
        }
        for name, seconds in {"visit": VISIT, "hours": HOURS, "week": WEEK}.items():
            first, after = timeline.within(seconds, rows)
            self._ranges[name] = pairs.within(at, (first[row], after[row]))
            if name == "hours":
                self._fixed[f"{name}_size"] = (after - first - 1.0)[row]
        self._fixed |= self._sums("scored", pairs.running_count, 1.0, "week", "site")

    def of(self, first: FirstStage, presence: Holdings) -> Pairs:
        """`_size` counts sequences, `_scored` scored pairs, and `_right` sums their presence."""
        values, own = self._fixed | {"logit": first.scored[self._pair]}, presence.values[self._at]
        values |= self._sums("presence", presence.running, own, "hours", "site")
        values |= self._sums("sure", presence.running_sure, own**3, "visit", "hours", "site")
        values |= self._sums("right", presence.running_scored, own, "week", "site")
        return Pairs(self._row, self._column, values)

    def _sums(self, what: str, running: Floats, own: Floats | float, *windows: str) -> Columns:
        sums = {}
        for name in windows:
            first, after = self._ranges[name]
            total = running[after]
            total -= running[first]
            total -= own
            sums[f"{name}_{what}"] = total.clip(0, out=total)
        return sums


class NeighbourSums:
    """All the sums for some of a block's sequences, under any fit."""

    def __init__(self, pairs: PairsInTime, wanted: Flags) -> None:
        timeline, evidence = pairs.timeline, pairs.evidence
        self._pairs, self._rows = pairs, np.flatnonzero(wanted)
        self._scored = ScoredSums(pairs, wanted)
        self._adjacent = timeline.adjacent(VISIT, self._rows)
        self._sites, self._site = np.unique(timeline.site[self._rows], return_inverse=True)
        self._renumbered = np.cumsum(wanted) - 1
        listed = np.flatnonzero(wanted[evidence.sequence])
        keys = self._keys(evidence.sequence[listed], evidence.column[listed])
        self._scored_keys, self._faint = (
            keys[evidence.scored[listed]],
            keys[~evidence.scored[listed]],
        )

    def of(self, first: FirstStage, presence: Holdings, visible: Flags) -> Neighbours:
        timeline = self._pairs.timeline
        return Neighbours(
            sites=timeline.sites.gather(self._sites).to_list(),
            site_size=timeline.site_sizes()[self._sites],
            by_site=self._by_site(presence),
            site=self._site,
            labelled=np.append(visible, False)[self._pairs.answer[self._rows]],
            hour=timeline.hour[self._rows],
            by_sequence=first.by_sequence[self._rows],
            by_class=first.by_class,
            scored=self._scored.of(first, presence),
            unscored=self._unscored(presence.values, visible),
        )

    def _keys(self, sequence: Integers, column: Integers) -> Integers:
        return self._renumbered[sequence] * self._pairs.evidence.n_classes + column

    def _by_site(self, presence: Holdings) -> Pairs:
        pairs, starts = self._pairs, self._pairs.site_starts
        site = pairs.timeline.site[pairs.sequence[starts]]
        kinds = {"presence": presence.values, "sure": presence.sure}
        sums = {name: np.add.reduceat(values, starts) for name, values in kinds.items()}
        cells = Pairs(self._sites.searchsorted(site), pairs.column[starts], sums)
        return cells.take(np.isin(site, self._sites))

    def _unscored(self, presence: Floats, visible: Flags) -> Pairs:
        from scipy.sparse import csc_array

        pairs, n_classes = self._pairs, self._pairs.evidence.n_classes
        lends = np.flatnonzero(presence >= _LENDS_FROM)
        edges = pairs.column[lends].searchsorted(np.arange(n_classes + 1))
        parts = presence[lends], pairs.timeline.position[pairs.sequence[lends]], edges
        lent = self._adjacent @ csc_array(parts, shape=(len(pairs.answer), n_classes)).tocsr()
        lent.sort_indices()
        near = np.repeat(np.arange(len(self._rows)), np.diff(lent.indptr)) * n_classes
        near += lent.indices
        is_new = ~_among(near, self._scored_keys)
        missed = pairs.missed.take(visible[pairs.answer[pairs.missed.sequence]])
        own = self._keys(missed.sequence, missed.column)
        keys = np.sort(np.concatenate([near[is_new], own, self._faint]), kind="stable")
        keys = keys[run_starts(keys)]
        values = {
            "beside": sum_by(keys.searchsorted(near[is_new]), lent.data[is_new], len(keys)),
            "own": sum_by(keys.searchsorted(own), missed.values["own"], len(keys)),
        }
        return Pairs(keys // n_classes, keys % n_classes, values)


def _running(values: Floats | Flags) -> Floats:
    running = np.zeros(len(values) + 1)
    np.cumsum(values, out=running[1:])
    return running


def _among(keys: Integers, ordered: Integers) -> Flags:
    return np.asarray(np.append(ordered, -1)[ordered.searchsorted(keys)] == keys)
