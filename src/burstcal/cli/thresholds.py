from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import command_of

thresholds = command_of(
    burstcal.thresholds,
    positional=["table"],
    required=["output"],
    table=Path,
    output=Annotated[Path, Parameter(name=["--output-dir", "--output", "-o"])],
    classes=Annotated[tuple[str, ...], Parameter(consume_multiple=True)],
)
