"""The studies behind the methods, by fresh simulation, beside values computed elsewhere in R."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.replay import DATA, show
from burstcal import stats
from burstcal.options import Generator
from burstcal.report.figures import draw_series, new_axes
from burstcal.stats.arrays import expit, logit
from burstcal.stats.bursts import RULES
from burstcal.stats.logistic import fit_logistic, with_intercept
from burstcal.survey.simulator import draw_bursts

SHAPES = {
    "fitted": 0.159684,
    "overconfident": 0.168891,
    "underconfident": 0.173408,
    "biased": 0.188529,
    "wavy": 0.164768,
}


def distorted(p, shape):
    x, base = logit(p), logit(0.3285)
    logits = {
        "overconfident": 1.9 * x,
        "underconfident": base + 0.45 * (x - base),
        "biased": x + 0.9,
        "wavy": x + 0.8 * np.sin(x),
    }
    return expit(logits[shape]) if shape in logits else p


def bursts(random, size, s, pf):
    drawn = draw_bursts(Generator(sequences=size, s=s, pf=pf), random)
    return drawn.truth[:, 0].astype(float), drawn.logits.reshape(size, -1)


def plots(random, size, intercept=-1.0, first=1.3):
    """Outcomes, and the probabilities of a model that is right where nothing is changed."""
    x1, x2 = random.normal(size=(2, size))
    y = random.random(size) < expit(intercept + first * x1 + 0.7 * x2)
    return y.astype(float), expit(-1 + 1.3 * x1 + 0.7 * x2)


def repeated(study, expected, repeats):
    """Rows for figures that a study returns in the order of `expected`."""
    found = np.array([study() for _ in range(repeats)])
    return [
        {
            "figure": name,
            "ours": ours,
            "error of ours": spread / np.sqrt(repeats),
            "expected": value,
            "error of one draw": spread,
        }
        for (name, value), ours, spread in zip(
            expected.items(), found.mean(0), found.std(0, ddof=1), strict=True
        )
    ]


def slopes(random, expected):
    rows = []
    for s, pf in expected.select("s", "pf").unique(maintain_order=True).rows():
        y, logits = bursts(random, 50_000, s, pf)
        for rule in RULES:
            pooled = stats.pool_sequences(logits, rule=rule, image_prior=0.3 * pf, scale="logit")
            slope = stats.calibration_slope(y, pooled, scale="logit")
            rows.append(
                {"s": s, "pf": pf, "rule": rule, "ours": slope.value, "error": slope.standard_error}
            )
    table = pl.DataFrame(rows).join(
        expected.select("s", "pf", "rule", expected="slope"),
        ["s", "pf", "rule"],
        how="left",
        maintain_order="left",
    )
    return table.with_columns(z=(pl.col("ours") - pl.col("expected")) / pl.col("error") / 2**0.5)


def crossings(by_s, by_pf):
    cases = [
        (f"pf for mean_logit at s = {s}", by_pf.filter(s=s, rule="mean_logit"), "pf", pf)
        for s, pf in ((0.1, 0.31), (0.5, 0.64), (0.9, 0.93))
    ]
    for name, rows, axis, expected in [
        *cases,
        ("s for noisy_or", by_s.filter(rule="noisy_or"), "s", 0.35),
    ]:
        rows = rows.sort("ours")
        low, at, high = (
            np.interp(1, rows["ours"] + side * rows["error"], rows[axis]) for side in (1, 0, -1)
        )
        yield {"slope 1 at": name, "ours": at, "error": abs(high - low) / 2, "expected": expected}


def image_platt(random):
    drawn = draw_bursts(Generator(sequences=20_000), random)
    y, z = drawn.shown[:, 0], drawn.raw[:, 0]
    naive, clustered = (
        stats.calibration_slope(y, z, clusters=c, scale="logit") for c in (None, drawn.sequence)
    )
    return (
        naive.value,
        stats.fit_repair(y, expit(z)).intercept,
        naive.standard_error,
        clustered.standard_error,
    )


def shared_noise(random):
    return [
        stats.estimate_s(x[y == 0]).value
        for y, x in (bursts(random, 300, s, 1) for s in (0.1, 0.5, 0.9))
    ]


def ece_by_bins(random):
    y, p = plots(random, 40_000)
    return [stats.calibration_error(y, p, bins=bins, draws=1).ece for bins in (5, 10, 20)]


def shapes(random):
    y, p = plots(random, 40_000)
    return [stats.brier(y, distorted(p, shape)).value for shape in SHAPES]


def repair_costs(random):
    y, p = plots(random, 40_000)
    for shape in ("wavy", "overconfident"):
        test = distorted(p, shape)
        for size in (50, 100, 250, 1000, 2500, 10_000):
            fits = [(a, distorted(b, shape)) for a, b in (plots(random, size) for _ in range(40))]
            for method in ("none", "platt", "isotonic"):
                scores = [
                    np.mean((stats.fit_repair(*fit, method=method)(test) - y) ** 2) for fit in fits
                ]
                yield {
                    "shape": shape,
                    "rows": size,
                    "model": method,
                    "Brier": np.mean(scores),
                    "error": np.std(scores) / 40**0.5,
                }


def new_region(random, **change):
    fitted, (y, p) = plots(random, 10_000, **change), plots(random, 10_000, **change)
    repairs = [stats.fit_repair(*fitted, method=each) for each in ("none", "intercept", "platt")]
    return [
        repairs[1].intercept,
        repairs[2].slope,
        *(stats.murphy_decomposition(y, each(p)).reliability for each in repairs),
    ]


def overfitted(random):
    x = random.normal(size=(20_400, 42))
    y = (random.random(len(x)) < expit(-1 + 1.3 * x[:, 0] + 0.7 * x[:, 1])).astype(float)
    design = np.column_stack([np.ones(len(x)), x])
    p = expit(design @ fit_logistic(design[:400], y[:400], np.ones(400)))
    return [
        stats.murphy_decomposition(y[rows], p[rows]).reliability
        for rows in (slice(400), slice(400, None))
    ]


def recalibration(random, expected):
    for pf, size, share in expected.select("pf", "labels", "share_within_10pct").rows():
        y, logits = bursts(random, 200_000, 0.5, pf)
        raw = stats.calibration_slope(y, logits.mean(axis=1), scale="logit").value
        draws = (bursts(random, size, 0.5, pf) for _ in range(1000))
        fitted = [
            fit_logistic(with_intercept(x.mean(axis=1)), y, np.ones(size))[1] for y, x in draws
        ]
        ours = np.mean(np.abs(raw / np.array(fitted) - 1) <= 0.1)
        yield {
            "pf": pf,
            "labels": size,
            "ours": ours,
            "error": np.sqrt(ours * (1 - ours) / 1000),
            "expected": share,
        }


def draw(path, table, x, y, by, labels, guide=None, **settings):
    figure, axes = new_axes(*labels, width=5.5)
    draw_series(axes, table, pl.col(x), pl.col(y), by)
    if guide is not None:
        axes.axhline(guide, color="#555555", linestyle="--", linewidth=0.8)
    axes.set(**settings)
    figure.savefig(path, dpi=110, bbox_inches="tight")


def burst_studies(random, reference, output):
    by_s, by_pf = (
        slopes(random, pl.read_csv(reference / f"expected-slope-by-{n}.csv")) for n in ("s", "pf")
    )
    show("Slope by s", by_s)
    show("Slope by pf", by_pf)
    show("Crossings", list(crossings(by_s, by_pf)))
    draw(
        output / "slope-by-s.png",
        by_s,
        "s",
        "ours",
        "rule",
        ("Shared noise s (pf = 1)", "Calibration slope"),
        1,
    )
    means = by_pf.filter(rule="mean_logit").with_columns(line=pl.format("s = {}", "s"))
    draw(
        output / "slope-by-pf.png",
        means,
        "pf",
        "ours",
        "line",
        ("Chance pf that an image catches the animal", "Slope of mean_logit"),
        1,
    )
    expected = {
        "slope": 0.889,
        "intercept": -1.736,
        "naive error": 0.0063,
        "clustered error": 0.011,
    }
    show("Platt scaling of images", repeated(lambda: image_platt(random), expected, 20), 4)
    expected = {"s = 0.1": 0.12284, "s = 0.5": 0.48424, "s = 0.9": 0.88133}
    show("Estimated s", repeated(lambda: shared_noise(random), expected, 100))
    sweep = pl.DataFrame(
        recalibration(random, pl.read_csv(reference / "expected-recalibration.csv"))
    )
    show("Share of recalibrations within 10% of slope 1", sweep)
    sweep = sweep.with_columns(line=pl.format("pf = {}", "pf"))
    draw(
        output / "recalibration.png",
        sweep,
        "labels",
        "ours",
        "line",
        ("Labels", "Share within 10% of slope 1"),
        xscale="log",
    )


def column_studies(random, output):
    expected = {"5 bins": 0.0034, "10 bins": 0.0047, "20 bins": 0.0068}
    show("ECE of true probabilities", repeated(lambda: ece_by_bins(random), expected, 30), 4)
    show("Brier of the distorted shapes", repeated(lambda: shapes(random), SHAPES, 30), 4)
    y, p = plots(random, 40_000)
    errors = {shape: stats.calibration_error(y, distorted(p, shape), draws=1) for shape in SHAPES}
    bins = pl.concat(
        pl.DataFrame({"shape": n, "x": e.predicted, "y": e.observed}) for n, e in errors.items()
    )
    draw(output / "shapes.png", bins, "x", "y", "shape", ("Predicted probability", "Observed rate"))
    costs = pl.DataFrame(repair_costs(random))
    expected = (
        "wavy at 50 rows: none 0.165, Platt 0.169, isotonic 0.177; isotonic overtakes near "
        "2,500, but never on overconfident"
    )
    show(f"What a repair costs. Expected: {expected}", costs, 4)
    draw(
        output / "repair-cost.png",
        costs.filter(shape="wavy"),
        "rows",
        "Brier",
        "model",
        ("Calibration rows", "Held-out Brier score"),
        xscale="log",
    )
    names = ("shift", "Platt slope", "reliability: raw", "after a shift", "after Platt")
    for title, change, values in (
        ("rarer", {"intercept": -2.4}, (-1.4055, 1.0516, 0.04384, 0.00012, 0.00008)),
        ("shallower", {"first": 0.6}, (-0.1888, 0.5916, 0.00874, 0.00675, 0.00017)),
    ):
        expected = dict(zip(names, values, strict=True))
        show(
            f"A new region: {title}",
            repeated(lambda c=change: new_region(random, **c), expected, 30),
            5,
        )
    expected = {"in sample": 0.0023, "held out": 0.0138}
    show(
        "Reliability of an overfitted model", repeated(lambda: overfitted(random), expected, 30), 4
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--reference",
        type=Path,
        default=DATA.parent / "reference",
        help="folder of the expected tables",
    )
    parser.add_argument(
        "--output", type=Path, default=Path("build/studies"), help="folder for the figures"
    )
    options, random = parser.parse_args(), np.random.default_rng(1)
    options.output.mkdir(parents=True, exist_ok=True)
    burst_studies(random, options.reference, options.output)
    column_studies(random, options.output)


if __name__ == "__main__":
    main()
