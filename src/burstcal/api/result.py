"""What `run`, `apply` and `demo` return."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from burstcal.fitting.checks.metrics import table_of
from burstcal.notices import Notice, announce
from burstcal.options import PathLike
from burstcal.report import figures, pages, verdict
from burstcal.report.methods import methods_paragraph
from burstcal.results.assembling import Assembled
from burstcal.results.record import Record
from burstcal.results.summary import Summary
from burstcal.stored.lost_answers import lost_answers
from burstcal.stored.result_folder import REPORT, read_result, write_result
from burstcal.stored.sheet import About, queue_rows
from burstcal.survey.names import SEPARATOR

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result:
    """A calibrated survey. Each table is that of the file of its name; `print` it for a summary.

    Only `burstcal.run`, `apply` and `demo` make one.
    """

    def __init__(self, assembled: Assembled) -> None:
        self._record, self._queue = assembled.record, assembled.queue
        self._scratch = assembled.scratch
        self._folder: Path | None = None
        self._of_folder: tuple[str, ...] = ()
        announce(assembled.notices)
        _put_in_words(self._record.summary)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Every number in the report, as in `summary.json`."""
        return dict(msgspec.to_builtins(self._record.summary))

    @property
    def warnings(self) -> tuple[str, ...]:
        """As they were logged."""
        return tuple(self._record.summary.warnings)

    @cached_property
    def probabilities(self) -> pl.DataFrame:
        """A row for each sequence and class that has a score, a label or some probability."""
        return self._record.tables["probabilities"].collect()

    @cached_property
    def sequences(self) -> pl.DataFrame:
        """A row for each sequence, with its most probable class and its decision."""
        return self._record.tables["sequences"].collect()

    @cached_property
    def images(self) -> pl.DataFrame:
        """A row for each image; `keep` is false where it may be skipped as empty."""
        return self._record.tables["images"].collect()

    @cached_property
    def counts(self) -> pl.DataFrame:
        """The sequences that hold each class, with an interval."""
        return self._record.tables["counts"].collect()

    @cached_property
    def site_counts(self) -> pl.DataFrame:
        """The sequences expected of each class at each site."""
        return self._record.tables["site_counts"].collect()

    @cached_property
    def review_queue(self) -> pl.DataFrame:
        """A sheet of what is left to review."""
        return queue_rows(self._queue).collect().with_columns(pl.col("images").list.join(SEPARATOR))

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The report's tables, among them those that its figures are drawn from."""
        return {name: table_of(rows) for name, rows in self.summary["tables"].items()}

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The report's matplotlib figures."""
        return figures.reliability_figures(self.tables)

    def save(self, output: PathLike) -> None:
        """Write the result folder, whole or not at all."""
        self._warn_of(lost_answers(Path(output), self._record))
        queue, about = queue_rows(self._queue), About(self._record.commonest_classes)
        with ThreadPoolExecutor(1) as pool:
            report = pool.submit(self._report)
            write_result(Path(output), self._record, queue, about, report.result)
        self._folder = Path(output)

    def _warn_of(self, of_folder: list[Notice]) -> None:
        """They take the place of those about any folder that was saved to before."""
        summary = self._record.summary
        summary.warnings = [text for text in summary.warnings if text not in self._of_folder]
        self._of_folder = announce(of_folder)
        summary.add(of_folder)
        _put_in_words(summary)
        vars(self).pop("summary", None)

    def _report(self) -> str:
        return pages.render(
            "survey.html",
            msgspec.structs.asdict(self._record.summary),
            figures.reliability_figures(self.tables),
        )

    def __str__(self) -> str:
        saved = [f"Report: {self._folder / REPORT}"] if self._folder else []
        return "\n\n".join([verdict.for_terminal(self._record.summary), *saved])


def _put_in_words(summary: Summary) -> None:
    summary.verdict, summary.methods = verdict.of_survey(summary), methods_paragraph(summary)


def as_simulated(result: Result) -> Result:
    result._record.summary.simulated = True
    _put_in_words(result._record.summary)
    return result


def record_of(result: "Result | PathLike") -> Record:
    return result._record if isinstance(result, Result) else read_result(Path(result))


def saved(result: Result, output: PathLike | None) -> Result:
    if output is not None:
        result.save(output)
    return result
