"""The posterior of what the answered sequences hold, and of each person's rates.

P(content | looks) ∝ P(content | model) · Π P(answer | content, labeller), as in Dawid and Skene
(1979) with the model as the prior. Second looks are chosen by what is known already, so the
likelihood needs no term for their choice.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.fitting.labellers.contents import Contents, contents_of, with_unscored
from burstcal.fitting.labellers.looks import NO_GUESS, Looks
from burstcal.fitting.labellers.mistakes import LOOK_ALIKE, MISS, RIGHT, Cases, ErrorRates, Tally
from burstcal.fitting.labellers.records import Confusion, Labeller, Labellers
from burstcal.stats.arrays import Flags, Floats, largest_by, logit, run_starts, sum_by

CONFIRMED_FROM = 0.98
# Below this probability beforehand, one answer confirms nothing, however reliable its labeller.
SURPRISING_BELOW = 0.1
_MOST_STEPS, _SETTLED_WITHIN = 60, 0.005
_SWEEPS, _WARM_UP, _DRAWS_A_SWEEP = 240, 40, 20
_TAILS = (0.025, 0.975)
_CLIP = 1e-9


@dataclass(frozen=True)
class Weighed:
    """Arrays are sequence by class, and mean something in the rows that are `weighed`."""

    looks: Looks
    prior: Floats
    contents: Contents
    cases: Cases
    tally: Tally
    posterior: Floats  # by content

    @property
    def weighed(self) -> Flags:
        return self.looks.open_to_doubt

    @property
    def named(self) -> Flags:
        return self.looks.named

    @cached_property
    def rates(self) -> ErrorRates:
        return ErrorRates.given(self.tally)

    @cached_property
    def probability(self) -> Floats:
        classes, row, size = self.contents.classes, self.contents.row, len(self.prior)
        slots = [sum_by(row, self.posterior * each, size) for each in self.contents.holds.T]
        rest = self.prior.copy()
        np.put_along_axis(rest, classes, 0, axis=1)
        found = rest * (slots[-1] / rest.sum(axis=1).clip(_CLIP))[:, None]
        np.put_along_axis(found, classes, np.column_stack(slots[:-1]), axis=1)
        return np.where(self.looks.count[:, None] > 0, found.clip(0, 1), self.prior)

    @cached_property
    def evidence(self) -> Floats:
        return logit(self.probability, _CLIP) - logit(self.prior, _CLIP)

    @cached_property
    def not_empty(self) -> Floats:
        holds_any = self.posterior * (self.contents.held != 0)
        return sum_by(self.contents.row, holds_any, len(self.prior)).clip(0, 1)

    @cached_property
    def confirmed(self) -> Flags:
        enough = self.looks.votes >= np.where(self.prior < SURPRISING_BELOW, 2, 1)
        heeded = sum_by(self.looks.row, ~self.looks.rushed, len(self.prior))
        enough &= 2 * self.looks.votes > heeded[:, None]
        return np.asarray(enough & (self.probability >= CONFIRMED_FROM))

    @cached_property
    def doubt(self) -> Floats:
        """By sequence, the chance that its latest answer is wrong."""
        looks, cases = self.looks, self.cases
        is_latest = ~np.append(looks.is_repeat[1:], False)[cases.look]
        wrong = self.posterior[cases.content] * cases.wrong * is_latest
        return sum_by(looks.row[cases.look], wrong, len(self.prior))

    @property
    def first_look(self) -> float:
        """Roughly, the share of a new sequence's variance that one look removes."""
        person = self.looks.person[~self.looks.final]
        return float(self.rates.ways[person if len(person) else 0, RIGHT].mean() ** 2)

    @property
    def resolves(self) -> Floats:
        """The same by answered sequence, for one more look. It may only repeat a mistake."""
        return self.weighed * self.first_look * (1 - float(self.rates.repeats.mean()))

    @property
    def unnoticed(self) -> float:
        """The share of the model's errors that a blind look may share, and so hide."""
        blind = ~self.looks.final & ~self.looks.picked & (self.looks.guess == NO_GUESS)
        hiding = self.rates.ways[:, MISS] + self.rates.ways[:, LOOK_ALIKE]
        return float(hiding[self.looks.person[blind]].sum() / max(1, blind.sum()))

    def people(self) -> Labellers:
        return Labellers(self._labellers(), self._confusions())

    def _labellers(self) -> list[Labeller]:
        looks, size = self.looks, len(self.looks.people)
        kinds = (True, looks.is_repeat, looks.guess != NO_GUESS, looks.rushed)
        answers, again, in_grids, rushed = (
            np.bincount(looks.person[~looks.final & each], minlength=size) for each in kinds
        )
        random = np.random.default_rng(0)
        wrong = self._wrong_answers(random)[:, :size].repeat(_DRAWS_A_SWEEP, axis=0)
        # Clopper and Pearson's limits, mixed over how many answers were wrong.
        lower = np.quantile(random.beta(wrong + _CLIP, answers - wrong + 1), _TAILS[0], axis=0)
        upper = np.quantile(random.beta(wrong + 1, answers - wrong + _CLIP), _TAILS[1], axis=0)
        rate, passes = wrong.mean(axis=0) / answers, self.rates.passes[:size]
        columns = (answers, again, rate, lower, upper, in_grids, passes, rushed)
        rows = zip(looks.people, *(each.tolist() for each in columns), strict=True)
        return [Labeller(*row) for row in rows]

    def _wrong_answers(self, random: np.random.Generator) -> Floats:
        """Sweep by person, from a Gibbs sampler of the contents and the rates."""
        contents, cases, tally, counts = self.contents, self.cases, self.tally, []
        for _ in range(_SWEEPS):
            drawn, tally = _step(self.looks, contents, cases, tally, random)
            counts.append(sum_by(cases.person, drawn[cases.content] * cases.wrong, cases.n_people))
        return np.array(counts[_WARM_UP:])

    def _confusions(self) -> list[Confusion]:
        """Answers that named one class where further looks showed another."""
        cases, names = self.cases, pl.Series(self.looks.names, dtype=pl.String)
        looked_again = self.looks.count[self.looks.row[cases.look[cases.swapped]]] > 1
        found = looked_again & (self.posterior[cases.content[cases.swapped]] > 0.5)
        found &= cases.rushed[cases.swapped] == 0
        pairs = {"name": names.gather(cases.true[found]), "for": names.gather(cases.said[found])}
        counts = pl.DataFrame(pairs).group_by(pl.all()).len()
        rows = counts.sort("len", "name", "for", descending=[True, False, False])
        return [Confusion(*row) for row in rows.iter_rows()]


