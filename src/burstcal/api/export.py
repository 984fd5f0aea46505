"""A result in another tool's format."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from burstcal.api.command_line import as_typed
from burstcal.api.opening import opened
from burstcal.api.result import Result
from burstcal.errors import InputError
from burstcal.exports import WRITERS
from burstcal.exports.deployments_template import write_template
from burstcal.exports.options import ExportFormat, Exporting
from burstcal.exports.request import Request
from burstcal.notices import announce
from burstcal.options import PathLike, checks_options
from burstcal.project.answer_table import write_answers
from burstcal.project.folder import open_project
from burstcal.project.standing import standing_of
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import reading_tables


@dataclass(frozen=True)
class ExportResult:
    """Where an export is, and what to do with it."""

    output: Path
    advice: str
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        return f"Wrote {self.output}.\n{self.advice}"


@checks_options
def export(
    result: Result | PathLike, output: PathLike, *, to: ExportFormat, **options: Any
) -> ExportResult:
    """Write a result in another tool's format.

    Args:
        result: A project, or what `run` or `apply` gave, or its folder.
        output: A folder for camtrap-dp, detection-history and parquet; otherwise a file.
        to: The format. `answers` is a project's ledger as a plain table.
        options: What some formats need: `species`, `deployments` and the other flags that `--help`
            lists.

    Returns:
        Where the export is, and what to do with it.
    """
    exporting = Exporting(**options)
    if (exporting.likely or exporting.surveys) and to not in ("camtrapr", "detection-history"):
        raise InputError(
            f"--likely and --surveys are for camtrapr and detection-history, not {to}."
        )
    if to == "answers":
        return _answers(result, Path(output))
    # Field dates are filled in before the first labels, so they wait for no result.
    if to == "deployments-template" and (folder := project_folder(result)):
        advice = write_template(open_project(folder).survey.sequences, Path(output))
        adding = as_typed(["burstcal", "add", str(folder), "--deployments", str(output)])
        return ExportResult(Path(output), f"{advice}\nThen: {adding}", ())
    given = opened(result, exporting.deployments)
    exporting, doubts = (
        replace(exporting, deployments=given.deployments),
        given.record.summary.doubts,
    )
    request = Request(given.record, to, Path(output), exporting, given.own_files, [*doubts])
    with reading_tables(given.name):
        advice = WRITERS[to](request)
    return ExportResult(Path(output), advice, announce(request.warnings))


def _answers(project: Result | PathLike, output: Path) -> ExportResult:
    if (folder := project_folder(project)) is None:
        raise InputError("--to answers needs a project. A result's labels are in labels_used.csv.")
    return ExportResult(output, write_answers(standing_of(open_project(folder)), output), ())
