"""A result in another tool's format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from burstcal.errors import announce
from burstcal.formats.exports import WRITERS
from burstcal.formats.exports.request import Request
from burstcal.formats.result_folder import reading_tables
from burstcal.options import (
    ExportFormat,
    Exporting,
    OccasionsFrom,
    PathLike,
    SamplingDesign,
    names_from,
    require_choice,
)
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
        options[name] = names_from(options.get(name) or ())
    exporting, record = Exporting(**options), record_of(result)
    require_choice("sampling_design", exporting.sampling_design, SamplingDesign)
    require_choice("occasions_from", exporting.occasions_from, OccasionsFrom)
    own_files = []
    if not isinstance(result, Result):
        own_files = [Path(result) / name for name in record.summary["files"]]
    request = Request(record, to, Path(output), exporting, own_files)
    with reading_tables("the result" if isinstance(result, Result) else result):
        advice = WRITERS[to](request)
    return ExportResult(Path(output), advice, announce(request.warnings))
