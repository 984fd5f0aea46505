"""The statistics behind the survey's tables, on arrays. All data are simulated."""

from datetime import UTC, date, datetime

import numpy as np
import pytest
from astral import Observer, sun
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess
from surveys import within_chance

from burstcal import InputError
from burstcal.posterior.plausible import interval
from burstcal.results.estimate.curves import BINS, Curves, time_of_day
from burstcal.results.estimate.events import independent
from burstcal.results.estimate.group_model import fit_groups
from burstcal.results.estimate.intervals import mixture_interval, resampled_interval
from burstcal.results.estimate.period import Period
from burstcal.results.estimate.ratios import rate_ratio
from burstcal.results.estimate.single_season import Histories, pooled_fit
from burstcal.results.estimate.sun import sun_hours


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-50, 200))), st.floats(0, 300))
def test_events_are_counted_from_the_last_one_kept(records, minutes):
    records, last, kept = sorted(records), {}, []
    for group, minute in records:
        kept.append(group not in last or 60 * (minute - last[group]) >= 60 * minutes)
        last |= {group: minute} if kept[-1] else {}
    group, minute = np.array(records, dtype=int).reshape(-1, 2).T
    assert independent(group, 60 * minute, minutes).tolist() == kept


def ratio_of(events, days):
    totals = events.sum(axis=1).astype(float)
    return rate_ratio(totals, totals[None], events[None], days)


@pytest.mark.parametrize(
    ("sites", "level", "spread", "paired", "widest"),
    [
        (4, -2, 0.5, False, 20),
        (15, -2, 1.2, False, 15),
        (50, -5.5, 1, False, 9),
        (8, -2, 1, True, 4),
    ],
)
def test_a_ratio_s_interval_covers_that_of_all_possible_sites(sites, level, spread, paired, widest):
    random, misses, widths = np.random.default_rng(sites), [], []
    inside = np.ones((2, sites)) if paired else np.repeat(np.eye(2), sites, axis=1)
    for _ in range(400):
        days = inside * random.uniform(20, 60, inside.shape)
        rates = random.lognormal(level, spread, days.shape[1]) * [[2], [1]]
        _, lower, upper = ratio_of(random.poisson(days * rates), days)
        misses.append(not lower <= 2 <= upper)
        widths.append(upper / max(lower, 1e-9))
    assert within_chance(misses)
    assert np.median(widths) < widest


def test_even_counts_at_many_sites_get_jeffreys_interval():
    inside = np.repeat(np.eye(2), 2000, axis=1)
    events = inside * (np.arange(4000) % 2000 < [[40], [25]])
    share = stats.beta.ppf([0.025, 0.975], 40.5, 25.5)
    expected = [40 / 25 * 2, *(2 * share / (1 - share))]
    assert ratio_of(events, inside * [[10], [20]]) == pytest.approx(expected, rel=0.02)


def test_a_group_with_no_events_bounds_the_ratio_on_one_side():
    days = np.repeat(30 * np.eye(2), 3, axis=1)
    ratio, lower, upper = ratio_of(np.array([[0] * 6, [0, 0, 0, 9, 10, 11]]), days)
    assert (ratio, lower, 0.05 < upper < 1) == (0, 0, True)


def histories(random, sites, occupancy, detection):
    occasions = random.integers(3, 12, sites)
    return random.binomial(occasions, detection) * (random.random(sites) < occupancy), occasions


@pytest.mark.parametrize(("occupancy", "detection"), [(0.5, 0.3), (0.7, 0.08), (0.15, 0.6)])
def test_occupancy_is_the_maximum_of_the_likelihood_with_wald_s_interval(occupancy, detection):
    found, occasions = histories(np.random.default_rng(1), 120, occupancy, detection)

    def loss(logits):
        psi, p = special.expit(logits)
        there = psi * p**found * (1 - p) ** (occasions - found)
        return -np.log(there + (1 - psi) * (found == 0)).sum()

    best = optimize.minimize(loss, [0, 0]).x
    error = np.sqrt(np.linalg.inv(approx_hess(best, loss))[0, 0])
    expected = special.expit([*(best[0] + 1.96 * error * np.array([0, -1, 1])), best[1]])
    assert pooled_fit(Histories.of(found[None], occasions)) == pytest.approx(expected, abs=2e-4)


