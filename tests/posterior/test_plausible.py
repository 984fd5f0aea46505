"""Plausible surveys against the posterior that they are drawn from, on arrays."""

import numpy as np
import pytest

from burstcal.posterior.cells import ANSWERED, Cells, Dependence
from burstcal.posterior.plausible import Chances, Sequences, plausible_surveys, plausible_totals

SITES, SIZE, DRAWS = 6, 100, 20_000


@pytest.fixture(scope="module")
def drawn():
    """Sure, doubtful and faint pairs, alone and in visits, at sites that may lack the class."""
    random, site = np.random.default_rng(0), np.arange(SITES * SIZE) // SIZE
    seconds = random.choice([100, 5000], len(site)).cumsum()
    is_open = np.arange(len(site)) % 50 > 0
    sequences = Sequences(site, seconds, site >= 0, is_open, SITES, site)
    row = np.flatnonzero((random.random(len(site)) < 0.2) & (site < 5) | ~is_open & (site < 2))
    lives = np.array([1, 0.9, 0.5, 0.2, 0.05, 0.3])
    probability = lives[site[row]] * random.random(len(row)) ** (2 + 2 * site[row])
    kind = np.where(is_open[row], random.integers(0, 2, len(row)), ANSWERED)
    expected = np.bincount(site[row], probability, SITES) + lives * 0.4
    spreads = (np.outer(each, np.ones(SITES)) for each in ([0.4, 0.3, 0], [0.6, 0.5, 0]))
    cells = Cells(lives, expected, np.bincount(site, is_open), *spreads)
    pairs = Dependence(cells, site[row], kind, seconds[row], probability)
    chances = Chances("fox", row, probability, *[None] * 5, pairs)
    held, first = np.zeros((DRAWS, len(site)), dtype=bool), 0
    for records in plausible_surveys(sequences, chances, DRAWS, 0):
        held[first + records.survey, records.row] = True
        first += records.n_surveys
    return sequences, chances, held


def test_the_mean_of_the_draws_is_each_pair_s_probability(drawn):
    sequences, chances, held = drawn
    p = chances.probability
    assert (np.abs(held.mean(axis=0)[chances.row] - p) < 4.5 * np.sqrt(p / DRAWS) + 1e-4).all()
    assert not np.delete(held, chances.row, axis=1)[
        :, ~np.delete(sequences.open, chances.row)
    ].any()


def test_the_mean_of_the_draws_is_each_site_s_probability_and_total(drawn):
    _, chances, held = drawn
    counts, pairs = held.reshape(DRAWS, SITES, SIZE).sum(axis=2), chances.dependence
    assert (counts > 0).mean(axis=0) == pytest.approx(pairs.chance_in_cells(), abs=0.01)
    error = counts.std(axis=0) / np.sqrt(DRAWS)
    assert (np.abs(counts.mean(axis=0) - pairs.cells.expected) < 4 * error).all()
    assert counts.sum(axis=1).mean() == pytest.approx(chances.expected, rel=0.01)
    assert (counts.sum(axis=1) == plausible_totals(chances, DRAWS, 0)).mean() > 0.999


def test_errors_are_shared_within_a_visit_a_site_and_a_class(drawn):
    _, chances, held = drawn
    pairs = chances.dependence
    rows = chances.row[pairs.pair]
    together = np.corrcoef((held[:, rows] + 1e-9 * np.eye(DRAWS, 1)).T)
    one, other = np.triu_indices(len(rows), 1)
    alike = (pairs.kind[one] == pairs.kind[other]) & (pairs.cell[other] < 2)
    alike &= pairs.kind[one] != ANSWERED
    closeness = 1 * (pairs.cell[one] == pairs.cell[other]) + (
        pairs.visit[one] == pairs.visit[other]
    )
    means = [together[one, other][alike & (closeness == level)].mean() for level in range(3)]
    assert 0.02 < means[0] < means[1] - 0.05 < means[2] - 0.2
