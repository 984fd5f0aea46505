from pathlib import Path

import burstcal
from burstcal.cli.flags import Files, Output, ReadingFlags, command_of

apply = command_of(
    burstcal.apply,
    positional=["model", "scores"],
    required=["output"],
    model=Path,
    scores=Files,
    output=Output,
    labels=Files | None,
    reading=ReadingFlags,
)
