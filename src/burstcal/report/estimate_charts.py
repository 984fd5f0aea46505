"""The survey's figures, each drawn from its tables and sized for a journal's page."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from burstcal.report import estimate_rows as rows
from burstcal.report.figures import GUIDE, STYLES, page_figure, short
from burstcal.report.site_charts import MAPS_ON_A_PAGE, effort_timeline, species_maps
from burstcal.results.estimate.estimating import Estimated

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS, MOST_PANELS = 20, 6
_CLASS, _BLUE = pl.col("class"), STYLES[0][0]
_DASHES = ("-", "--", "-.", ":", (0, (5, 1)))
_RATE = "Events per 100 trap-days"


@dataclass(frozen=True)
class Chart:
    kind: str
    draw: Callable[[], "Figure"]
    by: str = ""


def charts_of(found: Estimated) -> dict[str, Chart]:
    """By the stems of their files. Nothing is drawn yet."""
    charts: dict[str, Chart] = {}
    for chart in _charts(found):
        stem = "_by_".join(filter(None, [chart.kind, re.sub(r"\W+", "_", chart.by)[:40].lower()]))
        names = (stem if n == 1 else f"{stem}_{n}" for n in range(1, len(charts) + 2))
        charts[next(name for name in names if name not in charts)] = chart
    return charts


def _charts(found: Estimated) -> Iterator[Chart]:
    tables, animals = found.tables, rows.animals(found)
    among = _CLASS.is_in(animals)
    if len(rates := tables["rates"].filter(among, pl.col("rate") > 0, by="survey")):
        yield Chart("rates", partial(_rates, rates.head(MOST_ROWS)))
    if len(months := rows.months(found, rates["class"].head(MOST_PANELS).to_list())):
        yield Chart("months", partial(_months, months))
    for by in found.summary.settings.by:
        ratios = rows.ratios(found, by).drop_nulls(["lower", "upper"])
        if len(ratios := ratios.filter(_CLASS.is_in(animals[:MOST_ROWS]))):
            yield Chart("contrasts", partial(_contrasts, ratios, animals[:MOST_ROWS]), by)
    if len(curve := tables["accumulation"].drop_nulls("species")):
        yield Chart("accumulation", partial(_accumulation, curve))
    if len(used := tables["occupancy"].filter(among, by="survey").drop_nulls("occupancy")):
        yield Chart("occupancy", partial(_occupancy, used.head(MOST_ROWS)))
    for kind in ("activity", "activity_sun"):
        if len(curves := _first(tables[kind].filter(among), MOST_PANELS)):
            yield Chart(kind, partial(_activity, curves.with_columns(group=pl.lit("")), kind))
    for (by,), curves in (
        tables["activity_groups"].filter(among).group_by("by", maintain_order=True)
    ):
        curves = _first(_first(curves, MOST_PANELS), len(STYLES), "group")
        yield Chart("activity", partial(_activity, curves, "activity"), str(by))
    if len(tables["effort"].drop_nulls("start")):
        yield Chart("effort", partial(effort_timeline, tables["effort"].drop_nulls("start")))
    sites = tables["sites"].drop_nulls("latitude")
    mapped = rates["class"].to_list() if len(sites.unique(["latitude", "longitude"])) > 1 else []
    at_sites = tables["rates"].filter(by="site").join(sites, left_on="group", right_on="site")
    # One event in a few hours would set the scale for all the other sites.
    at_sites = at_sites.filter(pl.col("trap_days") >= pl.median("trap_days") / 10)
    mapped = [name for name in mapped if name in at_sites.filter(pl.col("rate") > 0)["class"]]
    for first in range(0, len(mapped), MAPS_ON_A_PAGE):
        yield Chart("maps", partial(species_maps, at_sites, mapped[first:][:MAPS_ON_A_PAGE]))


def _first(table: pl.DataFrame, count: int, column: str = "class") -> pl.DataFrame:
    first = table[column].unique(maintain_order=True).head(count)
    return table.filter(pl.col(column).is_in(first.implode()))


def _by_class(
    names: Sequence[str], label: str, *, panels: int = 1, above: float = 0.06, line: float = 0.135
) -> tuple["Figure", list["Axes"]]:
    """A row for each class, across some panels. `above` and `line` are in inches."""
    height = line * max(len(names), 5) + 0.42 + above
    figure, width = page_figure(height), 0.78 / panels
    figure.supxlabel(label, x=0.6, y=0.04 / height)
    tall, made = 1 - (0.42 + above) / height, []
    for number in range(panels):
        axes = figure.add_axes((0.22 + number * width, 0.42 / height, width - 0.03, tall))
        axes.set(ylim=(len(names) - 0.4, -0.6), yticks=[])
        axes.hlines(
            range(len(names)), 0, 1, "#EEEEEE", lw=0.5, transform=axes.get_yaxis_transform()
        )
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        made.append(axes)
    place = made[0].get_yaxis_transform()
    for number, name in enumerate(names):
        made[0].text(-0.01 * panels, number, short(name), ha="right", va="center", transform=place)
    return figure, made


def _dots(axes: "Axes", y: Sequence[float], values: pl.DataFrame, style: int, label: str) -> None:
    """`values` has the estimate and its two ends."""
    (middle, lower, upper), (colour, marker) = values.to_numpy().astype(float).T, STYLES[style]
    axes.hlines(y, lower, upper, colour, linewidth=1.6, alpha=0.5)
    axes.plot(middle, y, marker, color=colour, markersize=3.5, label=label)


def _logarithmic(axes: "Axes", low: float, high: float, decades: float = 2.5) -> None:
    """Up to so many `decades` have room for three ticks each."""
    steps = (1,) if high / low > 10**decades else (1, 2, 5)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**power for power in powers for step in steps]
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(ticks, [f"{each:g}" for each in ticks])
    axes.set_xlim(low / 1.3, high * 1.3)


def _rates(table: pl.DataFrame) -> "Figure":
    values = table.select("rate", "rate_lower", "rate_upper")
    numbers = values.to_numpy().astype(float)
    low, high = numbers[numbers > 0].min(), np.nanmax(numbers)
    is_wide = high > 50 * low
    figure, (axes,) = _by_class(
        table["class"].to_list(), f"{_RATE} (log scale)" if is_wide else _RATE
    )
    _dots(axes, range(len(table)), values, 0, "")
    if is_wide:
        _logarithmic(axes, low, high)
    else:
        axes.set_xlim(0)
    return figure


def _contrasts(table: pl.DataFrame, classes: Sequence[str]) -> "Figure":
    names = [name for name in classes if name in table["class"]]
    pairs = table.sort("group", "against", maintain_order=True).partition_by("group", "against")
    figure, panels = _by_class(names, "Ratio of rates (log scale)", panels=len(pairs), above=0.36)
    for axes, each in zip(panels, pairs, strict=True):
        *sides, shared = each.select("by", "group", "against", "shared_sites").row(0)
        title = rows.title_of(*(short(name, 30 // len(pairs)) for name in sides))
        axes.set_title(f"{title}\n{shared} sites ran in both" if shared else title, y=1)
        y = [names.index(name) for name in each["class"]]
        _dots(axes, y, each.select("ratio", "lower", "upper"), 0, "")
        axes.axvline(1, **GUIDE)
        ends = min(0.5, *table["lower"]), max(2, *table["upper"])
        _logarithmic(axes, *ends, decades=2.5 if len(pairs) < 3 else 1.5)
    return figure


def _occupancy(table: pl.DataFrame) -> "Figure":
    names = table["class"].to_list()
    figure, (axes,) = _by_class(names, "Share of the sites", above=0.24, line=0.16)
    y = np.arange(len(table))
    naive = table.select("naive", "naive_lower", "naive_upper")
    _dots(axes, (y - 0.2).tolist(), naive, 1, "with a record")
    _dots(axes, (y + 0.2).tolist(), table.select("occupancy", "lower", "upper"), 0, "occupied")
    axes.set_xlim(0, 1.02)
    figure.legend(loc="upper right", ncols=2)
    return figure


def _accumulation(curve: pl.DataFrame) -> "Figure":
    figure = page_figure(1.9)
    axes = figure.add_axes((0.08, 0.23, 0.89, 0.73), xlabel="Trap-days so far", ylabel="Species")
    _band(axes, curve.select("trap_days", "species", "lower", "upper"), 0)
    axes.set(xlim=0, ylim=(0, axes.get_ylim()[1] + 0.5))
    axes.locator_params("y", integer=True, nbins=5)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure


def _band(axes: "Axes", values: pl.DataFrame, style: int) -> None:
    x, middle, lower, upper = values.to_numpy().astype(float).T
    axes.fill_between(x, lower, upper, color=STYLES[style][0], alpha=0.22, linewidth=0)
    axes.plot(x, middle, color=STYLES[style][0], linewidth=1.2, linestyle=_DASHES[style])


def _panels(
    table: pl.DataFrame, x_label: str, y_label: str, above: float = 0
) -> tuple["Figure", list[tuple["Axes", pl.DataFrame]]]:
    """One for each class."""
    parts = table.partition_by("class")
    columns = min(3, len(parts))
    lines = math.ceil(len(parts) / columns)
    height = 1.2 * lines + 0.3 + above
    figure = page_figure(height)
    grid = figure.add_gridspec(lines, columns, hspace=0.65, wspace=0.28)
    grid.update(left=0.09, right=0.975, bottom=0.45 / height, top=1 - (0.22 + above) / height)
    figure.supxlabel(x_label, y=0.05 / height)
    figure.supylabel(y_label, x=0.005)
    panels = [(figure.add_subplot(grid[number]), part) for number, part in enumerate(parts)]
    for axes, part in panels:
        axes.set_title(short(part["class"][0]), y=1)
        axes.locator_params("y", nbins=3, steps=[1, 2, 5, 10])
    return figure, panels


def _activity(table: pl.DataFrame, kind: str) -> "Figure":
    groups, by_sun = table["group"].unique().sort().to_list(), kind == "activity_sun"
    x_label = "Sun time" if by_sun else "Hour, by the camera's clock"
    figure, panels = _panels(table, x_label, "Share of events per hour", 0.25 if groups[0] else 0)
    labels = ["sunrise", "noon", "sunset"] if by_sun else None
    lines, highest = {}, np.nanmax(table.select("density", "upper").to_numpy().astype(float))
    for axes, part in panels:
        for curve in part.partition_by("group"):
            closed = pl.concat([curve, curve.head(1).with_columns(hour=24.0)])
            group = curve["group"][0]
            _band(axes, closed.select("hour", "density", "lower", "upper"), groups.index(group))
            lines[short(group)] = axes.lines[-1]
        axes.set_xticks(range(6, 19, 6) if by_sun else range(0, 25, 6), labels)
        axes.set(xlim=(0, 24), ylim=(0, 1.04 * highest))
    if groups[0]:
        figure.legend(lines.values(), lines, loc="upper right", ncols=len(lines))
    return figure


def _months(table: pl.DataFrame) -> "Figure":
    month = pl.col("group").str.to_date("%Y-%m")
    table = table.with_columns(x=12 * month.dt.year() + month.dt.month() - 1)
    first, last = min(table["x"]), max(table["x"])
    least = (last - first + 1) / 4
    step = next((each for each in (1, 2, 3, 6) if each >= least), 12 * math.ceil(least / 12))
    ticks = [n for n in range(first, last + 1) if n % step == 0]
    labels = [f"{n // 12}" if step >= 12 else f"{n // 12}-{n % 12 + 1:02}" for n in ticks]
    figure, panels = _panels(table, "Month", _RATE)
    for axes, part in panels:
        x, rate, lower, upper = part.select("x", "^rate.*$").to_numpy().astype(float).T
        axes.vlines(x, lower, upper, _BLUE, linewidth=1.2, alpha=0.5)
        axes.plot(x, rate, "o", color=_BLUE, markersize=2.2)
        axes.set_xticks(ticks, labels)
        axes.set(xlim=(first - 0.7, last + 0.7), ylim=0)
    return figure
