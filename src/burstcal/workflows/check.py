"""Diagnosing and repairing any one column of probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from burstcal.errors import InputError, announce
from burstcal.formats.csv_output import write_csv
from burstcal.formats.probability_table import ProbabilityTable, Titles, read_probabilities
from burstcal.formats.result_folder import FORMAT_VERSION, REPORT, Input, publish_result
from burstcal.formats.source import Source
from burstcal.models import column_faults, column_repair, diagnosis
from burstcal.models.diagnosis import Column, Row
from burstcal.options import (
    BINS,
    ENCODING,
    SEED,
    PathLike,
    RepairChoice,
    TableSource,
    require_choice,
    require_seed,
)
from burstcal.report import column_verdict, figures, pages, verdict
from burstcal.workflows.pieces import input_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GIVEN, REPAIRED = "as given", "repaired"


@dataclass(frozen=True)
class CheckResult:
    """The diagnosis of one column; `print` it for a summary."""

    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame]
    repaired: pl.DataFrame | None  # the table with one more column, if a repair was asked for
    warnings: tuple[str, ...]
    output: Path | None

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return figures.reliability_figures(self.tables)

    def __str__(self) -> str:
        saved = [f"Report: {self.output / REPORT}"] if self.output else []
        return "\n\n".join([*verdict.in_lines(self.summary["verdict"]), *saved])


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
    """Diagnose probabilities against 0/1 outcomes: two columns of `table`, or two arrays.

    A `repair` is fitted on the rows of `calibration`, or else cross-validated.
    """
    require_choice("repair", repair, RepairChoice)
    require_seed(seed)
    if calibration is not None and repair is None:
        raise InputError("--calibration holds the rows for a repair. Add --repair auto.")
    if table is None or not isinstance(probability, str) or not isinstance(outcome, str):
        table = _as_table(table, probability, outcome)
        probability, outcome = table.columns
    titles = Titles(probability, outcome, weight, cluster, by)
    sources = [Source(each, encoding=encoding) for each in (table, calibration) if each is not None]
    given = read_probabilities(sources[0], titles)
    columns, warnings, repaired, curve = {GIVEN: given.column}, list(given.warnings), None, None
    summary: Row = {"settings": vars(titles) | {"bins": bins, "repair": repair, "seed": seed}}
    if repair is not None:
        other = read_probabilities(sources[1], replace(titles, by=None)) if sources[1:] else None
        columns[REPAIRED], repaired, summary["repair"] = _repaired(
            given, other, repair, seed, warnings
        )
        curve = column_repair.gain_curve(given.column, other.column if other else None, seed)
    metrics, tables = _diagnosed(columns, bins, np.atleast_1d(threshold).tolist(), seed)
    tables |= {"groups": _groups(given)} if by else {}
    tables |= {} if curve is None else {"repair_curve": curve}
    summary |= dict(zip(("metrics", "repaired"), metrics, strict=False))
    inputs = [input_of(each, "table", "plain", each.checksum()) for each in sources]
    summary = _completed(summary, tables, inputs, warnings)
    folder = None if output is None else Path(output)
    if folder is not None:
        report = pages.render("check.html", summary, figures.reliability_figures(tables))
        with publish_result(folder, summary, inputs) as staged:
            (staged / REPORT).write_text(report, encoding="utf-8")
            if repaired is not None:
                write_csv(repaired, staged / "repaired.csv")
    return CheckResult(summary, tables, repaired, announce(summary["warnings"]), folder)


def _completed(
    found: Row, tables: dict[str, pl.DataFrame], inputs: list[Input], warnings: list[str]
) -> Row:
    summary: Row = {"format_version": FORMAT_VERSION, "burstcal": version("burstcal")}
    summary |= {"command": "check", "inputs": msgspec.to_builtins(inputs), **found}
    summary["tables"] = {name: each.to_dicts() for name, each in tables.items()}
    summary["warnings"] = [*warnings, *_warnings(found, tables)]
    summary["verdict"] = column_verdict.of_column(summary)
    return summary | {"methods": column_verdict.methods_paragraph(summary)}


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


def _repaired(
    given: ProbabilityTable,
    other: ProbabilityTable | None,
    choice: RepairChoice,
    seed: int,
    warnings: list[str],
) -> tuple[Column, pl.DataFrame, Row]:
    _require_held_out_rows(given, other)
    column = given.column
    repair = column_repair.repair_from((other or given).column, choice, seed)
    values = pl.Series(repair(given.probability.fill_null(0).to_numpy()))
    values = values.set(given.probability.is_null(), None)
    if other is None:
        held_out = column_repair.cross_validated(column, choice, seed)
        if repair.method != "none":
            values = values.scatter(given.rows["index"], held_out)
    after = values.gather(given.rows["index"]).to_numpy()
    warnings += other.warnings if other else []
    if repair.separated:
        warnings.append(
            "The probabilities separate the calibration outcomes, so the repair was fitted to "
            "smoothed ones."
        )
    table = given.with_column(REPAIRED, values)
    facts = {"method": repair.method, "column": table.columns[-1], "separated": repair.separated}
    if repair.method == "isotonic":
        facts["levels"] = len(repair.levels)
    else:
        facts |= {"intercept": repair.intercept, "slope": repair.slope}
    facts["calibration_rows"] = len(other.rows) if other else None
    facts |= diagnosis.flat("gain", column_repair.gain(column, after, column.probability))
    return column.with_probability(after), table, facts


def _require_held_out_rows(given: ProbabilityTable, other: ProbabilityTable | None) -> None:
    clusters = given.column.clusters
    if other is None and (len(given.rows) if clusters is None else clusters.max()) < 2:
        raise InputError(
            "A cross-validated repair needs at least two rows or clusters. Pass --calibration."
        )
    if other is not None and other.rows.select("p", "y").equals(given.rows.select("p", "y")):
        raise InputError(
            "The calibration rows are the very rows to check, and any repair looks perfect on its "
            "own rows. Leave out --calibration to cross-validate."
        )


def _diagnosed(
    columns: dict[str, Column], bins: int, thresholds: list[float], seed: int
) -> tuple[list[Row], dict[str, pl.DataFrame]]:
    metrics, binned = [], {}
    for name, column in columns.items():
        parts, binned[name] = diagnosis.reliability_of(column, bins, seed)
        row = {"model": name} | diagnosis.scores_of(column, even_if_few=True) | parts
        metrics.append(row | {"calibration": column_faults.judged_with_bins(row)})
    decisions = {name: diagnosis.decisions_of(each, thresholds) for name, each in columns.items()}
    table = diagnosis.table_of(metrics)
    return metrics, {
        "comparison": table.drop(list(parts)),
        "decomposition": table.select("model", *parts),
        "reliability": diagnosis.stacked(binned),
        "decision_table": diagnosis.stacked(decisions),
    }


def _groups(given: ProbabilityTable) -> pl.DataFrame:
    groups = given.rows.with_row_index("place").group_by("group").agg("place").sort("group")
    rows = [
        {"group": name} | diagnosis.scores_of(given.column.take(places.to_numpy()))
        for name, places in zip(groups["group"], groups["place"], strict=True)
    ]
    return diagnosis.table_of([row | {"finding": column_faults.group_finding(row)} for row in rows])


def _warnings(summary: Row, tables: dict[str, pl.DataFrame]) -> Iterator[str]:
    before = summary["metrics"]["auc"]
    yield from column_faults.faults(summary["metrics"], tables["reliability"].filter(model=GIVEN))
    if before is not None and summary.get("repair", {}).get("method") == "isotonic":
        after = summary["repaired"]["auc"]
        if before - after > 1e-4:
            yield (
                f"Isotonic repair makes ties, which cost AUC: {before:.4f} falls to {after:.4f}. "
                "If the ranking matters, use --repair platt."
            )
    if "groups" in tables:
        for row in tables["groups"].filter(finding=column_faults.NEW_SLOPE).to_dicts():
            yield (
                f"The group {row['group']} {row['finding']}: its slope is {row['slope']:.2f}. "
                "Repair it on its own rows with --repair platt."
            )
