"""Reliability: bins, the calibration error beside its null, and two decompositions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from burstcal.errors import InputError
from burstcal.options import BINS, SEED
from burstcal.stats.arrays import (
    Floats,
    Integers,
    distinct_levels,
    group_numbers,
    probabilities,
    rows,
    sum_by,
    vector,
)
from burstcal.stats.cluster_noise import shared_noise
from burstcal.stats.repair import isotonic_steps, on_steps

_MOST_BINS = 1000
# A bin's redrawn count is as good as normal once its variance is that of this many coin flips.
_NORMAL_FROM = 2000


@dataclass(frozen=True)
class CalibrationError:
    """ECE beside what chance alone would give, and the bins behind it."""

    ece: float
    bins: int  # in use; ties or few rows leave fewer than were asked for
    null_median: float
    null_95: float
    percentile: float  # of `ece` within the null, from 0 to 100
    count: Integers
    predicted: Floats
    observed: Floats
    null_lower: Floats  # with `null_upper`, the 95% band of each bin's observed rate
    null_upper: Floats


@dataclass(frozen=True)
class Murphy:
    """binned_brier = reliability - resolution + uncertainty."""

    reliability: float
    resolution: float
    uncertainty: float
    binned_brier: float
    brier: float


@dataclass(frozen=True)
class Corp:
    """brier = miscalibration - discrimination + uncertainty."""

    miscalibration: float
    discrimination: float
    uncertainty: float
    brier: float


@dataclass(frozen=True)
class DecisionRow:
    """What a threshold does. With weights, all are weighted sums."""

    threshold: float
    expected: float  # the sum of all predictions
    positives: float
    flagged: float
    found: float


def equal_count_bins(
    probability: ArrayLike, weights: ArrayLike | None = None, *, bins: int = BINS
) -> Integers:
    """Each row's bin, from 1: ceil(minimum rank · bins / n), so that ties stay together.

    Whole weights count as repeated rows; other weights count in units of the smallest.

    >>> equal_count_bins([0.1, 0.2, 0.2, 0.9], bins=2).tolist()
    [1, 1, 1, 2]
    """
    if not 1 <= bins <= _MOST_BINS:
        raise InputError(f"bins is {bins}. Give a number from 1 to {_MOST_BINS:,}.")
    p = probabilities(probability)
    w = rows(np.zeros_like(p), p, weights)[2]
    level = distinct_levels(p)[1]
    mass = sum_by(level, w if (w == np.round(w)).all() else w / w[w > 0].min())
    minimum_rank = np.cumsum(mass) - mass + 1
    numbers = -(-minimum_rank * bins // mass.sum())
    return np.asarray(np.minimum(numbers, bins)[level], dtype=np.int64)


def calibration_error(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    clusters: ArrayLike | None = None,
    bins: int = BINS,
    draws: int = 400,
    seed: int = SEED,
) -> CalibrationError:
    """ECE, Σ share·|mean prediction - observed rate| over bins (Naeini et al. 2015), with its null.

    The null redraws the outcomes from the predictions themselves (Bröcker and Smith 2007). It
    assumes independent rows or, if given, `clusters`, whose rows may err together as much as they
    are seen to. ECE is never 0, and grows with the bins: judge it by the null.

    >>> error = calibration_error([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9], bins=2)
    >>> round(error.ece, 3), error.ece <= error.null_95
    (0.2, True)
    """
    y, p, w, number, order = _binned(outcome, probability, weights, bins)
    mass = sum_by(number, w)
    predicted, observed = sum_by(number, w * p) / mass, sum_by(number, w * y) / mass
    random = np.random.default_rng(seed)
    edges = np.flatnonzero(np.diff(number)) + 1
    pieces = zip(np.split(p, edges), np.split(w, edges), strict=True)
    null_rates = np.column_stack([_redraw(*piece, draws, random) for piece in pieces])
    if clusters is not None:
        groups = group_numbers(clusters, np.size(outcome))[order]
        null_rates = (null_rates + shared_noise(y, p, w, number, groups, draws, random)).clip(0, 1)
    share = mass / mass.sum()
    ece, null = float(np.abs(predicted - observed) @ share), np.abs(null_rates - predicted) @ share
    return CalibrationError(
        ece=ece,
        bins=len(mass),
        null_median=float(np.median(null)),
        null_95=float(np.quantile(null, 0.95, method="higher")),
        percentile=float(100 * np.mean(null < ece - 1e-12)),
        count=np.bincount(number).astype(np.int64),
        predicted=predicted,
        observed=observed,
        null_lower=np.quantile(null_rates, 0.025, axis=0, method="lower"),
        null_upper=np.quantile(null_rates, 0.975, axis=0, method="higher"),
    )


def murphy_decomposition(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    bins: int = BINS,
) -> Murphy:
    """Split the Brier score of the bin means (Murphy 1973). The parts depend on the bins.

    With v a bin's share and r the base rate: reliability Σv(p̄ - ȳ)², resolution Σv(ȳ - r)²,
    uncertainty r(1 - r).

    >>> round(murphy_decomposition([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9], bins=2).reliability, 3)
    0.04
    """
    y, p, w, number, _ = _binned(outcome, probability, weights, bins)
    w = w / w.sum()
    share, rate = sum_by(number, w), float(w @ y)
    predicted, observed = sum_by(number, w * p) / share, sum_by(number, w * y) / share
    return Murphy(
        reliability=float(share @ (predicted - observed) ** 2),
        resolution=float(share @ (observed - rate) ** 2),
        uncertainty=rate * (1 - rate),
        binned_brier=float(w @ (predicted[number] - y) ** 2),
        brier=float(w @ (p - y) ** 2),
    )


def corp_decomposition(
    outcome: ArrayLike, probability: ArrayLike, weights: ArrayLike | None = None
) -> Corp:
    """Split the Brier score S without bins (Dimitriadis, Gneiting and Jordan 2021).

    With Sc the score of the isotonic fit and Sr that of the base rate: miscalibration S - Sc,
    discrimination Sr - Sc, uncertainty Sr. It assumes that the outcome rises with p.

    >>> round(corp_decomposition([0, 0, 1, 1], [0.1, 0.3, 0.7, 0.9]).miscalibration, 3)
    0.05
    """
    y, p, w = rows(outcome, probability, weights)
    w = w / w.sum()
    fitted = on_steps(*isotonic_steps(y, p, w), p)
    score, best, base = (float(w @ (values - y) ** 2) for values in (p, fitted, w @ y))
    return Corp(score - best, base - best, base, score)


def decision_table(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    thresholds: ArrayLike = (0.5,),
) -> list[DecisionRow]:
    """For each threshold, the rows flagged (p ≥ threshold) and the positives among them.

    Calibration moves these counts even where it leaves the ranking alone (Van Calster and
    Vickers 2015). They describe the rows given, and assume nothing.

    >>> decision_table([0, 1, 1], [0.5, 0.75, 0.25])
    [DecisionRow(threshold=0.5, expected=1.5, positives=2.0, flagged=2.0, found=1.0)]
    """
    y, p, w = rows(outcome, probability, weights)
    cuts = vector(np.atleast_1d(thresholds), "threshold")
    if cuts.min() < 0 or cuts.max() > 1:
        raise InputError("A threshold must lie between 0 and 1, such as 0.5.")
    return [
        DecisionRow(
            cut, float(w @ p), float(w @ y), float(w @ (p >= cut)), float(w * y @ (p >= cut))
        )
        for cut in cuts.tolist()
    ]


def _binned(
    outcome: ArrayLike, probability: ArrayLike, weights: ArrayLike | None, bins: int
) -> tuple[Floats, Floats, Floats, Integers, Integers]:
    """Sorted rows, so that their order has no say in the null; bins from 0; the sorting."""
    y, p, w = rows(outcome, probability, weights)
    order = np.argsort(p) if np.ptp(w) == 0 else np.lexsort((w, p))
    order = order[w[order] > 0]
    y, p, w = y[order], p[order], w[order]
    number = equal_count_bins(p, w, bins=bins)
    return y, p, w, np.cumsum(np.diff(number, prepend=number[0]) > 0, dtype=np.int64), order


def _redraw(p: Floats, w: Floats, draws: int, random: np.random.Generator) -> Floats:
    variance = float(w**2 @ (p * (1 - p)))
    if variance > _NORMAL_FROM / 4 * w.max() ** 2:
        return np.asarray(random.normal(w @ p, np.sqrt(variance), draws) / w.sum())
    block = max(1, 2_000_000 // len(p))
    sums = [
        (random.random((min(block, draws - done), len(p))) < p) @ w
        for done in range(0, draws, block)
    ]
    return np.asarray(np.concatenate(sums) / w.sum())
