"""How a person comes to give an answer, whatever a sequence holds, and the rates of each way.

In a grid they may let the guess stand unchecked. Else they may repeat the last look's miss or
look-alike, since a hard picture stays hard. Else they are right, miss an animal, take it for a
look-alike, or slip to any class.
"""

from dataclasses import dataclass

import numpy as np

from burstcal.fitting.labellers.contents import Contents
from burstcal.fitting.labellers.looks import NO_GUESS, Looks
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by

RIGHT, MISS, LOOK_ALIKE, SLIP = range(4)
# Every prior is a count of imagined looks. Published rates of error for one look run from 5 to
# 20%; this has a mean of 7%, and a few dozen repeats outweigh it.
_WAYS_PRIOR = np.array([14.0, 0.35, 0.35, 0.35])
# Each of these is (no, yes).
_PASS_PRIOR = np.array([6.0, 1.0])
_REPEAT_PRIOR = np.array([6.0, 2.0])
_AT_A_LOSS_PRIOR = np.array([19.0, 1.0])
# Looks that agree against the model may be one mistake repeated, or the model's. Nothing tells
# the two apart, so these limits give people the benefit of the doubt.
_MOST_REPEATED, _LEAST_AT_A_LOSS = 0.4, 0.01
# The look-alikes of a class start from those that the classifier confuses with it.
_LOOK_ALIKES_PRIOR, _ANY_LOOK_ALIKE = 3.0, 0.2
_PASS_WHEN_RUSHED = 0.9999
# Of slips: those that add a class to the right ones.
_ADDING = 0.2


@dataclass(frozen=True)
class ErrorRates:
    ways: Floats  # person by way
    passes: Floats  # by person
    repeats: Floats  # by another person, and by the same
    at_a_loss: float  # the share of sequences of which the model knows nothing

    @classmethod
    def given(cls, tally: "Tally", random: np.random.Generator | None = None) -> "ErrorRates":
        """The posterior's means or, with `random`, a draw from it."""

        def shares(counts: Floats) -> Floats:
            values = counts if random is None else random.gamma(counts) + 1e-12
            return np.asarray(values / values.sum(axis=-1, keepdims=True))

        return cls(
            shares(tally.ways + _WAYS_PRIOR),
            shares(tally.passes + _PASS_PRIOR)[:, 1],
            shares(tally.repeats + _REPEAT_PRIOR)[:, 1].clip(0, _MOST_REPEATED),
            max(_LEAST_AT_A_LOSS, float(shares(tally.at_a_loss + _AT_A_LOSS_PRIOR)[1])),
        )


@dataclass(frozen=True)
class Tally:
    """How often each thing happened. The last axis is of ways, or of no and yes."""

    ways: Floats
    passes: Floats
    repeats: Floats
    at_a_loss: Floats
    swaps: Floats | float  # for each of `Cases.swapped`, that a look-alike was taken

    @classmethod
    def blank(cls, n_people: int) -> "Tally":
        ways, passes = np.zeros((n_people, 4)), np.zeros((n_people, 2))
        return cls(ways, passes, np.zeros((2, 2)), np.zeros(2), 0.0)

    @property
    def passes_sd(self) -> Floats:
        """By person, the standard deviation of the posterior of that rate."""
        no, yes = (self.passes + _PASS_PRIOR).T
        return np.asarray(np.sqrt(no * yes / (no + yes + 1)) / (no + yes))


@dataclass(frozen=True)
class Explanation:
    """For each case, the chance of the answer, and the parts of it."""

    chance: Floats
    passed: Floats
    repeated: Floats
    ways: Floats  # way by case
    hard: Floats  # that the look before was a miss or a look-alike


