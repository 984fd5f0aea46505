import burstcal
from burstcal.cli.flags import Files, Output, ReadingFlags, command_of

run = command_of(
    burstcal.run,
    positional=["scores"],
    required=["output"],
    scores=Files,
    labels=Files,
    output=Output,
    reading=ReadingFlags,
)
