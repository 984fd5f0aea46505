"""The survey's report: first a page for a reserve's manager, then the rest."""

from collections.abc import Callable, Mapping

import msgspec
import polars as pl

from burstcal.report import estimate_rows as rows
from burstcal.report import pages
from burstcal.report.estimate_charts import Chart
from burstcal.report.labeller_text import of_labellers
from burstcal.report.methods import of_merges
from burstcal.results.estimate.curves import FEWEST_EVENTS
from burstcal.results.estimate.estimating import Estimated
from burstcal.results.fitted import Basis

_MOST_CLASSES, _MOST_ROWS, _PAIRED = 60, 12, 3
_CLASS = pl.col("class")


def estimate_page(
    found: Estimated, charts: Mapping[str, Chart], svg_of: Callable[[str], bytes]
) -> str:
    """It shows the first figure of each kind, and every comparison."""
    summary, tables, animals = found.summary, found.tables, rows.animals(found)
    species, paired = _species(found), _CLASS.is_in(animals[:_PAIRED])
    richness = tables["richness"].filter(pl.col("by").is_in(summary.settings.by))
    facts = {
        "species": species.head(_MOST_CLASSES).to_dicts(),
        "richness": tables["richness"].row(0, named=True),
        "richness_by": richness.filter(pl.col("by") != "month").head(_MOST_ROWS).to_dicts(),
        "exact": (found.classes["basis"] == Basis.LABELS).all(),
        "at_least": rows.at_least(found),
        "title_of": rows.title_of,
        "comparisons": [
            part.head(_MOST_ROWS).to_dicts()
            for by in summary.settings.by
            for part in rows.ratios(found, by).partition_by("group", "against")
        ],
        "overlaps": tables["overlap"]
        .filter(paired, pl.col("other").is_in(animals[:_PAIRED]))
        .to_dicts(),
        "accuracy": tables["accuracy"]
        .filter(_CLASS.is_in(animals), threshold=0.8)
        .head(_MOST_ROWS)
        .to_dicts(),
        "waiting": tables["site_species"]
        .filter(pl.col("waiting") > 0, pl.col("status") != "confirmed")
        .to_dicts(),
        "labellers": list(of_labellers(found.result.labellers)),
        "fewest_events": FEWEST_EVENTS,
        "merges": list(of_merges(found.class_map)),
        "more_activity": [
            each.by or "sun time"
            for each in charts.values()
            if each.kind == "activity_sun" or (each.kind == "activity" and each.by)
        ],
        "charts": [
            {"kind": each.kind, "by": each.by, "address": pages.address_of(svg_of(stem))}
            for stem, each in charts.items()
            if each.kind == "contrasts" or (stem == each.kind and stem != "activity_sun")
        ],
    }
    return pages.render("estimate.html", msgspec.structs.asdict(summary) | facts, {})


def _species(found: Estimated) -> pl.DataFrame:
    """A row for each class of which there is any sign, with its figures for the whole survey."""
    tables = found.tables
    parts = [
        tables["rates"].filter(by="survey").drop("by", "group"),
        tables["group_sizes"].select("class", size="mean", size_lower="lower", size_upper="upper"),
        tables["occupancy"]
        .filter(by="survey")
        .select("class", "occupancy", occupancy_lower="lower", occupancy_upper="upper"),
    ]
    species = found.classes.filter("listed")
    for part in parts:
        species = species.join(part, "class", how="left", maintain_order="left")
    return species
