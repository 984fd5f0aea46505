"""A result in another tool's format."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from burstcal.api.command_line import as_typed, images_in
from burstcal.api.opening import opened
from burstcal.api.result import Result
from burstcal.errors import InputError
from burstcal.exports import idle_options, write_export
from burstcal.exports.deployments_template import write_template
from burstcal.exports.options import ExportFormat, Exporting
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice, announce
from burstcal.options import PathLike, checks_options
from burstcal.project.answer_table import write_answers
from burstcal.project.folder import open_project
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import reading_tables


@dataclass(frozen=True)
class ExportResult:
    """Where an export is, and what to do with it."""

    output: Path
    advice: str
    warnings: tuple[str, ...]
    _notices: tuple[Notice, ...] = field(default=(), repr=False)  # for the page to word
    _then: str = field(default="", repr=False)  # for the terminal alone

    def __str__(self) -> str:
        return f"Wrote {self.output}.\n{self.advice}{self._then}"


@checks_options
def export(
    result: Result | PathLike, output: PathLike, *, to: ExportFormat, **options: Any
) -> ExportResult:
    """Write a result in another tool's format.

    Args:
        result: A project, or what `run` or `apply` gave, or its folder.
        output: A folder for camtrap-dp, detection-history, folders and parquet; otherwise a file.
        to: The format. `answers` is a project's ledger as a plain table.
        options: What some formats need: `species`, `deployments` and the other flags that `--help`
            lists.

    Returns:
        Where the export is, and what to do with it.
    """
    exporting, path, folder = Exporting(**options), Path(output), project_folder(result)
    notices, then = list(idle_options(to, exporting)), ""
    if to == "answers":
        if folder is None:
            raise InputError("Only a project has a ledger. A result's is in labels_used.csv.")
        advice = write_answers(folder, path)
    elif to == "deployments-template" and folder:
        # Field dates are filled in before the first labels, so they wait for no result.
        advice = write_template(open_project(folder).survey.sequences, path)
        then = f"\nThen: {as_typed(['burstcal', 'add', str(folder), '--deployments', str(path)])}"
    else:
        given = opened(result, exporting.deployments)
        summary = given.record.summary
        if to == "folders" and exporting.images is None:
            known = (
                open_project(folder).reading.images if folder else images_in(summary.command_line)
            )
            exporting = replace(exporting, images=None if known is None else Path(known))
        notices += summary.doubts
        with reading_tables(given.name):
            advice = write_export(
                ExportRequest(given.record, to, path, exporting, given.own_files, notices)
            )
    return ExportResult(path, advice, announce(notices), tuple(dict.fromkeys(notices)), then)
