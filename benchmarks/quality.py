"""Held-out Brier score against the number of labels, on the public surveys and the generator."""

from functools import partial

import numpy as np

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
    "Platt on the mean logit": Recipe("platt"),
    "Platt on the largest score": Recipe("platt", "max_prob"),
}


def one_draw(known, recipe, size, seed, draw):
    chosen, truth = known.draw(size, seed, draw), known.everything.truth
    logits = known.logits(known.labelled(chosen), recipe)
    brier = ((expit(logits[~chosen]) - truth[~chosen]) ** 2).sum(axis=1).mean()
    if size != 300 or recipe.model != "pooled":
        return brier, np.nan
    pairs = scored_pairs(known.evidence) & ~chosen[:, None]
    return brier, stats.calibration_slope(truth[pairs], logits[pairs], scale="logit").value


def survey_rows(name, options):
    known = public_survey(name, data=options.data)
    with_context = public_survey(name, data=options.data, context=True)
    models = [(label, known, recipe) for label, recipe in RECIPES.items()]
    for label, survey, recipe in [
        *models,
        ("pooled --context", with_context, Recipe(context=True)),
    ]:
        row = {"survey": name, "model": label}
        for size in SIZES:
            found = np.array(
                repeat(partial(one_draw, survey, recipe, size, options.seed), options.draws)
            )
            row[str(size)] = found[:, 0].mean()
            if size == 300:
                slope = np.median(found[:, 1])
        yield row | {"median slope at 300": None if np.isnan(slope) else slope}


def slopes_of_one_draw(known, size, seed, draw):
    chosen, truth = known.draw(size, seed, draw), known.everything.truth
    logits = known.logits(known.labelled(chosen))
    pairs = scored_pairs(known.evidence) & ~chosen[:, None]
    commonest = np.argsort(-truth.sum(axis=0), kind="stable")[:5]
    parts = [pairs, *((~chosen, k) for k in commonest)]
    return [stats.calibration_slope(truth[at], logits[at], scale="logit").value for at in parts]


def slope_row(name, size, options):
    """Where the model is weakest: on single classes, and on a survey that shaped no default."""
    one = partial(slopes_of_one_draw, public_survey(name, data=options.data), size, options.seed)
    overall, *classes = np.median(repeat(one, 20), axis=0)
    span = {"lowest of 5 classes": min(classes), "highest": max(classes)}
    return {"survey": name, "labels": size, "scored pairs": overall} | span


def generator_row(s, pf, seed):
    tables = survey_tables(Generator(sequences=53_000, s=s, pf=pf), seed)
    known, losses = known_survey(tables["scores"], tables["labels"]), []
    for draw in range(10):
        chosen = known.draw(3000, seed, draw)
        logits = known.logits(known.labelled(chosen))[~chosen, 0]
        losses.append(
            stats.log_loss(known.everything.truth[~chosen, 0], logits, scale="logit").value
        )
    return {"s": s, "pf": pf, "log loss": np.mean(losses)}


def main():
    options = arguments(__doc__, draws=100)
    cells = ((0.5, 1.0), (0.5, 0.3), (0.9, 0.3))
    show("Simulated, 3,000 labels", [generator_row(*cell, options.seed) for cell in cells], 4)
    weakest = (("malawi-large", 1000), ("alberta-birds", 500))
    show("Median slope of 20 draws", [slope_row(*each, options) for each in weakest], 2)
    for name in ("malawi-census", "donana", "malawi-large"):
        show(f"Brier by labels, mean of {options.draws} draws", list(survey_rows(name, options)), 4)


if __name__ == "__main__":
    main()
