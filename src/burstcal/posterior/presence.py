"""The chance that a site holds a class at all, from its pairs' probabilities.

Taking the pairs as independent would put every class everywhere. On real surveys, many weak pairs
with no strong one among them are usually one recurring mistake.
"""

import numpy as np

from burstcal.stats.arrays import Floats, Integers, sum_by

# How far the pairs beside the best count as separate chances, and how much it tells against a
# site that none of them is as strong as the class's pairs are elsewhere.
_SEPARATE, _TELLING = 0.5, 1.6
# What faint pairs alone make of their sum, and the most that they can come to.
_FAINT_SHARE, _MOST_BY_FAINT = 0.3, 0.025


def best_at_sites(site: Integers, probability: Floats, n_sites: int) -> Floats:
    best = np.zeros(n_sites)
    np.maximum.at(best, site, probability)
    return best


def chance_at_sites(site: Integers, probability: Floats, unlisted: Floats) -> Floats:
    """`unlisted` is what each site is expected to hold beyond these pairs."""
    best = best_at_sites(site, probability, len(unlisted))
    others = (sum_by(site, probability, len(unlisted)) - best).clip(0) + unlisted
    ordered = np.sort(probability)
    running = np.append(0, ordered.cumsum())
    # The share of the class's sequences that look surer than the site's best.
    surer = (running[-1] - running[ordered.searchsorted(best, "right")]) / (running[-1] + 1)
    further = _SEPARATE * others * (1 - surer) + np.minimum(_FAINT_SHARE * others, _MOST_BY_FAINT)
    absent = (1 - best) * np.exp(-further)
    return np.asarray((1 - absent) / (1 - absent + absent * (1 + others * surer) ** _TELLING))


def chance_anywhere(at_sites: Floats) -> float:
    """Weak signs at many sites are no surer than they are at one."""
    best = at_sites.max()
    return float(1 - (1 - best) * np.prod(1 - np.delete(at_sites, at_sites.argmax()) ** 2))
