"""The survey's report: which rows of the summary it shows."""

from collections.abc import Iterable, Sequence

import msgspec

from burstcal.fitting.checks.metrics import Row
from burstcal.posterior.chances import Basis
from burstcal.report import estimate_charts, pages
from burstcal.report.estimate_text import figure, of_whole_survey, spelled
from burstcal.results.estimate.activity import FEWEST_EVENTS
from burstcal.results.estimate.contrasts import FEWEST_SITES
from burstcal.results.estimate.summary import EstimateSummary

# How many classes a list shows, how many get a small chart, and how many are compared in pairs.
_LISTED, _CHARTED, _PAIRED = 60, 12, 6
_MOST_GROUPS, _FEW, _MOST_SITES = 8, 3, 200


def estimate_page(summary: EstimateSummary) -> str:
    tables = summary.tables
    species = [row for row in tables.species if row["listed"]]
    listed = {row["class"]: row for row in species}
    rates = [row for row in of_whole_survey(summary) if row["class"] in listed]
    estimated = [row for row in rates if row["events"] is not None][:_LISTED]
    charted = [row["class"] for row in estimated if row["events"]][:_CHARTED]
    curves = _by(tables.activity, "class")
    paired = list(curves)[:_PAIRED]
    facts = {
        "species": species,
        "most": {"species": _LISTED, "sites": _MOST_SITES},
        "fewest": {"events": FEWEST_EVENTS, "sites": FEWEST_SITES},
        "exact": summary.labels.labelled == summary.survey.sequences,
        "rates": estimated,
        "at_least": [
            listed[row["class"]] | row
            for row in rates
            if listed[row["class"]]["basis"] in (Basis.SEEN, Basis.CONTRADICTED)
        ],
        "months": _months(summary, charted[:_PAIRED]),
        "groupings": [_grouping(summary, by, charted) for by in summary.settings.by],
        "curves": {name: curves[name] for name in list(curves)[:_CHARTED]},
        "too_few": [row["class"] for row in estimated if row["class"] not in curves],
        "overlaps": [row for row in tables.overlap if {row["class"], row["other"]} <= {*paired}],
        "charts": estimate_charts,
        "figure": figure,
        "spelled": spelled,
    }
    return pages.render("estimate.html", msgspec.structs.asdict(summary) | facts, {})


def _by(rows: Iterable[Row], key: str) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row[key], []).append(row)
    return grouped


def _by_class(summary: EstimateSummary, by: str, names: Sequence[str]) -> dict[str, list[Row]]:
    rows = (row for row in summary.tables.rates if row["by"] == by and row["class"] in names)
    return _by((row for row in rows if row["rate"] is not None), "class")


def _months(summary: EstimateSummary, names: Sequence[str]) -> dict[str, list[Row]]:
    """One event in a month of a few hours would set the scale for all the others."""
    found = _by_class(summary, "month", names)
    most = max((row["trap_days"] for rows in found.values() for row in rows), default=0)
    return {name: [r for r in rows if r["trap_days"] >= most / 10] for name, rows in found.items()}


def _grouping(summary: EstimateSummary, by: str, names: Sequence[str]) -> Row:
    """The groups with the most trap-days, set against the largest unless all their pairs fit."""
    days = {row["group"]: row["trap_days"] or 0 for row in summary.tables.rates if row["by"] == by}
    shown = sorted(days, key=lambda group: -days[group])[:_MOST_GROUPS]
    ratios = [
        row
        for row in summary.tables.contrasts
        if row["by"] == by and row["class"] in names and row["group"] in shown
        if (row["group"] < row["against"] if len(days) <= _FEW else row["against"] == shown[0])
    ]
    rates = {
        name: [row for row in rows if row["group"] in shown]
        for name, rows in _by_class(summary, by, names).items()
    }
    left_out = len(days) - len(shown)
    return {"by": by, "rates": rates, "ratios": _by(ratios, "class"), "left_out": left_out}
