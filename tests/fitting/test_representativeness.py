import numpy as np
import polars as pl
import pytest
from scipy import stats
from surveys import loaded, within_chance

from burstcal.fitting.doubts.chance import as_uneven, at_least, either_way
from burstcal.fitting.doubts.representativeness import unlike_the_survey
from burstcal.fitting.doubts.traits import tallies_of, traits_of


@pytest.mark.parametrize(("found", "marked", "drawn"), [(9, 40, 100), (30, 500, 40), (5, 5, 400)])
def test_a_chance_is_a_close_bound_of_the_exact_one(found, marked, drawn):
    exact = stats.hypergeom.sf(found - 1, 1000, marked, drawn)
    assert exact <= at_least(found, marked, drawn, 1000) <= 1.5 * exact


def test_the_drawn_and_the_left_are_as_unlikely():
    found, marked = np.array([2, 30]), np.array([50, 50])
    left = either_way(marked - found, marked, 700, 1000)
    assert either_way(found, marked, 300, 1000) == pytest.approx(left)


def test_the_fit_to_groups_is_pearsons():
    found, sizes = np.array([30, 12, 18]), np.array([400, 300, 300])
    statistic = stats.chi2_contingency([found, sizes - found]).statistic * 999 / 1000
    assert as_uneven(found, sizes) == pytest.approx(stats.chi2.sf(statistic, 2))


@pytest.mark.parametrize("size", [30, 300, 1400])
def test_a_random_sample_is_seldom_blamed(survey, size):
    whole = loaded(survey.scores)
    traits = traits_of(whole.blocks[0].load(), len(whole.classes))
    traits, tallies = traits.with_columns(not_empty=pl.lit(False)), tallies_of(traits)
    draws = (traits.sample(size, seed=seed) for seed in range(80))
    blamed = [any(unlike_the_survey(each, tallies, whole.classes, False)) for each in draws]
    assert within_chance(blamed, 0.015)
