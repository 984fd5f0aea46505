"""How the rules and the default model fare when simulated bursts leave the plain model."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.replay import arguments, known_survey, repeat, show
from burstcal import stats
from burstcal.models.evidence import scored_pairs
from burstcal.models.recipe import Recipe
from burstcal.options import Generator
from burstcal.stats.arrays import expit
from burstcal.stats.bursts import RULES
from burstcal.survey.simulator import survey_tables

PLAIN, LABELS = Generator(sequences=20_000, pf=0.6), 500
CHANGES = {
    "plain": {},
    "--consecutive": {"consecutive": True},
    "--signal-error 1": {"signal_error": 1.0},
    "--vary-length": {"vary_length": True},
    "--heavy-tails": {"heavy_tails": True},
    "--cutoff 0.2": {"cutoff": 0.2},
    "--miss 0.2": {"miss": 0.2},
    "--species 4 --sites 20 --site-spread 1": {"species": 4, "sites": 20, "site_spread": 1.0},
}


def one_draw(change, seed, draw):
    """Brier score and slope of each model, against the truth and not the labels."""
    tables = survey_tables(replace(PLAIN, **change), 1000 * seed + draw)
    known, truth = (
        known_survey(tables["scores"], tables["labels"]),
        known_survey(tables["scores"], tables["truth"]).everything.truth,
    )
    chosen = known.draw(LABELS, seed, draw)
    pairs, found = scored_pairs(known.evidence) & ~chosen[:, None], []
    for recipe in [*(Recipe("none", rule) for rule in RULES), Recipe()]:
        logits = known.logits(known.labelled(chosen), recipe)
        brier = ((expit(logits) - truth)[~chosen] ** 2).sum(axis=1).mean()
        found.append(
            (brier, stats.calibration_slope(truth[pairs], logits[pairs], scale="logit").value)
        )
    cut = (known.at_the_cut() != truth)[~chosen].sum(axis=1).mean()
    return [*found, (cut, np.nan)]


def main():
    options, rows = arguments(__doc__, draws=10), []
    for name, change in CHANGES.items():
        means = np.mean(repeat(partial(one_draw, change, options.seed), options.draws), axis=0)
        cells = [f"{brier:.3f} / {slope:.2f}" for brier, slope in means[:-1]]
        rows.append({"survey": name} | dict(zip([*RULES, "pooled"], cells, strict=True)))
        rows[-1]["scores from 0.8 up"] = means[-1, 0]
    show(f"Brier / slope, simulated, {LABELS} labels, {options.draws} draws", rows)


if __name__ == "__main__":
    main()
