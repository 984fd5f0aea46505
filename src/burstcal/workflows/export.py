"""A result in another tool's format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from burstcal.errors import announce
from burstcal.formats.exports import WRITERS
from burstcal.formats.exports.request import Request
from burstcal.formats.result_folder import reading_tables
from burstcal.options import ExportFormat, Exporting, PathLike, SamplingDesign, require_choice
from burstcal.workflows.result import Result, record_of


@dataclass(frozen=True)
class ExportResult:
    """Where an export is, and what to do with it."""

    output: Path
    advice: str
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        return f"Wrote {self.output}.\n{self.advice}"


def export(
    result: Result | PathLike, output: PathLike, *, to: ExportFormat, **options: Any
) -> ExportResult:
    """Write a result, or its folder, for another tool. The keywords are the command's flags."""
    require_choice("to", to, ExportFormat)
    for name in ("species", "contributor"):
        if isinstance(options.get(name), str):
            options[name] = (options[name],)
    exporting, record = Exporting(**options), record_of(result)
    require_choice("sampling_design", exporting.sampling_design, SamplingDesign)
    require_choice("occasions_from", exporting.occasions_from, Literal["survey", "site"])
    own = (
        []
        if isinstance(result, Result)
        else [Path(result) / name for name in record.summary["files"]]
    )
    request = Request(record, to, Path(output), exporting, own)
    with reading_tables("the result" if isinstance(result, Result) else result):
        advice = WRITERS[to](request)
    return ExportResult(Path(output), advice, announce(request.warnings))
