from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import burstcal
from burstcal.cli.flags import DEFAULT_READING, Output, ReadingFlags, keywords
from burstcal.options import CONFIDENCE, PRECISION, SEED


def budget(
    pilot: list[Path] | None = None,
    /,
    *,
    output: Output | None = None,
    labels: list[Path] | None = None,
    s: float | None = None,
    pf: float | None = None,
    length: int | None = None,
    prevalence: float | None = None,
    tolerance: float = 0.1,
    chance: float = 0.8,
    n: Annotated[tuple[int, ...], Parameter(name=["--size", "-n"])] = (),
    auc: float | None = None,
    slope_width: float = 0.2,
    ratio_width: float = 0.2,
    auc_width: float = 0.1,
    species: tuple[str, ...] = (),
    precision: float = PRECISION,
    confidence: float = CONFIDENCE,
    seed: int = SEED,
    reading: ReadingFlags = DEFAULT_READING,
) -> None:
    """Work out how many sequences to label.

    Args:
        pilot: A result folder, or scores with --labels. Without one, bursts are simulated.
        output: Folder for the tables and the figure.
        labels: The pilot's labels. Repeatable.
        s: Share of the noise that a burst has in common. The default is 0.5.
        pf: Chance that an image catches an animal that is present. The default is 1.
        length: Images in a burst. The default is 5.
        prevalence: Share of the sequences that hold the class. The default is 0.3.
        tolerance: How far from 1 the calibration slope may be.
        chance: Wanted chance of a slope within the tolerance.
        n: A number of labels to add to the table. Repeatable.
        auc: Expected AUC, for Riley's criterion. The default is that of the pilot or simulation.
        slope_width: Wanted width of the 95% interval on the slope.
        ratio_width: The same on observed/expected.
        auc_width: The same on the AUC.
        species: A class of the pilot that you want accepted. Repeatable; the default is all.
        precision: At which to accept.
        confidence: Of that precision.
        seed: For the simulation and the resampling.
        reading: How to read the survey.
    """
    result = burstcal.budget(
        pilot,
        output,
        labels=labels,
        s=s,
        pf=pf,
        length=length,
        prevalence=prevalence,
        tolerance=tolerance,
        chance=chance,
        n=n,
        auc=auc,
        slope_width=slope_width,
        ratio_width=ratio_width,
        auc_width=auc_width,
        species=species,
        precision=precision,
        confidence=confidence,
        seed=seed,
        **keywords(reading),
    )
    print(result)
    print(
        f"\nTables and figure: {output}"
        if output
        else "\nAdd -o FOLDER for the tables and a figure."
    )
