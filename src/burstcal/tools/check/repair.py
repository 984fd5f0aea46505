"""Repairing probabilities: held out, chosen by held-out score, and priced in calibration rows."""

import numpy as np
import polars as pl

from burstcal.fitting.checks.metrics import ProbabilityRows
from burstcal.fitting.checks.validation import FOLDS
from burstcal.options import RepairChoice, RepairMethod
from burstcal.stats.arrays import Floats, Integers
from burstcal.stats.metrics import Estimate, mean_difference
from burstcal.stats.repair import Repair, fit_repair

_METHODS: tuple[RepairMethod, ...] = ("intercept", "platt", "isotonic")  # simplest first
_SIZES = (25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
_REPEATS = 20
# More rows than this change neither the choice nor the curve, and only take time.
_ENOUGH_ROWS = 30_000


def repair_from(given: ProbabilityRows, choice: RepairChoice, seed: int) -> Repair:
    method = _chosen(given, seed) if choice == "auto" else choice
    return fit_repair(given.outcome, given.probability, given.weights, method=method)


def cross_validated(given: ProbabilityRows, choice: RepairChoice, seed: int) -> Floats:
    """Under `auto` each fold chooses for itself, so the choice is held out too."""
    folds, repaired = _shuffled_units(given, seed) % FOLDS, given.probability.copy()
    for fold in np.unique(folds) if folds.any() else ():
        held = folds == fold
        repaired[held] = repair_from(given.take(~held), choice, seed)(given.probability[held])
    return repaired


def gain(given: ProbabilityRows, repaired: Floats, before: Floats) -> Estimate:
    saved = (before - given.outcome) ** 2 - (repaired - given.outcome) ** 2
    return mean_difference(saved, given.weights, None if given.clusters is None else _units(given))


def gain_curve(
    given: ProbabilityRows, calibration: ProbabilityRows | None, seed: int
) -> pl.DataFrame | None:
    """The mean held-out gain of each repair, by the number of rows that it is fitted on."""
    given, pool = _some(given, seed), _some(calibration or given, seed)
    units = _units(pool)
    count, rows_in_unit = units.max() + 1, len(units) / (units.max() + 1)
    sizes = [
        size for size in _SIZES if rows_in_unit <= size <= len(units) * (1 if calibration else 0.8)
    ]
    gains = []
    for repeat in range(_REPEATS if sizes else 0):
        place = np.random.default_rng([seed, repeat]).permutation(count)[units]
        for size in sizes:
            used = place < size / rows_in_unit
            fitted, test = pool.take(used), given if calibration else given.take(~used)
            for method in _METHODS if len(test.outcome) else ():
                repaired = repair_from(fitted, method, seed)(test.probability)
                gains.append((method, size, gain(test, repaired, test.probability).value))
    if not gains:
        return None
    table = pl.DataFrame(gains, ["model", "rows", "gain"], orient="row")
    return table.group_by("model", "rows", maintain_order=True).mean()


def _chosen(given: ProbabilityRows, seed: int) -> RepairMethod:
    """A more flexible repair must beat the best so far by one standard error."""
    given = _some(given, seed)
    best: tuple[RepairMethod, Floats] = ("none", given.probability)
    for method in _METHODS if given.enough else ():
        repaired = cross_validated(given, method, seed)
        found = gain(given, repaired, best[1])
        if found.standard_error and (found.value or 0) > found.standard_error:
            best = method, repaired
    return best[0]


def _some(given: ProbabilityRows, seed: int) -> ProbabilityRows:
    if len(given.outcome) <= _ENOUGH_ROWS:
        return given
    place = _shuffled_units(given, seed)
    return given.take(place <= place.max() * _ENOUGH_ROWS / len(place))


def _units(given: ProbabilityRows) -> Integers:
    if given.clusters is None:
        return np.arange(len(given.outcome))
    return np.unique(given.clusters, return_inverse=True)[1]


def _shuffled_units(given: ProbabilityRows, seed: int) -> Integers:
    units = _units(given)
    return np.random.default_rng(seed).permutation(units.max() + 1)[units]
