"""The second stage's evidence for a scored pair, and what it believes of each before any label."""

from collections.abc import Sequence

import msgspec
import numpy as np

from burstcal.models.features import Features, weighed
from burstcal.models.neighbours.records import Pairs
from burstcal.stats.arrays import Floats, expit, logit, sum_by

# Mean and standard deviation of each coefficient's normal prior, in a survey that shows the
# pattern plainly. The first stage's logit is an offset, so the slopes are changes from 1.
SCORED_PRIORS = {
    "site": (0.68, 0.25),
    "sure": (0.5, 0.3),
    "hour": (0.2, 0.2),
    "week": (0.65, 0.25),
    "hours": (1.2, 0.9),
    "company": (0.6, 0.4),
    "visit": (1.3, 0.5),
    "crowd": (-0.75, 0.2),
    # All of the above as first guessed, so that a few labels can shrink them as a whole. A
    # classifier that errs alike within a site makes a pattern that the animals do not have.
    "together": (0.0, 0.5),
    "rivals": (-2.0, 1.0),
    "logit": (-0.08, 0.1),
    "class_slope": (0.0, 0.3),
    "intercept": (0.0, 0.5),
}
# Pseudo-counts, which pull a small sum toward that of the wider neighbourhood.
_SITE_PAIRS, _WEEK_PAIRS, _SITE_SEQUENCES = 8.0, 2.5, 5.0
_SURE_SHARE = 0.3


class SurveySums(msgspec.Struct, frozen=True):
    """Of the first stage's probabilities on scored pairs. No label is put in."""

    n_sequences: int
    n_scored: list[int]  # by class
    total: list[float]
    variance: list[float]
    n_by_hour: list[int]  # sequences with a time
    total_by_hour: list[list[float]]  # hour by class

    @classmethod
    def combined(cls, parts: Sequence["SurveySums"]) -> "SurveySums":
        fields = zip(*map(msgspec.structs.astuple, parts), strict=True)
        return cls(*(np.sum(values, axis=0).tolist() for values in fields))


class Rates:
    """What a whole survey leads one to expect. A class that is new to it was never scored."""

    def __init__(self, sums: SurveySums, n_classes: int) -> None:
        new = 0, n_classes - len(sums.total)
        self.total = np.pad(sums.total, new)
        self.doubt = (np.pad(sums.variance, new) + 0.5) / (self.total + 2)
        self.per_sequence = (self.total + 0.5) / (sums.n_sequences + 1)
        self.per_scored = (self.total + 0.5) / (np.pad(sums.n_scored, new) + 1)
        self.by_hour, counts = np.pad(sums.total_by_hour, ((0, 0), new)), np.array(sums.n_by_hour)
        self.even_by_hour = np.outer(counts / max(1, counts.sum()), self.by_hour.sum(axis=0))
        self.at_hour = _with_adjacent_hours(self.by_hour)
        self.even_at_hour = _with_adjacent_hours(self.even_by_hour)


def share_right_at_site(pairs: Pairs, rates: Rates) -> Floats:
    """How much of the class the site's other scored pairs hold, on average."""
    sums, usual = pairs.values, rates.per_scored[pairs.column]
    right = sums["site_right"] + _SITE_PAIRS * usual
    return np.asarray(right / (sums["site_scored"] + _SITE_PAIRS))


def of_scored_pairs(pairs: Pairs, rates: Rates) -> Features:
    """Each says what a narrower neighbourhood adds to a wider one. NaN where a time is missing."""
    sums, column, hour = pairs.values, pairs.column, pairs.values["hour"].astype(np.int64)
    at_site = share_right_at_site(pairs, rates)
    in_week = (sums["week_right"] + _WEEK_PAIRS * at_site) / (sums["week_scored"] + _WEEK_PAIRS)
    site_rate = sums["site_presence"] + _SITE_SEQUENCES * rates.per_sequence[column]
    site_rate /= sums["site_size"] + _SITE_SEQUENCES
    at_hour = (rates.at_hour[hour, column] - expit(sums["logit"])).clip(0)
    site_logit, size = logit(at_site, 1e-6), sums["hours_size"]
    timed = {
        "hour": np.log((at_hour + 1) / (rates.even_at_hour[hour, column] + 1)),
        "week": logit(in_week, 1e-6) - site_logit,
        # Grass in the wind sets a camera off again and again, and is now and then taken for game.
        "crowd": np.log1p((size - sums["hours_presence"]).clip(0)),
        "hours": (sums["hours_presence"] - size * site_rate) / (size + 1),
        "company": np.minimum(sums["hours_sure"], 1),
        "visit": np.minimum(sums["visit_sure"], 1),
    }
    for values in timed.values():
        values[hour < 0] = np.nan
    # Many weak pairs and no sure one are the sign of a mistake that recurs.
    sure = np.log((sums["site_sure"] + _SURE_SHARE) / (sums["site_presence"] + 1))
    return {"site": site_logit - logit(rates.per_scored, 1e-6)[column], "sure": sure, **timed}


def scored_design(
    pairs: Pairs, rates: Rates, centres: dict[str, float], first_guess: dict[str, float]
) -> Features:
    """All that a scored pair's regression weighs. Missing evidence counts as typical.

    "logit" is a first guess at the result. Classes compete for one animal, so what a sequence's
    other classes gain by that guess counts against a pair.
    """
    values = of_scored_pairs(pairs, rates)
    values = {name: np.where(np.isnan(x), 0, x - centres[name]) for name, x in values.items()}
    guess = pairs.values["logit"] + weighed(first_guess, values)
    gain = expit(guess) - expit(pairs.values["logit"])
    rivals = sum_by(pairs.sequence, gain)[pairs.sequence] - gain
    values |= {"together": guess - pairs.values["logit"], "rivals": rivals}
    return values | {"logit": guess, "intercept": np.ones(len(guess))}


def _with_adjacent_hours(by_hour: Floats) -> Floats:
    return by_hour + (np.roll(by_hour, 1, axis=0) + np.roll(by_hour, -1, axis=0)) / 2
