"""What the second stage works from: the first stage's logits, and sums over the neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.predictions import Predictions
from burstcal.stats.arrays import Flags, Floats, Integers

Columns = dict[str, Floats]


@dataclass(frozen=True)
class FirstStage:
    """The pooled model's logits. An unscored pair's is its sequence's part plus its class's."""

    scored: Floats  # by pair of `evidence.scored`
    by_sequence: Floats
    by_class: Floats

    @classmethod
    def of(cls, logits: Predictions, evidence: Evidence) -> "FirstStage":
        table = logits.unlisted
        return cls(logits.logits[evidence.scored], table[logits.level, 0], table[0] - table[0, 0])


@dataclass(frozen=True)
class Pairs:
    """Values of some pairs."""

    sequence: Integers
    column: Integers
    values: Columns

    def take(self, wanted: Flags) -> "Pairs":
        values = {name: each[wanted] for name, each in self.values.items()}
        return Pairs(self.sequence[wanted], self.column[wanted], values)

    @classmethod
    def joined(cls, parts: Sequence["Pairs"], sizes: Sequence[int]) -> "Pairs":
        """`sizes` counts the sequences of each part."""
        firsts = np.cumsum(sizes) - sizes
        return cls(
            np.concatenate([part.sequence + at for part, at in zip(parts, firsts, strict=True)]),
            np.concatenate([part.column for part in parts]),
            {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values},
        )


@dataclass(frozen=True)
class Neighbours:
    """The sums for some sequences, which include every labelled one of their sites."""

    sites: list[str]
    site_size: Integers
    # `presence` and `sure`, which leave nothing out. Sites take the place of sequences.
    by_site: Pairs
    site: Integers  # by sequence, as are the next three
    labelled: Flags
    hour: Integers  # of the day, or -1
    by_sequence: Floats  # the first stage's parts of an unscored pair's logit
    by_class: Floats
    scored: Pairs  # see `ScoredSums`
    # Those that differ from the rest of their site and class, and those with a faint score.
    # `beside` is the presence in adjacent sequences; `own` is the label that `by_site` includes.
    unscored: Pairs

    @classmethod
    def joined(cls, parts: Sequence["Neighbours"]) -> "Neighbours":
        n_sites, sizes = [len(p.sites) for p in parts], [len(p.site) for p in parts]
        firsts = np.cumsum(n_sites) - n_sites
        return cls(
            sites=[name for part in parts for name in part.sites],
            site_size=np.concatenate([part.site_size for part in parts]),
            by_site=Pairs.joined([part.by_site for part in parts], n_sites),
            site=np.concatenate([part.site + at for part, at in zip(parts, firsts, strict=True)]),
            labelled=np.concatenate([part.labelled for part in parts]),
            hour=np.concatenate([part.hour for part in parts]),
            by_sequence=np.concatenate([part.by_sequence for part in parts]),
            by_class=parts[0].by_class,
            scored=Pairs.joined([part.scored for part in parts], sizes),
            unscored=Pairs.joined([part.unscored for part in parts], sizes),
        )
