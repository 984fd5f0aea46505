"""The tables of `estimate`, from the figures of each class."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from burstcal.posterior.chances import Basis
from burstcal.posterior.plausible import stream_of
from burstcal.results.estimate.activity import Curves
from burstcal.results.estimate.class_figures import ClassFigures, shown
from burstcal.results.estimate.intervals import SURVEYS, resampled_interval
from burstcal.results.estimate.survey_layout import Layout
from burstcal.results.summary import Total

CONFIRMED, LIKELY, DOUBTFUL = "confirmed", "likely", "doubtful"
LIKELY_FROM, LISTED_FROM = 0.5, 0.05
MOST_OVERLAPS = 40  # classes
SPECIES_COLUMNS = ("class", "status", "confirmed", "sites_confirmed", "sites_likely")
_STEPS = 48  # of an activity curve
_ENDS = ("", "_lower", "_upper")


def species(classes: Sequence[ClassFigures], totals: Mapping[str, Total]) -> pl.DataFrame:
    """With more than `SPECIES_COLUMNS`, for the report."""
    rows = [
        {
            "class": each.name,
            "confirmed": int(each.confirmed.sum()),
            "sites_confirmed": int(np.count_nonzero(each.confirmed)),
            "sites_likely": int(((each.presence >= LIKELY_FROM) & (each.confirmed == 0)).sum())
            if each.basis.is_drawn
            else None,
            "probability": float(each.anywhere),
            "basis": each.basis.value,
            "listed": bool(each.anywhere >= LISTED_FROM) or each.basis == Basis.CONTRADICTED,
            **{f"sequences{end}": value for end, value in zip(_ENDS, each.sequences, strict=True)},
            "design_lower": totals[each.name].lower,
            "design_upper": totals[each.name].upper,
        }
        for each in classes
    ]
    table = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
    table = table.with_columns(pl.col("sites_likely").cast(pl.Int64), status=_status())
    return table.select(*SPECIES_COLUMNS, pl.exclude(SPECIES_COLUMNS))


def site_species(classes: Sequence[ClassFigures], sites: pl.Series) -> pl.DataFrame:
    presence = np.column_stack([each.presence for each in classes])
    site, column = at = np.nonzero(presence >= LISTED_FROM)
    table = pl.DataFrame(
        {
            "site": sites[site],
            "class": pl.Series([each.name for each in classes])[column],
            "confirmed": np.column_stack([each.confirmed for each in classes])[at],
            "probability": presence[at],
        }
    )
    return table.select("site", "class", _status().alias("status"), "probability")


def sites(layout: Layout, lists: pl.DataFrame) -> pl.DataFrame:
    """With the number of classes that are confirmed there, and of those that are only likely."""
    counts = {name: (pl.col("status") == name).sum() for name in (CONFIRMED, LIKELY)}
    table = layout.sites.join(lists.group_by("site").agg(**counts), "site", how="left")
    table = table.with_columns(pl.col(*counts).fill_null(0)).sort("site")
    return table.with_columns(species=pl.sum_horizontal(*counts))


def rates(classes: Sequence[ClassFigures], layout: Layout) -> pl.DataFrame:
    groups = pl.concat(
        pl.DataFrame({"by": each.by, "group": each.names, "trap_days": each.days})
        for each in layout.groupings
        if each.names
    )
    table = pl.DataFrame({"class": [each.name for each in classes]}).join(
        groups, how="cross", maintain_order="left_right"
    )
    figures = np.hstack([each.events for each in classes])
    events = [pl.Series(f"events{end}", row) for end, row in zip(_ENDS, figures, strict=True)]
    table, days = table.with_columns(events).fill_nan(None), pl.col("trap_days")
    return table.with_columns(
        *(pl.col(f"events{end}").cast(pl.Int64) for end in _ENDS),
        **{
            f"rate{end}": pl.when(days > 0).then(100 * pl.col(f"events{end}") / days)
            for end in _ENDS
        },
    )


def contrasts(classes: Sequence[ClassFigures]) -> pl.DataFrame:
    """Each pair of groups both ways round. A ratio to no events at all is blank."""
    figures = ("ratio", "lower", "upper")
    schema = dict.fromkeys(["class", "by", "group", "against"], str) | dict.fromkeys(figures, float)
    rows = [(each.name, *row) for each in classes for row in each.contrasts]
    table = pl.DataFrame(rows, schema, orient="row")
    turned = table.with_columns(
        group="against",
        against="group",
        ratio=1 / pl.col("ratio"),
        lower=1 / pl.col("upper"),
        upper=1 / pl.col("lower"),
    )
    both = pl.concat([table, turned]).with_columns(
        pl.when(pl.col(name).is_finite()).then(name) for name in figures
    )
    place = pl.col("class").cast(pl.Enum([each.name for each in classes]))
    return both.sort(place, "by", "group", "against")


def activity(classes: Sequence[ClassFigures], seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The curves and the overlaps. Their intervals also allow for which events were caught."""
    ends = {"lower": float, "upper": float}
    curves = []
    kept: list[tuple[ClassFigures, Curves, Curves]] = []
    for each in classes:
        if each.times is not None:
            repeated = np.broadcast_to(each.times, (SURVEYS, each.times.shape[1]))
            again = Curves.of(stream_of(each.name, "activity", seed).poisson(repeated))
            drawn = Curves.of(each.times)
            band = resampled_interval(drawn.per_hour(_STEPS), again.per_hour(_STEPS)).clip(0)
            for step, row in enumerate(shown(band, each.basis).T):
                curves.append((each.name, 24 * step / _STEPS, *row))
            kept += [(each, drawn, again)] * (len(kept) < MOST_OVERLAPS)
    overlaps = []
    for (one, drawn, again), (other, *others) in combinations(kept, 2):
        found = resampled_interval(drawn.overlap(others[0]), again.overlap(others[1])).clip(0, 1)
        overlaps.append((one.name, other.name, *shown(shown(found, one.basis), other.basis)))
    schemas = (
        {"class": str, "hour": float, "density": float},
        {"class": str, "other": str, "overlap": float},
    )
    first, second = (
        pl.DataFrame(rows, schema | ends, orient="row").fill_nan(None)
        for rows, schema in zip((curves, overlaps), schemas, strict=True)
    )
    return first, second


def _status() -> pl.Expr:
    likely = pl.when(pl.col("probability") >= LIKELY_FROM).then(pl.lit(LIKELY))
    return (
        pl.when(pl.col("confirmed") > 0)
        .then(pl.lit(CONFIRMED))
        .otherwise(likely.otherwise(pl.lit(DOUBTFUL)))
    )
