import burstcal
from burstcal.cli.flags import Files, Output, ReadingFlags, command_of

start = command_of(
    burstcal.start, positional=["scores"], scores=Files, output=Output, reading=ReadingFlags
)
