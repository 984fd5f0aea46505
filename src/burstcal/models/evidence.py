"""What a block's scores say of each (sequence, class) pair. Only pairs with a score are held."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.stats.arrays import (
    Flags,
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
from burstcal.survey.profile import FAINTEST

_CEILING = float(logit(1 - FAINTEST))


@dataclass(frozen=True)
class Evidence:
    """Heights are clipped logits, measured from the floor's. A cut-off score has height 0."""

    n_classes: int
    floor: float
    sequences: pl.DataFrame  # the block's
    length: Floats  # by sequence: images that did not fail, and at least 1
    empty: Floats  # by sequence: mean score of `empty`, as a height
    animal: Floats  # by sequence: largest height of a detector's `animal` beside species
    rows: pl.DataFrame  # the block's scores of the classes proper
    starts: Integers  # where each pair's rows begin
    sequence: Integers  # by pair, as is all that follows
    column: Integers

    @property
    def n_sequences(self) -> int:
        return len(self.length)

    @cached_property
    def _pair_of_rows(self) -> Integers:
        return run_numbers(self.starts, len(self.rows))

    @cached_property
    def _length_by_pair(self) -> Floats:
        return self.length[self.sequence]

    @cached_property
    def heights(self) -> Floats:
        return _heights(self.rows["logit"].to_numpy(), self.floor)

    @cached_property
    def largest_logit(self) -> Floats:
        return self.largest_by_pair(self.rows["logit"].to_numpy())

    @cached_property
    def largest(self) -> Floats:
        return _heights(self.largest_logit, self.floor)

    @cached_property
    def largest_score(self) -> Floats:
        return expit(self.largest_logit)

    @cached_property
    def scored(self) -> Flags:
        """False where every score is so faint that it might as well have been cut off."""
        return self.largest > 1e-9

    @cached_property
    def best(self) -> Floats:
        """By sequence, the largest height of any class."""
        return self.largest_by_sequence(self.largest)

    def mean_over_images(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts) / self._length_by_pair

    def largest_by_pair(self, values: Floats) -> Floats:
        return largest_by(self._pair_of_rows, values, len(self.starts), -np.inf)

    def largest_by_sequence(self, values: Floats) -> Floats:
        return largest_by(self.sequence, values, self.n_sequences, 0)

    def best_rival(self) -> Floats:
        rival = self.best[self.sequence]
        leads = self.largest == rival
        leaders = self.sequence[leads]
        tied = np.bincount(leaders, minlength=self.n_sequences) > 1
        second = self.largest_by_sequence(self.largest * ~leads)
        rival[leads] = np.where(tied, self.best, second)[leaders]
        return rival


def evidence_of(block: Block, n_classes: int, floor: float) -> Evidence:
    sizes = block.sequences.select(pl.col("n_images") - pl.col("n_failed")).to_series()
    length = np.maximum(sizes.to_numpy(), 1).astype(np.float64)
    column = pl.col("class_index")
    empty, animal = (block.scores.filter(column == n_classes + extra) for extra in (0, 1))
    rows = block.scores.filter(column < n_classes) if len(empty) + len(animal) else block.scores
    sequence, columns = rows["sequence_index"].to_numpy(), rows["class_index"].to_numpy()
    starts = run_starts(sequence, columns)
    empty_heights = _heights(empty["logit"].to_numpy(), floor)
    heights = _heights(animal["logit"].to_numpy(), floor)
    return Evidence(
        n_classes=n_classes,
        floor=floor,
        sequences=block.sequences,
        length=length,
        empty=sum_by(empty["sequence_index"].to_numpy(), empty_heights, len(length)) / length,
        animal=largest_by(animal["sequence_index"].to_numpy(), heights, len(length), 0),
        rows=rows,
        starts=starts,
        sequence=sequence[starts].astype(np.int64),
        column=columns[starts].astype(np.int64),
    )


def _heights(logits: Floats, floor: float) -> Floats:
    lowest = float(logit(floor))
    return np.clip(logits, lowest, _CEILING) - lowest


def scored_pairs(evidence: Evidence) -> Flags:
    scored = np.zeros((evidence.n_sequences, evidence.n_classes), dtype=bool)
    scored[evidence.sequence, evidence.column] = evidence.scored
    return scored
