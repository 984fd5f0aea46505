from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Output, command_of
from burstcal.exports.options import Exporting

export = command_of(
    burstcal.export,
    positional=["result"],
    result=Path,
    output=Output,
    options=Annotated[
        Exporting, Parameter(name="*", allow_leading_hyphen=True, group="For some formats")
    ],
)
