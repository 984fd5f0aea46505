"""A simulated survey with known truth."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.errors import counted
from burstcal.formats.csv_output import write_csv
from burstcal.formats.result_folder import FORMAT_VERSION, publish_result
from burstcal.options import SEED, Generator, PathLike, require_seed
from burstcal.survey.simulator import survey_tables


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


def simulate(
    output: PathLike | None = None, *, seed: int = SEED, **generator: Any
) -> SimulationResult:
    """Simulate a survey. The keywords are the command's flags, such as `s` and `pf`."""
    require_seed(seed)
    settings = Generator(**generator)
    tables = survey_tables(settings, seed)
    if output is not None:
        summary = {"format_version": FORMAT_VERSION, "command": "simulate", "simulated": True}
        summary["settings"] = asdict(settings) | {"seed": seed}
        with publish_result(Path(output), summary, [], "simulation.json") as staged:
            for name, table in tables.items():
                write_csv(table, staged / f"{name}.csv")
    return SimulationResult(**tables, output=None if output is None else Path(output))
