"""The tables that ecologists publish."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.api.opening import opened
from burstcal.api.result import Result
from burstcal.notices import announce
from burstcal.options import (
    ENCODING,
    INDEPENDENCE_MINUTES,
    SEED,
    DateOrder,
    PathLike,
    TableSource,
    checks_options,
    names_from,
)
from burstcal.project.folder import RESULT
from burstcal.report import estimate_text
from burstcal.report.estimate_page import estimate_page
from burstcal.results.estimate.estimating import Estimated, estimate_survey
from burstcal.stored.manifest import publish_result
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_deployments import deployments_source, read_for
from burstcal.stored.result_folder import REPORT, reading_tables
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import require_folder

ESTIMATE = "estimate"  # the folder of the tables, within a result's


class EstimateResult:
    """A survey's tables, each that of the file of its name; `print` it for a summary.

    Only `burstcal.estimate` makes one.
    """

    def __init__(self, estimated: Estimated) -> None:
        self._tables, self._summary = estimated.tables, estimated.summary
        self._folder: Path | None = None
        announce(estimated.notices)
        self._summary.verdict = estimate_text.verdict(self._summary)
        self._summary.methods = estimate_text.methods(self._summary)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Every number in the report, as in `summary.json`."""
        return dict(msgspec.to_builtins(self._summary))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Its own, and those of the result."""
        return tuple(self._summary.warnings)

    @property
    def species(self) -> pl.DataFrame:
        """Each class: whether a person saw it, and at how many sites."""
        return self._tables["species"]

    @property
    def site_species(self) -> pl.DataFrame:
        """Each site's classes, from a probability of 0.05."""
        return self._tables["site_species"]

    @property
    def rates(self) -> pl.DataFrame:
        """Events, and events per 100 trap-days, for the survey and each site, month and group."""
        return self._tables["rates"]

    @property
    def contrasts(self) -> pl.DataFrame:
        """The ratios of the rates of the groups of `by`."""
        return self._tables["contrasts"]

    @property
    def activity(self) -> pl.DataFrame:
        """The share of a class's events per hour, at each half hour of the day."""
        return self._tables["activity"]

    @property
    def overlap(self) -> pl.DataFrame:
        """How much two classes' activity coincides, from 0 to 1."""
        return self._tables["overlap"]

    def save(self, output: PathLike) -> None:
        """Write the folder, whole or not at all."""
        with publish_result(Path(output), self.summary, self._summary.inputs) as staged:
            for name, table in self._tables.items():
                write_csv(table, staged / f"{name}.csv")
            (staged / REPORT).write_text(estimate_page(self._summary), encoding="utf-8")
        self._folder = Path(output)

    def __str__(self) -> str:
        saved = [f"Report: {self._folder / REPORT}"] if self._folder else []
        return "\n\n".join([estimate_text.for_terminal(self._summary), *saved])


@checks_options
def estimate(
    result: Result | PathLike,
    output: PathLike | None = None,
    *,
    deployments: TableSource = None,
    by: str | Sequence[str] = (),
    independence_minutes: float = INDEPENDENCE_MINUTES,
    utc_offset: str | None = None,
    encoding: str = ENCODING,
    date_order: DateOrder | None = None,
    seed: int = SEED,
) -> EstimateResult:
    """Estimate the species lists, rates and activity that a full review would give.

    Args:
        result: A project, or what `run` or `apply` gave, or its folder.
        output: Folder for the tables and the survey's report. A project's is result/estimate.
        deployments: When and where each camera ran: Camtrap DP's table or package, or camtrapR's
            table. The default is that of the result, or else each site's first and last image.
        by: A column of the deployments, or `month`, whose groups are compared. Repeatable.
        independence_minutes: A record is an event if it starts this long after the last one kept.
        utc_offset: Of the cameras' clocks, such as +02:00, where the deployments are in another.
        encoding: Text encoding of the deployments table, such as cp1252.
        date_order: Order of day, month and year in the deployments table.
        seed: For the plausible surveys.

    Returns:
        The tables, each figure with a 95% interval that allows for the classifier's errors.
    """
    if output is None and (project := project_folder(result)):
        output = project / RESULT / ESTIMATE
    require_folder(output)
    given = opened(result, deployments)
    source = deployments_source(given.record.summary, given.deployments, encoding, date_order)
    table = None if source is None else read_for(given.record.summary, source, utc_offset)
    with reading_tables(given.name):
        found = estimate_survey(
            given.record, table, names_from(by or ()), independence_minutes, seed
        )
    estimated = EstimateResult(found)
    if output is not None:
        estimated.save(output)
    return estimated
