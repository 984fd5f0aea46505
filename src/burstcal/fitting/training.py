"""Fitting a recipe to the labels, and again without each fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import Sample
from burstcal.fitting.beliefs import Beliefs, best_scores
from burstcal.fitting.checks.drift import mix_of
from burstcal.fitting.checks.validation import HeldOut, cross_validate, folds_of
from burstcal.fitting.fingerprint import fingerprint, fingerprint_in_version_1, options_of
from burstcal.fitting.labellers import Looks, Weighed, weigh
from burstcal.models.calibrator import Calibrator, CalibratorFitter, fit_not_empty
from burstcal.models.effects.fit import fit_effects
from burstcal.models.effects.model import Effects, Unshifted, WithEffects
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
    with_effects: bool = True  # False to finish one that was drawn before there were any
    looks: pl.DataFrame | None = None  # the ledger's, where answers may err
    names: tuple[str, ...] = ()  # of the classes that they may name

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
        looks, names = ledger.looks, ledger.names
        if not (recipe.may_use_neighbours and _has_sites_or_times(survey)):
            return cls(replace(recipe, context=False), sample, None, looks=looks, names=names)
        ids, sampled = block.sequences["sequence"], sample.block.sequences["sequence"]
        wanted = (ids.is_in(queued.implode()) & ~ids.is_in(sampled.implode())).to_numpy()
        queue = ledger.as_sample(block.take(wanted & ledger.settled(block)))
        batches = ledger.batches_of(pl.concat([sampled, queue.block.sequences["sequence"]]))
        prompted = (batches[len(sampled) :] > batches[: len(sampled)].min()).any()
        return cls(
            replace(recipe, context=True),
            sample,
            queue,
            batches if prompted else None,
            looks=looks,
            names=names,
        )

    @property
    def uses_neighbours(self) -> bool:
        return self.queue is not None

    @property
    def parts(self) -> list[Sample]:
        return [self.sample] if self.queue is None else [self.sample, self.queue]

    @property
    def sequences(self) -> pl.DataFrame:
        return pl.concat(part.block.sequences for part in self.parts)

    @cached_property
    def fallible(self) -> Looks | None:
        """The looks at its sequences, unless all are final."""
        if self.looks is None:
            return None
        looks = Looks.of(self.looks, self.sequences["sequence"], self.names)
        return looks if looks.fallible else None

    def as_it_may_have_been(self) -> Iterator["Training"]:
        """Itself; without its latest second looks, one more each time; and as earlier releases."""
        yield self
        if self.looks is not None:
            looks = self.looks.with_row_index()
            own = pl.col("sequence").is_in(self.sequences["sequence"].implode())
            for last in looks.filter(own, ~pl.col("sequence").is_first_distinct())["index"][::-1]:
                earlier = (pl.col("index") < last) | pl.col("sequence").is_first_distinct()
                yield replace(self, looks=looks.filter(earlier).drop("index"))
        yield replace(self, with_effects=False, looks=None)

    def folds(self, holdout: Holdout, seed: int) -> Integers:
        batches = None if self.batches is None else self.batches[: len(self.sample.truth)]
        return folds_of(self.sample.block.sequences, holdout, seed, batches)


@dataclass(frozen=True)
class LeftOut:
    """A fit's answered sequences, each rated by all that it knows but their own answers."""

    sequences: pl.Series
    logits: Floats  # sequence by class
    weighed: Weighed | None = None  # the answers as the fit took them


@dataclass(frozen=True)
class Trained:
    calibrator: Calibrator
    evidence: Evidence  # of the random sample
    held: dict[Holdout, HeldOut]
    left_out: LeftOut
    # By class: what the folds' models expect outside the sample, less what the full model does.
    # It counts where they lack aimed answers, since their errors correct only their own sums.
    excess: Floats | float = 0.0


