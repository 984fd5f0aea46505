"""s and pf: what the images of a labelled burst have in common."""

from functools import partial

import numpy as np
import polars as pl

from burstcal.answers.sample import Sample
from burstcal.fitting.checks.records import BurstFigures
from burstcal.stats.arrays import expit, sum_by
from burstcal.stats.bursts import estimate_pf, estimate_s, expected_slope
from burstcal.stats.metrics import Estimate

_FEWEST_SEQUENCES = 10


def burst_figures(sample: Sample) -> BurstFigures:
    s, pf = _shared_noise(sample), _frame_share(sample)
    length = float(np.median(sample.block.sequences["n_images"].to_numpy()))
    found = BurstFigures(s.value, s.note, pf.value, pf.note, length)
    if s.value is not None and pf.value:
        slope = partial(expected_slope, s=min(1.0, max(0.0, s.value)), length=length, pf=pf.value)
        found.mean_logit_slope, found.product_slope = slope(), slope(rule="product")
    return found


def _shared_noise(sample: Sample) -> Estimate:
    """s, from the sequences labelled empty, for the class that scores most in them."""
    block, sequence = sample.block, sample.block.sequence_of_images()
    rows = block.scores.filter(pl.col("class_index") < sample.truth.shape[1])
    image, column, values = (rows[n].to_numpy() for n in ("image_index", "class_index", "logit"))
    used = ~sample.not_empty[sequence] & ~block.images["failed"].to_numpy()
    if len(np.unique(sequence[used])) < _FEWEST_SEQUENCES:
        return Estimate(None, note=f"not enough labels: needs {_FEWEST_SEQUENCES} empty bursts")
    own = column == sum_by(column, used[image] * expit(values), 1).argmax()
    logits = np.full(len(block.images), -np.inf)
    logits[image[own]] = values[own]
    return estimate_s(logits[used], sequence[used])


def _frame_share(sample: Sample) -> Estimate:
    """pf, over the classes present in sequences whose images all have labels."""
    sequence, frames = sample.block.sequence_of_images(), sample.frames
    usable = np.bincount(sequence, ~sample.block.images["failed"].to_numpy())
    seen = np.bincount(sequence[frames["image_index"].unique().to_numpy()], minlength=len(usable))
    row, column = np.nonzero(sample.truth & (seen == usable)[:, None])
    if len(np.unique(row)) < _FEWEST_SEQUENCES:
        needs = f"image labels for {_FEWEST_SEQUENCES} bursts that hold a class"
        return Estimate(None, note=f"not estimable: needs {needs}")
    shown, found = np.zeros(sample.truth.shape), frames.drop_nulls()
    np.add.at(
        shown, (sequence[found["image_index"].to_numpy()], found["class_index"].to_numpy()), 1
    )
    hits, lengths = shown[row, column], usable[row].astype(np.int64)
    pair = np.repeat(np.arange(len(row)), lengths)
    position = np.arange(len(pair)) - (np.cumsum(lengths) - lengths)[pair]
    return estimate_pf(position < hits[pair], pair)
