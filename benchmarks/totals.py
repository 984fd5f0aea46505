"""Coverage and width of the totals on malawi-large, and what favouring a class buys and costs."""

from functools import partial

import numpy as np
from scipy.stats import binomtest

from benchmarks.replay import arguments, favoured_draw, public_survey, repeat, show
from burstcal.diagnostics.validation import folds_of, held_out_pairs
from burstcal.estimates.totals import totals
from burstcal.models.calibrator import CalibratorFitter
from burstcal.models.recipe import Recipe
from burstcal.stats.arrays import expit

LABELS = 500
FAVOURED = ("bushpig", "elephant")


def one_draw(known, favour, seed, draw):
    """By class: estimate, lower and upper bound, Brier score, and the width from labels alone."""
    chosen, weights = favoured_draw(known, LABELS, favour, seed, draw)
    labelled = known.labelled(chosen, weights)
    fitter = CalibratorFitter(Recipe(), labelled, known.profile)
    rest = expit(fitter.pairs.fit(labelled.fit_weights).predict(known.evidence).dense(~chosen))
    held = expit(held_out_pairs(fitter, folds_of(labelled.block.sequences, "sequence", 0)))
    found = totals(rest.sum(axis=0), held, labelled.truth, weights, 0.95)
    brier = ((rest - known.everything.truth[~chosen]) ** 2).mean(axis=0)
    plain = [np.ptp(binomtest(hits, LABELS).proportion_ci()) for hits in labelled.truth.sum(axis=0)]
    return found.estimate, found.lower, found.upper, brier, np.array(plain) * known.size


def main():
    options = arguments(__doc__, draws=400)
    known = public_survey("malawi-large", data=options.data)
    true = known.everything.truth.sum(axis=0)
    common, rare, share = true >= 30, true < 30, true / known.size
    from_labels = known.size**2 * share * (1 - share) / LABELS * (1 - LABELS / known.size)
    overall, favouring = [], []
    for favour in ((), *((name,) for name in FAVOURED)):
        draws = repeat(partial(one_draw, known, favour, options.seed), options.draws)
        estimate, lower, upper, brier, plain = np.array(draws).transpose(1, 0, 2)
        covered, width = (
            ((lower <= true) & (true <= upper)).mean(axis=0),
            np.median(upper - lower, 0),
        )
        if not favour:
            random_width, random_brier, binomial = width, brier.mean(axis=0), np.median(plain, 0)
        gain = from_labels[common] / ((estimate - true) ** 2).mean(axis=0)[common]
        overall.append(
            {
                "sample": "favouring " + favour[0] if favour else "random",
                "worst coverage, 30+ sequences": covered[common].min(),
                "worst coverage, rarer": covered[rare].min(),
                "median width / binomial": np.median((width / binomial)[common]),
                "median variance gain": np.median(gain),
            }
        )
        for name in favour:
            own = np.array(known.classes) == name
            favouring.append(
                {
                    "favoured": name,
                    "its Brier": (brier.mean(axis=0) / random_brier)[own][0],
                    "its width": (width / random_width)[own][0],
                    "overall Brier": brier.mean(axis=0).sum() / random_brier.sum(),
                    "others' median width": np.median((width / random_width)[common & ~own]),
                }
            )
    show(f"Totals at {LABELS} labels, {options.draws} draws", overall)
    show("Favouring one class, as ratios to a random sample", favouring)


if __name__ == "__main__":
    main()
