"""Drawing a random sheet."""

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.design import Design
from burstcal.stats.arrays import Flags

# No chance falls below this share of the random rate. At 0.8, the other classes' totals are 15%
# wider.
_LEAST_SHARE = 0.9


def chances_for(size: int, favoured: Flags) -> tuple[float, float]:
    rate, likely = min(1.0, size / len(favoured)), int(favoured.sum())
    if likely in (0, len(favoured)):
        return rate, rate
    high = min(1.0, rate * (_LEAST_SHARE + (1 - _LEAST_SHARE) * len(favoured) / likely))
    return min(1.0, (size - high * likely) / (len(favoured) - likely)), high


def draw(design: Design, sequences: pl.DataFrame) -> tuple[Design, pl.DataFrame]:
    """The sheet's rows out of `sequence`, `favoured` and `known`, with the design as it fell."""
    favoured = sequences["favoured"].to_numpy()
    order = np.argsort(design.keys(sequences["sequence"], favoured))
    fresh = np.flatnonzero(~sequences["known"].to_numpy()[order])[: design.size]
    drawn = int(fresh[-1]) + 1
    low, high = (min(1.0, chance * drawn / design.size) for chance in design.chances)
    design = msgspec.structs.replace(design, skipped=drawn - len(fresh), chances=(low, high))
    weights = 1 / design.chance(favoured[order[fresh]])
    return design, sequences[order[fresh]].with_columns(weight=weights)
