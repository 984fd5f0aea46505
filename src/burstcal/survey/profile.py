"""What the scores say of a whole survey, with no labels. Profiles of blocks add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from burstcal.stats.arrays import (
    Floats,
    Integers,
    expit,
    largest_by,
    logit,
    run_numbers,
    run_starts,
    sum_by,
)
from burstcal.survey.block import Block

# Scores are clipped to [FAINTEST, 1 - FAINTEST], and one at or under it counts as cut off.
FAINTEST = 1e-4
# The rival that needs no labels: keep every score from here up.
CUT = 0.8
# Edges of the bins in which sequences are counted by their largest score.
SCORE_EDGES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Profile:
    n_images: int
    n_failed_images: int
    n_sequences: int
    smallest_score: float
    # The rest leaves out sequences in which every image failed.
    confident: Floats  # by class: Σ (largest score)^8
    claimed: Floats  # by class: Σ largest score
    over_half: Integers  # by class: sequences with a score over 0.5
    from_cut: Integers  # by class: sequences with a score from CUT up
    score_sums: Floats  # by class: Σ score over images
    by_largest: Integers  # sequences in each bin of SCORE_EDGES

    @property
    def n_usable(self) -> int:
        return int(self.by_largest.sum())

    @property
    def floor(self) -> float:
        """The score that stands in for one that was cut off."""
        return max(FAINTEST, self.smallest_score / 2)

    @property
    def abundance(self) -> Floats:
        return np.log(1e-5 + self.confident / max(1, self.n_usable))

    @property
    def sureness(self) -> Floats:
        """Low for a class that is often scored but never confidently: mostly a confusion."""
        return np.log((self.confident + 0.1) / (self.claimed + 1))


def profile_of(block: Block, n_classes: int) -> Profile:
    rows = block.scores.filter(pl.col("class_index") < n_classes)
    sequence, column, logits = (
        rows[name].to_numpy() for name in ("sequence_index", "class_index", "logit")
    )
    starts = run_starts(sequence, column)
    largest = expit(largest_by(run_numbers(starts, len(logits)), logits, len(starts), -np.inf))
    top, of_pair = largest_by(sequence[starts], largest, len(block.sequences), 0), column[starts]
    usable = (block.sequences["n_failed"] < block.sequences["n_images"]).to_numpy()
    return Profile(
        n_images=len(block.images),
        n_failed_images=int(block.sequences["n_failed"].sum()),
        n_sequences=len(block.sequences),
        smallest_score=float(expit(logits[logits >= logit(FAINTEST)].min(initial=0))),
        confident=sum_by(of_pair, largest**8, n_classes),
        claimed=sum_by(of_pair, largest, n_classes),
        over_half=np.bincount(of_pair[largest > 0.5], minlength=n_classes),
        from_cut=np.bincount(of_pair[largest.round(9) >= CUT], minlength=n_classes),
        score_sums=sum_by(column, expit(logits), n_classes),
        by_largest=np.bincount(_score_bins(top[usable]), minlength=len(SCORE_EDGES) + 1),
    )


def _score_bins(scores: Floats) -> Integers:
    # Rounded, so that a score on an edge stays there after its trip through the logit.
    return np.searchsorted(SCORE_EDGES, scores.round(9), side="right").astype(np.int64)


def combined(profiles: Sequence[Profile]) -> Profile:
    sums: dict[str, Any] = {
        name: sum(getattr(profile, name) for profile in profiles)
        for name in Profile.__dataclass_fields__
    }
    sums["smallest_score"] = min(each.smallest_score for each in profiles)
    return Profile(**sums)
