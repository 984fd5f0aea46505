"""Fitting the second stage's pairs with no score."""

from functools import partial

import numpy as np

from burstcal.models.neighbours.model import UnscoredStage
from burstcal.models.neighbours.priors import PINNED, Taught, scaled_priors
from burstcal.models.neighbours.unscored import UNSCORED_PRIORS, UnscoredEvidence
from burstcal.stats.arrays import Floats, Integers, expit, sum_by
from burstcal.stats.logistic import fit_logistic

# A few labels with one miss among them say little. Until more do, a classifier is taken to miss
# at most this share of what it finds.
_USUAL_MISSES = 0.05
_LEVEL_SD = 1.0
# The first stage has seen the same answers, so its own rate counts only this much in the prior.
_OWN_RATE_COUNTS = 0.3
# Of the level of answers that are not random, above that of the rest. The evidence explains
# most, not all, of why they hold more misses.
_HARD_CASES = (0.2, 0.35)
# Aiming seeks out rare classes, and sites with no sure record. The misses that it finds there must
# not raise every rare class at every such site.
_FROM_RANDOM_LABELS = ("rarity", "site", "sure")
# A class's own level is its misses over those expected, with so many added to both.
_CLASS_MISSES = 2.0
_MOST_NEGATIVES = 10_000


def fit_unscored(
    training: Taught, scored_logits: Floats, strength: dict[str, float], *, from_all: bool
) -> UnscoredStage:
    """`strength` is of the patterns that the scored pairs show.

    Aimed answers hold more misses than the rest, so they teach only a model that has no effects.
    """
    neighbours, n_classes, names = training.neighbours, training.truth.shape[1], [*UNSCORED_PRIORS]
    evidence = UnscoredEvidence(neighbours, training.rates, scored_logits)
    prior_mean, prior_sd = scaled_priors(UNSCORED_PRIORS, names, _strengths(training, strength))
    prior = dict(zip(names, prior_mean.tolist(), strict=True))
    sequence, column, stands_for = _some_unlisted(training, *evidence.table(prior))
    some, listed = evidence.of_pairs(sequence, column), evidence.of_listed()
    design = np.column_stack([np.append(some[name], listed[name]) for name in names])
    pairs = neighbours.unscored
    sequence, column = np.append(sequence, pairs.sequence), np.append(column, pairs.column)
    weights = training.weights[sequence] * np.append(stands_for, np.ones(len(pairs.column)))
    offset = neighbours.by_sequence[sequence] + neighbours.by_class[column]
    random, truth = training.random[sequence], training.truth[sequence, column].astype(float)
    if not (mass := weights * random * expit(offset)).any():
        return UnscoredStage(prior, 0.0, _LEVEL_SD**2, [(0.0, 1 / _CLASS_MISSES)] * n_classes)
    # Centred so that the priors share the mass out anew, and do not add to it.
    shares = mass * np.exp(design @ prior_mean)
    centre = shares @ design / shares.sum()
    usual = _USUAL_MISSES * training.rates.per_sequence.sum() * training.weights @ training.random
    found = mass.sum() if from_all else usual * (mass.sum() / usual) ** _OWN_RATE_COUNTS
    level = np.log(min(found, usual) / shares.sum()) + centre @ prior_mean
    design = np.column_stack([design - centre, np.ones(len(truth)), ~random])
    prior_mean = np.append(prior_mean, [0, _HARD_CASES[0]])
    prior_sd = np.append(prior_sd, [_LEVEL_SD, _HARD_CASES[1]])
    fit = partial(fit_logistic, design, truth, offset=offset + level)
    fitted = fit(weights * random, prior_mean=prior_mean, prior_sd=prior_sd)
    if from_all and not random.all():
        pinned = np.isin([*names, "", ""], _FROM_RANDOM_LABELS)
        fitted = fit(
            weights,
            prior_mean=np.where(pinned, fitted, prior_mean),
            prior_sd=np.where(pinned, PINNED, 1) * prior_sd,
        )
    chances = expit(design @ fitted + offset + level)
    found, expected = (
        sum_by(column, weights * each, n_classes) + _CLASS_MISSES for each in (truth, chances)
    )
    curvature = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(prior_sd**-2)
    return UnscoredStage(
        coefficients=dict(zip(names, fitted[:-2].tolist(), strict=True)),
        level=float(level + fitted[-2] - centre @ fitted[:-2]),
        level_variance=float(np.linalg.inv(curvature)[-2, -2]),
        by_class=list(zip(np.log(found / expected).tolist(), (1 / found).tolist(), strict=True)),
    )


def _strengths(training: Taught, strength: dict[str, float]) -> dict[str, float]:
    """One animal is taken for another only where classes exclude each other, unlike songs."""
    truth = training.truth[training.weights > 0] > 0.5
    counts, rates = truth.sum(axis=1), truth.mean(axis=0)
    by_chance = len(truth) * (rates.sum() ** 2 - rates @ rates)
    exclusion = max(0.0, 1 - (counts @ (counts - 1) + 1) / (by_chance + 2))
    alike = {"site": "site", "sure": "sure", "missed": "site", "beside": "visit", "period": "hour"}
    strengths = {name: strength[like] for name, like in alike.items()}
    return strengths | {"claimed": exclusion, "vacant": exclusion}


def _some_unlisted(
    training: Taught, row: Integers, table: Floats
) -> tuple[Integers, Integers, Floats]:
    """A sample of the unlisted pairs, the likelier ones first, and how many each stands for.

    All are absent, since the unscored pairs that an answer holds are listed.
    """
    neighbours, size = training.neighbours, expit(table)[row]
    size[training.weights == 0] = 0
    for pairs in (neighbours.scored, neighbours.unscored):
        size[pairs.sequence, pairs.column] = 0
    chance = np.minimum(1, size * (_MOST_NEGATIVES / max(size.sum(), 1e-300)))
    # Systematic sampling needs no seed: take a pair where the running chance passes a whole number.
    taken = np.diff(np.floor(chance.cumsum() + 0.5), prepend=0) > 0
    sequence, column = np.nonzero(taken.reshape(size.shape))
    return sequence, column, 1 / chance[sequence, column]
