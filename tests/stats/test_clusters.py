"""The null of the ECE, and every interval, where rows err together."""

import numpy as np
import polars as pl
import pytest
from surveys import within_chance

import burstcal
from burstcal import stats
from burstcal.stats.arrays import expit, logit


def repeated(random, slope=1.0):
    p = random.random(200)
    y = random.random(200) < expit(slope * logit(p))
    return np.repeat(y, 20), np.repeat(p, 20), np.repeat(np.arange(200), 20)


def at_sites(random, sites=20, slope=1.0, shared=0.3):
    """Each row is calibrated, and a share of a site's rows take one draw between them."""
    site = np.repeat(np.arange(sites), 2000 // sites)
    p, together = random.random(len(site)), random.random(len(site)) < shared
    draw = np.where(together, random.random(sites)[site], random.random(len(site)))
    return draw < expit(slope * logit(p)), p, site


def alarms(make, seeds, *, clustered=True):
    found = []
    for seed in range(seeds):
        y, p, clusters = make(np.random.default_rng(seed))
        error = stats.calibration_error(y, p, clusters=clusters if clustered else None, draws=200)
        found.append(error.ece > error.null_95)
    return found


@pytest.mark.parametrize(
    "make",
    [
        repeated,
        at_sites,
        lambda random: at_sites(random, sites=5),
        lambda random: at_sites(random, shared=0),
    ],
    ids=["bursts", "sites", "five sites", "nothing shared"],
)
def test_calibrated_clusters_exceed_the_null_one_time_in_twenty(make):
    assert within_chance(alarms(make, 200))


def test_the_null_for_independent_rows_would_not_do():
    assert np.mean(alarms(repeated, 20, clustered=False)) > 0.9
    assert np.mean(alarms(at_sites, 50, clustered=False)) > 0.2


@pytest.mark.parametrize(
    "make",
    [lambda random: repeated(random, slope=0.3), lambda random: at_sites(random, slope=0.5)],
    ids=["bursts", "sites"],
)
def test_overconfident_clusters_are_still_caught(make):
    assert np.mean(alarms(make, 60)) > 0.85


def test_repeating_rows_leaves_the_null_about_as_it_was():
    y, p, burst = repeated(np.random.default_rng(0))
    alone = stats.calibration_error(y[::20], p[::20])
    assert stats.calibration_error(y, p, clusters=burst).null_95 == pytest.approx(
        alone.null_95, rel=0.15
    )
    each_its_own = stats.calibration_error(y[::20], p[::20], clusters=burst[::20])
    assert each_its_own.null_95 == alone.null_95


def test_check_passes_calibrated_bursts():
    y, p, burst = repeated(np.random.default_rng(0))
    table = pl.DataFrame({"p": p, "y": y, "burst": burst})
    found = burstcal.check(table, probability="p", outcome="y", cluster="burst").summary
    assert found["verdict"]["Can I use these numbers?"][0].startswith("Yes")
    assert "clustered by burst" in found["methods"]


def test_the_interval_of_the_level_covers_with_four_sites():
    misses = []
    for seed in range(400):
        y, p, site = at_sites(np.random.default_rng(seed), sites=4)
        misses.append(not stats.calibration_in_the_large(y, p, clusters=site).covers(0))
    assert within_chance(misses)


def test_holdout_by_site_gives_the_intervals_of_check_by_site(survey, tmp_path):
    result = burstcal.run(survey.scores_path, survey.labels_path, tmp_path, holdout="site")
    held = pl.read_csv(tmp_path / "held_out.csv").join(result.sequences, "sequence")
    checked = burstcal.check(held, probability="probability", outcome="label", cluster="site")
    for name in ("slope_lower", "in_the_large_upper", "auc_lower", "log_loss_upper", "ece_null_95"):
        expected = checked.summary["metrics"][name]
        assert result.summary["metrics"][name] == pytest.approx(expected, rel=1e-4), name
    assert "clustered by site" in result.summary["methods"]


def answer(**table):
    by = "group" if "group" in table else None
    found = burstcal.check(pl.DataFrame(table), probability="p", outcome="y", by=by).summary
    return found["metrics"]["calibration"], found["verdict"]["Can I use these numbers?"]


def test_check_says_no_to_the_rows_that_a_model_was_fitted_on():
    random = np.random.default_rng(0)
    p = random.random(3000)
    y = random.random(3000) < p
    assert answer(p=p, y=y)[1][0].startswith("Yes")
    judged, lines = answer(p=stats.fit_repair(y, p, method="platt")(p), y=y)
    assert (judged, lines[0][:3], "training data" in lines[1]) == ("holds", "No.", True)


def test_check_gives_no_plain_yes_where_groups_are_off_in_opposite_ways():
    random = np.random.default_rng(0)
    p, north = random.random(4000), np.arange(4000) < 2000
    y = random.random(4000) < expit(logit(p) + np.where(north, 0.5, -0.5))
    judged, lines = answer(p=p, y=y, group=np.where(north, "north", "south"))
    assert (judged, lines[0][:9], "north, south" in lines[0]) == ("holds", "With care", True)
