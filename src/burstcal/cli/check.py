from pathlib import Path

import burstcal
from burstcal.cli.flags import Output, command_of

check = command_of(
    burstcal.check,
    positional=["table"],
    required=["table"],
    table=Path,
    output=Output | None,
    probability=str,
    outcome=str,
    threshold=tuple[float, ...],
    calibration=Path | None,
)
