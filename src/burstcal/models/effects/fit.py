"""The posterior of the effects, by summing over grids of a class's shift and of a cell's."""

from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np
from scipy.special import ndtr, softmax

from burstcal.models.effects import constants as given
from burstcal.models.effects.model import (
    CLAIM,
    MISS,
    Baseline,
    CellEffect,
    Effects,
    Shift,
    Unshifted,
    level_of,
    scales_of,
    with_strays,
)
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit, sum_by
from burstcal.stats.logistic import fit_logistic, with_intercept

_CELL_SHIFTS, _CLASS_SHIFTS = np.linspace(-5, 5, 51), np.linspace(-2.5, 2.5, 81)
_NARROWEST = 0.15  # spread of the cells that their grid can show
_FACTORS = np.exp(given.SD_DOUBT * np.linspace(-2, 2, 5))  # on a first guess at a spread
_FACTOR_PRIOR = -(np.linspace(-2, 2, 5) ** 2) / 2
# Faint pairs that nobody named are many, so they are counted in bins of their level.
_BIN, _BINS = 0.05, np.linspace(-10, 0, 201)
# A cell whose answers were expected to hold less than this, and held nothing, has learnt nothing
# of its own. For what they say of their class, such cells are dealt into a few pools.
_LEAST_EXPECTED, _POOLS = 0.05, 2
_FLATTEST = 0.1  # so that no answers can turn the order of the claims round
MOST_EVIDENCE = 20.0


@dataclass(frozen=True)
class _Likelihood:
    """Of the answers at each cell that has any, against their likelihood if the class is absent."""

    site: Integers  # by cell; a pool has one beyond the last
    column: Integers
    logs: Floats  # kind by cell by shift
    usual_miss: float  # the level of a typical one
    # The pairs that count one by one.
    at: tuple[Integers, Integers]
    cell: Integers
    kind: Integers
    chances: Floats  # pair by shift, as is the next
    factors: Floats


@dataclass(frozen=True)
class _Shifts:
    """Of one kind."""

    evidence: Floats  # by cell: the log likelihood of its answers if the class lives there
    weights: Floats  # cell by shift, if it does
    by_cell: Floats  # cell by the parts of a `Shift`
    by_class: Floats


def fit_effects(
    before: Unshifted, evidence: Floats, aimed: Flags, weights: Floats, site_sd: float
) -> tuple[Effects, Floats]:
    """The effects, and the logits of the answered pairs given all answers but their own.

    `evidence` is sequence by class: the log of what an answer multiplies the odds by. `aimed` and
    `weights`, of at most 1, are by sequence: one that was likelier to be drawn counts for less.
    """
    own = max(site_sd * given.SITE_SD_FACTOR, _NARROWEST), given.SITE_SD[MISS]
    prior = Shift(0, given.CLASS_SD[CLAIM], own[CLAIM]), Shift(0, given.CLASS_SD[MISS], own[MISS])
    evidence, n_classes = evidence.clip(-MOST_EVIDENCE, MOST_EVIDENCE), evidence.shape[1]
    baseline = _baseline(before, evidence * ~aimed[:, None], weights, site_sd)
    logits, lives = baseline.of(before)
    dense, is_claim = logits.dense(), before.dense_sorts() == CLAIM
    hard = aimed[:, None] & ~is_claim
    dense[hard] = _among_hard_cases(dense[hard], evidence[hard])
    counts = np.where(hard, given.HARD_CASES_COUNT, 1.0) * weights[:, None]
    answers = _likelihood(before, dense, evidence, counts, lives, prior)
    is_cell = answers.site < len(lives)
    odds = logit(_with_pools(lives)[answers.site, answers.column], 1e-9)
    # Each kind sees what the other says of where the class lives.
    of_kind = partial(_shifts, answers, n_classes, prior)
    claims = of_kind(CLAIM, odds + of_kind(MISS, odds, learn=False).evidence)
    misses = of_kind(MISS, odds + claims.evidence)
    found = claims.evidence + misses.evidence
    by_site: dict[str, list[object]] = {}
    shifts = np.stack([claims.by_cell, misses.by_cell], axis=1)
    columns = (answers.site, answers.column, found.round(4), shifts.round(4))
    for site, *cell in zip(*(each[is_cell].tolist() for each in columns), strict=True):
        by_site.setdefault(before.neighbours.sites[site], []).append(cell)
    by_class = np.stack([claims.by_class, misses.by_class], axis=1).round(4).tolist()
    effects = Effects(
        baseline,
        prior,
        msgspec.convert(by_class, list[tuple[Shift, Shift]]),
        msgspec.convert(by_site, dict[str, list[CellEffect]]),
    )
    left_out = effects.weigh(before).dense()
    after = odds + found
    left_out[answers.at] = _left_out(answers, np.stack([claims.weights, misses.weights]), after)
    checks = is_claim & (evidence != 0) & ~aimed[:, None]
    steepness = _steepness(left_out[checks], evidence[checks], weights[np.nonzero(checks)[0]])
    left_out[is_claim] *= steepness
    return msgspec.structs.replace(effects, steepness=steepness), left_out


