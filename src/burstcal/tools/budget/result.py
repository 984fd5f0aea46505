"""What `budget` returns and writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from burstcal.report import figures
from burstcal.stored.manifest import publish_result
from burstcal.tabular.csv_output import write_csv
from burstcal.tools.budget.summary import BudgetSummary
from burstcal.tools.budget.text import budget_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class BudgetResult:
    """A label budget; `print` it for a summary.

    Attributes:
        labels: The answer, or None where the pilot cannot tell.
        summary: The content of `budget.json`.
        tables: `chances` by number of labels, `riley` for a validation, `acceptance` by class.
    """

    labels: int | None
    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame]

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        if "chances" not in self.tables:
            return {}
        return {"chances": _chances(self.tables["chances"], self.summary["chance"])}

    def __str__(self) -> str:
        return budget_text(msgspec.convert(self.summary, BudgetSummary))


def save_budget(result: BudgetResult, folder: Path) -> None:
    with publish_result(folder, result.summary, [], "budget.json") as staged:
        for name, table in result.tables.items():
            write_csv(table, staged / f"budget_{name}.csv")
        for figure in result.figures.values():
            figure.savefig(staged / "budget.png", dpi=150)


def _chances(table: pl.DataFrame, chance: float) -> "Figure":
    figure, axes = figures.new_axes(
        "Labelled bursts", "Chance of a slope within the tolerance", 5.5
    )
    axes.plot(
        table["labels"], table["chance"], color=figures.STYLES[0][0], marker="o", markersize=4
    )
    if "chance_lower" in table.columns:
        band = table["labels"], table["chance_lower"], table["chance_upper"]
        axes.fill_between(*band, color="#DDDDDD", label="95% interval from the pilot")
        figures.add_legend(axes)
    axes.axhline(chance, **figures.GUIDE)
    axes.set(xscale="log", ylim=(0, 1.02))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure
