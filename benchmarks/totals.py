"""Error and coverage of the check on the totals, and what favouring a class buys and costs."""

from functools import partial

import numpy as np
from scipy.stats import binomtest

from benchmarks.replay import arguments, favoured_draw, public_survey, repeat, show
from burstcal.results.totals import totals
from burstcal.stats.arrays import expit

LABELS, COMMON = 1000, 20
FAVOURED = "bushpig"


def one_draw(known, favour, seed, draw):
    """By class, for the model as fitted and for one whose odds are all three times too high."""
    chosen, weights = favoured_draw(known, LABELS, favour, seed, draw)
    labelled = known.labelled(chosen, weights)
    trained, hits = known.trained(labelled), labelled.truth.sum(axis=0)
    logits = trained.calibrator.pairs.predict(known.evidence).dense(~chosen)
    plain = [np.ptp(binomtest(each, LABELS).proportion_ci()) * known.size for each in hits]
    found = []
    for shift in (0, np.log(3)):
        rest, held = expit(logits + shift), expit(trained.held["sequence"].logits + shift)
        elsewhere = rest.sum(axis=0)
        total = totals(elsewhere, held, labelled.truth, weights, 0.95)
        brier = ((rest - known.everything.truth[~chosen]) ** 2).mean(axis=0)
        found.append([total.estimate, total.lower, total.upper, brier, plain])
    return found


def median_error(estimate, true):
    """Over the common classes, and then the mean over any draws."""
    common = true >= COMMON
    return np.median(np.abs(estimate[..., common] / true[common] - 1), axis=-1).mean()


def summarised(draws, true):
    estimate, lower, upper, _, plain = draws
    covered, common = ((lower <= true) & (true <= upper)).mean(axis=0), true >= COMMON
    width = np.median(upper - lower, axis=0) / np.median(plain, axis=0)
    return {
        "median error": median_error(estimate, true),
        "worst coverage, common": covered[common].min(),
        "worst coverage, rarer": covered[~common].min(),
        "estimate inside": ((lower <= estimate) & (estimate <= upper)).mean(),
        "median width / binomial": np.median(width[common]),
    }


def gains(favouring, random, own, common):
    brier, usual = (each[3].mean(axis=0) for each in (favouring, random))
    width = np.divide(*(np.median(each[2] - each[1], axis=0) for each in (favouring, random)))
    return {
        "its Brier": (brier / usual)[own][0],
        "its width": width[own][0],
        "overall Brier": brier.sum() / usual.sum(),
        "others' median width": np.median(width[common & ~own]),
    }


def main():
    options = arguments(__doc__, draws=200)
    known = public_survey("malawi-large", data=options.data)
    true = known.everything.truth.sum(axis=0)
    (random, wrong), (favouring, _) = (
        np.moveaxis(repeat(partial(one_draw, known, favour, options.seed), options.draws), 0, 2)
        for favour in ((), (FAVOURED,))
    )
    cases = {"random": random, "odds three times too high": wrong, "favouring": favouring}
    rows = [{"case": name} | summarised(draws, true) for name, draws in cases.items()]
    at_the_cut = median_error(known.at_the_cut().sum(axis=0), true)
    rows.append({"case": "scores from 0.8 up", "median error": at_the_cut})
    show(f"Totals at {LABELS} labels, {options.draws} draws", rows)
    own = np.array(known.classes) == FAVOURED
    show(
        f"Favouring {FAVOURED}, as ratios to a random sample",
        [gains(favouring, random, own, true >= COMMON)],
    )


if __name__ == "__main__":
    main()
