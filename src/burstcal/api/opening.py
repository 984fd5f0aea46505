"""What `estimate` and `export` are pointed at."""

from dataclasses import dataclass
from pathlib import Path

from burstcal.api.projects import result_in
from burstcal.api.result import Result, record_of
from burstcal.options import PathLike, TableSource
from burstcal.results.record import Record


@dataclass(frozen=True)
class Opened:
    record: Record
    deployments: TableSource  # None leaves it to the result
    name: str  # for messages
    own_files: list[Path]  # which nothing may replace


def opened(result: Result | PathLike, deployments: TableSource) -> Opened:
    result = result_in(result)
    record = record_of(result)
    if isinstance(result, Result):
        return Opened(record, deployments, "the result", [])
    files = [Path(result) / name for name in record.summary.files]
    return Opened(record, deployments, str(result), files)
