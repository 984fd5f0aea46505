"""What to believe of the answered sequences, since an answer is evidence and not the truth."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import Sample, has_both_outcomes
from burstcal.fitting.labellers import Weighed
from burstcal.models.evidence import evidence_of
from burstcal.models.predictions import LISTED_FROM
from burstcal.stats.arrays import Flags, Floats, uniform_keys
from burstcal.survey.block import Block


@dataclass(frozen=True)
class Beliefs:
    """What a fit takes from each answer. Arrays are answer by class, or by answer."""

    probability: Floats
    evidence: Floats  # the log of what the answer multiplies the odds by
    not_empty: Floats

    @classmethod
    def as_given(cls, parts: list[Sample]) -> "Beliefs":
        truth = np.vstack([part.truth for part in parts])
        not_empty = np.concatenate([part.not_empty for part in parts])
        return cls(truth.astype(float), np.where(truth, np.inf, -np.inf), not_empty.astype(float))

    def after(self, weighed: Weighed) -> "Beliefs":
        rows, size = weighed.weighed, self.probability.shape[1]
        chance = weighed.probability[:, :size]
        return Beliefs(
            np.where(rows[:, None], chance * (chance >= LISTED_FROM), self.probability),
            np.where(rows[:, None], weighed.evidence[:, :size], self.evidence),
            np.where(rows, weighed.not_empty, self.not_empty),
        )

    def drawn_for(self, sample: Sample, seed: int) -> Sample:
        """The first answers, as one plausible truth. The likeliest one would flatter the model."""
        lots = uniform_keys(sample.block.sequences["sequence"], f"truth {seed}")
        truth: Flags = lots[:, None] < self.probability[: len(lots)]
        drawn = replace(sample, truth=truth, not_empty=lots < self.not_empty[: len(lots)])
        return drawn if has_both_outcomes(drawn) else sample


def stated_pairs(ledger: Ledger, weighed: Weighed | None) -> pl.DataFrame:
    """sequence, column, probability, named, confirmed, count: the pairs that answers speak of."""
    present = pl.col("present")
    pairs = ledger.numbered_pairs.select(
        "sequence", "column", probability=present.cast(float), named=present, confirmed=present
    )
    if weighed is not None:
        ids, rows = weighed.looks.sequences, weighed.weighed
        at = np.nonzero(rows[:, None] & ((weighed.probability >= LISTED_FROM) | weighed.named))
        values = (weighed.probability, weighed.named, weighed.confirmed)
        columns = ids.gather(at[0]), at[1], *(each[at] for each in values)
        doubted = pl.DataFrame(dict(zip(pairs.columns, columns, strict=True)), pairs.schema)
        pairs = pl.concat(
            [pairs.filter(~pl.col("sequence").is_in(ids.filter(rows).implode())), doubted]
        )
    column = pl.col("class").replace_strict(
        ledger.names, range(len(ledger.names)), default=None, return_dtype=pl.Int64
    )
    counts = ledger.counts.select("sequence", pl.col("count").cast(pl.Int32), column=column)
    return pairs.join(counts, ["sequence", "column"], how="left", maintain_order="left")


def best_scores(blocks: list[Block], n_classes: int, floor: float) -> Floats:
    """Sequence by class."""
    evidence = evidence_of(Block.joined(blocks), n_classes, floor)
    scores = np.zeros((evidence.n_sequences, n_classes))
    scores[evidence.sequence, evidence.column] = evidence.largest_score
    return scores
