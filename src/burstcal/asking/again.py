"""Second looks: which sequences may get one, and those that get one whatever the tables gain.

The aiming ranks the rest with the new sequences, by their gain.
"""

import math

import numpy as np
import polars as pl

from burstcal.fitting.labellers import Looks, Weighed
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by, uniform_keys

# What so many looks leave open is for a person to settle.
MOST_LOOKS = 5
# So many other answers come between two looks, so that the first is no longer in mind.
_BETWEEN = 10
# A random answer checks the model and stands for many sequences, so it is checked from this doubt.
_DOUBT_IN_THE_SAMPLE, _MOST_OF_THE_SAMPLE = 0.25, 0.25
# The share of a batch that measures how often wrong guesses pass, for each unit of that rate's
# standard deviation. The least likely guesses tell most.
_CHECKS_PER_SD = 0.4
# Repeats drawn by lot, as a share of a batch: this much of the error rate, and at most the next.
_LOTS_PER_ERROR, _MOST_BY_LOT = 0.3, 0.03
_LEAST_DOUBT = 0.01


def may_ask_again(looks: Looks) -> Flags:
    return _unfinished(looks) & (looks.since >= _BETWEEN)


def checks(weighed: Weighed, sampled: pl.Series, without: pl.Series, n: int) -> pl.Series:
    """For a batch of `n`: the `sampled` answers in doubt, guesses left standing, and a few by lot.

    Surprises alone would not show the errors that agree with the model.
    """
    looks, doubt = weighed.looks, weighed.doubt
    ids, purpose = looks.sequences, f"again {len(looks.row)}"
    free = may_ask_again(looks) & ~ids.is_in(without.implode()).to_numpy()
    in_sample, once = ids.is_in(sampled.implode()).to_numpy(), free & (looks.count == 1)
    # By sequence, how unsure the rate of passes is, where a guess was left standing.
    as_guessed = looks.as_guessed & ~looks.rushed
    unsure = once * sum_by(looks.row, as_guessed * weighed.tally.passes_sd[looks.person], len(ids))
    by_lot = min(_MOST_BY_LOT, _LOTS_PER_ERROR * (1 - math.sqrt(weighed.first_look)))
    kinds = (
        (doubt * (free & in_sample & (doubt >= _DOUBT_IN_THE_SAMPLE)), _MOST_OF_THE_SAMPLE),
        (doubt * unsure, _CHECKS_PER_SD * (unsure @ doubt) / ((unsure > 0) @ doubt + 1e-9)),
        (once * (doubt + _LEAST_DOUBT) / uniform_keys(ids, purpose), by_lot),
    )
    # Rounded at random, so that small batches have their share too.
    extra = uniform_keys([""], purpose)[0]
    rows = [_largest(worth, math.floor(n * share + extra)) for worth, share in kinds]
    return ids.gather(np.concatenate(rows)).unique(maintain_order=True)


def loose_ends(weighed: Weighed) -> pl.Series:
    """For when nothing new is left: the answers that still confirm nothing, the likeliest first."""
    looks, wrong = weighed.looks, weighed.doubt
    waits = (weighed.named & ~weighed.confirmed & (weighed.probability > _LEAST_DOUBT)).any(axis=1)
    rows = np.flatnonzero(_unfinished(looks) & (waits | (wrong >= _DOUBT_IN_THE_SAMPLE)))
    return looks.sequences.gather(rows[np.argsort(-wrong[rows], kind="stable")])


def _unfinished(looks: Looks) -> Flags:
    return looks.open_to_doubt & (looks.tries < MOST_LOOKS)


def _largest(worth: Floats, count: int) -> Integers:
    rows = np.argsort(-worth, kind="stable")[:count]
    return rows[worth[rows] > 0]
