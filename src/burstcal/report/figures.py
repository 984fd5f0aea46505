"""Figures, each drawn from a table that the user can get."""

import io
from collections.abc import Mapping
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from burstcal.stats.arrays import logit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, and a marker each, so that series differ in grey print too.
STYLES = (("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), ("#56B4E9", "v"))
GUIDE: dict[str, Any] = {"color": "#555555", "linewidth": 0.8, "linestyle": "--"}
_LOGIT_CLIP = 1e-3
_IMPORTING, _DRAWING = Lock(), Lock()
_PRINT_DPI = 300


def import_early() -> None:
    """Import matplotlib on another core, while polars reads a survey and leaves Python idle."""
    Thread(target=_figure_class).start()


def _figure_class() -> type["Figure"]:
    with _IMPORTING:
        from matplotlib.figure import Figure  # slow to import

    return Figure


def image_of(figure: "Figure", kind: Literal["svg", "png"]) -> bytes:
    """The same figure gives the same bytes. An SVG's text stays text, for an editor to change."""
    from matplotlib import rc_context

    image = io.BytesIO()
    # These settings are global, hence the lock.
    with _DRAWING, rc_context({"svg.hashsalt": "burstcal", "svg.fonttype": "none"}):
        if kind == "svg":
            unsigned = dict.fromkeys(["Date", "Creator", "Type", "Format"])
            figure.savefig(image, format=kind, metadata=unsigned)
        else:
            figure.savefig(image, format=kind, dpi=_PRINT_DPI, pil_kwargs={"compress_level": 1})
    return image.getvalue()


def new_axes(x_label: str, y_label: str, width: float = 3.5) -> tuple["Figure", "Axes"]:
    figure = _figure_class()(figsize=(width, 3.4))
    axes = figure.add_axes((0.72 / width, 0.15, 1 - 0.82 / width, 0.82))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_series(
    axes: "Axes", table: pl.DataFrame, x: pl.Expr, y: pl.Expr, by: str = "model"
) -> None:
    """One line for each value of `by`. The last is the one of interest, and comes in blue."""
    series = table.partition_by(by, maintain_order=True)
    for rows, (colour, marker) in zip(series, STYLES[len(series) - 1 :: -1], strict=True):
        points = rows.select(x=x, y=y).to_numpy().T
        axes.plot(
            *points, color=colour, marker=marker, markersize=4, linewidth=1.2, label=rows[by][0]
        )
    add_legend(axes)


def add_legend(axes: "Axes") -> None:
    """Above the axes, where it covers no data. The figure grows to make room."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    labels, (width, height) = axes.get_legend_handles_labels()[1], figure.get_size_inches()
    columns = max(1, int((width - 0.2) / (0.45 + 0.062 * max(map(len, labels)))))
    taller = height + 0.05 + 0.18 * max(2, -(-len(labels) // columns))
    place, shrink = axes.get_position(), height / taller
    figure.set_size_inches(width, taller)
    axes.set_position((place.x0, place.y0 * shrink, place.width, place.height * shrink))
    figure.legend(loc="upper right", ncols=columns, fontsize=8, frameon=False, columnspacing=1)


def reliability_figures(tables: Mapping[str, pl.DataFrame]) -> dict[str, "Figure"]:
    figures = {}
    if (bins := tables.get("reliability")) is not None:
        figures = {
            "reliability": _diagram(bins),
            "reliability_logit": _on_logits(bins),
            "gap": _gap(bins),
        }
    if "image_reliability" in tables:
        figures["image_reliability"] = _diagram(tables["image_reliability"])
    if "repair_curve" in tables:
        figures["repair_curve"] = _repair_curve(tables["repair_curve"])
    return figures


def budget_figure(table: pl.DataFrame, chance: float) -> "Figure":
    figure, axes = new_axes("Labelled sequences", "Chance of a slope within the tolerance", 5.5)
    axes.plot(table["labels"], table["chance"], color=STYLES[0][0], marker="o", markersize=4)
    if "chance_lower" in table.columns:
        band = table["labels"], table["chance_lower"], table["chance_upper"]
        axes.fill_between(*band, color="#DDDDDD", label="95% interval from the pilot")
        add_legend(axes)
    axes.axhline(chance, **GUIDE)
    axes.set(xscale="log", ylim=(0, 1.02))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure


def _diagram(bins: pl.DataFrame) -> "Figure":
    figure, axes = new_axes("Predicted probability", "Observed rate")
    axes.plot([0, 1], [0, 1], **GUIDE)
    draw_series(axes, bins, pl.col("predicted"), pl.col("observed"))
    return figure


def _on_logits(bins: pl.DataFrame) -> "Figure":
    """A bin with no positive, or no negative, gets half a row of each so that it can be drawn."""
    figure, axes = new_axes("Logit of the prediction", "Logit of the observed rate")
    half = 0.5 / (bins["count"].to_numpy() + 1)
    x = logit(bins["predicted"].to_numpy(), _LOGIT_CLIP**2)
    y = logit(np.clip(bins["observed"].to_numpy(), half, 1 - half))
    axes.plot(*[[min(*x, *y), max(*x, *y)]] * 2, **GUIDE)
    draw_series(axes, bins.with_columns(x=x, y=y), pl.col("x"), pl.col("y"))
    return figure


def _gap(bins: pl.DataFrame) -> "Figure":
    figure, axes = new_axes("Predicted probability", "Observed minus predicted")
    last = bins.filter(model=bins["model"][-1])
    x = last["predicted"]
    band = last["null_lower"] - x, last["null_upper"] - x
    axes.fill_between(x, *band, color="#DDDDDD", label="95% band of chance")
    axes.axhline(0, **GUIDE)
    draw_series(axes, bins, pl.col("predicted"), pl.col("observed") - pl.col("predicted"))
    return figure


def _repair_curve(curve: pl.DataFrame) -> "Figure":
    figure, axes = new_axes("Calibration rows", "Held-out gain in Brier score", 5.5)
    axes.set_position((0.17, 0.15, 0.8, 0.82))
    axes.axhline(0, **GUIDE)
    draw_series(axes, curve, pl.col("rows"), pl.col("gain"))
    axes.set_xscale("log")
    # On a short range matplotlib labels the minor ticks too, and they overlap.
    axes.set_xticks(curve["rows"].unique().sort())
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure
