from pathlib import Path

import burstcal
from burstcal.cli.flags import Output
from burstcal.options import BINS, ENCODING, SEED, RepairChoice


def check(
    table: Path,
    /,
    *,
    probability: str,
    outcome: str,
    output: Output | None = None,
    weight: str | None = None,
    cluster: str | None = None,
    by: str | None = None,
    threshold: tuple[float, ...] = (0.5,),
    bins: int = BINS,
    repair: RepairChoice | None = None,
    calibration: Path | None = None,
    seed: int = SEED,
    encoding: str = ENCODING,
) -> None:
    """Diagnose and repair any one column of probabilities.

    Args:
        table: Rows that the model has not seen.
        probability: Column of probabilities.
        outcome: Column of outcomes, 0 or 1.
        output: Folder for the report.
        weight: Column of sampling weights.
        cluster: Column that names what rows share, such as their sequence.
        by: Column of groups to diagnose one by one, such as regions or seasons.
        threshold: For the decision table. Repeatable.
        bins: Bins of equally many rows.
        repair: `auto` picks by held-out score, and may pick none.
        calibration: Other rows to fit the repair on. Without them it is cross-validated.
        seed: For the folds and the null band.
        encoding: Text encoding of the tables, such as cp1252.
    """
    result = burstcal.check(
        table,
        output,
        probability=probability,
        outcome=outcome,
        weight=weight,
        cluster=cluster,
        by=by,
        threshold=threshold,
        bins=bins,
        repair=repair,
        calibration=calibration,
        seed=seed,
        encoding=encoding,
    )
    print(result)
