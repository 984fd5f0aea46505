from pathlib import Path
from typing import Annotated

import burstcal
from burstcal.cli.flags import SIZE, Files, Output, ReadingFlags, command_of

sample = command_of(
    burstcal.sample,
    positional=["scores"],
    required=["n", "output"],
    scores=Files | None,
    n=Annotated[int, SIZE],
    output=Output,
    labels=Files | None,
    favour=tuple[str, ...],
    species=tuple[str, ...],
    audit=Path | None,
    reading=ReadingFlags,
)
