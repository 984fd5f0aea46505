from pathlib import Path

import burstcal
from burstcal.cli.flags import Output, command_of

estimate = command_of(
    burstcal.estimate,
    positional=["result"],
    required=["output"],
    result=Path,
    output=Output,
    deployments=Path | None,
    by=tuple[str, ...],
)
