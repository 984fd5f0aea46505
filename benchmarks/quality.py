"""Held-out Brier score against the number of labels, on the public surveys and the generator."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl

from benchmarks.replay import arguments, known_survey, public_survey, repeat, show
from burstcal import stats
from burstcal.models.evidence import scored_pairs
from burstcal.models.recipe import Recipe
from burstcal.options import Generator
from burstcal.stats.arrays import expit
from burstcal.survey.simulator import survey_tables

SIZES = (30, 100, 300, 1000)
RECIPES = {
    "pooled": Recipe(),
    "pooled --no-context": Recipe(context=False),
    "Platt on the mean logit": Recipe("platt"),
    "Platt on the largest score": Recipe("platt", "max_prob"),
}
SEVERAL = Generator(sequences=5000, sites=20, species=4, prevalence=0.7, signal=3.0, cutoff=0.05)
SIMULATED = {
    "one site and class": Generator(sequences=5000),
    "no pattern": SEVERAL,
    "no pattern, 99% accurate": replace(SEVERAL, signal=6.0),
    "--site-spread 1": replace(SEVERAL, site_spread=1.0),
    "--activity 1.5": replace(SEVERAL, activity=1.5),
    "--visits 0.5": replace(SEVERAL, visits=0.5),
    "--decoys 0.15": replace(SEVERAL, decoys=0.15),
}
TIME, SITE = pl.col("timestamp"), pl.col("site")
SPOILED = {
    "no times": pl.lit(None, pl.Datetime),
    "times shuffled": TIME.shuffle(0),
    "each clock off by some hours": TIME + pl.duration(hours=SITE.rank("dense") * 7 % 24),
    "dates alone": TIME.dt.truncate("1d"),
    "all clocks stuck": pl.lit(datetime(2000, 1, 1)),
}


def brier(known, probability, rows=slice(None)):
    return ((probability[rows] - known.everything.truth[rows]) ** 2).sum(axis=1).mean()


def slope(known, logits, at):
    return stats.calibration_slope(known.everything.truth[at], logits[at], scale="logit").value


def one_draw(known, recipe, size, seed, draw):
    chosen = known.draw(size, seed, draw)
    logits = known.logits(known.labelled(chosen), recipe)
    pairs, wanted = scored_pairs(known.evidence) & ~chosen[:, None], size >= 300
    found = slope(known, logits, pairs) if wanted and recipe.model == "pooled" else np.nan
    return brier(known, expit(logits), ~chosen), found


def survey_rows(name, options):
    known = public_survey(name, data=options.data)
    for label, recipe in RECIPES.items():
        row, slopes = {"survey": name, "model": label}, {}
        for size in SIZES:
            one = partial(one_draw, known, recipe, size, options.seed)
            briers, found = np.array(repeat(one, options.draws)).T
            row[str(size)] = briers.mean()
            if not np.isnan(found).all():
                slopes[f"median slope at {size}"] = np.median(found)
        yield row | slopes
    at_the_cut = brier(known, 1.0 * known.at_the_cut())
    yield {"survey": name, "model": "scores from 0.8 up"} | dict.fromkeys(
        map(str, SIZES), at_the_cut
    )


def slopes_of_one_draw(known, size, seed, draw):
    chosen, truth = known.draw(size, seed, draw), known.everything.truth
    logits = known.logits(known.labelled(chosen))
    pairs = scored_pairs(known.evidence) & ~chosen[:, None]
    commonest = np.argsort(-truth.sum(axis=0), kind="stable")[:5]
    return [slope(known, logits, at) for at in (pairs, *((~chosen, k) for k in commonest))]


def slope_row(name, size, options):
    """Where the model is weakest: on single classes, and where most positives have no score."""
    one = partial(slopes_of_one_draw, public_survey(name, data=options.data), size, options.seed)
    overall, *classes = np.median(repeat(one, options.draws), axis=0)
    span = {"lowest of 5 classes": min(classes), "highest": max(classes)}
    return {"survey": name, "labels": size, "scored pairs": overall} | span


def with_and_without(known, seed, draw):
    """Size by model: with the neighbours, without them, and the cut."""
    found = []
    for size in (10, *SIZES):
        chosen = known.draw(size, seed, draw)
        fits = (known.logits(known.labelled(chosen), Recipe(context=c)) for c in (True, False))
        found.append(
            [brier(known, p, ~chosen) for p in (*map(expit, fits), 1.0 * known.at_the_cut())]
        )
    return found


def ratios_of(one):
    ours, alone, cut = np.mean(repeat(one, 10), axis=0).T
    ratios = dict(zip(map(str, (10, *SIZES)), ours / alone, strict=True))
    return ratios | {"scores from 0.8 up, at 1000": cut[-1] / alone[-1]}


def one_simulated(generator, seed, draw):
    tables = survey_tables(generator, 1000 * seed + draw)
    return with_and_without(known_survey(tables["scores"], tables["labels"]), seed, draw)


def simulated_rows(seed):
    for name, generator in SIMULATED.items():
        yield {"survey": name} | ratios_of(partial(one_simulated, generator, seed))


def spoiled_rows(options):
    folder = options.data / "malawi-census"
    scores, labels = (next(folder.glob(f"{kind}.csv*")) for kind in ("scores", "labels"))
    scores = pl.read_csv(scores, try_parse_dates=True)
    for name, times in SPOILED.items():
        known = known_survey(scores.with_columns(timestamp=times), labels)
        yield {"fault": name} | ratios_of(partial(with_and_without, known, options.seed))


def main():
    options = arguments(__doc__, draws=20)
    weakest = (("malawi-large", 1000), ("alberta-birds", 500))
    show(
        f"Median slope of {options.draws} draws", [slope_row(*each, options) for each in weakest], 2
    )
    show(
        "Simulated: Brier by labels, over that of --no-context", list(simulated_rows(options.seed))
    )
    show("malawi-census with wrong times: the same", list(spoiled_rows(options)))
    for name in ("malawi-census", "donana", "malawi-large"):
        show(f"Brier by labels, mean of {options.draws} draws", list(survey_rows(name, options)), 4)


if __name__ == "__main__":
    main()