def weigh(
    looks: Looks, prior: Floats, start: Weighed | None = None, *, scores: Floats | None = None
) -> Weighed:
    """`prior` is sequence by scored class, and must not have seen the sequence's own answers.

    `scores` are the classifier's best, in the same shape. They suggest which classes look alike.
    """
    unscored = ((0, 0), (0, len(looks.names) - prior.shape[1]))
    scores, prior = (
        np.pad(prior if scores is None else scores, unscored),
        with_unscored(looks, prior),
    )
    contents = contents_of(looks, prior)
    cases = Cases(looks, contents, scores)
    tally = Tally.blank(cases.n_people) if start is None else replace(start.tally, swaps=0.0)
    for _ in range(_MOST_STEPS):
        before = ErrorRates.given(tally)
        posterior, tally = _step(looks, contents, cases, tally)
        after = ErrorRates.given(tally)
        pairs = ((before.ways, after.ways), (before.passes, after.passes))
        if all(np.allclose(*each, rtol=_SETTLED_WITHIN, atol=0) for each in pairs):
            break
    return Weighed(looks, prior, contents, cases, tally, posterior)


def _step(
    looks: Looks,
    contents: Contents,
    cases: Cases,
    tally: Tally,
    random: np.random.Generator | None = None,
) -> tuple[Floats, Tally]:
    """One of expectation-maximisation or, with `random`, of the sampler."""
    rates, row, size = ErrorRates.given(tally, random), contents.row, len(looks.sequences)
    found = cases.explain(rates, tally.swaps)
    at_a_loss = rates.at_a_loss * contents.anywhere
    prior = (1 - rates.at_a_loss) * contents.expected + at_a_loss
    logs = np.log(prior) + sum_by(cases.content, np.log(found.chance), len(row))
    weight = np.exp(logs - largest_by(row, logs, size, -np.inf)[row])
    posterior = weight / sum_by(row, weight)[row]
    if random is not None:
        posterior = _one_of_each(posterior, run_starts(row), random)
    own = posterior * (sum_by(looks.row, looks.picked, size) == 0)[row]
    lost = own @ (at_a_loss / prior)
    passes, losses = cases.passes(found, rates, prior, posterior), [max(0, own.sum() - lost), lost]
    return posterior, cases.tally(found, posterior, passes, np.array(losses))


def _one_of_each(posterior: Floats, starts: np.ndarray, random: np.random.Generator) -> Floats:
    """The chances of each sequence sum to one, so one search draws for all."""
    points = np.arange(len(starts)) + random.random(len(starts))
    ends = np.append(starts[1:], len(posterior)) - 1
    drawn = np.zeros(len(posterior))
    drawn[posterior.cumsum().searchsorted(points).clip(starts, ends)] = 1
    return drawn
