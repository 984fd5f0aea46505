"""Where an audit should look: among the pairs that a frozen model proposes to accept."""

import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM, Targets
from burstcal.stats.exact import positives_needed


def audit_region(
    pairs: pl.DataFrame, size: int, targets: Targets
) -> tuple[pl.Series, tuple[str, ...]]:
    """The sequences to draw from, and the classes aimed at (none for all).

    `pairs` has the `sequence`, `class` and `probability` of unlabelled sequences. Under class
    scope, no labels go to a class with too few sure pairs for an audit of this size to pass.
    """
    likely = pairs.filter(pl.col("probability") >= CANDIDATE_FROM)
    region = likely["sequence"].unique().sort()
    if targets.scope == "survey" or not len(region):
        return region, ()
    needed = positives_needed(recall=targets.precision, confidence=targets.confidence)
    ranked = pl.col("probability").sort(descending=True)
    sure = likely.group_by("class").agg(
        count=(ranked.cum_sum() >= targets.precision * ranked.cum_count()).sum()
    )
    ordered = sure.sort("count", "class", descending=True)
    aimed: tuple[str, ...] = ()
    for name, count in ordered.iter_rows():
        wider = likely.filter(pl.col("class").is_in([*aimed, name]))["sequence"].unique().sort()
        if count * np.minimum(1, size / len(wider)) < needed:
            break
        aimed, region = (*aimed, name), wider
    return region, aimed
