from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import DEFAULT_READING, Output, ReadingFlags, keywords
from burstcal.options import SEED


def sample(
    scores: list[Path] | None = None,
    /,
    *,
    n: Annotated[int, Parameter(name=["--size", "-n"])],
    output: Output,
    labels: list[Path] | None = None,
    favour: tuple[str, ...] = (),
    audit: Path | None = None,
    seed: int = SEED,
    reading: ReadingFlags = DEFAULT_READING,
) -> None:
    """Choose which sequences to label, and write them as a sheet.

    Args:
        scores: The classifier's output: one file or many. An audit needs none.
        n: Sequences to draw.
        output: CSV file for the sheet. An existing file is never replaced.
        labels: Earlier labels, whose sequences are left out. Repeatable.
        favour: A class whose likely sequences get a higher chance. Repeatable.
        audit: A result folder. Draws among its proposed acceptances, for an exact precision.
        seed: Another seed gives another sample.
        reading: How to read the survey.
    """
    print(
        burstcal.sample(
            scores,
            n,
            output,
            labels=labels,
            favour=favour,
            audit=audit,
            seed=seed,
            **keywords(reading),
        )
    )
