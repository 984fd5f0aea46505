"""One class's figures, from its plausible surveys. In each array, NaN is a blank."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from burstcal.posterior.chances import Basis, SurveyChances
from burstcal.posterior.plausible import Chances, Records, stream_of
from burstcal.posterior.presence import chance_anywhere, chance_at_sites
from burstcal.results.estimate.activity import FEWEST_EVENTS
from burstcal.results.estimate.contrasts import GroupRate, contrast
from burstcal.results.estimate.intervals import SURVEYS, interval
from burstcal.results.estimate.survey_layout import Grouping, Layout
from burstcal.results.estimate.tally import Tally, tally
from burstcal.stats.arrays import Floats, Integers, sum_by

# With more groups, each is set against the one with the most trap-days only.
MOST_PAIRED_GROUPS = 12
# A class with fewer unconfirmed sequences to be expected has none in any interval.
_NEGLIGIBLE = 0.02

Contrast = tuple[str, str, str, float, float, float]  # by, group, against, ratio, lower, upper


@dataclass(frozen=True)
class ClassFigures:
    name: str
    basis: Basis
    confirmed: Integers  # sequences by site
    presence: Floats  # the probability by site
    anywhere: float
    sequences: Floats  # estimate, lower, upper
    events: Floats  # the same, by the groups of every grouping in turn
    contrasts: list[Contrast]
    times: Integers | None  # survey by time of day, where there are events enough


def figures_of(name: str, survey: SurveyChances, layout: Layout, seed: int) -> ClassFigures:
    chances, sequences = survey.of(name), survey.sequences
    seen = Records.single(chances.row[chances.confirmed])
    confirmed = np.bincount(sequences.site[seen.row], minlength=sequences.n_sites)
    unseen = chances.expected + chances.surprises - len(seen.row)
    is_open = survey.basis(name).is_drawn and unseen > _NEGLIGIBLE
    counted = tally(survey.surveys(chances, SURVEYS, seed) if is_open else [seen], layout.counting)
    basis = survey.basis(name, counted.sequences)
    if basis == Basis.CONTRADICTED:
        counted = tally([seen], layout.counting)
    events = np.hstack([_events(counted, each) for each in layout.groupings])
    presence, anywhere = _presence(survey, chances, confirmed, basis)
    is_active = basis.is_drawn and layout.has_times and events[0, 0] >= FEWEST_EVENTS
    return ClassFigures(
        name,
        basis,
        confirmed,
        presence,
        anywhere,
        shown(interval(counted.sequences), basis),
        shown(events, basis),
        _contrasts(counted, layout, basis, stream_of(name, "contrasts", seed)),
        counted.times.astype(np.int32) if is_active else None,
    )


def shown(figures: Floats, basis: Basis) -> Floats:
    """Of an estimate and the two ends of its interval, those that the basis allows."""
    allowed = {
        Basis.UNCHECKED: [0],
        Basis.SEEN: [1],
        Basis.CONTRADICTED: [1],
        Basis.WITHHELD: [],
    }.get(basis, [0, 1, 2])
    left = np.full(figures.shape, np.nan)
    left[allowed] = figures[allowed]
    return left


def _presence(
    survey: SurveyChances, chances: Chances, confirmed: Integers, basis: Basis
) -> tuple[Floats, float]:
    if not basis.is_drawn:
        return np.where(confirmed > 0, 1, np.nan), 1 if confirmed.any() else np.nan
    at_sites = chance_at_sites(
        survey.sequences.site[chances.row], chances.probability, chances.unlisted
    )
    return at_sites, chance_anywhere(at_sites)


def _events(counted: Tally, grouping: Grouping) -> Floats:
    figures = interval(counted.by_group(grouping.group, len(grouping.names)))
    return np.where(grouping.withheld, np.nan, figures)


def _contrasts(
    counted: Tally, layout: Layout, basis: Basis, random: np.random.Generator
) -> list[Contrast]:
    if not (basis.is_drawn and len(counted.unit)):
        return []
    found: list[Contrast] = []
    for grouping in (each for each in layout.groupings if each.contrasted):
        groups = np.flatnonzero(~grouping.withheld & (grouping.days > 0)).tolist()
        rates = {group: _rate(counted, layout, grouping, group) for group in groups}
        pairs = list(combinations(groups, 2))
        if len(groups) > MOST_PAIRED_GROUPS:
            pairs = [pair for pair in pairs if groups[grouping.days[groups].argmax()] in pair]
        for one, other in pairs:
            ratio, lower, upper = shown(contrast(rates[one], rates[other], random), basis)
            if not np.isnan(ratio):
                names = grouping.names[one], grouping.names[other]
                found.append((grouping.by, *names, ratio, lower, upper))
    return found


def _rate(counted: Tally, layout: Layout, grouping: Grouping, group: int) -> GroupRate:
    inside, n_sites = grouping.group == group, len(layout.sites)
    events = counted.by_group(np.where(inside, layout.site, -1), n_sites)
    return GroupRate.of(events, sum_by(layout.site, layout.days * inside, n_sites))
