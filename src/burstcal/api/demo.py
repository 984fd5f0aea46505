"""The whole job on a survey that is simulated on the spot."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from burstcal.api.estimate import ESTIMATE, EstimateResult, estimate
from burstcal.api.result import Result, as_simulated, saved
from burstcal.api.run import run
from burstcal.options import SEED, Generator, PathLike, checks_options
from burstcal.survey.simulator import survey_tables

SURVEY = Generator(
    sequences=6000,
    length=4,
    vary_length=True,
    prevalence=0.6,
    pf=0.85,
    signal=5.0,
    signal_error=1.0,
    species=4,
    sites=12,
    site_spread=0.5,
)
_LABELLED = 600


@checks_options
def demo(output: PathLike | None = None, *, seed: int = SEED) -> Result:
    """Try the whole job on a survey that is simulated on the spot.

    Args:
        output: Folder for the result. The survey's tables and report go into `estimate` there.
        seed: Another seed gives another survey.

    Returns:
        The result of `run` on a random tenth of its labels.
    """
    return _run(seed) if output is None else saved_demo(Path(output), seed=seed)[0]


@checks_options
def saved_demo(output: Path, *, seed: int) -> tuple[Result, EstimateResult]:
    result = saved(_run(seed), output)
    sites = simulated_deployments(result.sequences, seed)
    options: dict[str, Any] = {"by": "habitat", "utc_offset": "+00:00", "seed": seed}
    return result, estimate(result, output / ESTIMATE, deployments=sites, **options)


def simulated_deployments(sequences: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A loose grid of cameras, in two habitats."""
    days = pl.min("start").dt.date(), pl.max("end").dt.date()
    sites = sequences.group_by("site").agg(*days).sort("site")
    row, column = np.divmod(np.arange(len(sites)), 4)
    jitter = np.random.default_rng([seed, 2]).uniform(-0.2, 0.2, (2, len(sites)))
    return sites.with_columns(
        latitude=0.02 * (row + jitter[0]),
        longitude=0.02 * (column + jitter[1]),
        habitat=np.where(column < 2, "forest", "meadow"),
    )


def _run(seed: int) -> Result:
    tables = survey_tables(replace(SURVEY, activity=1.5, visits=0.3), seed)
    scores = tables["scores"]
    ids = scores["sequence"].unique().sort()
    chosen = ids.gather(np.random.default_rng([seed, 1]).choice(len(ids), _LABELLED, replace=False))
    sampled = pl.col("sequence").is_in(chosen.implode())
    labels = tables["image_labels"].join(scores.filter(sampled), "image", how="semi")
    return as_simulated(run(scores, labels, seed=seed))
