"""Held-out logits: each labelled sequence is predicted by a model that never saw its label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.models.calibrator import Calibrator, CalibratorFitter
from burstcal.models.evidence import Evidence
from burstcal.options import Holdout
from burstcal.progress import track
from burstcal.stats.arrays import Flags, Floats, Integers, uniform_keys

FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """Logits of a sample's sequences."""

    logits: Floats  # sequence by class
    not_empty: Floats


def splits(weights: Floats, folds: Integers) -> Iterator[tuple[Flags, Floats]]:
    """For each fold, the sequences in it and the weights that leave them out."""
    for fold in np.unique(folds):
        yield folds == fold, np.where(folds == fold, 0.0, weights)


def cross_validate(
    fit: Callable[[Floats], Calibrator], evidence: Evidence, weights: Floats, folds: Integers
) -> HeldOut:
    held = HeldOut(np.empty((len(folds), evidence.n_classes)), np.empty(len(folds)))
    for rows, others in track(splits(weights, folds), "Cross-validating", len(np.unique(folds))):
        pairs, not_empty = fit(others).predict(evidence)
        held.logits[rows], held.not_empty[rows] = pairs.dense(rows), not_empty[rows]
    return held


def held_out_pairs(fitter: CalibratorFitter, folds: Integers) -> Floats:
    """The pairs alone, for a model that is only there to be compared with."""
    weights, evidence = fitter.sample.fit_weights, fitter.evidence
    if fitter.recipe.model == "none" and not fitter.recipe.calibrate_images:
        return fitter.pairs.fit(weights).predict(evidence).dense()
    logits = np.empty((len(folds), evidence.n_classes))
    for rows, others in splits(weights, folds):
        logits[rows] = fitter.pairs.fit(others).predict(evidence).dense(rows)
    return logits


def clusters_of(sequences: pl.DataFrame, holdout: Holdout) -> Integers | None:
    """A claim about new sites has the site as its unit. None where it is the sequence."""
    if holdout == "sequence":
        return None
    return sequences["site"].rank("dense").to_numpy().astype(np.int64) - 1


def folds_of(
    sequences: pl.DataFrame, holdout: Holdout, seed: int, batches: Floats | None = None
) -> Integers:
    """With `batches`, a fold is a run of them, so that it can be kept from what came later."""
    if holdout == "sequence":
        keys = uniform_keys(sequences["sequence"], f"fold {seed}")
        if batches is None:
            return np.asarray(np.argsort(np.argsort(keys)) % FOLDS)
        return np.asarray(np.argsort(np.lexsort((keys, batches))) * FOLDS // len(keys))
    sites = sequences.group_by("site").len().sort("site")
    if len(sites) < 2:
        raise InputError("--holdout site needs labels from at least two sites. Leave it out.")
    sites = sites.with_columns(key=uniform_keys(sites["site"], f"fold {seed}"))
    sizes, fold = np.zeros(FOLDS), {}
    for site, size, _ in sites.sort("len", "key", descending=True).iter_rows():
        fold[site] = int(sizes.argmin())
        sizes[fold[site]] += size
    return sequences["site"].replace_strict(fold).to_numpy().astype(np.int64)
