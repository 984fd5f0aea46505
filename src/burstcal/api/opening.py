"""What `estimate` and `export` are pointed at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from burstcal.api.projects import with_result
from burstcal.api.result import Result, record_of
from burstcal.options import INDEPENDENCE_MINUTES, PathLike, TableSource, names_from
from burstcal.results.record import Record
from burstcal.stored.project_files import project_folder


@dataclass(frozen=True)
class Opened:
    record: Record
    deployments: TableSource  # None leaves it to the result
    name: str  # for messages
    own_files: list[Path]  # which nothing may replace
    # As given now, or else as the project keeps them
    by: tuple[str, ...]
    independence_minutes: float


def opened(
    result: Result | PathLike,
    deployments: TableSource,
    *,
    by: str | Sequence[str] = (),
    independence_minutes: float | None = None,
    keep: Mapping[str, Any] | None = None,
) -> Opened:
    """With `keep`, a project keeps all these options. It has those for reading `deployments`."""
    groups, minutes = names_from(by or ()), INDEPENDENCE_MINUTES
    if folder := project_folder(result):
        options = {"by": groups or None, "independence_minutes": independence_minutes}
        if keep is not None and deployments is not None:
            options |= {"deployments": deployments, **keep}
            deployments = None
        project, result = with_result(folder, {} if keep is None else options)
        groups, minutes = (
            groups or project.settings.own.by,
            project.settings.own.independence_minutes,
        )
    minutes = minutes if independence_minutes is None else independence_minutes
    record = record_of(result)
    if isinstance(result, Result):
        return Opened(record, deployments, "the result", [], groups, minutes)
    files = [Path(result) / name for name in record.summary.files]
    return Opened(record, deployments, str(result), files, groups, minutes)
