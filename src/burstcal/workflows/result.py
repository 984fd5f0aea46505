"""What `run`, `apply` and `demo` return."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from burstcal.errors import announce
from burstcal.formats.result_folder import REPORT, Record, read_result, write_result
from burstcal.formats.sheet import About, queue_rows
from burstcal.models.diagnosis import table_of
from burstcal.options import PathLike
from burstcal.report import figures, pages, verdict
from burstcal.report.methods import methods_paragraph
from burstcal.survey.names import SEPARATOR
from burstcal.workflows.storage import Scratch

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result:
    """A calibrated survey. Each table is that of the file of its name; `print` it for a summary.

    Only `burstcal.run`, `apply` and `demo` make one.
    """

    def __init__(self, record: Record, queue: pl.LazyFrame, scratch: Scratch | None) -> None:
        self._record, self._queue = record, queue
        self._scratch = scratch  # the tables of a large survey lie there
        self._folder: Path | None = None
        announce(self.warnings)
        record.summary["verdict"] = verdict.of_survey(record.summary)
        record.summary["methods"] = methods_paragraph(record.summary)

    @property
    def summary(self) -> dict[str, Any]:
        """Every number in the report, as in `summary.json`."""
        return self._record.summary

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.summary["warnings"])

    @cached_property
    def probabilities(self) -> pl.DataFrame:
        return self._record.tables["probabilities"].collect()

    @cached_property
    def sequences(self) -> pl.DataFrame:
        return self._record.tables["sequences"].collect()

    @cached_property
    def images(self) -> pl.DataFrame:
        return self._record.tables["images"].collect()

    @cached_property
    def counts(self) -> pl.DataFrame:
        return self._record.tables["counts"].collect()

    @cached_property
    def site_counts(self) -> pl.DataFrame:
        return self._record.tables["site_counts"].collect()

    @cached_property
    def review_queue(self) -> pl.DataFrame:
        return queue_rows(self._queue).collect().with_columns(pl.col("images").list.join(SEPARATOR))

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The report's tables, among them those that its figures are drawn from."""
        return {name: table_of(rows) for name, rows in self.summary["tables"].items()}

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return figures.reliability_figures(self.tables)

    def save(self, output: PathLike) -> None:
        """Write the result folder, whole or not at all."""
        queue, about = queue_rows(self._queue), About(self._record.commonest_classes)
        with ThreadPoolExecutor(1) as pool:
            report = pool.submit(self._report)
            announce(write_result(Path(output), self._record, queue, about, report.result))
        self._folder = Path(output)

    def _report(self) -> str:
        return pages.render("survey.html", self.summary, figures.reliability_figures(self.tables))

    def __str__(self) -> str:
        saved = [f"Report: {self._folder / REPORT}"] if self._folder else []
        return "\n\n".join([verdict.for_terminal(self.summary), *saved])


def record_of(result: "Result | PathLike") -> Record:
    return result._record if isinstance(result, Result) else read_result(Path(result))


def saved(result: Result, output: PathLike | None) -> Result:
    if output is not None:
        result.save(output)
    return result