def fingerprint_of(training: Training, survey: Survey) -> str:
    options, mix = options_of(training.recipe), mix_of(survey.profile)
    if training.as_version_1:
        return fingerprint_in_version_1(options, survey.classes, mix, training.sample)
    if training.with_effects and (training.uses_neighbours or training.fallible):
        looks = training.fallible
        options |= {"effects": True, "second_looks": int(looks.is_repeat.sum()) if looks else 0}
    return fingerprint(options, mix, training.parts)


def train(survey: Survey, training: Training, folds: Folds, workers: Workers) -> Trained:
    """Where answers may err, a first fit takes them as true, and they are weighed against it."""
    fit = _in_stages if training.uses_neighbours else _in_one_stage
    beliefs, weighed = Beliefs.as_given(training.parts), None
    if looks := training.fallible:
        prior = expit(fit(survey, training, beliefs, {}, workers).left_out.logits)
        weighed = weigh(looks, prior, scores=scores_of(survey, training))
        beliefs = beliefs.after(weighed)
    trained = fit(survey, training, beliefs, folds, workers)
    return replace(trained, left_out=replace(trained.left_out, weighed=weighed))


def scores_of(survey: Survey, training: Training) -> Floats:
    blocks = [part.block for part in training.parts]
    return best_scores(blocks, len(survey.classes), survey.profile.floor)


def weighed_answers(
    survey: Survey,
    ledger: Ledger,
    block: Block,
    calibrator: Calibrator,
    left_out: LeftOut | None,
    workers: Workers,
) -> Weighed | None:
    """All the answers of `block`, under the final model. None where all are final."""
    block, size = block.take(ledger.settled(block)), len(survey.classes)
    ids = block.sequences["sequence"]
    if not (looks := Looks.of(ledger.looks, ids, ledger.names)).fallible:
        return None
    logits, rest = np.empty((len(ids), size)), np.ones(len(ids), dtype=bool)
    if left_out is not None:
        at = ids.replace_strict(left_out.sequences, range(len(left_out.logits)), default=-1)
        logits, rest = left_out.logits[at.to_numpy()], at.to_numpy() < 0
    if rest.any():
        others = block.take(rest)
        pairs = fixed_for(others, calibrator, survey, workers).predict(
            evidence_of(others, size, calibrator.floor)
        )[0]
        logits[rest] = pairs.dense()
    return weigh(looks, expit(logits), scores=best_scores([block], size, calibrator.floor))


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


def _in_one_stage(
    survey: Survey, training: Training, beliefs: Beliefs, folds: Folds, workers: Workers
) -> Trained:
    """Its few coefficients hardly feel one answer, so none is left out of `left_out`."""
    sample, targets = training.sample, (beliefs.probability, beliefs.not_empty)
    fitter = CalibratorFitter(training.recipe, sample, survey.profile, targets)
    weights, evidence = sample.fit_weights, fitter.evidence
    calibrator = fitter.fit(weights)
    held = {way: cross_validate(fitter.fit, evidence, weights, each) for way, each in folds.items()}
    logits = calibrator.pairs.predict(evidence).dense()
    return Trained(calibrator, evidence, held, LeftOut(training.sequences["sequence"], logits))


