"""The tables that ecologists publish."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from burstcal.api.opening import opened
from burstcal.api.result import Result
from burstcal.errors import InputError
from burstcal.notices import announce
from burstcal.options import (
    ENCODING,
    DateOrder,
    PathLike,
    TableSource,
    checks_options,
    names_from,
)
from burstcal.project.changing import with_options
from burstcal.project.folder import RESULT
from burstcal.project.results import ESTIMATE as ESTIMATE
from burstcal.report import estimate_text, figures
from burstcal.report.estimate_files import WORKBOOK, content_of, handed_on
from burstcal.report.estimate_methods import methods
from burstcal.report.labeller_text import labellers_table
from burstcal.results.estimate.estimating import Estimated, estimate_survey
from burstcal.results.estimate.layout import EstimateOptions
from burstcal.results.estimate.period import Period
from burstcal.results.fitted import FittedSurvey
from burstcal.stored.fieldwork import fieldwork_of
from burstcal.stored.manifest import publish_result
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import REPORT, reading_tables
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file, require_folder

OCCASION_DAYS = 7


def _table(name: str, about: str) -> property:
    return property(lambda self: self._found.tables[name], doc=about)


class EstimateResult:
    """A survey's tables, each that of the file of its name; `print` it for a summary.

    Only `burstcal.estimate` makes one.
    """

    def __init__(self, found: Estimated) -> None:
        self._found = found
        self._saved: list[str] = []
        announce(found.notices)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the report rests on, as in `summary.json`."""
        return dict(msgspec.to_builtins(self._found.summary))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Its own, and those of the result."""
        return tuple(self._found.summary.warnings)

    species = _table("species", "Each class: whether a person saw it, and at how many sites.")
    site_species = _table("site_species", "Each site's classes, from a probability of 0.05.")
    sites = _table("sites", "Each site's trap-days, place and number of species.")
    effort = _table("effort", "The spells in which each site's cameras ran.")
    rates = _table("rates", "Events, their rate and their individuals, by site, month and group.")
    group_sizes = _table("group_sizes", "The mean number of individuals in an event.")
    contrasts = _table("contrasts", "The ratios of the rates of the groups of `by`.")
    richness = _table("richness", "The number of species, by site, month and group.")
    accumulation = _table("accumulation", "The species recorded after so many trap-days.")
    occupancy = _table("occupancy", "The share of sites with a record, and the share occupied.")
    activity = _table("activity", "The share of a class's events per hour, by the clock.")
    activity_sun = _table("activity_sun", "The same, with sunrise at 6 and sunset at 18.")
    activity_groups = _table("activity_groups", "The same by the clock, for the groups of `by`.")
    overlap = _table("overlap", "How much two classes' activity coincides, from 0 to 1.")
    accuracy = _table("accuracy", "The classifier's own precision and recall, by burst.")
    labellers = _table("labellers", "Each person's answers, and the share that are wrong.")

    def save(self, output: PathLike) -> None:
        """Write the folder, whole or not at all. A name that ends in .xlsx gets the workbook."""
        path = Path(output)
        if _is_workbook(path):
            _write_workbook(self._found, path)
            self._saved = [f"Workbook: {path}"]
        else:
            write_estimate(self._found, path)
            self._saved = [f"Report: {path / REPORT}"]

    def __str__(self) -> str:
        return "\n\n".join([estimate_text.for_terminal(self._found), *self._saved])


@checks_options
def estimate(
    result: Result | PathLike,
    output: PathLike | None = None,
    *,
    deployments: TableSource = None,
    by: str | Sequence[str] = (),
    from_: str | date | None = None,
    until: str | date | None = None,
    independence_minutes: float | None = None,
    occasion_days: int = OCCASION_DAYS,
    utc_offset: str | None = None,
    encoding: str = ENCODING,
    date_order: DateOrder | None = None,
    seed: int | None = None,
) -> EstimateResult:
    """Estimate the lists, rates, richness, occupancy and activity that a full review would give.

    Args:
        result: A project, or what `run` or `apply` gave, or its folder.
        output: Folder for the tables, figures and report, or NAME.xlsx for the workbook alone. A
            project's is result/estimate.
        deployments: When and where each camera ran: Camtrap DP's table or package, or camtrapR's
            table. The default is that of the result, or else each site's first and last image.
        by: `year`, `month` or a column of the deployments, whose groups are compared. Repeatable.
        from_: The first day to count, such as 2023, 2023-04 or 2023-04-01.
        until: The last day to count. A year or a month counts to its end.
        independence_minutes: A record is an event if it starts this long after the last one kept.
            The default is 30. A project keeps this, `by` and `deployments` for later calls.
        occasion_days: Length of an occasion, for occupancy.
        utc_offset: Of the cameras' clocks, such as +02:00, for sun time or deployments in UTC.
        encoding: Text encoding of the deployments table, such as cp1252.
        date_order: Order of day, month and year in the deployments table.
        seed: For the plausible surveys. The default is the result's own.

    Returns:
        The tables, each figure with a 95% interval that allows for wrong scores and answers.
    """
    if output is None and (project := project_folder(result)):
        output = project / RESULT / ESTIMATE
    if output is not None:
        require_folder(Path(output).parent if _is_workbook(Path(output)) else output)
        figures.import_early()
    found = estimate_of(
        result,
        deployments=deployments,
        by=by,
        from_=from_,
        until=until,
        independence_minutes=independence_minutes,
        occasion_days=occasion_days,
        seed=seed,
        keep=True,
        utc_offset=utc_offset,
        encoding=encoding,
        date_order=date_order,
    )
    estimated = EstimateResult(found)
    if output is not None:
        estimated.save(output)
    return estimated


def estimate_of(
    result: Result | PathLike,
    *,
    deployments: TableSource = None,
    by: str | Sequence[str] | None = (),
    from_: str | date | None = None,
    until: str | date | None = None,
    independence_minutes: float | None = None,
    occasion_days: int = OCCASION_DAYS,
    seed: int | None = None,
    keep: bool = False,
    utc_offset: str | None = None,
    encoding: str = ENCODING,
    date_order: DateOrder | None = None,
) -> Estimated:
    """The tables and their words. Nothing is drawn. With `keep`, a project keeps the options."""
    period = Period.of(from_, until)
    reading = {"utc_offset": utc_offset, "date_order": date_order}
    reading["encoding"] = None if encoding == ENCODING else encoding
    kept = {name: value for name, value in reading.items() if value} if keep else None
    given, groups = opened(result, deployments, keep=kept), names_from(by or ())
    minutes = given.independence_minutes if independence_minutes is None else independence_minutes
    seed = given.record.summary.asked.seed if seed is None else seed
    asked = EstimateOptions(groups or given.by, minutes, period, occasion_days, seed)
    with reading_tables(given.name):
        fieldwork = fieldwork_of(given.record, given.deployments, encoding, date_order, utc_offset)
        survey = FittedSurvey(given.record, fieldwork)
        found = estimate_survey(survey, given.record, asked)
    # Only now, since a mistyped column that a project kept would fail every later call.
    options = {"by": groups or None, "independence_minutes": independence_minutes}
    if keep and (groups or independence_minutes is not None) and (folder := project_folder(result)):
        announce(with_options(folder, options)[1])
    found.tables["labellers"] = labellers_table(found.result.labellers)
    found.summary.tables["labellers"] = found.tables["labellers"].to_dicts()
    found.summary.verdict, found.summary.methods = estimate_text.verdict(found), methods(found)
    return found


def write_estimate(found: Estimated, folder: Path, *, tables_only: bool = False) -> None:
    """With `tables_only`, any earlier report, workbook and figures go, as they are out of date."""
    with publish_result(folder, msgspec.to_builtins(found.summary), found.summary.inputs) as staged:
        for name, table in found.tables.items():
            write_csv(table, staged / f"{name}.csv")
        for name, content in () if tables_only else handed_on(found):
            (staged / name).parent.mkdir(exist_ok=True)
            (staged / name).write_bytes(content)


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() == Path(WORKBOOK).suffix and not path.is_dir()


def _write_workbook(found: Estimated, path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and may hold your own work. Choose another name.")
    with publish_file(path) as draft:
        draft.write_bytes(content_of(found, WORKBOOK))
