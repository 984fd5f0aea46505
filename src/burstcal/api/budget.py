"""How many sequences must I label?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from burstcal.api.command_line import paths_of
from burstcal.api.projects import result_in
from burstcal.api.result import Result, record_of
from burstcal.api.run import run
from burstcal.errors import InputError
from burstcal.fitting.checks.metrics import Row
from burstcal.options import (
    CONFIDENCE,
    PRECISION,
    SEED,
    PathLike,
    TableSource,
    checks_options,
    names_from,
)
from burstcal.results.record import Record
from burstcal.stored.model_file import MODEL
from burstcal.stored.result_folder import reading_tables
from burstcal.tools.budget.planning import Wishes, plan_labels
from burstcal.tools.budget.result import BudgetResult, save_budget


@checks_options
def budget(
    pilot: TableSource = None,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    s: float | None = None,
    pf: float | None = None,
    length: int | None = None,
    prevalence: float | None = None,
    tolerance: float = 0.1,
    chance: float = 0.8,
    n: int | Sequence[int] = (),
    auc: float | None = None,
    slope_width: float = 0.2,
    ratio_width: float = 0.2,
    auc_width: float = 0.1,
    species: str | Sequence[str] = (),
    precision: float = PRECISION,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
    **reading: Any,
) -> BudgetResult:
    """Work out how many bursts to label, from a pilot or by simulation.

    Args:
        pilot: A project, a result, or scores with --labels. Without one, bursts are simulated.
        output: Folder for the tables and the figure.
        labels: The pilot's labels. Repeatable.
        s: Share of the noise that a burst has in common. The default is 0.5.
        pf: Chance that an image catches an animal that is present. The default is 1.
        length: Images in a burst. The default is 5.
        prevalence: Share of the bursts that hold the class. The default is 0.3.
        tolerance: How far from 1 the calibration slope may be.
        chance: Wanted chance of a slope within the tolerance.
        n: A number of labels to add to the table. Repeatable.
        auc: Expected AUC, for Riley's criterion. The default is that of the pilot or simulation.
        slope_width: Wanted width of the 95% interval on the slope.
        ratio_width: The same on observed/expected.
        auc_width: The same on the AUC.
        species: A class of the pilot that you want accepted. Repeatable; the default is all.
        precision: At which to accept.
        confidence: Of that precision.
        seed: For the simulation and the resampling.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        The number of labels, and the tables behind it.
    """
    sizes, widths = np.atleast_1d(n).astype(int).tolist(), (slope_width, ratio_width, auc_width)
    wishes = Wishes(tolerance, chance, precision, confidence, sizes, auc, widths, seed)
    bursts: Row = {"s": s, "pf": pf, "length": length, "prevalence": prevalence}
    bursts = {name: value for name, value in bursts.items() if value is not None}
    simulated = pilot is None and labels is None and not species
    if not simulated and (bursts or pilot is None):
        raise InputError(
            "Give either a pilot (a result folder, or scores with --labels), or --s and --pf."
        )
    with reading_tables(pilot):
        record = None if simulated else _record(pilot, labels, seed, reading)
        summary, tables = plan_labels(wishes, record, bursts, names_from(species))
    result = BudgetResult(summary.labels, msgspec.to_builtins(summary), tables)
    if output is not None:
        save_budget(result, Path(output))
    return result


def _record(pilot: TableSource, labels: TableSource, seed: int, reading: dict[str, Any]) -> Record:
    if labels is None:
        pilot = result_in(pilot)
    else:
        return record_of(run(pilot, labels, seed=seed, **reading))
    paths = paths_of(pilot)
    if isinstance(pilot, Result) or (len(paths) == 1 and (Path(paths[0]) / MODEL).exists()):
        return record_of(pilot if isinstance(pilot, Result) else paths[0])
    raise InputError(
        "A pilot is a project, a result folder, or scores with --labels. With no labels yet, give "
        "--s and --pf alone."
    )
