import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn import isotonic, metrics

from burstcal import InputError, stats
from burstcal.stats.arrays import expit, logit

ESTIMATES = (
    stats.brier,
    stats.log_loss,
    stats.auc,
    stats.calibration_slope,
    stats.calibration_in_the_large,
)
seeds = st.integers(0, 10**6)


def rows(seed, size=300):
    """Overconfident probabilities with ties."""
    random = np.random.default_rng(seed)
    logits = random.normal(-0.5, 1.5, size).round(1)
    return (random.random(size) < expit(0.7 * logits)).astype(float), expit(logits)


def test_agrees_with_scikit_learn():
    (y, p), w = rows(1), np.random.default_rng(2).uniform(1, 4, 300)
    pairs = {
        stats.brier: metrics.brier_score_loss,
        stats.log_loss: metrics.log_loss,
        stats.auc: metrics.roc_auc_score,
    }
    for ours, theirs in pairs.items():
        assert ours(y, p, w).value == pytest.approx(theirs(y, p, sample_weight=w), abs=1e-12)
    fitted = isotonic.IsotonicRegression().fit(p, y, w).predict(p)
    assert stats.fit_repair(y, p, w, method="isotonic")(p) == pytest.approx(fitted)


def test_agrees_with_statsmodels():
    (y, p), groups, family = rows(3), np.arange(300) // 4, sm.families.Binomial()
    model = sm.GLM(y, sm.add_constant(logit(p)), family)
    slope, plain = stats.calibration_slope(y, p), model.fit()
    assert (slope.value, slope.standard_error) == pytest.approx(
        (plain.params[1], plain.bse[1]), rel=1e-5
    )
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[1]
    assert stats.calibration_slope(y, p, clusters=groups).standard_error == pytest.approx(
        clustered, rel=0.01
    )
    shift = sm.GLM(y, np.ones(300), family, offset=logit(p)).fit()
    assert stats.calibration_in_the_large(y, p).value == pytest.approx(shift.params[0], rel=1e-6)


@given(seeds, st.integers(1, 40))
def test_the_decompositions_close(seed, bins):
    murphy, corp = (
        stats.murphy_decomposition(*rows(seed), bins=bins),
        stats.corp_decomposition(*rows(seed)),
    )
    assert murphy.reliability - murphy.resolution + murphy.uncertainty == pytest.approx(
        murphy.binned_brier, abs=1e-12
    )
    assert corp.miscalibration - corp.discrimination + corp.uncertainty == pytest.approx(
        corp.brier, abs=1e-12
    )
    assert min(corp.miscalibration, corp.discrimination) >= -1e-12


@given(seeds, st.floats(0.2, 5))
def test_an_increasing_map_leaves_auc_and_the_isotonic_fit_alone(seed, power):
    y, p = rows(seed)
    assert stats.auc(y, p**power).value == pytest.approx(stats.auc(y, p).value, abs=1e-12)
    fits = [stats.fit_repair(y, each, method="isotonic")(each) for each in (p, p**power)]
    assert fits[0] == pytest.approx(fits[1], abs=1e-12)


@given(seeds)
def test_whole_weights_equal_repeated_rows(seed):
    (y, p), w = rows(seed), np.random.default_rng(seed).integers(0, 4, 300)
    repeated = np.repeat(y, w), np.repeat(p, w)
    for estimate in ESTIMATES:
        assert estimate(y, p, w).value == pytest.approx(estimate(*repeated).value, abs=1e-7)
    for parts in (stats.murphy_decomposition, stats.corp_decomposition):
        assert vars(parts(y, p, w)) == pytest.approx(vars(parts(*repeated)))
    assert stats.calibration_error(y, p, w, draws=2).ece == pytest.approx(
        stats.calibration_error(*repeated, draws=2).ece
    )
    for method in ("intercept", "platt", "isotonic"):
        assert stats.fit_repair(y, p, w, method=method)(p) == pytest.approx(
            stats.fit_repair(*repeated, method=method)(p)
        )


def calibrated(random, size):
    p = expit(random.normal(-0.5, 1.5, size))
    return (random.random(size) < p).astype(float), p


@pytest.mark.parametrize("design", ["plain", "clustered", "weighted"])
def test_each_interval_covers(design):
    random, draws = np.random.default_rng(4), 400
    everyone = calibrated(random, 1_000_000)
    truths, hits = [*(each(*everyone).value for each in ESTIMATES[:3]), 1, 0], np.zeros(5)
    for _ in range(draws):
        (y, p), w, clusters = calibrated(random, 500), None, None
        if design == "clustered":
            y, p, clusters = (np.repeat(each, 3) for each in (y, p, np.arange(500)))
        if design == "weighted":
            kept = (y == 1) | (random.random(500) < 0.5)
            y, p, w = y[kept], p[kept], 2 - y[kept]
        hits += [
            each(y, p, w, clusters=clusters).covers(t)
            for each, t in zip(ESTIMATES, truths, strict=True)
        ]
    # Sampling by outcome fixes no count here, so the intervals should not be far too wide either.
    assert (hits / draws >= 0.95 - 3 * np.sqrt(0.05 * 0.95 / draws)).all()
    assert (hits < draws).all()


def test_the_null_rejects_one_in_twenty_and_finds_a_fault():
    random = np.random.default_rng(5)
    errors = [stats.calibration_error(*calibrated(random, 300), seed=seed) for seed in range(400)]
    assert 0.02 <= np.mean([each.ece > each.null_95 for each in errors]) <= 0.08
    assert (
        np.mean([(e.null_lower <= e.observed) & (e.observed <= e.null_upper) for e in errors])
        >= 0.94
    )
    assert stats.calibration_error(*rows(6, 5000)).percentile == 100


def test_what_cannot_be_estimated_says_so():
    assert "every outcome is the same" in stats.auc([1, 1], [0.2, 0.7]).note
    assert "every probability is the same" in stats.calibration_slope([0, 1], [0.4, 0.4]).note
    assert "separate" in stats.calibration_slope([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9]).note
    assert "infinite" in stats.log_loss([1], [0.0]).note
    assert "cut off" in stats.estimate_s([[-np.inf, -np.inf], [-np.inf, 1.0]]).note
    assert stats.calibration_error([0, 1, 1], [0.2, 0.6, 0.9]).bins == 3


def test_separation_gives_a_finite_flagged_repair():
    repair = stats.fit_repair([0, 0, 1, 1], [0.0, 0.2, 0.8, 1.0])
    assert repair.separated
    assert 0 < repair([0.0])[0] < repair([1.0])[0] < 1


@pytest.mark.parametrize(
    "given", [([], []), ([0, 1], [0.5]), ([2], [0.5]), ([1], [1.5]), ([1], [np.nan])]
)
def test_bad_arrays_are_refused(given):
    with pytest.raises(InputError):
        stats.brier(*given)
