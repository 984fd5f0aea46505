"""A simulated survey with known truth."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.errors import counted
from burstcal.options import SEED, Generator, PathLike, checks_options
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.stored.manifest import publish_result
from burstcal.survey.simulator import survey_tables
from burstcal.tabular.csv_output import write_csv


@dataclass(frozen=True)
class SimulationResult:
    """`labels` are what a labeller would have found, and `truth` what was there."""

    scores: pl.DataFrame
    labels: pl.DataFrame
    image_labels: pl.DataFrame
    truth: pl.DataFrame
    output: Path | None

    def __str__(self) -> str:
        sizes = [counted(self.scores[noun].n_unique(), noun) for noun in ("image", "sequence")]
        where = f" Its scores.csv and labels.csv are in {self.output}." if self.output else ""
        return f"Simulated a survey of {' in '.join(sizes)}.{where}"


@checks_options
def simulate(
    output: PathLike | None = None, *, seed: int = SEED, **generator: Any
) -> SimulationResult:
    """Write a simulated survey with known truth.

    Args:
        output: Folder for scores.csv, labels.csv, image_labels.csv and truth.csv.
        seed: Another seed gives another survey.
        generator: The burst model: `s`, `pf` and the other flags that `--help` lists.

    Returns:
        Its scores, its labels and the truth.
    """
    settings = Generator(**generator)
    tables = survey_tables(settings, seed)
    if output is not None:
        summary = {"format_version": SUMMARY_VERSION, "command": "simulate", "simulated": True}
        summary["settings"] = asdict(settings) | {"seed": seed}
        with publish_result(Path(output), summary, [], "simulation.json") as staged:
            for name, table in tables.items():
                write_csv(table, staged / f"{name}.csv")
    return SimulationResult(**tables, output=None if output is None else Path(output))
