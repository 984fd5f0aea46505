"""What a look at each open pair of a block would be worth, and where the site lists stand.

A cell is a class at a site. Its pairs share the site's shift, and so tend to be wrong together.
"""

import numpy as np
import polars as pl

from burstcal.sampling.aiming import Purpose
from burstcal.stats.arrays import Floats, Integers, logit
from burstcal.stats.logistic import softplus

CELL, OCCASION = ("site", "column"), ("site", "column", "occasion")
# The model can be sure and wrong, and an entry that a person saw is worth more than a likely one.
UNSEEN = {Purpose.LISTS: 0.1, Purpose.OCCASIONS: 0.03}
# Each further look at one cell within a batch counts this much of the last.
AGAIN = {
    Purpose.SPECIES: 0.3,
    Purpose.LISTS: 0.2,
    Purpose.OCCASIONS: 0.2,
    Purpose.RARE: 0.6,
    Purpose.COUNTS: 0.3,
}
LEAST_GAIN = 0.02
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def chance_of_none(pairs: pl.DataFrame, group: tuple[str, ...]) -> Floats:
    """For each pair, the chance that no pair of its group is true, averaged over the shift."""
    number: Integers = pairs.with_row_index().select(pl.first("index").over(group)).to_numpy()[:, 0]
    variance = pairs["variance"].to_numpy()
    # Steeper by as much as the shift flattens, so that each pair keeps its probability.
    logits = logit(pairs["probability"].to_numpy(), 1e-9) * np.sqrt(1 + np.pi / 8 * variance)
    chance, spread = np.zeros(len(pairs)), np.sqrt(variance)
    for node, weight in zip(_NODES, _NODE_WEIGHTS / _NODE_WEIGHTS.sum(), strict=True):
        surprise = np.bincount(number, softplus(logits + node * spread), len(pairs))
        chance += weight * np.exp(-surprise)
    return chance[number]


def gains(pairs: pl.DataFrame, found: pl.DataFrame, purpose: Purpose) -> pl.DataFrame:
    """The rows of `pairs` that are `open` and worth a look, with their `gain`.

    Both tables have the columns of `OCCASION`. `pairs` are those that nobody has answered, with
    their `probability` and the `variance` of their shift. `found` are those that people saw.
    """
    p, variance = pl.col("probability"), pl.col("variance")
    doubt, group = p * (1 - p), OCCASION if purpose == Purpose.OCCASIONS else CELL
    if purpose == Purpose.SPECIES:
        pairs, gain = pairs.filter(~pl.col("seen")), p
    elif purpose in UNSEEN:
        pairs = pairs.drop_nulls(group).join(found, group, how="anti", maintain_order="left")
        gain = p * (UNSEEN[purpose] + pl.lit(pl.Series(chance_of_none(pairs, group))))
    elif purpose == Purpose.RARE:
        gain = doubt
    else:  # the fall in the variance of the cell's count
        gain = doubt * (1 + variance * doubt.sum().over(CELL)) ** 2 / (1 + doubt * variance)
    rows = pairs.with_columns(gain=gain).filter("open", pl.col("gain") >= LEAST_GAIN)
    again = AGAIN[purpose] ** pl.int_range(pl.len()).over(group)
    rows = rows.sort("gain", descending=True, maintain_order=True)
    return rows.select("row", "column", gain=pl.col("gain") * again)


def site_lists(pairs: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """For each cell that nobody has confirmed, the chance that the class is `present` there."""
    pairs = pairs.join(found, CELL, how="anti", maintain_order="left")
    pairs = pairs.with_columns(present=1 - chance_of_none(pairs, CELL))
    return pairs.group_by(CELL, maintain_order=True).agg(pl.first("present"))
