"""What `estimate` and `export` are pointed at."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from burstcal.api.projects import with_result
from burstcal.api.result import Result, record_of
from burstcal.options import INDEPENDENCE_MINUTES, PathLike, TableSource
from burstcal.results.record import Record
from burstcal.stored.project_files import project_folder


@dataclass(frozen=True)
class Opened:
    record: Record
    deployments: TableSource  # None leaves it to the result
    name: str  # for messages
    own_files: list[Path]  # which nothing may replace
    # As the project keeps them
    by: tuple[str, ...]
    independence_minutes: float


def opened(
    result: Result | PathLike, deployments: TableSource, *, keep: Mapping[str, Any] | None = None
) -> Opened:
    """With `keep`, a project keeps the `deployments` and those options for reading them."""
    groups: tuple[str, ...] = ()
    minutes = INDEPENDENCE_MINUTES
    if folder := project_folder(result):
        options = {} if keep is None else {"deployments": deployments, **keep}
        project, result = with_result(folder, options)
        groups, minutes = project.settings.own.by, project.settings.own.independence_minutes
        deployments = deployments if keep is None else None
    record = record_of(result)
    if isinstance(result, Result):
        return Opened(record, deployments, "the result", [], groups, minutes)
    files = [Path(result) / name for name in record.summary.files]
    return Opened(record, deployments, str(result), files, groups, minutes)
