from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Files, Output, ReadingFlags, command_of

run = command_of(
    burstcal.run,
    positional=["scores"],
    required=["output"],
    scores=Files,
    labels=Files,
    output=Output,
    context=Annotated[bool | None, Parameter(negative="--no-context")],
    reading=ReadingFlags,
)
