"""Fitting a recipe to the labels, and again without each fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import Sample
from burstcal.fitting.checks.drift import mix_of
from burstcal.fitting.checks.validation import HeldOut, cross_validate, folds_of
from burstcal.fitting.fingerprint import fingerprint, fingerprint_in_version_1, options_of
from burstcal.models.calibrator import Calibrator, CalibratorFitter, fit_not_empty
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.fit import fit_second_stage
from burstcal.models.neighbours.model import SecondStage, WithNeighbours
from burstcal.models.neighbours.survey_pass import FirstFits, FitInputs, Miniature, inputs_from
from burstcal.models.pooled import PooledFitter
from burstcal.models.predictions import FixedLogits
from burstcal.models.recipe import Recipe
from burstcal.options import Holdout
from burstcal.progress import track
from burstcal.stats.arrays import Flags, Floats, Integers, expit
from burstcal.survey.block import Block, StoredBlock
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

Folds = Mapping[Holdout, Integers]  # for each way of holding out, the fold of each sampled sequence


@dataclass(frozen=True)
class Training:
    """All that a fit depends on, beside the survey."""

    recipe: Recipe  # its `context` is settled
    sample: Sample
    queue: Sample | None  # answers that were not drawn at random; None for one stage alone
    # Of the sample and then the queue, where a random answer may have prompted an aimed one.
    batches: Floats | None = None
    as_version_1: bool = False  # to finish an audit that was drawn with that release

    @classmethod
    def of(
        cls,
        survey: Survey,
        recipe: Recipe,
        sample: Sample,
        ledger: Ledger,
        block: Block,
        queued: pl.Series,
    ) -> "Training":
        """`block` holds the labelled sequences, and `queued` names those of review queues."""
        if not (recipe.may_use_neighbours and _has_sites_or_times(survey)):
            return cls(replace(recipe, context=False), sample, None)
        ids, sampled = block.sequences["sequence"], sample.block.sequences["sequence"]
        wanted = (ids.is_in(queued.implode()) & ~ids.is_in(sampled.implode())).to_numpy()
        queue = ledger.as_sample(block.take(wanted & ledger.settled(block)))
        batches = ledger.batches_of(pl.concat([sampled, queue.block.sequences["sequence"]]))
        prompted = (batches[len(sampled) :] > batches[: len(sampled)].min()).any()
        return cls(replace(recipe, context=True), sample, queue, batches if prompted else None)

    @property
    def uses_neighbours(self) -> bool:
        return self.queue is not None

    @property
    def parts(self) -> list[Sample]:
        return [self.sample] if self.queue is None else [self.sample, self.queue]

    @property
    def sequences(self) -> pl.DataFrame:
        return pl.concat(part.block.sequences for part in self.parts)

    def folds(self, holdout: Holdout, seed: int) -> Integers:
        batches = None if self.batches is None else self.batches[: len(self.sample.truth)]
        return folds_of(self.sample.block.sequences, holdout, seed, batches)


@dataclass(frozen=True)
class Trained:
    calibrator: Calibrator
    evidence: Evidence  # of the random sample
    held: dict[Holdout, HeldOut]
    # By class: what the folds' models expect outside the sample, less what the full model does.
    # It counts where they lack aimed answers, since their errors correct only their own sums.
    excess: Floats | float = 0.0


def fingerprint_of(training: Training, survey: Survey) -> str:
    options, mix = options_of(training.recipe), mix_of(survey.profile)
    if training.as_version_1:
        return fingerprint_in_version_1(options, survey.classes, mix, training.sample)
    return fingerprint(options, mix, training.parts)


def train(survey: Survey, training: Training, folds: Folds, workers: Workers) -> Trained:
    if training.uses_neighbours:
        return _in_two_stages(survey, training, folds, workers)
    fitter = CalibratorFitter(training.recipe, training.sample, survey.profile)
    weights, evidence = training.sample.fit_weights, fitter.evidence
    calibrator = fitter.fit(weights)
    held = {way: cross_validate(fitter.fit, evidence, weights, each) for way, each in folds.items()}
    return Trained(calibrator, evidence, held)


def fixed_for(block: Block, calibrator: Calibrator, survey: Survey, workers: Workers) -> Calibrator:
    """A model that can rate `block`, a few sequences in the survey's order, apart from the rest."""
    if not isinstance(calibrator.pairs, WithNeighbours):
        return calibrator
    wanted, n_classes = block.sequences["sequence"], len(survey.classes)
    rate = partial(_logits, calibrator=calibrator, wanted=wanted, n_classes=n_classes)
    logits = np.vstack(workers.map(rate, survey.blocks, "Reading the neighbours"))
    return msgspec.structs.replace(calibrator, pairs=FixedLogits(logits))


