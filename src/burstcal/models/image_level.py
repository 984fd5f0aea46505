"""Single images: their labels beside their scores, and what bursts have in common."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.models.labelled import Labelled
from burstcal.stats.arrays import Counts, Floats, expit, sum_by
from burstcal.stats.bursts import estimate_pf, estimate_s
from burstcal.stats.metrics import Estimate
from burstcal.stats.repair import LOGIT_BOUND, fit_repair

_FEWEST_SEQUENCES = 10


@dataclass(frozen=True)
class ImageRows:
    """One row for each score of a labelled image."""

    sequence: Counts
    logits: Floats
    outcome: Floats

    def platt(self, weights: Floats) -> tuple[float, float]:
        """Intercept and slope, under weights by sequence."""
        if not weights[self.sequence].any():
            return 0.0, 1.0
        repair = fit_repair(self.outcome, expit(self.logits), weights[self.sequence])
        return repair.intercept, repair.slope


def image_rows(labelled: Labelled) -> ImageRows:
    frames = labelled.frames
    rows = labelled.block.scores.filter(
        pl.col("class_index") < labelled.truth.shape[1],
        pl.col("image_index").is_in(frames["image_index"].implode()),
    ).join(
        frames.with_columns(shown=1.0),
        ["image_index", "class_index"],
        how="left",
        maintain_order="left",
    )
    return ImageRows(
        rows["sequence_index"].to_numpy().astype(np.int64),
        rows["logit"].clip(-LOGIT_BOUND, LOGIT_BOUND).to_numpy(),
        rows["shown"].fill_null(0.0).to_numpy(),
    )


def shared_noise(labelled: Labelled) -> Estimate:
    """s, from the sequences labelled empty, for the class that scores most in them."""
    block, sequence = labelled.block, labelled.block.sequence_of_images()
    rows = block.scores.filter(pl.col("class_index") < labelled.truth.shape[1])
    image, column, values = (rows[n].to_numpy() for n in ("image_index", "class_index", "logit"))
    used = ~labelled.not_empty[sequence] & ~block.images["failed"].to_numpy()
    if len(np.unique(sequence[used])) < _FEWEST_SEQUENCES:
        return Estimate(None, note=f"not enough labels: needs {_FEWEST_SEQUENCES} empty sequences")
    own = column == sum_by(column, used[image] * expit(values), 1).argmax()
    logits = np.full(len(block.images), -np.inf)
    logits[image[own]] = values[own]
    return estimate_s(logits[used], sequence[used])


def frame_share(labelled: Labelled) -> Estimate:
    """pf, over the classes present in sequences whose images all have labels."""
    sequence, frames = labelled.block.sequence_of_images(), labelled.frames
    usable = np.bincount(sequence, ~labelled.block.images["failed"].to_numpy())
    seen = np.bincount(sequence[frames["image_index"].unique().to_numpy()], minlength=len(usable))
    row, column = np.nonzero(labelled.truth & (seen == usable)[:, None])
    if len(np.unique(row)) < _FEWEST_SEQUENCES:
        needs = f"image labels for {_FEWEST_SEQUENCES} sequences that hold a class"
        return Estimate(None, note=f"not estimable: needs {needs}")
    shown, found = np.zeros(labelled.truth.shape), frames.drop_nulls()
    np.add.at(
        shown, (sequence[found["image_index"].to_numpy()], found["class_index"].to_numpy()), 1
    )
    hits, lengths = shown[row, column], usable[row].astype(np.int64)
    pair = np.repeat(np.arange(len(row)), lengths)
    position = np.arange(len(pair)) - (np.cumsum(lengths) - lengths)[pair]
    return estimate_pf(position < hits[pair], pair)
