"""Diagnosing and repairing any one column of probabilities."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from burstcal.options import (
    BINS,
    ENCODING,
    SEED,
    PathLike,
    RepairChoice,
    TableSource,
    checks_options,
)
from burstcal.tabular.source import Source
from burstcal.tools.check.checking import diagnose
from burstcal.tools.check.probability_table import Titles, table_of_arrays
from burstcal.tools.check.result import CheckResult, check_result


@checks_options
def check(
    table: TableSource = None,
    output: PathLike | None = None,
    *,
    probability: str | ArrayLike,
    outcome: str | ArrayLike,
    weight: str | None = None,
    cluster: str | None = None,
    by: str | None = None,
    threshold: float | Sequence[float] = 0.5,
    bins: int = BINS,
    repair: RepairChoice | None = None,
    calibration: TableSource = None,
    seed: int = SEED,
    encoding: str = ENCODING,
) -> CheckResult:
    """Diagnose and repair any one column of probabilities.

    Give a table and the names of two of its columns or, in Python, two arrays alone.

    Args:
        table: Rows that the model has not seen.
        output: Folder for the report.
        probability: Column of probabilities.
        outcome: Column of outcomes, 0 or 1.
        weight: Column of sampling weights.
        cluster: Column that names what rows share, such as their burst.
        by: Column of groups to diagnose one by one, such as regions or seasons.
        threshold: For the decision table. Repeatable.
        bins: Bins of equally many rows.
        repair: `auto` picks by held-out score, and may pick none.
        calibration: Other rows to fit the repair on. Without them it is cross-validated.
        seed: For the folds and the null band.
        encoding: Text encoding of the tables, such as cp1252.

    Returns:
        The diagnosis, and the repaired table if a repair was asked for.
    """
    if table is None or not isinstance(probability, str) or not isinstance(outcome, str):
        table = table_of_arrays(table, probability, outcome)
        probability, outcome = table.columns
    titles = Titles(probability, outcome, weight, cluster, by)
    sources = [Source(each, encoding=encoding) for each in (table, calibration) if each is not None]
    found = diagnose(sources, titles, np.atleast_1d(threshold).tolist(), bins, repair, seed)
    return check_result(found, None if output is None else Path(output))
