from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import Output
from burstcal.options import SEED, Generator

_PLAIN = Generator()


def simulate(
    *,
    output: Output,
    seed: int = SEED,
    generator: Annotated[Generator, Parameter(name="*", group="The survey")] = _PLAIN,
) -> None:
    """Write a simulated survey with known truth.

    Args:
        output: Folder for scores.csv, labels.csv, image_labels.csv and truth.csv.
        seed: Another seed gives another survey.
        generator: The burst model.
    """
    print(burstcal.simulate(output, seed=seed, **asdict(generator)))
