"""The steps of `check`: read, repair on other rows, and diagnose before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import msgspec
import polars as pl

from burstcal.errors import InputError
from burstcal.fitting.checks.metrics import (
    ProbabilityRows,
    decisions_of,
    flat,
    metrics_of,
    reliability_of,
    stacked,
    table_of,
)
from burstcal.fitting.checks.records import Metrics, RepairFigures
from burstcal.notices import Notice, texts
from burstcal.options import RepairChoice
from burstcal.reading.score_files import input_of
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.tabular.source import Source
from burstcal.tools.check import faults as check_faults
from burstcal.tools.check import repair as check_repair
from burstcal.tools.check.probability_table import ProbabilityTable, Titles, read_probabilities
from burstcal.tools.check.summary import CheckSummary
from burstcal.tools.check.verdict import methods_paragraph, of_check

GIVEN, REPAIRED = "as given", "repaired"


@dataclass(frozen=True)
class Diagnosis:
    summary: CheckSummary
    tables: dict[str, pl.DataFrame]
    repaired: pl.DataFrame | None
    notices: list[Notice]


def diagnose(
    sources: Sequence[Source],
    titles: Titles,
    thresholds: list[float],
    bins: int,
    repair: RepairChoice | None,
    seed: int,
) -> Diagnosis:
    """A second source holds the rows to fit the repair on."""
    if sources[1:] and repair is None:
        raise InputError("--calibration holds the rows for a repair. Add --repair auto.")
    given = read_probabilities(sources[0], titles)
    ways, notices = {GIVEN: given.arrays}, list(given.warnings)
    repaired, figures, curve = None, None, None
    if repair is not None:
        other = read_probabilities(sources[1], replace(titles, by=None)) if sources[1:] else None
        ways[REPAIRED], repaired, figures = _repaired(given, other, repair, seed, notices)
        curve = check_repair.gain_curve(given.arrays, other.arrays if other else None, seed)
    (before, *after), tables = _diagnosed(ways, bins, thresholds, seed)
    tables |= {"groups": _groups(given)} if titles.by else {}
    tables |= {} if curve is None else {"repair_curve": curve}
    summary = CheckSummary(
        format_version=SUMMARY_VERSION,
        burstcal=version("burstcal"),
        command="check",
        inputs=[input_of(each, "table", "plain", each.checksum()) for each in sources],
        settings=vars(titles) | {"bins": bins, "repair": repair, "seed": seed},
        repair=figures,
        metrics=before,
        repaired=next(iter(after), None),
        tables={name: each.to_dicts() for name, each in tables.items()},
        warnings=[],
    )
    notices += _warnings(summary, tables["reliability"].filter(model=GIVEN))
    summary.warnings += texts(notices)
    summary.doubts = [notice for notice in notices if notice.doubts]
    summary.verdict, summary.methods = of_check(summary), methods_paragraph(summary)
    return Diagnosis(summary, tables, repaired, notices)


def _repaired(
    given: ProbabilityTable,
    other: ProbabilityTable | None,
    choice: RepairChoice,
    seed: int,
    warnings: list[Notice],
) -> tuple[ProbabilityRows, pl.DataFrame, RepairFigures]:
    _require_held_out_rows(given, other)
    rows = given.arrays
    repair = check_repair.repair_from((other or given).arrays, choice, seed)
    values = pl.Series(repair(given.probability.fill_null(0).to_numpy()))
    values = values.set(given.probability.is_null(), None)
    if other is None:
        held_out = check_repair.cross_validated(rows, choice, seed)
        if repair.method != "none":
            values = values.scatter(given.rows["index"], held_out)
    after = values.gather(given.rows["index"]).to_numpy()
    warnings += other.warnings if other else []
    if repair.separated:
        warnings.append(
            Notice(
                "separated",
                "The probabilities separate the calibration outcomes, so the repair was fitted to "
                "smoothed ones.",
            )
        )
    table = given.with_column(REPAIRED, values)
    facts = {"method": repair.method, "column": table.columns[-1], "separated": repair.separated}
    if repair.method == "isotonic":
        facts["levels"] = len(repair.levels)
    else:
        facts |= {"intercept": repair.intercept, "slope": repair.slope}
    facts["calibration_rows"] = len(other.rows) if other else None
    facts |= flat("gain", check_repair.gain(rows, after, rows.probability))
    return rows.with_probability(after), table, msgspec.convert(facts, RepairFigures)


def _require_held_out_rows(given: ProbabilityTable, other: ProbabilityTable | None) -> None:
    clusters = given.arrays.clusters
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
    ways: dict[str, ProbabilityRows], bins: int, thresholds: list[float], seed: int
) -> tuple[list[Metrics], dict[str, pl.DataFrame]]:
    found, binned = [], {}
    for name, rows in ways.items():
        parts, binned[name] = reliability_of(rows, bins, seed)
        row = {"model": name} | metrics_of(rows, even_if_few=True) | parts
        found.append(msgspec.convert(row, Metrics))
        found[-1].calibration = check_faults.judged_with_bins(found[-1])
    table = table_of(msgspec.to_builtins(found))
    return found, {
        "comparison": table.drop(list(parts)),
        "decomposition": table.select("model", *parts),
        "reliability": stacked(binned),
        "decision_table": stacked({n: decisions_of(rows, thresholds) for n, rows in ways.items()}),
    }


def _groups(given: ProbabilityTable) -> pl.DataFrame:
    groups = given.rows.with_row_index("place").group_by("group").agg("place").sort("group")
    rows = [
        {"group": name} | metrics_of(given.arrays.take(places.to_numpy()))
        for name, places in zip(groups["group"], groups["place"], strict=True)
    ]
    findings = map(check_faults.group_finding, msgspec.convert(rows, list[Metrics]))
    return table_of(rows).with_columns(finding=pl.Series(list(findings)))


def _warnings(summary: CheckSummary, bins: pl.DataFrame) -> Iterator[Notice]:
    yield from check_faults.faults(summary.metrics, bins)
    if summary.repair and summary.repaired and summary.repair.method == "isotonic":
        before, after = summary.metrics.auc or 0, summary.repaired.auc or 0
        if before - after > 1e-4:
            yield Notice(
                "ties",
                f"Isotonic repair makes ties, which cost AUC: {before:.4f} falls to {after:.4f}. "
                "If the ranking matters, use --repair platt.",
            )
    for row in summary.groups:
        if row.finding == check_faults.NEW_SLOPE:
            yield Notice(
                "group-slope",
                f"The group {row.group} {row.finding}: its slope is {row.slope:.2f}. "
                "Repair it on its own rows with --repair platt.",
            )
