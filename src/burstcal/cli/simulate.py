from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Output, command_of
from burstcal.options import Generator

simulate = command_of(
    burstcal.simulate,
    required=["output"],
    output=Output,
    generator=Annotated[Generator, Parameter(name="*", group="The survey")],
)
