"""Flags that several commands share."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast

from cyclopts import Parameter

from burstcal.options import Reading, ReadingKeywords

ReadingFlags = Annotated[Reading, Parameter(name="*", group="Reading the survey")]
DEFAULT_READING = Reading()
Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Browser = Annotated[bool, Parameter(negative="--no-browser")]


def keywords(reading: Reading) -> ReadingKeywords:
    return cast(ReadingKeywords, asdict(reading))
