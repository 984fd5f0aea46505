"""Repairing one column: held out, chosen by held-out score, and priced in calibration rows."""

import numpy as np
import polars as pl

from burstcal.models.diagnosis import Column
from burstcal.models.labelled import FOLDS
from burstcal.options import RepairChoice, RepairMethod
from burstcal.stats.arrays import Counts, Floats
from burstcal.stats.metrics import Estimate, mean_difference
from burstcal.stats.repair import Repair, fit_repair

_METHODS: tuple[RepairMethod, ...] = ("intercept", "platt", "isotonic")  # simplest first
_SIZES = (25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
_REPEATS = 20
# More rows than this change neither the choice nor the curve, and only take time.
_ENOUGH_ROWS = 30_000


def repair_from(column: Column, choice: RepairChoice, seed: int) -> Repair:
    method = _chosen(column, seed) if choice == "auto" else choice
    return fit_repair(column.outcome, column.probability, column.weights, method=method)


def cross_validated(column: Column, choice: RepairChoice, seed: int) -> Floats:
    """Under `auto` each fold chooses for itself, so the choice is held out too."""
    folds, repaired = _shuffled_units(column, seed) % FOLDS, column.probability.copy()
    for fold in np.unique(folds) if folds.any() else ():
        held = folds == fold
        repaired[held] = repair_from(column.take(~held), choice, seed)(column.probability[held])
    return repaired


def gain(column: Column, repaired: Floats, before: Floats) -> Estimate:
    saved = (before - column.outcome) ** 2 - (repaired - column.outcome) ** 2
    return mean_difference(saved, column.weights, _units(column))


def gain_curve(column: Column, calibration: Column | None, seed: int) -> pl.DataFrame | None:
    """The mean held-out gain of each repair, by the number of rows that it is fitted on."""
    column, pool = _some(column, seed), _some(calibration or column, seed)
    units = _units(pool)
    count, rows_in_unit = units.max() + 1, len(units) / (units.max() + 1)
    sizes = [
        size for size in _SIZES if rows_in_unit <= size <= len(units) * (1 if calibration else 0.8)
    ]
    rows = []
    for repeat in range(_REPEATS if sizes else 0):
        place = np.random.default_rng([seed, repeat]).permutation(count)[units]
        for size in sizes:
            used = place < size / rows_in_unit
            fitted, test = pool.take(used), column if calibration else column.take(~used)
            for method in _METHODS if len(test.outcome) else ():
                repaired = repair_from(fitted, method, seed)(test.probability)
                rows.append((method, size, gain(test, repaired, test.probability).value))
    if not rows:
        return None
    table = pl.DataFrame(rows, ["model", "rows", "gain"], orient="row")
    return table.group_by("model", "rows", maintain_order=True).mean()


def _chosen(column: Column, seed: int) -> RepairMethod:
    """A more flexible repair must beat the best so far by one standard error."""
    column = _some(column, seed)
    best: tuple[RepairMethod, Floats] = ("none", column.probability)
    for method in _METHODS if column.enough else ():
        repaired = cross_validated(column, method, seed)
        found = gain(column, repaired, best[1])
        if found.standard_error and (found.value or 0) > found.standard_error:
            best = method, repaired
    return best[0]


def _some(column: Column, seed: int) -> Column:
    if len(column.outcome) <= _ENOUGH_ROWS:
        return column
    place = _shuffled_units(column, seed)
    return column.take(place <= place.max() * _ENOUGH_ROWS / len(place))


def _units(column: Column) -> Counts:
    if column.clusters is None:
        return np.arange(len(column.outcome))
    return np.unique(column.clusters, return_inverse=True)[1]


def _shuffled_units(column: Column, seed: int) -> Counts:
    units = _units(column)
    return np.random.default_rng(seed).permutation(units.max() + 1)[units]