@dataclass(frozen=True)
class _Stages:
    """Those after the first, of one fit."""

    second: SecondStage
    effects: Effects | None
    logits: Floats  # answer by class, as in `LeftOut`

    @classmethod
    def fitted(
        cls, inputs: FitInputs, training: Training, beliefs: Beliefs, weights: Floats
    ) -> "_Stages":
        random = np.arange(len(weights)) < len(training.sample.truth)
        second = fit_second_stage(
            inputs, beliefs.probability, weights, random, is_last=not training.with_effects
        )
        order = np.argsort(inputs.answer)
        if not training.with_effects:
            return cls(second, None, second.weigh(inputs.neighbours).dense()[order])
        site_sd, second = second.scored.shifts.site_prior_variance**0.5, second.without_shifts()
        evidence = np.where(weights[:, None] > 0, beliefs.evidence, 0)[inputs.answer]
        before = Unshifted.of(second, inputs.neighbours)
        counts = np.where(random, weights / weights[random].max(), 1)[inputs.answer]
        effects, logits = fit_effects(before, evidence, ~random[inputs.answer], counts, site_sd)
        return cls(second, effects, logits[order])

    def model(self, fits: FirstFits) -> WithNeighbours:
        parts = fits.models[0], self.second, fits.answers
        return WithEffects(*parts, self.effects) if self.effects else WithNeighbours(*parts)

    def expected_outside(self, sample_size: int, miniature: Miniature) -> Floats:
        """By class, the sum of the probabilities outside the random sample."""
        outside = (miniature.answer < 0) | (miniature.answer >= sample_size)
        before, whole = Unshifted.of(self.second, miniature.neighbours), np.zeros(len(outside), int)
        chances = (self.effects.weigh(before) if self.effects else before.logits).mapped(expit)
        return np.asarray(chances.sum_by_group(whole, 1, miniature.stands_for * outside)[0])


def _in_stages(
    survey: Survey, training: Training, beliefs: Beliefs, folds: Folds, workers: Workers
) -> Trained:
    """The fit to all answers comes first. In each array the sample precedes the queue."""
    sample, floor, size = training.sample, survey.profile.floor, len(training.sample.truth)
    n_answers, targets = (
        len(beliefs.not_empty),
        (beliefs.probability[:size], beliefs.not_empty[:size]),
    )
    ways, hidden = zip((None, np.zeros(n_answers, bool)), *_hidden(training, folds), strict=True)
    weights = np.append(sample.fit_weights, np.ones(n_answers - size)) * ~np.array(hidden)
    evidence = evidence_of(sample.block, len(survey.classes), floor)
    fits = _first_fits(survey, training, evidence, beliefs.probability, weights)
    of_block = partial(_inputs, fits=fits, n_classes=len(survey.classes), floor=floor)
    shares = workers.map(of_block, survey.blocks, "Reading the neighbours")
    held = {way: HeldOut(np.empty(sample.truth.shape), np.empty(size)) for way in folds}
    excess = np.zeros(len(survey.classes))
    for fit, way in enumerate(track(ways, "Cross-validating", len(ways))):
        inputs, own = FitInputs.joined([each[fit] for each in shares]), hidden[fit][:size]
        stages = _Stages.fitted(inputs, training, beliefs, weights[fit])
        fixed = FixedLogits(stages.logits[:size])
        not_empty = fit_not_empty(fixed, evidence, *targets, weights[fit, :size])
        if way is None:
            calibrator = Calibrator(floor, False, stages.model(fits), not_empty)
            left_out = LeftOut(training.sequences["sequence"], stages.logits)
        else:
            anything = Calibrator(floor, False, fixed, not_empty).predict(evidence)[1]
            held[way].logits[own], held[way].not_empty[own] = fixed.logits[own], anything[own]
        if inputs.miniature and way != "site":
            share = np.average(own, weights=sample.weights) if way else -1
            excess += share * stages.expected_outside(size, inputs.miniature)
    return Trained(calibrator, evidence, held, left_out, excess)


def _first_fits(
    survey: Survey, training: Training, evidence: Evidence, truth: Floats, weights: Floats
) -> FirstFits:
    """`weights` is fit by answer, and `evidence` is of the random sample."""
    # A queue is chosen by what the neighbours say. That would bias a stage that cannot see them.
    size = evidence.n_sequences
    fitter = PooledFitter(evidence, truth[:size], survey.profile)
    firsts = [fitter.fit(each[:size]) for each in track(weights, "Fitting", len(weights))]
    folds_lag = training.batches is not None and len(weights) > 1
    answers = Answers.of(training.sequences, truth)
    return FirstFits(firsts, answers, weights > 0, survey.profile.n_sequences, folds_lag)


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