def _has_sites_or_times(survey: Survey) -> bool:
    either = (pl.col("site").n_unique() > 1) | pl.col("start").is_not_null().any()
    return bool(survey.sequences.select(either).collect().item())


def _in_two_stages(survey: Survey, training: Training, folds: Folds, workers: Workers) -> Trained:
    """The fit to all answers comes first. In each array the sample precedes the queue."""
    sample, floor, size = training.sample, survey.profile.floor, len(training.sample.truth)
    truth = np.vstack([part.truth for part in training.parts])
    ways, hidden = zip((None, np.zeros(len(truth), bool)), *_hidden(training, folds), strict=True)
    visible, random = ~np.array(hidden), np.arange(len(truth)) < size
    weights = np.append(sample.fit_weights, np.ones(len(truth) - size)) * visible
    evidence = evidence_of(sample.block, len(survey.classes), floor)
    fits = _first_fits(survey, training, evidence, weights)
    of_block = partial(_inputs, fits=fits, n_classes=len(survey.classes), floor=floor)
    shares = workers.map(of_block, survey.blocks, "Reading the neighbours")
    held = {way: HeldOut(np.empty(sample.truth.shape), np.empty(size)) for way in folds}
    excess = np.zeros(len(survey.classes))
    for fit, way in enumerate(track(ways, "Cross-validating", len(ways))):
        inputs, own = FitInputs.joined([each[fit] for each in shares]), ~visible[fit, :size]
        second = fit_second_stage(inputs, truth, weights[fit], random)
        logits, sampled = np.empty(sample.truth.shape), random[inputs.answer]
        logits[inputs.answer[sampled]] = second.weigh(inputs.neighbours).dense(sampled)
        not_empty = fit_not_empty(FixedLogits(logits), evidence, sample, weights[fit, :size])
        if way is None:
            pairs = WithNeighbours(fits.models[0], second, fits.answers)
            calibrator = Calibrator(floor, False, pairs, not_empty)
        else:
            fixed = Calibrator(floor, False, FixedLogits(logits), not_empty)
            held[way].logits[own] = logits[own]
            held[way].not_empty[own] = fixed.predict(evidence)[1][own]
        if inputs.miniature and way != "site":
            share = np.average(own, weights=sample.weights) if way else -1
            excess += share * _expected_outside(size, second, inputs.miniature)
    return Trained(calibrator, evidence, held, excess)


def _first_fits(
    survey: Survey, training: Training, evidence: Evidence, weights: Floats
) -> FirstFits:
    """`weights` is fit by answer, and `evidence` is of the random sample."""
    # A queue is chosen by what the neighbours say. That would bias a stage that cannot see them.
    fitter, size = (
        PooledFitter(evidence, training.sample.truth, survey.profile),
        evidence.n_sequences,
    )
    firsts = [fitter.fit(each[:size]) for each in track(weights, "Fitting", len(weights))]
    answers = Answers.of(training.sequences, np.vstack([part.truth for part in training.parts]))
    folds_lag = training.batches is not None and len(weights) > 1
    return FirstFits(firsts, answers, weights > 0, survey.profile.n_sequences, folds_lag)


def _expected_outside(sample_size: int, second: SecondStage, miniature: Miniature) -> Floats:
    """By class, the sum of the probabilities outside the random sample."""
    outside = (miniature.answer < 0) | (miniature.answer >= sample_size)
    chances, whole = second.weigh(miniature.neighbours).mapped(expit), np.zeros(len(outside), int)
    return np.asarray(chances.sum_by_group(whole, 1, miniature.stands_for * outside)[0])


def _hidden(training: Training, folds: Folds) -> Iterator[tuple[Holdout, Flags]]:
    """The answers that each fold hides: its own, and those that they may have prompted."""
    site, batches = (
        training.sequences["site"].fill_null("").rank("dense").to_numpy(),
        training.batches,
    )
    for way, fold in folds.items():
        for each in np.unique(fold):
            rows = np.pad(fold == each, (0, len(site) - len(fold)))
            if way == "site":
                rows = np.isin(site, site[rows])
            elif batches is not None:
                rows[len(fold) :] = batches[len(fold) :] > batches[rows].min()
            yield way, rows


def _inputs(
    stored: StoredBlock, *, fits: FirstFits, n_classes: int, floor: float
) -> list[FitInputs]:
    return inputs_from(evidence_of(stored.without_images(), n_classes, floor), fits)


def _logits(
    stored: StoredBlock, *, calibrator: Calibrator, wanted: pl.Series, n_classes: int
) -> Floats:
    rows = stored.sequences.load()["sequence"].is_in(wanted.implode()).to_numpy()
    if not rows.any():
        return np.empty((0, n_classes))
    evidence = evidence_of(stored.without_images(), n_classes, calibrator.floor)
    return calibrator.pairs.predict(evidence).dense(rows)
