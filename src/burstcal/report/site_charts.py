"""Figures of the sites: when each camera ran, and where each species was recorded."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from burstcal.report.figures import PAGE_WIDTH, STYLES, page_figure, short
from burstcal.report.numbers import figure as spelled
from burstcal.stats.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAPS_ON_A_PAGE = 12
_KM_PER_DEGREE = 111.2
_IN_ONE_COLUMN, _MOST_NAMED = 40, 100  # sites
_LINE = 0.075  # inches
_BLUE = STYLES[0][0]


def effort_timeline(effort: pl.DataFrame) -> "Figure":
    """Many sites come in two columns, and past what those hold only some are named."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    sites = effort["site"].unique().sort()
    columns = 1 if len(sites) <= _IN_ONE_COLUMN else 2
    lines = math.ceil(len(sites) / columns)
    tall = min(max(0.16 * min(lines, 20), _LINE * lines, 0.6), _LINE * _MOST_NAMED)
    figure = page_figure(height := tall + 0.45)
    number = effort["site"].cast(pl.Enum(sites)).to_physical().to_numpy().astype(np.int64)
    starts, ends = effort["start"].to_numpy(), effort["end"].to_numpy()
    for column in range(columns):
        left = column / columns + 0.12
        axes = figure.add_axes((left, 0.37 / height, 1 / columns - 0.145, tall / height))
        own, thickness = number // lines == column, min(8, 0.7 * 72 * tall / lines)
        axes.hlines(number[own] % lines, starts[own], ends[own], _BLUE, linewidth=thickness)
        axes.set(xlim=(starts.min(), ends.max()), ylim=(lines - 0.4, -0.6), yticks=[])
        size, place = min(7.5, 72 * max(_LINE, tall / lines)), axes.get_yaxis_transform()
        names = sites[column * lines :][:lines]
        for line in range(0, len(names), math.ceil(lines / _MOST_NAMED)):
            name = short(names[line], int(90 / size))
            axes.text(-0.01, line, name, ha="right", va="center", size=size, transform=place)
        dates = AutoDateLocator(minticks=2, maxticks=10 // columns)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(dates)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
        axes.grid(axis="x")
    return figure


def species_maps(rates: pl.DataFrame, names: Sequence[str]) -> "Figure":
    """A circle's area is the site's rate. North is up, and each map has its own largest circle."""
    east, north = _kilometres(rates)
    span = max(np.ptp(east), np.ptp(north))
    columns = min(4, max(2, len(names)))
    side, lines = PAGE_WIDTH / columns, math.ceil(len(names) / columns)
    zoom = 0.78 * side / span  # inches to a kilometre
    tall = max(np.ptp(north) * zoom, 0.3) + 0.5
    height = tall * lines + 0.3
    figure = page_figure(height)
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(0, PAGE_WIDTH), ylim=(height, 0), xticks=[], yticks=[]
    )
    axes.set_axis_off()
    rate = rates["rate"].to_numpy()
    largest = min(200, 7000 * side / (len(rates) / rates["class"].n_unique() + 10))
    for number, name in enumerate(names):
        left, top = side * (number % columns), tall * (number // columns)
        own = (rates["class"] == name).to_numpy() & np.isfinite(rate)
        x = left + side / 2 + zoom * (east - (east.max() + east.min()) / 2)
        y = top + 0.42 + zoom * (north.max() - north)
        most, some, none = rate[own].max(initial=0), own & (rate > 0), own & (rate == 0)
        axes.plot(x[none], y[none], ".", color="#999999", markersize=1.5)
        axes.scatter(x[some], y[some], 2 + largest * rate[some] / most, _BLUE, alpha=0.55, lw=0)
        axes.text(left + side / 2, top + 0.16, short(name), ha="center")
        axes.text(left + side / 2, top + 0.28, f"up to {spelled(most)}", ha="center", size=6.5)
    bar = _round_up(span / 5)
    axes.plot([0.2, 0.2 + bar * zoom], [height - 0.12] * 2, color="black", linewidth=1)
    axes.text(0.26 + bar * zoom, height - 0.12, f"{bar:g} km; north is up", va="center")
    key = "Area: events per 100 trap-days. Grey dot: none."
    axes.text(PAGE_WIDTH - 0.1, height - 0.12, key, ha="right", va="center")
    return figure


def _kilometres(sites: pl.DataFrame) -> tuple[Floats, Floats]:
    latitude, longitude = sites.select("latitude", "longitude").to_numpy().T
    # Measured from the first site, so that a survey may straddle the 180th meridian.
    degrees = (longitude - longitude[0] + 180) % 360 - 180
    return degrees * np.cos(np.radians(latitude.mean())) * _KM_PER_DEGREE, latitude * _KM_PER_DEGREE


def _round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten.

    >>> _round_up(0.13), _round_up(500)
    (0.2, 500.0)
    """
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value * (1 - 1e-9))
