"""The ratio of two rates from sparse counts, with an interval that allows for the choice of sites.

Each side's events are worth fewer independent ones where a few sites have most of them. The
interval is Jeffreys' for two Poisson counts of those effective sizes, in the manner of Korn and
Graubard (1998). Arrays of events are survey by side by site, and `days` is side by site.
"""

import numpy as np
from scipy import special

from burstcal.posterior.plausible import LEVEL, interval
from burstcal.stats.arrays import Floats

FEWEST_SITES = 3
WIDEST = 100  # an interval's upper end over its lower, beyond which it tells a reader nothing
_TAILS = np.array([(1 - LEVEL) / 2, (1 + LEVEL) / 2])
# Jeffreys' prior. It also stands in for no events, so that a ratio has a logarithm.
_HALF_EVENT = 0.5
_LEAST_FREEDOM = 4


def rate_ratio(typical: Floats, totals: Floats, events: Floats, days: Floats) -> Floats:
    """The first side over the second, and the two ends; NaN with too few sites.

    `totals` is survey by side, and `typical` its estimate, of which one side is above 0. `events`
    may be of only a few of the surveys.
    """
    effort, kept = days.sum(axis=1), totals.clip(_HALF_EVENT)
    drawn = interval(kept[:, 0] / kept[:, 1])[1:] * effort[1] / effort[0]
    ratio = typical[0] / typical[1] * effort[1] / effort[0] if typical[1] else np.inf
    if np.count_nonzero(days, axis=1).min() < FEWEST_SITES:
        return np.array([ratio, np.nan, np.nan])
    sizes = _effective_events(typical, events, days, np.log(kept))
    worth = typical[typical > 0] / sizes[typical > 0]
    share = special.betaincinv(sizes[0] + _HALF_EVENT, sizes[1] + _HALF_EVENT, _TAILS)
    lower, upper = share / (1 - share) * worth[0] / worth[-1] * effort[1] / effort[0]
    return np.array([ratio, min(lower, drawn[0], ratio), max(upper, drawn[1], ratio)])


def _effective_events(typical: Floats, events: Floats, days: Floats, logs: Floats) -> Floats:
    """By side. A side's log rate has the variance of a Poisson count of that size."""
    seen, n_sites = typical > 0, np.count_nonzero(days, axis=1)
    weights = days / days.sum(axis=1, keepdims=True)
    shares = events / events.sum(axis=2, keepdims=True).clip(1)
    # A site pulls the rate towards itself, so its residual is smaller than its error.
    errors = (shares - weights) / np.sqrt(1 - weights) / (1 - shares / 2)
    errors *= seen[:, None] & shares.any(axis=2, keepdims=True)
    by_chance = seen / typical.clip(1)
    own = np.maximum((errors**2).sum(axis=2).mean(axis=0), by_chance)
    # A side with few sites may have missed the busy ones, so it is as uneven as both together.
    spread = (weights**2).sum(axis=1)
    uneven = np.average((own - by_chance) / spread, weights=n_sites - 1)
    variances = np.maximum(own, by_chance + uneven * spread)
    # A site that is on both sides is compared with itself.
    squares = (errors[:, 0] - errors[:, 1]) ** 2
    paired = max(squares.sum(axis=1).mean(), by_chance.sum())
    # Where a few sites make up the variance, it is itself uncertain (Satterthwaite).
    freedom = 3 * paired**2 / max((squares**2).sum(axis=1).mean(), 1e-12)
    freedom = min(max(freedom, _LEAST_FREEDOM), 2 * n_sites.min() - 2)
    student = (special.stdtrit(freedom, _TAILS[1]) / special.ndtri(_TAILS[1])) ** 2
    variances = by_chance + (variances * paired / own.sum() - by_chance).clip(0) * student
    variances += np.var(logs[:, 0] - logs[:, 1]) / seen.sum()
    return np.asarray(seen / variances.clip(1e-12))
