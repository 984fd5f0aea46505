"""The engine of `estimate`, on arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveys import within_chance

from burstcal.posterior.plausible import Chances, Sequences, plausible_surveys
from burstcal.results.estimate.activity import BINS, Curves, time_of_day
from burstcal.results.estimate.contrasts import GroupRate, contrast
from burstcal.results.estimate.events import independent
from burstcal.results.estimate.intervals import interval, resampled_interval


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-50, 200))), st.floats(0, 300))
def test_events_are_counted_from_the_last_one_kept(records, minutes):
    records, last, kept = sorted(records), {}, []
    for group, minute in records:
        kept.append(group not in last or 60 * (minute - last[group]) >= 60 * minutes)
        last |= {group: minute} if kept[-1] else {}
    group, minute = np.array(records, dtype=int).reshape(-1, 2).T
    assert independent(group, 60 * minute, minutes).tolist() == kept


@pytest.mark.parametrize(
    ("sites", "spread", "paired"), [(4, 0.5, False), (15, 1.2, False), (8, 1, True)]
)
def test_a_contrast_covers_the_ratio_over_all_possible_sites(sites, spread, paired):
    random, misses, widths = np.random.default_rng(sites), [], []
    inside = np.ones((2, sites)) if paired else np.repeat(np.eye(2), sites, axis=1)
    for _ in range(150):
        days = inside * random.uniform(20, 60, inside.shape)
        counts = random.poisson(days * random.lognormal(-2, spread, days.shape[1]) * [[2], [1]])
        rates = [GroupRate.of(np.tile(c, (200, 1)), d) for c, d in zip(counts, days, strict=True)]
        _, lower, upper = contrast(*rates, random)
        misses.append(not lower <= 2 <= upper)
        widths.append(upper / lower)
    assert within_chance(misses)
    assert np.median(widths) < (4 if paired else 15)


def test_a_class_that_is_never_likely_may_yet_be_one_that_the_classifier_misses():
    size = 2000
    rows = np.arange(size)
    sequences = Sequences(rows // 200, 4000 * rows, rows >= 0, rows >= 100, 10)

    def drawn(finds, usual_misses):
        seen = rows[:finds], np.ones(finds), np.ones(finds, dtype=bool)
        chances = Chances("hyena", *seen, np.zeros(10), 1.0, usual_misses, *[None] * 4)
        (records,) = plausible_surveys(sequences, chances, 2000, 0)
        assert not np.isin(records.row, rows[finds:100]).any(), "labels stay as they were given"
        return interval(records.counts - finds).tolist()

    assert drawn(0, usual_misses=0) == [0, 0, 0]
    (median, lower, upper), tried = drawn(0, usual_misses=20), drawn(30, usual_misses=20)
    assert (median <= 1, lower, upper > 15) == (True, 0, True)
    assert tried[2] <= 3


def test_a_group_with_no_events_bounds_the_ratio_on_one_side():
    some = GroupRate.of(np.tile([9, 10, 11, 0, 0, 0], (200, 1)), np.repeat([30.0, 0], 3))
    none = GroupRate.of(np.zeros((200, 6)), np.repeat([0, 30.0], 3))
    ratio, lower, upper = contrast(none, some, np.random.default_rng(0))
    assert (ratio, lower, 0.1 < upper < 1) == (0, 0, True)
    assert np.isnan(contrast(none, none, np.random.default_rng(0))).all()


def test_an_overlap_s_interval_covers_that_of_the_true_curves():
    random, misses = np.random.default_rng(0), []
    angles = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    curves = [np.exp(1.5 * np.cos(angles - peak)) for peak in (0, 1.5)]
    truth = np.minimum(*(each / each.sum() for each in curves)).sum()
    for _ in range(60):
        seconds = (random.vonmises([[0], [1.5]], 1.5, (2, 80)) * 43_200 / np.pi).astype(int)
        counts = [np.bincount(time_of_day(each), minlength=BINS)[None] for each in seconds]
        found = Curves.overlap(*map(Curves.of, counts))
        again = Curves.overlap(*(Curves.of(random.poisson(each, (200, BINS))) for each in counts))
        _, lower, upper = resampled_interval(found, again)
        misses.append(not lower <= truth <= upper)
    assert within_chance(misses)
