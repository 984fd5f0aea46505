"""What the commands do when they are given a project in place of files."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import polars as pl

from burstcal.api.command_line import as_typed
from burstcal.api.result import Result, as_simulated, saved
from burstcal.errors import InputError, counted, listed
from burstcal.notices import Notice, announce
from burstcal.options import PathLike, TableSource
from burstcal.project.changing import with_options
from burstcal.project.folder import RESULT, Project, open_project
from burstcal.project.importing import take_in_queue
from burstcal.project.labels import input_of, labelled_of
from burstcal.project.standing import standing_of
from burstcal.results.calibrating import calibrate_survey
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import read_result
from burstcal.tabular.publishing import require_folder

Options = ParamSpec("Options")
Outcome = TypeVar("Outcome")


def or_on_a_project(
    instead: Callable[..., Outcome],
) -> Callable[[Callable[Options, Outcome]], Callable[Options, Outcome]]:
    """`instead` gets the folder, and only the options that were given, as a project has its own."""

    def decorate(function: Callable[Options, Outcome]) -> Callable[Options, Outcome]:
        signature = inspect.signature(function)

        @wraps(function)
        def choosing(*arguments: Options.args, **keywords: Options.kwargs) -> Outcome:
            given = dict(signature.bind(*arguments, **keywords).arguments)
            if folder := project_folder(given.pop(next(iter(signature.parameters)), None)):
                return instead(folder, **given.pop("reading", {}), **given)
            return function(*arguments, **keywords)

        return choosing

    return decorate


def opened(folder: Path, labels: TableSource, options: dict[str, Any]) -> Project:
    if labels is not None:
        adding = as_typed(["burstcal", "add", str(folder), "--labels", "FILE"])
        raise InputError(
            f"A project keeps its own labels, so leave --labels out. To add some: {adding}"
        )
    project, notices = with_options(folder, options)
    announce(notices)
    return project


def run_project(
    folder: Path, labels: TableSource = None, output: PathLike | None = None, **options: Any
) -> Result:
    require_folder(output)
    project = opened(folder, labels, options)
    announce(_sheets_out(project))
    take_in_queue(project)
    return saved(_result_of(project), folder / RESULT if output is None else output)


def current_result(project: Project) -> Path:
    """The project's result folder, written anew unless it has every answer already."""
    take_in_queue(project)
    folder = project.folder / RESULT
    with suppress(InputError):
        made_from = read_result(folder).summary.ledger
        if made_from and made_from.sha256 == input_of(standing_of(project)).sha256:
            return folder
    saved(_result_of(project), folder)
    return folder


def result_in(given: Result | PathLike) -> Result | PathLike:
    """A result as it is, or that of a project."""
    if (folder := project_folder(given)) is None:
        return given
    project = open_project(folder)
    announce(_sheets_out(project))
    return current_result(project)


def _result_of(project: Project) -> Result:
    words = ["burstcal", "run", str(project.folder)]
    with project.workers() as workers:
        labelled = labelled_of(standing_of(project), workers)
        plan = project.settings.plan
        result = Result(calibrate_survey(project.survey, labelled, plan, words, workers))
    return as_simulated(result) if project.settings.own.simulated else result


def _sheets_out(project: Project) -> Iterator[Notice]:
    """Filling a sheet in does not add it, which is easy to forget."""
    out = standing_of(project).asked.filter("out", pl.col("kind") != "page")
    if len(out):
        names = out["name"].unique(maintain_order=True).to_list()
        adding = as_typed(["burstcal", "add", str(project.folder), "--labels", "FILE"])
        text = (
            f"The project has no answer yet for {counted(len(out), 'sequence')} of "
            f"{listed(names)}. A sheet that is filled in counts once it is added: {adding}"
        )
        yield Notice("sheets-out", text, harmless=True)
