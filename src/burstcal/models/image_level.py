"""Single images: their labels beside their scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.answers.sample import Sample
from burstcal.stats.arrays import Floats, Integers, expit
from burstcal.stats.repair import LOGIT_BOUND, fit_repair


@dataclass(frozen=True)
class ImageRows:
    """One row for each score of a labelled image."""

    sequence: Integers
    logits: Floats
    outcome: Floats

    def platt(self, weights: Floats) -> tuple[float, float]:
        """Intercept and slope, under weights by sequence."""
        if not weights[self.sequence].any():
            return 0.0, 1.0
        repair = fit_repair(self.outcome, expit(self.logits), weights[self.sequence])
        return repair.intercept, repair.slope


def image_rows(sample: Sample) -> ImageRows:
    frames = sample.frames
    rows = sample.block.scores.filter(
        pl.col("class_index") < sample.truth.shape[1],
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
