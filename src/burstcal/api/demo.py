"""The whole job on a survey that is simulated on the spot."""

import numpy as np
import polars as pl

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
        output: Folder for the result.
        seed: Another seed gives another survey.

    Returns:
        The result of `run` on a random tenth of its labels.
    """
    tables = survey_tables(SURVEY, seed)
    scores = tables["scores"]
    ids = scores["sequence"].unique().sort()
    chosen = ids.gather(np.random.default_rng([seed, 1]).choice(len(ids), _LABELLED, replace=False))
    sampled = pl.col("sequence").is_in(chosen.implode())
    labels = tables["image_labels"].join(scores.filter(sampled), "image", how="semi")
    return saved(as_simulated(run(scores, labels, seed=seed)), output)
