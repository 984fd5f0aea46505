"""Where to look next after a person found an animal that the classifier gave no score.

A class that is never scored has no model. So the chance of more is taken from the site's answers,
each counted by how like it a sequence is: in time, in the hour, and in what the classifier saw.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.stats.arrays import Flags, Floats, Integers

_DAY, _VISIT = 86_400.0, 900.0
# How much an answer counts: from the same visit, at the same hour of any day, and at any hour.
_SAME_VISIT, _SAME_HOUR, _ANY_HOUR = 3.0, 1.0, 0.1
_HOUR_CONCENTRATION = 4.0  # half as much at a little over two hours away
_OTHER_CLASS = 0.3  # where the best score is of another class
# As if so many like sequences had been seen without it.
_DOUBT = 2.0
_LEAST_CHANCE = 0.2
_MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Surroundings:
    """A block's."""

    site: Integers
    second: Floats  # NaN without a time
    best: Integers  # the class with the best score, or -1
    answered: Flags
    askable: Flags


def follow_ups(sequences: Surroundings, row: Integers, column: Integers) -> pl.DataFrame:
    """`row`, `column` and `gain`, the chance of the class, given the pairs that were missed."""
    parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for site in np.unique(sequences.site[row]):
        there, own = np.flatnonzero(sequences.site == site), sequences.site[row] == site
        answers = np.union1d(there[sequences.answered[there]], row[own])
        classes, find = np.unique(column[own], return_inverse=True)
        holds = np.zeros((len(answers), len(classes)))
        holds[answers.searchsorted(row[own]), find] = 1
        askable = there[sequences.askable[there]]
        # A site with very many of both is thinned evenly, which bounds the work.
        askable = askable[:: 1 + len(askable) * len(answers) // _MOST_CELLS]
        likeness = _likeness(sequences, askable, answers)
        chance = likeness @ holds / (likeness.sum(axis=1, keepdims=True) + _DOUBT)
        at, find = np.nonzero(chance >= _LEAST_CHANCE)
        parts.append((askable[at], classes[find], chance[at, find]))
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pl.DataFrame(dict(zip(("row", "column", "gain"), columns, strict=True)))


def _likeness(sequences: Surroundings, some: Integers, answers: Integers) -> Floats:
    apart = np.abs(sequences.second[some, None] - sequences.second[answers]).astype(np.float32)
    hour = np.exp(_HOUR_CONCENTRATION * (np.cos(2 * np.pi / _DAY * apart) - 1))
    visit = np.exp(-np.minimum(apart / _VISIT, 50))
    timed = np.nan_to_num(_SAME_VISIT * visit + _SAME_HOUR * hour + _ANY_HOUR, nan=_SAME_HOUR)
    same = sequences.best[some, None] == sequences.best[answers]
    return np.asarray(np.where(same, 1, _OTHER_CLASS) * timed)
