"""A result in another tool's format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from burstcal.api.result import Result, record_of
from burstcal.formats.exports import WRITERS
from burstcal.formats.exports.request import Request
from burstcal.formats.stored.result_folder import reading_tables
from burstcal.notices import announce
from burstcal.options import (
    ExportFormat,
    Exporting,
    PathLike,
    checks_options,
)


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
        result: What `run` or `apply` gave, or its folder.
        output: A folder for camtrap-dp, detection-history and parquet; otherwise a file.
        to: The format.
        options: What some formats need: `species`, `deployments` and the other flags that `--help`
            lists.

    Returns:
        Where the export is, and what to do with it.
    """
    exporting, record = Exporting(**options), record_of(result)
    own_files = []
    if not isinstance(result, Result):
        own_files = [Path(result) / name for name in record.summary.files]
    request = Request(record, to, Path(output), exporting, own_files, [*record.summary.doubts])
    with reading_tables("the result" if isinstance(result, Result) else result):
        advice = WRITERS[to](request)
    return ExportResult(Path(output), advice, announce(request.warnings))
