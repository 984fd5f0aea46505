from pathlib import Path

import burstcal
from burstcal.cli.flags import Output, command_of

estimate = command_of(
    burstcal.estimate,
    positional=["result"],
    required_with_files=["output"],
    result=Path,
    output=Output | None,
    deployments=Path | None,
    by=tuple[str, ...],
    from_=str | None,
    until=str | None,
)
