"""The few things that each answered sequence may really hold, and how likely each was beforehand.

A sequence has slots: the classes that a look names, the likeliest others, and a last one for all
the rest. A set of classes is an integer with a bit for each slot, so 0 is an empty sequence.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from burstcal.fitting.labellers.looks import GUESS_EMPTY, Looks
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit, sum_by

_UNNAMED_SLOTS = 3
_SUREST = 1 - 1e-6
_LEAST_PRIOR = 1e-9
_SURELY_OR_NOT = 1e-3
# As if every class had been seen so often, so that none is out of the question.
_SEEN_ANYWAY = 0.5
_NO_SET = -1


@dataclass(frozen=True)
class Contents:
    classes: Integers  # sequence by slot, without the last
    row: Integers  # for each possible content, its sequence; they are in order
    held: Integers  # its set
    expected: Floats  # its chance by the model
    anywhere: Floats  # and mostly by how common its classes are, where the model is at a loss
    answer: Integers  # for each look, its set
    guess: Integers  # and the set that its grid showed
    emptiness: float  # the odds of an empty sequence, against those that the classes leave

    @property
    def holds(self) -> Flags:
        """Content by slot."""
        return _bits(self.held, self.classes.shape[1] + 1)

    def class_of(self, row: Integers, single: Integers) -> Integers:
        """The class in sets of one slot; -1 for the last slot."""
        slot = np.bitwise_count(single - 1)
        return np.asarray(np.pad(self.classes, ((0, 0), (0, 1)), constant_values=-1)[row, slot])


def with_unscored(looks: Looks, prior: Floats) -> Floats:
    """A class that has no model is as likely as the other sequences' answers make it."""
    named = looks.named[:, prior.shape[1] :]
    others = (named.sum(axis=0) - named + _SEEN_ANYWAY) / (len(named) + 1)
    return np.hstack([prior, others]).clip(_LEAST_PRIOR, _SUREST)


def contents_of(looks: Looks, prior: Floats) -> Contents:
    width = min(prior.shape[1], int(looks.named.sum(axis=1).max(initial=0)) + _UNNAMED_SLOTS)
    classes = np.argsort(-(prior + looks.named), axis=1, kind="stable")[:, :width]
    bit = 1 << np.arange(width + 1)
    answer = np.take_along_axis(looks.answer, classes[looks.row], axis=1) @ bit[:-1]
    guess = (classes[looks.row] == looks.guess[:, None]) @ bit[:-1]
    guess[(guess == 0) & (looks.guess != GUESS_EMPTY)] = _NO_SET
    row, held = _worth_weighing(looks, answer, bit)
    common = (prior.sum(axis=0) + _SEEN_ANYWAY) / (len(prior) + 1)
    holds, together = _bits(held, width + 1), _togetherness(looks, prior)
    expected, anywhere = (
        _chances(_by_slot(each, classes), row, holds, together)
        for each in (prior, (common + np.sqrt(common * prior)) / 2)
    )
    empty = sum_by(row, expected * (held == 0), len(prior))
    emptiness = _emptiness(looks, empty, answer)
    expected *= np.where(held == 0, emptiness, 1) / (1 + (emptiness - 1) * empty)[row]
    return Contents(classes, row, held, expected, anywhere, answer, guess, emptiness)


def _emptiness(looks: Looks, empty: Floats, answer: Integers) -> float:
    """A doubtful score is more often of another animal than of none, which no class's chance says.

    So the latest answers give the odds of nothing a factor, whose log has a standard normal prior.
    """
    latest = ~np.append(looks.is_repeat[1:], False) & ~looks.rushed & ~looks.picked
    latest &= looks.open_to_doubt[looks.row]
    logits, found = logit(empty[looks.row[latest]], _SURELY_OR_NOT), (answer[latest] == 0).sum()
    shift = optimize.brentq(
        lambda shift: expit(logits + shift).sum() - found + shift, -len(logits) - 1, len(logits) + 1
    )
    return float(np.exp(shift))


def _worth_weighing(looks: Looks, answer: Integers, bit: Integers) -> tuple[Integers, Integers]:
    """Nothing, any one slot, each answer, and each answer with one slot more or less."""
    changes = np.append(0, bit)
    sets = np.hstack([answer[:, None] ^ changes, np.tile(changes, (len(answer), 1))]).ravel()
    row = looks.row.repeat(2 * len(changes))
    settled = np.full(len(looks.sequences), _NO_SET)
    settled[looks.row[looks.final]] = answer[looks.final]
    sets = np.where(settled[row] == _NO_SET, sets, settled[row])
    order = np.lexsort((sets, row))
    row, sets = row[order], sets[order]
    new = (np.diff(row, prepend=-1) != 0) | (np.diff(sets, prepend=-1) != 0)
    return row[new], sets[new]


def _togetherness(looks: Looks, prior: Floats) -> float:
    """How often two classes share a sequence, against chance: seldom on cameras, often in sound."""
    size, total = looks.answer.sum(axis=1), prior.sum(axis=1)
    by_chance = (total**2 - (prior**2).sum(axis=1))[looks.row].sum()
    return float(min(1, ((size * (size - 1)).sum() + 1) / (by_chance + 2)))


def _by_slot(prior: Floats, classes: Integers) -> Floats:
    """The last slot is one of the rest against none of them, since a look misses one or all."""
    own = np.take_along_axis(prior, classes, axis=1)
    odds = ((prior / (1 - prior)).sum(axis=1) - (own / (1 - own)).sum(axis=1)).clip(0)
    return np.column_stack([own, odds / (1 + odds)]).clip(_LEAST_PRIOR, _SUREST)


def _chances(by_slot: Floats, row: Integers, holds: Flags, together: float) -> Floats:
    """Of each set: that of its likeliest class, and then of each other class given that one.

    For the empty set, the sequence's likeliest class leads by being absent.
    """
    chance, is_empty = by_slot[row], ~holds.any(axis=1, keepdims=True)
    leader = (chance * (holds | is_empty)).argmax(axis=1)[:, None]
    lead = np.take_along_axis(chance, leader, axis=1)
    both = np.maximum(lead + chance - 1, together * lead * chance)
    given = np.where(is_empty, (chance - both) / (1 - lead), both / lead)
    # Classes that exclude each other leave no room for an empty sequence, yet it may be one.
    given = np.minimum(given, np.maximum(chance, 0.9))
    np.put_along_axis(given, leader, lead, axis=1)
    weight = np.where(holds, given, 1 - given).prod(axis=1).clip(1e-200)
    return np.asarray(weight / np.maximum(1, sum_by(row, weight))[row])


def _bits(sets: Integers, width: int) -> Flags:
    return np.asarray((sets[:, None] >> np.arange(width)) & 1, dtype=bool)
