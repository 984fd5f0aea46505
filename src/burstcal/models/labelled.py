"""The labelled sequences that a model learns from, and their folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted
from burstcal.options import Holdout
from burstcal.stats.arrays import Counts, Flags, Floats, uniform_keys
from burstcal.survey.block import Block
from burstcal.survey.labels import Labels

FOLDS = 5


@dataclass(frozen=True)
class Labelled:
    """Fully labelled sequences of a random sample. Arrays follow `block.sequences`."""

    block: Block
    truth: Flags  # sequence by class
    not_empty: Flags
    weights: Floats  # sequences of the survey that each stands for
    frames: pl.DataFrame  # image_index, class_index (null for no scored class): image labels

    @property
    def fit_weights(self) -> Floats:
        """Roots temper unequal weights: they lose less information and stay nearly unbiased."""
        roots = np.sqrt(self.weights)
        return np.asarray(roots / roots.mean())


def labelled_from(
    block: Block, labels: Labels, classes: Sequence[str], weights: pl.DataFrame
) -> Labelled:
    """`block` holds just the sequences of `weights`, a table of sequence and weight."""
    rows = block.sequences.select("sequence").with_row_index()
    known = rows.join(labels.sequences.select("sequence", "not_empty"), "sequence")
    known = known.join(weights, "sequence").sort("index")
    columns = pl.DataFrame({"class": list(classes)}).with_row_index("class_index")
    found = labels.pairs.filter("present").join(rows, "sequence").join(columns, "class")
    truth = np.zeros((len(rows), len(classes)), dtype=bool)
    truth[found["index"].to_numpy(), found["class_index"].to_numpy()] = True
    images = block.images.with_row_index("image_index").filter(~pl.col("failed"))
    frames = labels.frames.join(images, ["sequence", "image"]).join(columns, "class", how="left")
    frames = frames.select("image_index", "class_index").sort(pl.all())
    return Labelled(block, truth, known["not_empty"].to_numpy(), known["weight"].to_numpy(), frames)


def require_both_outcomes(labelled: Labelled, where: str) -> None:
    count = counted(len(labelled.truth), "labelled sequence")
    if not labelled.truth.any():
        raise InputError(
            f"{where}: no positive. None of the {count} holds a class that the classifier scores. "
            "Label more sequences, or match the class names with --class-map."
        )
    if labelled.truth.all():
        raise InputError(
            f"{where}: no negative. Each of the {count} holds every scored class. Label a random "
            "sample, empty sequences included; `burstcal sample` draws one."
        )


def folds_of(sequences: pl.DataFrame, holdout: Holdout, seed: int) -> Counts:
    if holdout == "sequence":
        order = np.argsort(uniform_keys(sequences["sequence"], f"fold {seed}"))
        return np.asarray(np.argsort(order) % FOLDS)
    sites = sequences.group_by("site").len().sort("site")
    if len(sites) < 2:
        raise InputError("--holdout site needs labels from at least two sites. Leave it out.")
    sites = sites.with_columns(key=uniform_keys(sites["site"], f"fold {seed}"))
    sizes, fold = np.zeros(FOLDS), {}
    for site, size, _ in sites.sort("len", "key", descending=True).iter_rows():
        fold[site] = int(sizes.argmin())
        sizes[fold[site]] += size
    return sequences["site"].replace_strict(fold).to_numpy().astype(np.int64)
