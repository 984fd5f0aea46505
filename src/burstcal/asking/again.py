"""Second looks: which sequences may get one, and those that get one whatever the tables gain.

The aiming ranks the rest with the new sequences, by their gain.
"""

import math

import numpy as np
import polars as pl

from burstcal.fitting.labellers import Looks, Weighed
from burstcal.fitting.labellers.looks import NO_GUESS
from burstcal.stats.arrays import Flags, sum_by, uniform_keys

# What so many looks leave open is for a person to settle.
MOST_LOOKS = 5
# So many other answers come between two looks, so that the first is no longer in mind.
_BETWEEN = 10
# A random answer checks the model and stands for many sequences, so it is checked from this doubt.
_DOUBT_IN_THE_SAMPLE = 0.25
# Repeats drawn by lot, as a share of a batch: this much of the error rate, and at most the next.
_LOTS_PER_ERROR, _MOST_BY_LOT = 0.3, 0.03
_LEAST_DOUBT = 0.01


def may_ask_again(looks: Looks) -> Flags:
    return _unfinished(looks) & (looks.since >= _BETWEEN)


def checks(weighed: Weighed, sampled: pl.Series, without: pl.Series, n: int) -> pl.Series:
    """For a batch of `n`: the `sampled` answers that are in doubt, and a few by lot.

    Surprises alone would not show errors that agree with the model, such as a grid's wrong guess
    left standing. So any answer may be drawn, and the likelier the more it is in doubt.
    """
    looks, doubt = weighed.looks, weighed.doubt
    ids = looks.sequences
    free = may_ask_again(looks) & ~ids.is_in(without.implode()).to_numpy()
    in_sample = ids.is_in(sampled.implode()).to_numpy()
    doubted = np.flatnonzero(free & in_sample & (doubt >= _DOUBT_IN_THE_SAMPLE))
    doubted = doubted[np.argsort(-doubt[doubted], kind="stable")][: n // 4]
    once = np.setdiff1d(np.flatnonzero(free & (looks.count == 1)), doubted)
    purpose = f"again {len(looks.row)}"
    lots = uniform_keys(ids.gather(once), purpose) / (doubt[once] + _LEAST_DOUBT)
    # Rounded at random, so that small batches have their share too.
    count = math.floor(n * _share_by_lot(weighed) + uniform_keys([""], purpose)[0])
    return ids.gather(np.append(doubted, once[np.argsort(lots)[:count]]))


def loose_ends(weighed: Weighed) -> pl.Series:
    """For when nothing new is left: the answers that still confirm nothing, the likeliest first."""
    looks, wrong = weighed.looks, weighed.doubt
    waits = (weighed.named & ~weighed.confirmed & (weighed.probability > _LEAST_DOUBT)).any(axis=1)
    rows = np.flatnonzero(_unfinished(looks) & (waits | (wrong >= _DOUBT_IN_THE_SAMPLE)))
    return looks.sequences.gather(rows[np.argsort(-wrong[rows], kind="stable")])


def _unfinished(looks: Looks) -> Flags:
    return looks.open_to_doubt & (looks.tries < MOST_LOOKS)


def _share_by_lot(weighed: Weighed) -> float:
    looks = weighed.looks
    in_grids = sum_by(looks.person, (looks.guess != NO_GUESS) & ~looks.final, len(looks.people))
    passing = float(in_grids @ weighed.rates.passes) / len(looks.row)
    return min(_MOST_BY_LOT, _LOTS_PER_ERROR * (1 - math.sqrt(weighed.first_look) + passing))