def test_occupancy_s_interval_covers_the_truth():
    random = np.random.default_rng(0)
    drawn = (histories(random, 60, 0.5, 0.25) for _ in range(200))
    fits = [pooled_fit(Histories.of(found[None], occasions)) for found, occasions in drawn]
    assert within_chance([not lower <= 0.5 <= upper for _, lower, upper, _ in fits])


def test_occupancy_at_its_edges():
    occasions = np.full(20, 6)
    everywhere = pooled_fit(Histories.of(np.full((1, 20), 3), occasions))
    assert everywhere == pytest.approx([1, 0.025 ** (1 / 20), 1, 0.5], abs=1e-6)
    for sparse in ([1] * 10 + [0] * 10, [5, 5] + [0] * 18, [0] * 20):
        assert np.isnan(pooled_fit(Histories.of(np.array([sparse]), occasions))).all()


def test_pooling_adds_the_spread_between_surveys_to_that_within():
    means = 3 * special.ndtri((np.arange(400) + 0.5) / 400)
    assert mixture_interval(means, np.full(400, 4.0)) == pytest.approx([-9.8, 9.8], abs=0.02)


@pytest.mark.parametrize("place", [(-12.9, 34.0), (57.0, -4.0), (-41.0, 174.0), (40.0, -120.0)])
@pytest.mark.parametrize("day", [date(2024, 6, 21), date(2023, 11, 3)])
def test_the_sun_rises_at_six_and_sets_at_eighteen(place, day):
    times = [event(Observer(*place), day, UTC) for event in (sun.sunrise, sun.noon, sun.sunset)]
    seconds = np.array([int(each.timestamp()) for each in times])
    assert sun_hours(seconds, *np.repeat([place], 3, axis=0).T) == pytest.approx(
        [6, 12, 18], abs=0.04
    )


def test_there_is_no_sun_time_under_the_midnight_sun():
    noon = np.array([int(datetime(2024, 6, 21, 12, tzinfo=UTC).timestamp())])
    assert np.isnan(sun_hours(noon, np.array([78.0]), np.array([15.0]))).all()


@pytest.mark.parametrize("with_boxes", [True, False])
def test_the_interval_of_a_group_size_holds(with_boxes):
    random, misses, widths = np.random.default_rng(0), [], []
    for _ in range(20):
        column, further = np.arange(900) % 3, np.array([0.1, 0.6, 2.0])
        count = 1 + random.poisson(further[column] * random.gamma(3, 1 / 3, 900))
        boxes = 1 + random.binomial(count - 1, 0.8 if with_boxes else 0)
        usual = 0.8 * further if with_boxes else None
        for k, model in enumerate(fit_groups(column[:90], count[:90], boxes[:90], usual)):
            own = np.tile(boxes[column == k], 100)
            survey, site = np.divmod(np.arange(len(own)), 300)
            drawn = model.draw(survey, site % 30, own, np.ones_like(own), random)
            _, lower, upper = interval(drawn.reshape(100, -1).mean(axis=1))
            misses.append(not lower <= count[column == k].mean() <= upper)
            widths.append(upper / lower)
    assert within_chance(misses)
    assert np.median(widths) < 1.4 if with_boxes else 1.4 < np.median(widths) < 2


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


@pytest.mark.parametrize("dates", [("03/04/2024", None), ("2024-02-30", None), ("2024", "2023")])
def test_a_date_that_is_ambiguous_or_impossible_is_refused(dates):
    with pytest.raises(InputError):
        Period.of(*dates)


def test_occupancy_is_that_of_unmarked():
    """From `occu(~1 ~1)`, `backTransform` and `confint` of unmarked 1.5.1."""
    site = np.arange(30)
    found = np.array([0, 0, 1, 3, 0, 2, 1, 0, 0, 4, 1])[site % 11]
    fitted = pooled_fit(Histories.of(found[None], 4 + site % 7))
    assert fitted == pytest.approx([0.6735191, 0.3996563, 0.8647350, 0.2221363], abs=1e-4)
