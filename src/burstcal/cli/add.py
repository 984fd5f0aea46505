from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Files, ReadingFlags, command_of

add = command_of(
    burstcal.add,
    positional=["project"],
    project=Path,
    scores=Files | None,
    labels=Files | None,
    take_back=Path | None,
    reset=tuple[str, ...],
    counting=Annotated[bool | None, Parameter(negative="--no-counting")],
    reading=ReadingFlags,
)
