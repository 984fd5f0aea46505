"""The single-season model with constant occupancy and detection (MacKenzie et al. 2002).

It is fitted by maximum likelihood, as unmarked's `occu(~1 ~1)` is, to many surveys at once.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from burstcal.posterior.plausible import LEVEL, interval
from burstcal.results.estimate.intervals import mixture_interval
from burstcal.stats.arrays import Floats, Integers

# With fewer sites that have the class, or fewer repeats there, detection cannot be told.
FEWEST_SITES, FEWEST_REPEATS = 3, 3
_EDGE, _MOST_STEPS, _SETTLED = 1e-9, 300, 1e-5


@dataclass(frozen=True)
class Histories:
    """All that the likelihood needs. Sites are grouped by their number of occasions."""

    lengths: Integers  # the distinct numbers of occasions
    sites: Integers  # by length
    found: Floats  # survey by length: the sites with a detection
    detections: Floats  # by survey: the occasions with one

    @classmethod
    def of(cls, detections: Integers, occasions: Integers) -> "Histories":
        """From the occasions with a detection, survey by site, and each site's number of them."""
        order = occasions.argsort()
        lengths, starts, sites = np.unique(occasions[order], True, return_counts=True)
        found = np.add.reduceat(detections[:, order] > 0, starts, axis=1, dtype=np.float64)
        return cls(lengths, sites, found, detections.sum(axis=1, dtype=np.float64))

    @property
    def is_estimable(self) -> bool:
        sites = self.found.sum(axis=1)
        repeats = self.detections - sites
        return bool(np.median(sites) >= FEWEST_SITES and np.median(repeats) >= FEWEST_REPEATS)


def pooled_fit(histories: Histories) -> Floats:
    """Occupancy, its two ends, and detection for each occasion. NaN where not estimable."""
    if not histories.is_estimable:
        return np.full(4, np.nan)
    occupancy, detection = _fit(histories)
    middle, n_sites = interval(occupancy)[0], histories.sites.sum()
    lower, upper = special.expit(
        mixture_interval(special.logit(occupancy), _error(histories, occupancy, detection))
    )
    # Near an occupancy of 1 Wald's interval spans everything, though the sites with a detection
    # alone bound it from below.
    fewest = max(interval(histories.found.sum(axis=1))[1], 1)
    lower = max(lower, special.betaincinv(fewest, n_sites - fewest + 1, (1 - LEVEL) / 2))
    return np.array([middle, min(lower, middle), max(upper, middle), interval(detection)[0]])


def _fit(histories: Histories) -> tuple[Floats, Floats]:
    """Occupancy and detection, by survey. Each survey is stepped until it has settled."""
    found, watched = histories.found.sum(axis=1), histories.found @ histories.lengths
    shares = found / histories.sites.sum(), histories.detections / watched.clip(1)
    fitted, moving = np.clip(shares, _EDGE, 1 - _EDGE), np.arange(len(found))
    for _ in range(_MOST_STEPS):
        some = replace(
            histories, found=histories.found[moving], detections=histories.detections[moving]
        )
        before = fitted[:, moving]
        fitted[:, moving] = after = _step(some, *before)
        if not len(moving := moving[np.abs(after / before - 1).max(axis=0) > _SETTLED]):
            break
    return fitted[0], fitted[1]


def _step(histories: Histories, occupancy: Floats, detection: Floats) -> Floats:
    """Newton's step for occupancy, and then that of EM for detection."""
    lengths, blank = histories.lengths, histories.sites - histories.found
    found, missed = histories.found.sum(axis=1), np.exp(np.log1p(-detection)[:, None] * lengths)
    odds = (1 - missed) / (1 - occupancy[:, None] * (1 - missed))
    slope = found / occupancy - np.vecdot(blank, odds)
    step = slope / (found / occupancy**2 + np.vecdot(blank, odds**2)).clip(_EDGE)
    occupancy = np.maximum(occupancy + step, found / histories.sites.sum()).clip(_EDGE, 1 - _EDGE)
    there = occupancy[:, None] * missed
    watched = (histories.found + blank * there / (there + 1 - occupancy[:, None])) @ lengths
    return np.array([occupancy, (histories.detections / watched.clip(1)).clip(_EDGE, 1 - _EDGE)])


def _error(histories: Histories, occupancy: Floats, detection: Floats) -> Floats:
    """The standard error of the logit of occupancy, from the observed information."""
    lengths, blank = histories.lengths, histories.sites - histories.found
    psi, p = occupancy[:, None], detection[:, None]
    there = psi * np.exp(np.log1p(-p) * lengths)
    hidden = there / (there + 1 - psi)  # the chance that a site with no detection is occupied
    unsure = blank * hidden * (1 - hidden)
    of_psi = histories.sites.sum() * occupancy * (1 - occupancy) - unsure.sum(axis=1)
    of_p = detection * (1 - detection) * ((histories.found + blank * hidden) @ lengths)
    of_p -= detection**2 * (unsure @ lengths**2)
    shared = detection * (unsure @ lengths)
    return np.asarray((of_psi - shared**2 / of_p.clip(_EDGE)).clip(_EDGE) ** -0.5)
