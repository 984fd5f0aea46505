"""Figures, each drawn from a table that the user can get."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock, RLock, Thread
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
_IMPORTING, _DRAWING = Lock(), RLock()
ImageKind = Literal["svg", "png"]
PAGE_WIDTH, _PRINT_DPI = 6.7, 300  # inches: 170 mm, across a journal's two columns
_FOR_PRINT: dict[Any, Any] = {
    "font.size": 7.5,
    "figure.labelsize": "medium",
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#E2E2E2",
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "text.parse_math": False,  # or a name with two dollar signs would be set as a formula
}
# Of Windows, macOS and Linux, for names in scripts that matplotlib's own font lacks.
_OTHER_SCRIPTS = {"Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"}
_OTHER_SCRIPTS |= {"Arial Unicode MS", "Noto Sans CJK JP"}


def import_early() -> None:
    """Import matplotlib on another core, while polars reads a survey and leaves Python idle."""
    Thread(target=_figure_class).start()


def _figure_class() -> type["Figure"]:
    with _IMPORTING:
        from matplotlib.figure import Figure  # slow to import

    return Figure


@contextmanager
def styled() -> Iterator[None]:
    """Make and save a `page_figure` inside this."""
    _figure_class()
    from matplotlib import font_manager, rc_context

    installed = sorted(_OTHER_SCRIPTS & set(font_manager.get_font_names()))
    fonts: dict[Any, Any] = {"font.family": ["sans-serif", *installed]}
    with _DRAWING, rc_context(_FOR_PRINT | fonts), warnings.catch_warnings():
        # The SVG still has the name right, since its reader picks the font.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def page_figure(height: float) -> "Figure":
    return _figure_class()(figsize=(PAGE_WIDTH, height))


def short(name: str, most: int = 26) -> str:
    """A user's name for something, as a label."""
    name = " ".join("".join(each if each.isprintable() else " " for each in name).split())
    return name if len(name) <= most else f"{name[: most - 1]}…"


def image_of(figure: "Figure", kind: ImageKind) -> bytes:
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
    return figures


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
