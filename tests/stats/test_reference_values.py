"""Values that were computed in R on fixed simulated draws, and published ones."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import burstcal
from benchmarks.reference_studies import distorted
from burstcal import stats
from burstcal.stats import sample_size
from burstcal.stats.arrays import logit


def shown(text):
    """Equal to the digits of `text`."""
    return pytest.approx(float(text), abs=0.5001 * 10.0 ** Decimal(text).as_tuple().exponent)


@pytest.fixture(scope="module")
def plots(shared):
    return [
        pl.read_parquet(shared / f"reference/plots-{n}.parquet") for n in ("test", "calibration")
    ]


@pytest.mark.parametrize("pf", [1.0, 0.3])
def test_the_five_rules(shared, pf):
    draws = pl.read_parquet(shared / f"reference/bursts-s0.5-pf{pf}.parquet")
    y, logits = (
        draws["y"].to_numpy(),
        logit(0.3 * pf) - 8 / 9 + 8 / 9 * draws.select("^z.$").to_numpy(),
    )
    expected = pl.read_csv(shared / "reference/expected-slope-by-pf.csv", infer_schema=False)
    rows = expected.filter(
        pl.col("s").cast(float) == 0.5, pl.col("pf").cast(float) == pf
    ).to_dicts()
    assert len(rows) == 5
    for row in rows:
        pooled = (
            burstcal.run(
                logits, y, model="none", rule=row["rule"], image_prior=0.3 * pf, score_scale="logit"
            )
            if row["rule"] == "product"
            else None
        )
        values = stats.pool_sequences(logits, rule=row["rule"], image_prior=0.3 * pf, scale="logit")
        slope = stats.calibration_slope(y, values, scale="logit")
        assert (slope.value, slope.standard_error) == (shown(row["slope"]), shown(row["se"]))
        assert np.mean(1 / (1 + np.exp(-values))) == shown(row["mean_prediction"])
        if pooled:
            assert pooled.summary["metrics"]["slope"] == shown(row["slope"])
            assert pooled.probabilities["probability"].mean() == shown(row["mean_prediction"])


@pytest.mark.parametrize(("s", "value"), [(0.1, "0.12284"), (0.5, "0.48424"), (0.9, "0.88133")])
def test_shared_noise(shared, s, value):
    empty = pl.read_csv(shared / "reference/bursts-icc.csv").filter(s=s, y=0)
    assert stats.estimate_s(empty.select("^z.$").to_numpy()).value == shown(value)


@pytest.mark.parametrize(
    ("shape", "figures", "decisions"),
    [
        ("fitted", "0.159684 4.66048e-05 0.328679 0.159745", (9894, 6731, "13147.2")),
        ("overconfident", "0.168891 8.96226e-03 0.282315 0.159745", None),
        ("underconfident", "0.173408 1.36188e-02 0.317364 0.159745", (3951, 3217, "12694.6")),
        ("biased", "0.188529 2.87815e-02 0.484616 0.159745", (19054, 10279, "19384.6")),
        ("wavy", "0.164768 4.89139e-03 0.299138 0.160718", None),
    ],
)
def test_distorted_shapes_and_their_repairs(plots, shape, figures, decisions):
    (y, p), other = ((t["y"].to_numpy(), distorted(t["p_fit"].to_numpy(), shape)) for t in plots)
    platt, steps = (stats.fit_repair(*other, method=m)(p) for m in ("platt", "isotonic"))
    murphy = stats.murphy_decomposition(y, p)
    found = [murphy.brier, murphy.reliability, p.mean(), stats.brier(y, platt).value]
    assert found == list(map(shown, figures.split()))
    assert stats.auc(y, p).value == shown("0.812198")
    after = stats.murphy_decomposition(y, steps)
    assert (after.brier, after.reliability) == (shown("0.160211"), shown("2.59959e-04"))
    assert (stats.auc(y, steps).value, len(np.unique(steps))) == (shown("0.810988"), 32)
    if decisions:
        (row,) = stats.decision_table(y, p)
        assert (row.flagged, row.found, row.expected) == (*decisions[:2], shown(decisions[2]))


def test_murphy_and_ece(plots):
    y, fitted, true = (plots[0][name] for name in ("y", "p_fit", "p_true"))
    parts = stats.murphy_decomposition(y, fitted)
    assert [parts.resolution, parts.uncertainty, parts.binned_brier] == [
        *map(shown, ["0.058990", "0.21951", "0.16057"])
    ]
    for bins, ece, null in (
        (5, "0.004192", 0.0034),
        (10, "0.005686", 0.0047),
        (20, "0.008223", 0.0068),
    ):
        error = stats.calibration_error(y, true, bins=bins)
        assert (error.ece, error.null_median) == (shown(ece), pytest.approx(null, abs=3e-4))


@pytest.mark.parametrize(
    ("region", "figures"),
    [
        ("rarer", "-1.4055 1.0516 0.04384 0.00012 0.00008"),
        ("shallower", "-0.1888 0.5916 0.00874 0.00675 0.00017"),
    ],
)
def test_a_new_region(shared, region, figures):
    rows = pl.read_parquet(shared / f"reference/plots-region-{region}.parquet").select("y", "p_fit")
    fitted, (y, p) = rows.gather_every(2, 1), rows.gather_every(2)
    repairs = [stats.fit_repair(*fitted, method=m) for m in ("none", "intercept", "platt")]
    after = [stats.murphy_decomposition(y, repair(p)).reliability for repair in repairs]
    assert [repairs[1].intercept, repairs[2].slope, *after] == list(map(shown, figures.split()))


def test_published_corp_figures(shared):
    rows = pl.read_csv(next((shared / "data/niamey").glob("*.csv"))).filter(forecast="EMOS")
    parts = stats.corp_decomposition(rows["outcome"], rows["probability"])
    found = [parts.brier, parts.miscalibration, parts.discrimination, parts.uncertainty]
    assert found == list(map(shown, ["0.232", "0.0183", "0.0305", "0.244"]))


def test_rileys_criteria():
    arcsine = np.sin(np.pi / 2 * (np.arange(200_000) + 0.5) / 200_000) ** 2  # Beta(0.5, 0.5)
    assert sample_size.riley_slope(arcsine, width=0.2) == 1644
    assert sample_size.riley_observed_expected(prevalence=0.018, width=1) == pytest.approx(
        905, abs=1
    )
    assert sample_size.riley_auc(auc=0.8, prevalence=0.018, width=0.1) == 4252


def test_the_chance_of_a_good_recalibration(shared):
    for row in pl.read_csv(shared / "reference/expected-recalibration.csv").to_dicts():
        given = {
            "slope": row["raw_slope"],
            "spread": {1: 3.414, 0.3: 2.169}[row["pf"]],
            "tolerance": 0.1,
        }
        assert sample_size.chance_within(row["labels"], **given) == pytest.approx(
            row["predicted_share"], abs=3e-4
        )
