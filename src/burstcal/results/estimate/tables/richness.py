"""richness.csv and accumulation.csv: how many species, where, and after how much effort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.posterior.plausible import SURVEYS, Records, interval, stream_of
from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.tally import Counts, Found, Subject, Sums, TableTally, within
from burstcal.results.fitted import Basis, FittedSurvey
from burstcal.stats.arrays import Flags, Floats, Integers, run_starts

_STEPS = 50  # of the accumulation curve
# A classifier's list lacks about this share of a community's species. One that no answer has
# turned up is rare, with about this many sequences.
_UNLISTED, _RARE = 0.04, 8
_MOST_SCATTERED = 1000  # sequences of one species, which is then in every large group


@dataclass(frozen=True)
class Whereabouts:
    """By the groups of all groupings, and then by the steps of the curve."""

    confirmed: Flags
    drawn: Flags  # for each survey


class RichnessTally(TableTally[Whereabouts | None]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        super().__init__(survey, layout)
        spent = _effort_before(layout)
        self._days = np.linspace(0, layout.groupings[0].days[0], _STEPS + 1)[1:]
        self._days = self._days[(self._days > 0) & (not layout.is_effort_in_doubt)]
        self._step = self._days[:-1].searchsorted(spent).astype(np.int8)

    def count(self, found: Found) -> Counts:
        return [self._places(found.records, found.records_by_unit)]

    def of_class(self, subject: Subject, counts: Counts) -> Whereabouts | None:
        if not self.survey.fieldwork.taxa.of(subject.name).is_animal:
            return None
        chances = subject.chances
        seen = within(Records.single(chances.row[chances.confirmed]), self.layout.inside)
        return Whereabouts(self._places(seen, Sums.of(seen, self.layout))[0], counts[0])

    def frames(
        self, parts: Sequence[tuple[Subject, Whereabouts | None]]
    ) -> dict[str, pl.DataFrame]:
        animals = {subject.name: part for subject, part in parts if part}
        apart = _without_members(animals, self.survey.fieldwork.taxa.members(animals))
        species = [(self.survey.basis(name), part) for name, part in (animals | apart).items()]
        groups = self.layout.groups.select("by", "group")
        nothing = np.zeros((1, len(groups) + len(self._days)), dtype=np.int32)
        confirmed = sum((part.confirmed for _, part in species), nothing)[0]
        drawn = sum((part.drawn for _, part in species), nothing)
        figures = interval(drawn).round()
        counted = [subject for subject, part in parts if part and subject.name not in apart]
        beyond = sum(self._beyond_the_model(counted, animals, figures[0, 0]), nothing)
        figures[2] = np.maximum(figures[2], interval(drawn + beyond)[2].round())
        figures[:] = figures.clip(confirmed)
        bases = {basis for basis, _ in species}
        if Basis.UNCHECKED in bases:
            figures[1:] = np.nan
        if not any(basis.is_drawn for basis in bases):
            figures[:] = np.nan
        table = pl.DataFrame(figures.T, ["species", "lower", "upper"], orient="row")
        table = table.fill_nan(None).cast(pl.Int64)
        seen = pl.Series("confirmed", confirmed[: len(groups)], pl.Int64)
        curve = table.slice(len(groups)).select(pl.Series("trap_days", self._days), pl.all())
        return {
            "richness": groups.with_columns(seen, *table.head(len(groups))),
            "accumulation": curve,
        }

    def _beyond_the_model(
        self, species: Sequence[Subject], animals: dict[str, Whereabouts], expected: float
    ) -> Iterator[Flags]:
        """Where else each species may be that the model cannot draw. They raise the upper end."""
        rows, sequences = np.flatnonzero(self.layout.sequences.open), self.layout.sequences
        if not len(rows):
            return
        random = stream_of("", "richness", self.layout.asked.seed)

        def scattered(sizes: Integers) -> Flags:
            survey = np.repeat(np.arange(SURVEYS), sizes.clip(0, _MOST_SCATTERED))
            records = Records(survey, random.choice(rows, len(survey)), SURVEYS)
            records = within(records, self.layout.inside)
            return self._places(records, Sums.of(records, self.layout))

        unanswered = len(rows) / max(1, len(sequences) - len(rows))  # for each that is answered
        seen = {s.name: s.chances.confirmed.sum() for s in species if not s.basis.is_drawn}
        for name, count in seen.items():
            sizes = random.poisson(random.gamma(count + 0.5, unanswered, SURVEYS))
            yield scattered(sizes) & ~animals[name].confirmed
        # Those that were seen once stand for about as many that were never seen.
        once = sum(count == 1 for count in seen.values())
        unknown = random.poisson(
            random.gamma(1 + once, 1, SURVEYS) * (once + _UNLISTED * expected) / (1 + once)
        )
        unknown = random.binomial(unknown, len(rows) / len(sequences))
        for number in range(unknown.max()):
            yield scattered((unknown > number) * random.geometric(1 / _RARE, SURVEYS))

    def _places(self, records: Records, sums: Sums) -> Flags:
        first: Integers = np.full(records.n_surveys, _STEPS)
        starts = run_starts(records.survey)
        first[records.survey[starts]] = np.minimum.reduceat(self._step[records.row], starts)
        by_then = first[:, None] <= np.arange(len(self._days))
        return np.hstack([*(sums.by(each) > 0 for each in self.layout.groupings), by_then])


def _without_members(
    animals: dict[str, Whereabouts], members: dict[str, list[str]]
) -> dict[str, Whereabouts]:
    """A wider group counts as a species only where none of its members is there."""
    apart = {}
    for group, names in members.items():
        confirmed, drawn = animals[group].confirmed, animals[group].drawn
        for name in names:
            confirmed, drawn = confirmed & ~animals[name].confirmed, drawn & ~animals[name].drawn
        apart[group] = Whereabouts(confirmed, drawn)
    return apart


def _effort_before(layout: Layout) -> Floats:
    """By sequence: the trap-days of all sites up to its time; all of them where it has none."""
    spells, sequences = layout.spells, layout.sequences
    edges = pl.concat([spells["start"], spells["end"]]).dt.epoch("s").to_numpy()
    if not len(edges):
        return np.full(len(sequences), np.inf)
    order = edges.argsort()
    running = np.repeat([1, -1], len(spells))[order].cumsum()
    days = np.append(0, (np.diff(edges[order]) * running[:-1]).cumsum()) / 86_400
    return np.where(sequences.timed, np.interp(sequences.seconds, edges[order], days), np.inf)
