"""Diagnosing and repairing any one column of probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.errors import InputError
from burstcal.notices import announce
from burstcal.options import (
    BINS,
    ENCODING,
    SEED,
    PathLike,
    RepairChoice,
    TableSource,
    checks_options,
)
from burstcal.report import figures, pages, verdict
from burstcal.stored.manifest import publish_result
from burstcal.stored.result_folder import REPORT
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.source import Source
from burstcal.tools.check import verdict as check_verdict
from burstcal.tools.check.checking import diagnose
from burstcal.tools.check.probability_table import Titles

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class CheckResult:
    """The diagnosis of some probabilities; `print` it for a summary.

    Attributes:
        summary: The content of `summary.json`.
        tables: The report's tables, among them those that its figures are drawn from.
        repaired: The table with one more column, if a repair was asked for.
        warnings: As they were logged.
        output: Where the report was written, if it was.
    """

    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame]
    repaired: pl.DataFrame | None
    warnings: tuple[str, ...]
    output: Path | None

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return figures.reliability_figures(self.tables)

    def __str__(self) -> str:
        saved = [f"Report: {self.output / REPORT}"] if self.output else []
        return "\n\n".join([*verdict.in_lines(self.summary["verdict"]), *saved])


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
        cluster: Column that names what rows share, such as their sequence.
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
    if calibration is not None and repair is None:
        raise InputError("--calibration holds the rows for a repair. Add --repair auto.")
    if table is None or not isinstance(probability, str) or not isinstance(outcome, str):
        table = _as_table(table, probability, outcome)
        probability, outcome = table.columns
    titles = Titles(probability, outcome, weight, cluster, by)
    sources = [Source(each, encoding=encoding) for each in (table, calibration) if each is not None]
    found = diagnose(sources, titles, np.atleast_1d(threshold).tolist(), bins, repair, seed)
    summary, folder = found.summary, None if output is None else Path(output)
    summary.verdict = check_verdict.of_check(summary)
    summary.methods = check_verdict.methods_paragraph(summary)
    plain = msgspec.to_builtins(summary)
    if folder is not None:
        facts = msgspec.structs.asdict(summary) | {
            "comparison": list(filter(None, [summary.metrics, summary.repaired])),
            "groups": summary.groups,
        }
        report = pages.render("check.html", facts, figures.reliability_figures(found.tables))
        with publish_result(folder, plain, summary.inputs) as staged:
            (staged / REPORT).write_text(report, encoding="utf-8")
            if found.repaired is not None:
                write_csv(found.repaired, staged / "repaired.csv")
    return CheckResult(plain, found.tables, found.repaired, announce(found.notices), folder)


def _as_table(
    table: TableSource, probability: str | ArrayLike, outcome: str | ArrayLike
) -> pl.DataFrame:
    try:
        columns = {"probability": probability, "outcome": outcome}
        arrays = {name: np.asarray(each, dtype=np.float64) for name, each in columns.items()}
    except (TypeError, ValueError):
        arrays = {}
    shapes = {each.shape for each in arrays.values()}
    if table is not None or len(shapes) != 1 or len(shapes.pop()) != 1:
        raise InputError(
            "Give a table and the names of two columns, or two arrays of numbers of one length."
        )
    return pl.DataFrame(arrays, nan_to_null=True)
