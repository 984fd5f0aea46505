"""A fresh sample among the pairs that a frozen model proposes to accept.

Under class scope each class gets about as many labels, so chances differ between classes. They
are equal within one, which is all that its promise needs.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from burstcal.answers.design import Design
from burstcal.decisions.policy import CANDIDATE_FROM, Targets
from burstcal.stats.arrays import Flags

# Labels for one class, as a multiple of the fewest that could pass: room for an error or two.
ROOM = 2.3


def audit_rates(pairs: pl.DataFrame, size: int, targets: Targets) -> dict[str, float]:
    """Relative chances of the classes with the most sure pairs; none under survey scope.

    `pairs` has the `sequence`, `class` and `probability` of the unlabelled sequences.
    """
    if targets.scope == "survey":
        return {}
    needed = targets.fewest_candidates
    ranked = pl.col("probability").sort(descending=True)
    sure = (ranked.cum_sum() >= targets.precision * ranked.cum_count()).sum()
    classes = _likely(pairs).group_by("class").agg(pl.len(), sure=sure)
    classes = classes.sort("sure", "len", "class", descending=True)
    count = min(int(size / (ROOM * needed)), int((classes["sure"] >= needed).sum()))
    return {name: 1 / rows for name, rows, _ in classes.head(max(1, count)).iter_rows()}


def draw_audit(design: Design, pairs: pl.DataFrame, rates: dict[str, float]) -> pl.DataFrame:
    """The `sequence` and `weight` of the sheet's rows, in order. There may be too few."""
    rate = pl.col("class").replace_strict(rates, default=None) if rates else pl.lit(1.0)
    region = _likely(pairs).with_columns(rate=rate).drop_nulls("rate")
    region = region.group_by("sequence").agg(pl.max("rate"))
    keys = pl.Series(design.uniforms(region["sequence"])) / region["rate"]
    rows = region.with_columns(key=keys).sort("key").head(design.size)
    chance = pl.col("key").max() * pl.col("rate") if len(rows) < len(region) else pl.lit(1.0)
    return rows.select("sequence", weight=1 / chance.clip(upper_bound=1))


def equally_likely(
    design: Design, sequences: pl.Series, likely: Flags, rates: Sequence[float]
) -> Flags:
    """Of an audit's likely pairs (sequence by class), those drawn at their own class's rate."""
    uniforms, own = design.uniforms(sequences), np.asarray(rates)
    drawn_at = (likely * own).max(axis=1, initial=0)
    last = (uniforms[drawn_at > 0] / drawn_at[drawn_at > 0]).max(initial=0)
    return np.asarray(likely & (uniforms[:, None] <= last * own * (1 + 1e-12)))


def _likely(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.filter(pl.col("probability") >= CANDIDATE_FROM)
