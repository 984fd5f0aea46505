"""The whole job on a survey that is simulated on the spot."""

import numpy as np
import polars as pl

from burstcal.options import SEED, Generator, PathLike, Reading, require_seed
from burstcal.survey.simulator import survey_tables
from burstcal.workflows.result import Result, saved
from burstcal.workflows.run import Plan, calibrate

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


def demo(output: PathLike | None = None, *, seed: int = SEED) -> Result:
    """Simulate a survey, reveal a random tenth of its labels, and calibrate it."""
    require_seed(seed)
    tables = survey_tables(SURVEY, seed)
    scores = tables["scores"]
    ids = scores["sequence"].unique().sort()
    chosen = ids.gather(np.random.default_rng([seed, 1]).choice(len(ids), _LABELLED, replace=False))
    sampled = pl.col("sequence").is_in(chosen.implode())
    labels = tables["image_labels"].join(scores.filter(sampled), "image", how="semi")
    return saved(calibrate(scores, labels, Plan(seed=seed), Reading(), simulated=True), output)
