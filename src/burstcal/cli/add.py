from pathlib import Path

import burstcal
from burstcal.cli.flags import Files, ReadingFlags, command_of

add = command_of(
    burstcal.add,
    positional=["project"],
    project=Path,
    scores=Files | None,
    labels=Files | None,
    take_back=Path | None,
    reading=ReadingFlags,
)
