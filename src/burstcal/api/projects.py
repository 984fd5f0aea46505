"""What the commands do when they are given a project in place of files."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from burstcal.api.command_line import as_typed
from burstcal.api.result import Result, as_simulated, saved
from burstcal.errors import InputError
from burstcal.formats.stored.project_files import project_folder
from burstcal.formats.stored.result_folder import QUEUE, read_result
from burstcal.formats.stored.review_store import store_path, stored_labels
from burstcal.formats.stored.typed_answers import answered_in
from burstcal.notices import announce
from burstcal.options import PathLike, TableSource
from burstcal.pipeline.calibrating import calibrate_survey
from burstcal.pipeline.gathering import read_label_files
from burstcal.project.changing import with_options
from burstcal.project.folder import RESULT, Project, open_project
from burstcal.project.importing import add_labels
from burstcal.project.labels import input_of, labelled_of
from burstcal.project.standing import standing_of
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
    _take_in_queue(project)
    return saved(_result_of(project), folder / RESULT if output is None else output)


def current_result(project: Project) -> Path:
    """The project's result folder, written anew unless it has every answer already."""
    _take_in_queue(project)
    folder = project.folder / RESULT
    with suppress(InputError):
        made_from = read_result(folder).summary.ledger
        if made_from and made_from.sha256 == input_of(standing_of(project)).sha256:
            return folder
    saved(_result_of(project), folder)
    return folder


def result_in(given: Result | PathLike) -> Result | PathLike:
    """A result as it is, or that of a project."""
    folder = project_folder(given)
    return given if folder is None else current_result(open_project(folder))


def _result_of(project: Project) -> Result:
    words = ["burstcal", "run", str(project.folder)]
    with project.workers() as workers:
        labelled = labelled_of(standing_of(project), workers)
        plan = project.settings.plan
        result = Result(calibrate_survey(project.survey, labelled, plan, words, workers))
    return as_simulated(result) if project.settings.own.simulated else result


def _take_in_queue(project: Project) -> None:
    """Answers to the review queue of the project's own result need no `add`."""
    queue = project.folder / RESULT / QUEUE
    typed = answered_in(queue) if queue.is_file() else None
    if typed is not None and len(typed) + len(stored_labels(store_path(queue))):
        add_labels(project, read_label_files(queue, project.reading)[0])
