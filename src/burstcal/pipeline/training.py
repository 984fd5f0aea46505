"""Fitting a recipe to the labels, and again without each fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from burstcal.diagnostics.validation import HeldOut, cross_validate
from burstcal.labels.sample import Sample
from burstcal.models.calibrator import Calibrator, CalibratorFitter, fit_not_empty
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.fit import fit_second_stage
from burstcal.models.neighbours.model import WithNeighbours
from burstcal.models.neighbours.survey_pass import FirstFits, FitInputs, inputs_from
from burstcal.models.pooled import PooledFitter
from burstcal.models.predictions import FixedLogits
from burstcal.models.recipe import Recipe
from burstcal.options import Holdout
from burstcal.pipeline.loading import Survey
from burstcal.pipeline.storage import StoredBlock
from burstcal.pipeline.workers import Workers
from burstcal.progress import track
from burstcal.stats.arrays import Flags, Floats, Integers
from burstcal.survey.block import Block

Folds = Mapping[Holdout, Integers]  # for each way of holding out, the fold of each sampled sequence


@dataclass(frozen=True)
class Trained:
    calibrator: Calibrator
    evidence: Evidence  # of the random sample
    held: dict[Holdout, HeldOut]


def train(
    survey: Survey,
    sample: Sample,
    queue: Sample | None,
    recipe: Recipe,
    folds: Folds,
    workers: Workers,
) -> Trained:
    """`queue` has answers that were not drawn at random. Only the neighbours' model uses them."""
    if recipe.neighbours:
        return _with_neighbours(survey, sample, queue, folds, workers)
    fitter, weights = CalibratorFitter(recipe, sample, survey.profile), sample.fit_weights
    calibrator, evidence = fitter.fit(weights), fitter.evidence
    held = {way: cross_validate(fitter.fit, evidence, weights, each) for way, each in folds.items()}
    return Trained(calibrator, evidence, held)


def _with_neighbours(
    survey: Survey, sample: Sample, queue: Sample | None, folds: Folds, workers: Workers
) -> Trained:
    profile, n_classes, size = survey.profile, len(survey.classes), len(sample.truth)
    parts = [sample] if queue is None else [sample, queue]
    block, truth = Block.joined([p.block for p in parts]), np.vstack([p.truth for p in parts])
    weights = np.append(sample.fit_weights, np.ones(len(truth) - size))
    hidden = [(None, np.zeros(len(truth), dtype=bool)), *_hidden(block.sequences, folds)]
    visible, random = ~np.array([rows for _, rows in hidden]), np.arange(len(truth)) < size
    # A queue is chosen by what the neighbours say. That would bias a stage that cannot see them.
    evidence = evidence_of(sample.block, n_classes, profile.floor)
    fitter, of_sample = PooledFitter(evidence, sample.truth, profile), (weights * visible)[:, :size]
    firsts = [fitter.fit(each) for each in track(of_sample, "Fitting", len(visible))]
    fits = FirstFits(firsts, Answers.of(block.sequences, truth), visible, profile.n_sequences)
    of_block = partial(_inputs, fits=fits, n_classes=n_classes, floor=profile.floor)
    by_fit = zip(*workers.map(of_block, survey.blocks, "Reading the neighbours"), strict=True)
    held = {way: HeldOut(np.empty(sample.truth.shape), np.empty(size)) for way in folds}
    for (way, rows), shares in zip(
        hidden, track(by_fit, "Cross-validating", len(hidden)), strict=True
    ):
        inputs, used = FitInputs.joined(shares), weights * ~rows
        second = fit_second_stage(inputs, truth, used, random)
        logits: Floats = np.empty(sample.truth.shape)
        sampled = random[inputs.answer]
        logits[inputs.answer[sampled]] = second.weigh(inputs.neighbours).dense(sampled)
        not_empty = fit_not_empty(FixedLogits(logits), evidence, sample, used[:size])
        if way is None:
            pairs = WithNeighbours(firsts[0], second, fits.answers)
            calibrator = Calibrator(profile.floor, False, pairs, not_empty)
            continue
        own, fixed = rows[:size], Calibrator(profile.floor, False, FixedLogits(logits), not_empty)
        held[way].logits[own] = logits[own]
        held[way].not_empty[own] = fixed.predict(evidence)[1][own]
    return Trained(calibrator, evidence, held)


def _hidden(sequences: pl.DataFrame, folds: Folds) -> Iterator[tuple[Holdout, Flags]]:
    """The answers that each fold hides. A site that is held out loses its queue answers too."""
    site = sequences["site"].fill_null("").rank("dense").to_numpy()
    for way, fold in folds.items():
        for each in np.unique(fold):
            rows = np.pad(fold == each, (0, len(site) - len(fold)))
            yield way, np.isin(site, site[rows]) if way == "site" else rows


def _inputs(
    stored: StoredBlock, *, fits: FirstFits, n_classes: int, floor: float
) -> list[FitInputs]:
    return inputs_from(evidence_of(stored.load(), n_classes, floor), fits)
