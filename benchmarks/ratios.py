"""How often the interval of a ratio holds the true one, on simulated counts at uneven sites."""

import numpy as np

from benchmarks.replay import arguments, show
from burstcal.results.estimate.ratios import WIDEST, rate_ratio

TRUE_RATIO = 2
# Sites on each side, the median events at one, the sd of the sites' log rates, and the sd of a
# site's own change where both sides have the same sites.
DESIGNS = (
    (4, 4, 5, 1.0, None),
    (15, 15, 5, 1.2, None),
    (15, 15, 2, 2.0, None),
    (5, 40, 5, 1.5, None),
    (50, 50, 0.15, 1.0, None),
    (50, 50, 0.3, 2.0, None),
    (8, 8, 5, 1.0, 0.7),
    (30, 30, 2, 1.5, 0.7),
)


def simulated(design, random):
    one, other, median, spread, change = design
    inside = np.ones((2, one)) if change else np.repeat(np.eye(2), [one, other], axis=1)
    days = inside * random.uniform(0.5, 1.5, inside.shape)
    rates = median * random.lognormal(0, spread, inside.shape[1]) * [[TRUE_RATIO], [1]]
    events = random.poisson(days * rates * random.lognormal(0, change or 0, days.shape))
    totals = events.sum(axis=1).astype(float)
    return rate_ratio(totals, totals[None], events[None], days)[1:]


def main():
    options, rows = arguments(__doc__, draws=2000), []
    for design in DESIGNS:
        random = np.random.default_rng(options.seed)
        lower, upper = np.array([simulated(design, random) for _ in range(options.draws)]).T
        holds, given = (lower <= TRUE_RATIO) & (upper >= TRUE_RATIO), upper < WIDEST * lower
        titles = "sites", "against", "median events", "spread", "own change"
        figures = {
            "holds": holds.mean(),
            "given": given.mean(),
            "holds if given": holds[given].mean(),
        }
        rows.append(dict(zip(titles, design, strict=True)) | figures)
    show("Intervals of a ratio", rows, 2)


if __name__ == "__main__":
    main()