def _steepness(logits: Floats, evidence: Floats, weights: Floats) -> float:
    """Wide shifts flatten the probabilities, by more or less than the answers bear out."""
    found, sd = expit(logits + evidence), given.STEEPNESS_SD
    change = fit_logistic(logits[:, None], found, weights, offset=logits, prior_sd=sd)
    return round(max(_FLATTEST, 1 + float(change[0])), 4)


def _baseline(before: Unshifted, evidence: Floats, weights: Floats, site_sd: float) -> Baseline:
    logits, asked = before.logits.dense(), (before.dense_sorts() != CLAIM) & (evidence != 0)
    outcome, lines = expit(logits + evidence), []
    for column in np.flatnonzero((outcome * asked).sum(axis=0) >= given.MISSES_FOR_A_LINE):
        own, found = (each[asked[:, column], column] for each in (logits, outcome))
        centre = float(np.average(own, weights=found))
        shift, steeper = fit_logistic(
            with_intercept(own - centre),
            found,
            weights[asked[:, column]],
            offset=own,
            prior_sd=np.array(given.LINE_SD),
        ).tolist()
        lines.append((int(column), shift - steeper * centre, 1 + steeper))
    usual = expit(logits[asked]).sum() / max(1, asked.sum())
    patchiness = min(1.0, site_sd / given.PATCHY_FROM) ** 2
    return Baseline(patchiness, float(logit(given.LEAST_MISSES * usual, 1e-12)), lines)


def _among_hard_cases(logits: Floats, evidence: Floats) -> Floats:
    """Aimed sequences hold more misses than their logits say, above all of rare classes.

    So their odds are multiplied, and added to, by the amounts that fit them best.
    """
    odds, asked = np.exp(logits.clip(max=30)), evidence != 0
    named = odds[evidence > 0], np.exp(-evidence[evidence > 0])
    exposure, parts = np.array([expit(logits[asked]).sum(), asked.sum()]), np.array([1.0, 1e-4])
    for _ in range(10):
        rates = np.column_stack([parts[0] * named[0], np.full(len(named[0]), parts[1])])
        found = (rates / (rates.sum(axis=1) + named[1])[:, None]).sum(axis=0)
        parts = (found + np.array([1, 0])) / (exposure + 1)
    return np.asarray(np.log(max(1.0, parts[0]) * odds + parts[1] + 1e-300))


def _likelihood(
    before: Unshifted,
    dense: Floats,
    evidence: Floats,
    counts: Floats,
    lives: Floats,
    prior: tuple[Shift, Shift],
) -> _Likelihood:
    from scipy.sparse import csr_array

    site, n_classes, sorts = before.neighbours.site, evidence.shape[1], before.dense_sorts()
    cells = site[:, None] * n_classes + np.arange(n_classes)
    expected = expit(dense) / lives[site]
    single: Flags = (evidence > 0) | ((expected >= given.FAINT) & (evidence != 0))
    size = sum_by(cells.ravel(), np.where(single, 1, expected * (evidence < 0)).ravel(), lives.size)
    place, column = np.divmod(np.arange(lives.size), n_classes)
    place = np.where(size >= _LEAST_EXPECTED, place, len(lives) + place % _POOLS)
    used, number = np.unique(place * n_classes + column, return_inverse=True)
    lives = _with_pools(lives).ravel()[used]
    cells, scales = number[cells], scales_of(prior)
    at, faint = np.nonzero(single), np.nonzero(~single & (evidence < 0))
    kind = np.where(sorts[at] == CLAIM, CLAIM, MISS)
    level = level_of(dense[at], lives[cells[at]])
    threshold = level * scales[kind]
    chances = ndtr(threshold[:, None] + _CELL_SHIFTS)
    chances = with_strays(chances, level[:, None], sorts[at][:, None])
    factors = 1 + chances * np.expm1(evidence[at])[:, None]
    mean = 1 + ndtr(level) * np.expm1(evidence[at])
    # One that counts less still says in full that the class lives there.
    factors = mean[:, None] * (factors / mean[:, None]) ** counts[at][:, None]
    pairs = np.ones(len(kind)), (kind * len(used) + cells[at], np.arange(len(kind)))
    logs = csr_array(pairs, shape=(2 * len(used), len(kind))) @ np.log(factors)
    level = level_of(dense[faint], lives[cells[faint]])
    weights = -np.expm1(evidence[faint]) * counts[faint]
    logs[len(used) :] += _of_faint(level, cells[faint], weights, scales[MISS], len(used))
    usual = float(weights * expected[faint] @ level / (weights @ expected[faint] + 1e-300))
    return _Likelihood(
        *np.divmod(used, n_classes),
        logs.reshape(2, len(used), len(_CELL_SHIFTS)),
        usual,
        (at[0], at[1]),
        cells[at],
        kind,
        chances,
        factors,
    )


