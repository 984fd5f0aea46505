"""The ratio of two groups' rates, with an interval that allows for the choice of sites too."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from burstcal.results.estimate.intervals import SURVEYS, interval
from burstcal.stats.arrays import Floats

FEWEST_SITES = 3
# What stands in for the events of a group that has none, so that the ratio has a logarithm.
_HALF_EVENT = 0.5


@dataclass(frozen=True)
class GroupRate:
    events: Floats  # by survey
    days: float
    n_sites: int
    changes: Floats  # survey by site: of the log rate without that site, scaled for the jackknife

    @classmethod
    def of(cls, events: Floats, days: Floats) -> "GroupRate":
        """`events` is survey by site. Sites outside the group have no days."""
        total, n_sites = events.sum(axis=1, keepdims=True), int(np.count_nonzero(days))
        changes = np.zeros(events.shape)
        if n_sites >= FEWEST_SITES:
            left = (total - events + _HALF_EVENT) / (total + _HALF_EVENT)
            changes = np.log(left / (1 - days / days.sum())) * np.sqrt(1 - 1 / n_sites)
        return cls(total[:, 0], float(days.sum()), n_sites, changes)


def contrast(group: GroupRate, against: GroupRate, random: np.random.Generator) -> Floats:
    """Ratio, lower and upper end. NaN where there is none, and infinite where `against` is 0.

    In each survey, the spread between sites gives the log ratio an error with Student's
    distribution. A site that is in both groups, as with seasons, is compared with itself.
    """
    found, typical = np.full(3, np.nan), [interval(each.events)[0] for each in (group, against)]
    if not (any(typical) and group.days and against.days):
        return found
    ratio = group.events.clip(_HALF_EVENT) / against.events.clip(_HALF_EVENT)
    ratio *= against.days / group.days
    found[0] = interval(ratio)[0] if all(typical) else np.inf if typical[0] else 0
    if min(group.n_sites, against.n_sites) >= FEWEST_SITES:
        error, freedom = _error_between_sites(group, against)
        # A class with nothing left to draw has one survey, which then takes every error.
        count = len(ratio) if len(ratio) > 1 else SURVEYS
        even = random.permutation((np.arange(count) + 0.5) / count)
        _, lower, upper = interval(ratio * np.exp(error * special.stdtrit(freedom, even)))
        found[1:] = min(lower, found[0]), max(upper, found[0])
    return found


def _error_between_sites(group: GroupRate, against: GroupRate) -> tuple[Floats, Floats]:
    """By survey: the jackknife's standard error of the log ratio, and its degrees of freedom."""
    squares = (group.changes - against.changes) ** 2
    by_chance = sum(1 / each.events.clip(_HALF_EVENT) for each in (group, against))
    variance = np.maximum(squares.sum(axis=1), by_chance)
    # Where a few sites make up the variance, it is itself uncertain (Satterthwaite).
    freedom = 3 * variance**2 / (squares**2).sum(axis=1).clip(1e-12)
    most = 2 * min(group.n_sites, against.n_sites) - 2
    between = squares.sum(axis=1).clip(1e-12)
    return np.sqrt(variance), freedom.clip(3, most * (variance / between) ** 2)
