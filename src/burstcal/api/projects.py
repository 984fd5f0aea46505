"""What the commands do when they are given a project in place of files."""

import inspect
from collections.abc import Callable, Iterator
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
from burstcal.project.folder import Project
from burstcal.project.results import assembled_for, cleared_result, stored_result
from burstcal.project.standing import standing_of
from burstcal.stored.project_files import project_folder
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
    result = result_of(project)
    return saved(result, cleared_result(project) if output is None else output)


def current_result(project: Project) -> Path:
    """The project's result folder, written anew unless it has every answer already."""
    if folder := stored_result(project):
        announce(project.notices)
        return folder
    result = result_of(project)
    saved(result, folder := cleared_result(project))
    return folder


def with_result(folder: Path, options: dict[str, Any]) -> tuple[Project, Path]:
    project = opened(folder, None, options)
    announce(_sheets_out(project))
    return project, current_result(project)


def result_in(given: Result | PathLike) -> Result | PathLike:
    """A result as it is, or that of a project."""
    return given if (folder := project_folder(given)) is None else with_result(folder, {})[1]


def result_of(project: Project) -> Result:
    result = Result(assembled_for(project))
    return as_simulated(result) if project.settings.own.simulated else result


def _sheets_out(project: Project) -> Iterator[Notice]:
    """Filling a sheet in does not add it, which is easy to forget."""
    out = standing_of(project).asked.filter("out", pl.col("kind") != "page")
    if len(out):
        names = out["name"].unique(maintain_order=True).to_list()
        adding = as_typed(["burstcal", "add", str(project.folder), "--labels", "FILE"])
        text = (
            f"The project has no answer yet for {counted(len(out), 'burst')} of "
            f"{listed(names)}. A sheet that is filled in counts once it is added: {adding}"
        )
        yield Notice("sheets-out", text, harmless=True)
