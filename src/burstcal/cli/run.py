from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Files, Output, ReadingFlags, command_of

run = command_of(
    burstcal.run,
    positional=["scores"],
    required_with_files=["labels", "output"],
    scores=Files,
    labels=Files | None,
    output=Output | None,
    context=Annotated[bool | None, Parameter(negative="--no-context")],
    reading=ReadingFlags,
)