class Cases:
    """Each fallible look, beside each content that its sequence may have."""

    def __init__(self, looks: Looks, contents: Contents, scores: Floats) -> None:
        own, n_classes = np.flatnonzero(~looks.final), len(looks.names)
        sizes = np.bincount(contents.row, minlength=len(scores))
        width = sizes[looks.row[own]]
        self.n_people, self.look = max(1, len(looks.people)), own.repeat(width)
        place = np.arange(len(self.look)) - (width.cumsum() - width).repeat(width)
        row = looks.row[self.look]
        self.content = (sizes.cumsum() - sizes)[row] + place
        self.person, self.teaches = looks.person[self.look], ~looks.picked[self.look]
        self.rushed = looks.rushed[self.look]
        self.in_grid = looks.guess[self.look] != NO_GUESS
        answer, held = contents.answer[self.look], contents.held[self.content]
        self.wrong, self.as_guessed = answer != held, answer == contents.guess[self.look]
        self.later = np.flatnonzero(looks.is_repeat[self.look])
        self.earlier = self.later - sizes[row[self.later]]
        self.same_answer = answer[self.later] == answer[self.earlier]
        self.same_person = (self.person[self.later] == self.person[self.earlier]).astype(np.int64)
        is_checked = ~looks.is_repeat & ((looks.count > 1)[looks.row]) & ~looks.rushed
        self._checked = np.flatnonzero(self.as_guessed & is_checked[self.look])
        self._kinds = _kinds(answer, held, n_classes)
        lost, added = held & ~answer, answer & ~held
        at = np.flatnonzero((np.bitwise_count(lost) == 1) & (np.bitwise_count(added) == 1))
        true, said = (contents.class_of(row[at], each[at]) for each in (lost, added))
        self._kinds[LOOK_ALIKE, at] = 1 / np.bitwise_count(held[at]) / n_classes
        self.swapped, self.true, self.said = at[true >= 0], true[true >= 0], said[true >= 0]
        self._alikes = _LookAlikes(looks.named, scores, row[self.swapped], self.true, self.said)

    def explain(self, rates: ErrorRates, swaps: Floats | float) -> Explanation:
        ways = self._kinds * rates.ways.T[:, self.person]
        ways[LOOK_ALIKE, self.swapped] *= self._alikes.against_chance(swaps)
        passing = np.where(self.rushed, _PASS_WHEN_RUSHED, rates.passes[self.person]) * self.in_grid
        ways *= 1 - passing
        passed, before = passing * self.as_guessed, ways[:, self.earlier]
        hard = self.wrong[self.earlier] * (before[MISS] + before[LOOK_ALIKE])
        hard /= before.sum(axis=0) + passed[self.earlier]
        repeating, repeated = hard * rates.repeats[self.same_person], np.zeros(len(passed))
        repeated[self.later] = repeating * self.same_answer * (1 - passing[self.later])
        ways[:, self.later] *= 1 - repeating
        return Explanation(ways.sum(axis=0) + passed + repeated, passed, repeated, ways, hard)

    def passes(
        self, found: Explanation, rates: ErrorRates, prior: Floats, posterior: Floats
    ) -> Floats:
        """Person by no and yes, from the guesses that were let stand and then looked at again.

        The model learns from the guesses that pass, and comes to expect them. So how often a
        person agrees with it says nothing, and only what the later looks find is counted.
        """
        at = self._checked
        look, content, person = self.look[at], self.content[at], self.person[at]
        passed = found.passed[at] * self.wrong[at]
        expected = prior[content] * passed / sum_by(look, prior[content] * found.chance[at])[look]
        chances = sum_by(person, expected, self.n_people) / rates.passes
        seen = sum_by(person, posterior[content] * passed / found.chance[at], self.n_people)
        return np.column_stack([(chances - seen).clip(0), seen])

    def tally(
        self, found: Explanation, posterior: Floats, passes: Floats, at_a_loss: Floats
    ) -> Tally:
        """`posterior` is by content."""
        weight = posterior[self.content] * self.teaches
        share = weight / found.chance
        ways, repeated = found.ways * share, found.repeated * share
        fresh = (ways[:, self.later].sum(axis=0) * found.hard, repeated[self.later])
        return Tally(
            np.column_stack([sum_by(self.person, each, self.n_people) for each in ways]),
            passes,
            np.column_stack([sum_by(self.same_person, each, 2) for each in fresh]),
            at_a_loss,
            ways[LOOK_ALIKE, self.swapped],
        )


def _kinds(answer: Integers, held: Integers, n_classes: int) -> Floats:
    """Way by case: the chance of the answer if it came about that way, swaps aside."""
    n_said, n_held, n_lost, n_added = (
        np.bitwise_count(each).astype(np.float64)
        for each in (answer, held, held & ~answer, answer & ~held)
    )
    right, nothing_to_see = answer == held, (held == 0) & (answer == 0)
    # Of several animals, half the misses are of all and half of one.
    of_one = ((n_lost == 1) & (n_added == 0)) / n_held.clip(1)
    miss = np.where(held == 0, nothing_to_see, ((answer == 0) + of_one) / 2)
    any_set = (n_classes + 1.0) ** -n_said.clip(1, 30) * np.where(n_said > 1, _ADDING, 1)
    slip = np.where((n_said > 1) & (n_lost == 0) & (n_added == 1), _ADDING / n_classes, any_set)
    return np.array([right, miss, nothing_to_see, slip], dtype=np.float64)


class _LookAlikes:
    """Which class is taken for which, either way round, for the cases that swap two.

    A sequence's own looks are left out, or any slip would vouch for itself as a look-alike.
    """

    def __init__(
        self, named: Flags, scores: Floats, row: Integers, true: Integers, said: Integers
    ) -> None:
        self._n_classes = size = named.shape[1]
        self._true, self._said, self._row = true, said, row
        pair = np.minimum(true, said) * size + np.maximum(true, said)
        self._pair = np.unique(pair, return_inverse=True)[1]
        self._own_pair = np.unique(row * size**2 + pair, return_inverse=True)[1]
        seen, denied = np.flatnonzero(named.any(axis=0)), scores * ~named
        # For each class that was named, what the classifier saw in its place; then a row of zeros.
        confused = np.pad(named[:, seen].T.astype(np.float64) @ denied, ((0, 1), (0, 0)))
        place = np.full(size, len(seen))
        place[seen] = np.arange(len(seen))
        both = confused[place[said], true] + confused[place[true], said]
        own = denied[row, true] + named[row, true] * denied[row, said]
        total = confused.sum(axis=0) + confused.sum(axis=1)[place]
        even = _ANY_LOOK_ALIKE * total[true] + 1
        self._start = ((both - own).clip(0) + even / size) / ((total[true] - own).clip(0) + even)

    def against_chance(self, swaps: Floats | float) -> Floats:
        swaps = np.broadcast_to(swaps, self._true.shape)
        own = sum_by(self._own_pair, swaps)[self._own_pair]
        by_class = sum(sum_by(each, swaps, self._n_classes) for each in (self._true, self._said))
        taken = (sum_by(self._pair, swaps)[self._pair] - own).clip(0)
        total = (np.asarray(by_class)[self._true] - own).clip(0)
        share = (taken + _LOOK_ALIKES_PRIOR * self._start) / (total + _LOOK_ALIKES_PRIOR)
        return np.asarray(share * self._n_classes)
