"""What `check` returns and writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from burstcal.notices import announce
from burstcal.report import figures, pages
from burstcal.report.verdict import in_lines
from burstcal.stored.manifest import publish_result
from burstcal.tabular.csv_output import write_csv
from burstcal.tools.check.checking import Diagnosis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT = "report.html"


@dataclass(frozen=True)
class CheckResult:
    """The diagnosis of some probabilities; `print` it for a summary.

    Attributes:
        summary: The content of `summary.json`.
        tables: The report's tables, among them those that its figures are drawn from.
        repaired: The table with one more column, if a repair was asked for.
        warnings: As they were logged.
        output: Where the report was written, if it was.
    """

    summary: dict[str, Any]
    tables: dict[str, pl.DataFrame]
    repaired: pl.DataFrame | None
    warnings: tuple[str, ...]
    output: Path | None

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return _figures(self.tables)

    def __str__(self) -> str:
        saved = [f"Report: {self.output / REPORT}"] if self.output else []
        return "\n\n".join([*in_lines(self.summary["verdict"]), *saved])


def check_result(found: Diagnosis, folder: Path | None) -> CheckResult:
    summary, plain = found.summary, msgspec.to_builtins(found.summary)
    if folder is not None:
        facts = msgspec.structs.asdict(summary) | {
            "comparison": list(filter(None, [summary.metrics, summary.repaired])),
            "groups": summary.groups,
        }
        report = pages.render(Path(__file__).with_name(REPORT), facts, _figures(found.tables))
        with publish_result(folder, plain, summary.inputs) as staged:
            (staged / REPORT).write_text(report, encoding="utf-8")
            if found.repaired is not None:
                write_csv(found.repaired, staged / "repaired.csv")
    return CheckResult(plain, found.tables, found.repaired, announce(found.notices), folder)


def _figures(tables: dict[str, pl.DataFrame]) -> dict[str, "Figure"]:
    drawn = figures.reliability_figures(tables)
    if "repair_curve" in tables:
        drawn["repair_curve"] = _repair_curve(tables["repair_curve"])
    return drawn


def _repair_curve(curve: pl.DataFrame) -> "Figure":
    figure, axes = figures.new_axes("Calibration rows", "Held-out gain in Brier score", 5.5)
    axes.set_position((0.17, 0.15, 0.8, 0.82))
    axes.axhline(0, **figures.GUIDE)
    figures.draw_series(axes, curve, pl.col("rows"), pl.col("gain"))
    axes.set_xscale("log")
    # On a short range matplotlib labels the minor ticks too, and they overlap.
    axes.set_xticks(curve["rows"].unique().sort())
    axes.minorticks_off()
    axes.xaxis.set_major_formatter("{x:,.0f}")
    return figure
