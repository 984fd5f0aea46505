from itertools import combinations

import numpy as np
import pytest
from scipy.stats import hypergeom
from surveys import within_chance

from benchmarks.species_thresholds import campaign, missed
from burstcal.stats.finite_scan import boundary, most_caught
from burstcal.tools.thresholds.next_round import fewest_to_prove


@pytest.mark.parametrize("sizes", [(124, 50, 13), (10**7, 50, 10**6), (3000, 900, 301), (9, 9, 2)])
def test_one_test_is_the_hypergeometric_tail(sizes):
    pool, drawn, errors = sizes
    caught = most_caught(*sizes, 0.04)
    tails = hypergeom.cdf([caught, caught + 1], pool, errors, drawn)
    assert tails[0] <= 0.04 < tails[1]


def test_the_risk_is_that_of_counting_every_sample():
    found = boundary(16, 8, 12, 0.2)
    samples = np.array(list(combinations(range(16), 8)))
    touched = [(samples < step).sum(axis=1) <= caught for caught, step in enumerate(found.steps)]
    assert len(found.steps) > 3
    assert found.risk == pytest.approx(np.any(touched, axis=0).mean())
    assert 0.1 < found.risk <= 0.2


def test_a_census_takes_no_risk_and_a_large_pool_needs_the_binomials_labels():
    assert (boundary(40, 40, 5, 0.04).steps, boundary(40, 40, 5, 0.04).risk) == ((1, 2, 3, 4, 5), 0)
    # 0.9 ** 31 is the first power below 0.04.
    assert (fewest_to_prove(10**6, 0.9), fewest_to_prove(5, 0.9)) == (31, 5)


@pytest.mark.parametrize(("sizes", "repeats"), [((50,), 2000), ((300,), 2000), ((50, 80), 200)])
def test_the_promise_holds_where_every_threshold_just_misses(sizes, repeats):
    rng, scores = np.random.default_rng(0), np.linspace(1, 0.25, 1000).round(3)
    right = np.arange(1000) % 10 > 0
    right[1] = False
    kept = [campaign(scores, right, sizes, rng)[0] for _ in range(repeats)]
    misses = [missed(right, each) for each in kept]
    assert misses == [each > 0 for each in kept]
    assert within_chance(misses)
    assert np.mean(misses) > 0.015, "the risk that is allowed should also be used"


def test_a_second_round_looks_above_the_errors():
    rng, scores = np.random.default_rng(0), np.linspace(0.99, 0.25, 2000)
    kept = np.array([campaign(scores, scores > 0.6, (15, 50), rng)[0] for _ in range(20)])
    # Half are wrong, so a second sample of all the detections would prove nothing.
    assert kept.min() > 0
    assert np.median(kept) > (scores > 0.6).sum() / 3
