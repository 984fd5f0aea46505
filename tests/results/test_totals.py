import numpy as np
import pytest
from surveys import within_chance

import burstcal
from burstcal.results.totals import totals


@pytest.mark.parametrize("favoured", [False, True])
def test_totals_cover_when_the_model_is_wrong_or_blind(favoured):
    random = np.random.default_rng(7)
    truth = random.random((20_000, 4)) < [0.3, 0.02, 0.002, 0.01]
    p = np.where(truth, 0.6, 0.05) * random.random(truth.shape) * [1, 1, 0.1, 0]
    chance = np.where(p[:, 1] > 0.1, 0.3 if favoured else 0.025, 0.025)
    covered = []
    for _ in range(500):
        drawn = random.random(len(p)) < chance
        found = totals(p[~drawn].sum(axis=0), p[drawn], truth[drawn], 1 / chance[drawn], 0.95)
        covered.append((found.lower <= truth.sum(axis=0)) & (truth.sum(axis=0) <= found.upper))
        assert (found.lower >= truth[drawn].sum(axis=0)).all()
    assert all(within_chance(~column) for column in np.array(covered).T)


def test_with_every_label_the_totals_are_the_truth(survey):
    for name, *bounds in (
        burstcal.run(survey.scores, survey.truth)
        .counts.select("class", "estimate", "lower", "upper")
        .rows()
    ):
        assert bounds == pytest.approx([survey.total(name)] * 3)


def test_a_total_by_hand():
    truth, p = np.array([[True], [False], [True]]), np.array([[0.8], [0.1], [0.5]])
    found = totals(np.array([40.0]), p, truth, np.array([5.0, 5.0, 3.0]), 0.95)
    half = 1.959964 * np.sqrt(20 * 0.04 + 20 * 0.01 + 6 * 0.25 + 4**2)
    assert [found.estimate[0], found.lower[0], found.upper[0]] == pytest.approx(
        [43.4, 43.4 - half, 43.4 + 4 + half]
    )


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_a_common_class_is_covered_as_often_as_stated_and_no_more(confidence):
    """Errors are many here, so the room for an unseen one cannot hide too narrow an interval."""
    random = np.random.default_rng(11)
    truth = random.random((10_000, 1)) < 0.4
    p = np.where(truth, 0.9, 0.6) * random.random(truth.shape)
    misses = []
    for _ in range(3000):
        drawn = random.random(len(p)) < 0.2
        weights = np.full(drawn.sum(), 5.0)
        found = totals(p[~drawn].sum(axis=0), p[drawn], truth[drawn], weights, confidence)
        misses.append(not found.lower[0] <= truth.sum() <= found.upper[0])
    assert within_chance(misses, 1 - confidence)
    assert np.mean(misses) > 0.7 * (1 - confidence)
