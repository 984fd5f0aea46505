"""The evidence that the second stage weighs, and what it believes of each before any label."""

from collections.abc import Sequence

import msgspec
import numpy as np

from burstcal.models.features import Features, weighed
from burstcal.models.neighbours.records import Neighbours, Pairs
from burstcal.stats.arrays import Floats, Integers, expit, logit, sum_by

# Mean and standard deviation of each coefficient's normal prior, in a survey that shows the
# pattern plainly. The first stage's logit is an offset, so the slopes are changes from 1.
SCORED_PRIORS = {
    "site": (0.9, 0.25),
    "hour": (0.2, 0.2),
    "week": (0.65, 0.25),
    "hours": (1.5, 1.0),
    "visit": (3.2, 1.0),
    "crowd": (-0.75, 0.2),
    # All of the above as first guessed, so that a few labels can shrink them as a whole. A
    # classifier that errs alike within a site makes a pattern that the animals do not have.
    "together": (0.0, 0.6),
    "rivals": (-2.0, 1.0),
    "logit": (-0.04, 0.1),
    "class_slope": (0.0, 0.3),
    "intercept": (0.0, 0.5),
}
UNSCORED_PRIORS = {
    "site": (0.9, 0.3),
    "missed": (0.8, 0.3),
    "beside": (5.0, 1.0),
    "rarity": (-1.0, 0.15),
    "doubt": (0.6, 0.2),
}
# Pseudo-counts, which pull a small sum toward that of the wider neighbourhood.
_SITE_PAIRS, _WEEK_PAIRS, _SITE_SEQUENCES = 8.0, 2.5, 5.0
_PRESENT, _MISSED = 0.5, 0.2
# A class counts as rare below about this share of all that is scored.
_COMMON_SHARE = 0.03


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
        by_hour, counts = np.pad(sums.total_by_hour, ((0, 0), new)), np.array(sums.n_by_hour)
        self.at_hour = _with_adjacent_hours(by_hour)
        self.even_at_hour = np.outer(
            _with_adjacent_hours(counts) / max(1, counts.sum()), by_hour.sum(axis=0)
        )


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
    site_logit = logit(at_site, 1e-6)
    timed = {
        "hour": np.log((at_hour + 1) / (rates.even_at_hour[hour, column] + 1)),
        "week": logit(in_week, 1e-6) - site_logit,
        # Grass in the wind sets a camera off again and again, and is now and then taken for game.
        "crowd": np.log1p((sums["hours_size"] - sums["hours_presence"]).clip(0)),
    }
    for name in ("hours", "visit"):
        size = sums[f"{name}_size"]
        timed[name] = (sums[f"{name}_presence"] - size * site_rate) / (size + 1)
    for values in timed.values():
        values[hour < 0] = np.nan
    return {"site": site_logit - logit(rates.per_scored, 1e-6)[column], **timed}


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


def of_unscored_pairs(neighbours: Neighbours, rates: Rates) -> tuple[Features, Features]:
    """Site by class, and for each of `neighbours.unscored`.

    "site" compares what the site holds with an even spread over the survey. "missed" compares the
    animals that its answers found without a score with those that were then to be expected.
    """
    pairs, cells = neighbours.unscored, neighbours.by_site
    at = neighbours.site[pairs.sequence], pairs.column
    even = neighbours.site_size[:, None] * rates.per_sequence
    presence, missed, own = np.zeros_like(even), np.zeros_like(even), pairs.values["own"]
    presence[cells.sequence, cells.column] = cells.values["presence"]
    np.add.at(missed, at, own)
    expected = _expected_misses(neighbours)
    by_class = {
        # The first stage spreads too much over rare classes. Among common ones this levels off.
        "rarity": np.log1p(_COMMON_SHARE * rates.total.sum() / (rates.total + 1)),
        # A class that is seldom in doubt where it is scored is seldom missed outright.
        "doubt": np.log(rates.doubt),
    }
    table = _of_site(presence, even, missed, expected) | {"beside": np.zeros(even.shape)}
    table |= {name: np.broadcast_to(each, even.shape) for name, each in by_class.items()}
    listed = _of_site((presence[at] - own).clip(0), even[at], missed[at] - own, expected[at])
    listed["beside"] = pairs.values["beside"]
    return table, listed | {name: each[pairs.column] for name, each in by_class.items()}


def _of_site(presence: Floats, even: Floats, missed: Floats, expected: Floats) -> Features:
    ratio = (presence + _PRESENT) / (even + _PRESENT)
    surprise = (missed + _MISSED) / (expected * ratio + _MISSED)
    return {"site": np.log(ratio), "missed": np.log(surprise)}


def _expected_misses(neighbours: Neighbours) -> Floats:
    """Site by class: the first stage's sum over the unscored pairs of the labelled sequences."""
    rows = np.flatnonzero(neighbours.labelled)
    chances = expit(neighbours.by_sequence[rows, None] + neighbours.by_class)
    scored = neighbours.scored
    asked = neighbours.labelled[scored.sequence]
    chances[rows.searchsorted(scored.sequence[asked]), scored.column[asked]] = 0
    return _sum_rows(chances, neighbours.site[rows], len(neighbours.sites))


def _sum_rows(table: Floats, group: Integers, n_groups: int) -> Floats:
    cells = group[:, None] * table.shape[1] + np.arange(table.shape[1])
    return sum_by(cells.ravel(), table.ravel(), n_groups * table.shape[1]).reshape(n_groups, -1)


def _with_adjacent_hours(by_hour: Floats) -> Floats:
    return by_hour + (np.roll(by_hour, 1, axis=0) + np.roll(by_hour, -1, axis=0)) / 2