def _with_pools(lives: Floats) -> Floats:
    return np.pad(lives, ((0, _POOLS), (0, 0)), constant_values=1)


def _of_faint(level: Floats, cell: Integers, weights: Floats, scale: float, size: int) -> Floats:
    """Cell by shift: the log likelihood of the faint pairs that were denied."""
    from scipy.sparse import csr_array

    bins = ((level - _BINS[0]) / _BIN).round().clip(0, len(_BINS) - 1).astype(np.int64)
    chances = ndtr(scale * _BINS[:, None] + _CELL_SHIFTS)
    logs = np.log1p(-with_strays(chances, _BINS[:, None], MISS))
    return np.asarray(csr_array((weights, (cell, bins)), (size, len(_BINS))) @ logs)


def _shifts(
    answers: _Likelihood,
    n_classes: int,
    prior: tuple[Shift, Shift],
    kind: int,
    odds: Floats,
    *,
    learn: bool = True,
) -> _Shifts:
    """`odds` are the log odds that each cell is lived in, before these answers."""
    from scipy.sparse import csr_array

    logs, column, guess = answers.logs[kind], answers.column, prior[kind]
    top = logs.max(axis=1, keepdims=True)
    likelihood = np.exp(logs - top) + 1e-100
    present = expit(odds[:, None] + top).clip(1e-100)
    of_class = csr_array(
        (np.ones(len(column)), (column, np.arange(len(column)))), (n_classes, len(column))
    )
    absent = expit(-odds[:, None] - top)

    def centre(own: float) -> float:
        """Which keeps the mean rate of misses as it is under another spread."""
        change = np.sqrt(1 + guess.shared**2 + own**2) - scales_of(prior)[kind]
        return float(answers.usual_miss * change) if kind == MISS else 0.0

    def by_class_shift(own: float) -> tuple[Floats, Floats, Floats]:
        kernel = softmax(
            -(((_CELL_SHIFTS - _CLASS_SHIFTS[:, None] - centre(own)) / own) ** 2) / 2, axis=1
        )
        either = absent + present * (likelihood @ kernel.T)
        return kernel, either, of_class @ np.log(either)

    shared, own = guess.shared, guess.own
    if learn:
        tried = np.array([by_class_shift(max(own * each, _NARROWEST))[2] for each in _FACTORS])
        own_factor, shared_factor = _likely_factors(tried, shared)
        own = max(own * own_factor, _NARROWEST)
        shared *= shared_factor if kind == CLAIM else 1
    kernel, either, sums = by_class_shift(own)
    classes = softmax(sums + np.log(_class_prior(shared)), axis=1)
    mean = classes @ _CLASS_SHIFTS
    sd = np.sqrt((classes @ _CLASS_SHIFTS**2 - mean**2).clip(1e-4))
    others = classes[column] / either  # the class's shift, from its other cells
    others /= others.sum(axis=1, keepdims=True)
    weights = likelihood * (others @ kernel)
    total = weights.sum(axis=1, keepdims=True)
    weights /= total
    cell_mean = weights @ _CELL_SHIFTS
    variance = (weights @ _CELL_SHIFTS**2 - cell_mean**2).clip(1e-4)
    # The more a cell's own answers say, the less it follows its class.
    follows = np.minimum(variance / (own**2 + sd[column] ** 2), 1) * sd[column]
    follows = np.minimum(follows, np.sqrt(variance))
    return _Shifts(
        (np.log(total) + top)[:, 0],
        weights,
        np.column_stack([cell_mean, follows, np.sqrt((variance - follows**2).clip(0))]),
        np.column_stack([mean + centre(own), sd, np.full(n_classes, own)]),
    )


def _class_prior(sd: float) -> Floats:
    """Student's t on 4 degrees of freedom: now and then a classifier is far off for one class."""
    density = (1 + (_CLASS_SHIFTS / sd) ** 2 / 2) ** -2.5
    return np.asarray(density / density.sum())


def _likely_factors(logs: Floats, shared: float) -> tuple[float, float]:
    """Their means, on the cells' spread and the classes'. `logs` is factor by class by shift."""
    top = logs.max(axis=2, keepdims=True)
    priors = np.array([_class_prior(shared * each) for each in _FACTORS])
    fits = (np.log(np.exp(logs - top) @ priors.T) + top).sum(axis=1)
    weights = softmax(fits + _FACTOR_PRIOR + _FACTOR_PRIOR[:, None])
    return float(weights.sum(axis=1) @ _FACTORS), float(weights.sum(axis=0) @ _FACTORS)


def _left_out(answers: _Likelihood, weights: Floats, odds: Floats) -> Floats:
    """Dividing a pair's own factor out of its cell's posterior."""
    odds = odds[answers.cell]
    without = expit(odds)[:, None] * weights[answers.kind, answers.cell] / answers.factors
    chance = (without * answers.chances).sum(axis=1) / (expit(-odds) + without.sum(axis=1))
    return logit(chance, 1e-12)
