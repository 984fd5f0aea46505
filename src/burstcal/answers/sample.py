"""Labelled sequences as arrays, which is how models and checks take them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.block import Block

_FEW = 30


@dataclass(frozen=True)
class Sample:
    """Fully labelled sequences of a random sample. Arrays follow `block.sequences`."""

    block: Block
    truth: Flags  # sequence by class
    not_empty: Flags
    weights: Floats  # sequences of the survey that each stands for
    frames: pl.DataFrame  # image_index, class_index (null for no scored class): image labels
    # The chances differ by the scores alone, which the model knows.
    chosen_by_scores: bool = True

    @property
    def fit_weights(self) -> Floats:
        """Roots lose less information, but are nearly unbiased only where the scores chose."""
        weights = np.sqrt(self.weights) if self.chosen_by_scores else self.weights
        return np.asarray(weights / weights.mean())


def has_both_outcomes(sample: Sample) -> bool:
    return bool(sample.truth.any() and not sample.truth.all())


def require_both_outcomes(sample: Sample, where: str) -> None:
    count = counted(len(sample.truth), "labelled burst")
    if not sample.truth.any():
        raise InputError(
            f"{where}: no positive. None of the {count} holds a class that the classifier scores. "
            f"About {max(_FEW, len(sample.truth)):,} more should find some.",
            Cure("If the labels name classes otherwise than the scores, say so", "class_map"),
            "too-few-answers",
        )
    if sample.truth.all():
        raise InputError(
            f"{where}: no negative. Each of the {count} holds every scored class.",
            Cure("Label a random sample, empty bursts included", command="sample"),
            "too-few-answers",
        )
