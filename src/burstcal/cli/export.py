from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Output
from burstcal.options import ExportFormat, Exporting

_DEFAULTS = Exporting()


def export(
    result: Path,
    /,
    *,
    to: ExportFormat,
    output: Output,
    options: Annotated[
        Exporting, Parameter(name="*", allow_leading_hyphen=True, group="For some formats")
    ] = _DEFAULTS,
) -> None:
    """Write a result in another tool's format.

    Args:
        result: The output folder of `run` or `apply`.
        to: The format.
        output: A folder for camtrap-dp, detection-history and parquet; otherwise a file.
        options: What some formats need.
    """
    print(burstcal.export(result, output, to=to, **asdict(options)))
