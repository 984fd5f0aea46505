"""The ratio of two groups' rates, with an interval that allows for the choice of sites too."""

import numpy as np
from scipy import special

from burstcal.estimates.intervals import interval
from burstcal.stats.arrays import Floats

FEWEST_SITES = 3
# What stands in for the events of a group that has none, so that the ratio has a logarithm.
_HALF_EVENT = 0.5


def contrast(
    events: tuple[Floats, Floats], days: tuple[Floats, Floats], random: np.random.Generator
) -> Floats:
    """Ratio, lower and upper end; NaN where there is none. Events are survey by site.

    In each survey, the spread between sites gives the log ratio an error with Student's
    distribution. A site that is in both groups, as with seasons, is compared with itself.
    """
    totals = [each.sum(axis=1) for each in events]
    typical = [interval(each)[0] for each in totals]
    if not any(typical):
        return np.full(3, np.nan)
    effort = days[1].sum() / days[0].sum()
    plain = np.divide(*totals, out=np.full(len(totals[0]), np.inf), where=totals[1] > 0) * effort
    found = np.array([interval(plain)[0], np.nan, np.nan])
    if min(np.count_nonzero(each) for each in days) >= FEWEST_SITES:
        ratio = totals[0].clip(_HALF_EVENT) / totals[1].clip(_HALF_EVENT) * effort
        error, freedom = _error_between_sites(events, days)
        even = random.permutation((np.arange(len(ratio)) + 0.5) / len(ratio))
        _, lower, upper = interval(ratio * np.exp(error * special.stdtrit(freedom, even)))
        found[1:] = min(lower, found[0]), max(upper, found[0])
    return np.where(np.isfinite(found), found, np.nan)


def _error_between_sites(
    events: tuple[Floats, Floats], days: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    """By survey: the jackknife's standard error of the log ratio, and its degrees of freedom."""
    changes, by_chance = [], np.zeros(len(events[0]))
    for counts, effort in zip(events, days, strict=True):
        total = counts.sum(axis=1, keepdims=True)
        left = (total - counts + _HALF_EVENT) / (total + _HALF_EVENT)
        change = np.log(left / (1 - effort / effort.sum()))
        changes.append(change * np.sqrt(1 - 1 / np.count_nonzero(effort)))
        by_chance += 1 / total[:, 0].clip(_HALF_EVENT)
    squares = (changes[0] - changes[1]) ** 2
    variance = np.maximum(squares.sum(axis=1), by_chance)
    # Where a few sites make up the variance, it is itself uncertain (Satterthwaite).
    freedom = 3 * variance**2 / (squares**2).sum(axis=1).clip(1e-12)
    most = min(np.count_nonzero(each) for each in days) * 2 - 2
    return np.sqrt(variance), freedom.clip(2, most)
