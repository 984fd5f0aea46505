"""The one pass over the blocks that the second stage needs, for a fit and its folds at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.features import SurveySums
from burstcal.models.neighbours.records import FirstStage, Neighbours, Pairs
from burstcal.models.neighbours.sums import NeighbourSums, PairsInTime, ScoredSums
from burstcal.models.pooled import Pooled, predictions_of
from burstcal.stats.arrays import Flags, Floats, Integers, expit, sum_by

# About this many sequences, labelled or not, show which patterns the survey has.
_PROBES = 8000


@dataclass(frozen=True)
class FirstFits:
    """What each block is sent: the first stage as fitted to all answers, and without each fold."""

    models: list[Pooled]
    answers: Answers
    visible: Flags  # fit by answer
    n_sequences: int  # in the survey
    with_miniature: bool = False


@dataclass(frozen=True)
class Miniature:
    """The answers and the probes, on which a fit's sums over the survey can be estimated."""

    neighbours: Neighbours
    answer: Integers  # of each sequence, or -1
    stands_for: Floats

    @classmethod
    def joined(cls, parts: Sequence["Miniature"]) -> "Miniature":
        return cls(
            Neighbours.joined([part.neighbours for part in parts]),
            np.concatenate([part.answer for part in parts]),
            np.concatenate([part.stands_for for part in parts]),
        )


@dataclass(frozen=True)
class FitInputs:
    """What one fit of the second stage needs from a block, or from several."""

    answer: Integers  # of each of `neighbours`' sequences
    neighbours: Neighbours
    probes: Pairs  # scored pairs of evenly spaced sequences, whose numbers mean nothing
    sums: SurveySums
    miniature: Miniature | None

    @classmethod
    def joined(cls, parts: Sequence["FitInputs"]) -> "FitInputs":
        miniatures = [part.miniature for part in parts if part.miniature]
        return cls(
            np.concatenate([part.answer for part in parts]),
            Neighbours.joined([part.neighbours for part in parts]),
            Pairs.joined([part.probes for part in parts], [0] * len(parts)),
            SurveySums.combined([part.sums for part in parts]),
            Miniature.joined(miniatures) if miniatures else None,
        )


def inputs_from(evidence: Evidence, fits: FirstFits) -> list[FitInputs]:
    """One block's share of each fit."""
    pairs = PairsInTime(evidence, fits.answers)
    labelled, stride = pairs.answer >= 0, max(1, fits.n_sequences // _PROBES)
    of_answers, totals = NeighbourSums(pairs, labelled), _SurveyTotals(pairs)
    probed = np.arange(len(labelled)) % stride == 0
    of_probes, both, shares = ScoredSums(pairs, probed), labelled | probed, []
    of_both = NeighbourSums(pairs, both) if fits.with_miniature else None
    stands_for = (np.where(labelled, 1.0, stride) * pairs.timeline.readable)[both]
    for logits, visible in zip(predictions_of(fits.models, evidence), fits.visible, strict=True):
        first = FirstStage.of(logits, evidence)
        probability = expit(first.scored)
        presence = pairs.presence(probability, visible)
        neighbours, probes = of_answers.of(first, presence, visible), of_probes.of(first, presence)
        small = None
        if of_both is not None:
            small = Miniature(of_both.of(first, presence, visible), pairs.answer[both], stands_for)
        sums = totals.of(probability)
        shares.append(FitInputs(pairs.answer[labelled], neighbours, probes, sums, small))
    return shares


class _SurveyTotals:
    def __init__(self, pairs: PairsInTime) -> None:
        timeline, scored = pairs.timeline, pairs.scored
        self._n_classes, self._n_sequences = pairs.evidence.n_classes, timeline.readable.sum()
        # Row 0 is for the sequences without a time.
        self._cell = (timeline.hour[scored.sequence] + 1) * self._n_classes + scored.column
        self._n_by_hour = np.bincount(timeline.hour + 1, minlength=25)[1:]
        self._column = scored.column
        self._n_scored = np.bincount(scored.column, minlength=self._n_classes)

    def of(self, probability: Floats) -> SurveySums:
        table = sum_by(self._cell, probability, 25 * self._n_classes).reshape(25, -1)
        return SurveySums(
            n_sequences=int(self._n_sequences),
            n_scored=self._n_scored.tolist(),
            total=table.sum(axis=0).tolist(),
            variance=sum_by(
                self._column, probability * (1 - probability), self._n_classes
            ).tolist(),
            n_by_hour=self._n_by_hour.tolist(),
            total_by_hour=table[1:].tolist(),
        )
