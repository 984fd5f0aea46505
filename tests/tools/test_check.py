import json

import numpy as np
import polars as pl
import pytest

import burstcal
from burstcal import stats
from burstcal.stats.arrays import expit

COLUMNS = {"probability": "p", "outcome": "y"}


def table(size=4000, slope=1.0, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(-0.5, 1.5, size)
    return pl.DataFrame(
        {"p": expit(x), "y": (random.random(size) < expit(shift + slope * x)).astype(int)}
    )


def said(rows, **options):
    return " ".join(burstcal.check(rows, **COLUMNS, **options).warnings)


def test_the_command_repairs_on_calibration_rows(cli, tmp_path):
    rows, other = table(slope=0.5).with_columns(id=pl.lit("007"), x=-1.5), table(slope=0.5, seed=1)
    rows.write_csv(tmp_path / "t.csv")
    other.write_csv(tmp_path / "c.csv")
    flags = ["--probability", "p", "--outcome", "y", "--repair", "platt", "--threshold", 0.2]
    done = cli(
        "check",
        tmp_path / "t.csv",
        *flags,
        "--calibration",
        tmp_path / "c.csv",
        "-o",
        tmp_path / "out",
    )
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert "Not as they are" in done.out
    assert (
        summary["metrics"].keys()
        == summary["repaired"].keys()
        > {"n", "ece", "reliability", "resolution", "in_the_large"}
    )
    assert summary["tables"]["decision_table"][0]["flagged"] == (rows["p"] >= 0.2).sum()
    written = pl.read_csv(tmp_path / "out/repaired.csv", schema_overrides={"id": str})
    assert written.drop("repaired").equals(rows)
    assert written["repaired"].to_numpy() == pytest.approx(
        stats.fit_repair(other["y"], other["p"])(rows["p"])
    )


def test_the_order_of_rows_changes_nothing():
    rows = table(600, slope=0.5).with_columns(pl.col("p").round(2))
    first, second = (
        burstcal.check(each, **COLUMNS, repair="auto").summary for each in (rows, rows.reverse())
    )
    assert first == second


@pytest.mark.parametrize(
    ("rows", "method"),
    [(table(200), "none"), (table(shift=1), "intercept"), (table(slope=0.4), "platt")],
)
def test_auto_picks_by_held_out_score(rows, method):
    assert burstcal.check(rows, **COLUMNS, repair="auto").summary["repair"]["method"] == method


def test_a_repair_on_few_rows_does_harm():
    curve = (
        burstcal.check(table(slope=0.7), **COLUMNS, repair="platt")
        .tables["repair_curve"]
        .filter(model="platt")
    )
    assert curve["gain"][0] < 0 < curve["gain"][-1]


def test_each_warning_comes_only_where_it_applies():
    rows = table(slope=0.6)
    assert said(rows) == said(table()) == ""
    assert "own training data" in said(
        rows.with_columns(p=stats.fit_repair(rows["y"], rows["p"])(rows["p"]))
    )
    assert "too wide" in said(table(100))
    assert "no repair can mend" in said(table(slope=-1))
    assert "cost AUC" in said(rows, repair="isotonic", calibration=table(300, seed=1))
    groups = pl.concat(
        [table(shift=-1.4).with_columns(g=pl.lit("rare")), rows.with_columns(g=pl.lit("flat"))]
    )
    assert said(groups, by="g").count("needs a new slope") == 1
    assert (
        burstcal.check(groups, **COLUMNS, by="g").tables["groups"]["finding"][1] == "needs a shift"
    )


@pytest.mark.parametrize("repair", [None, "auto", "platt", "isotonic"])
@pytest.mark.parametrize(
    ("p", "y", "note"),
    [
        ([0.2, 0.4, 0.9], [1, 1, 1], "every outcome is the same"),
        ([0.5] * 40, [0, 1] * 20, "every probability is the same"),
        ([0.0, 0.1] * 20 + [0.9, 1.0] * 20, [0] * 40 + [1] * 40, "separate"),
        ([0.2, None, 0.7, 0.4, 0.6, 0.5], [0, 1, 0, 1, 1, None], ""),
    ],
)
def test_awkward_columns_give_a_stated_result(tmp_path, repair, p, y, note):
    found = burstcal.check(
        None, tmp_path, probability=np.array(p, float), outcome=np.array(y, float), repair=repair
    )
    assert note in found.summary["metrics"]["slope_note"]
    assert ("left out 2 rows" in " ".join(found.warnings)) == (None in p)


def test_a_repair_is_never_judged_on_its_own_rows():
    with pytest.raises(burstcal.InputError, match="very rows"):
        burstcal.check(table(), **COLUMNS, repair="platt", calibration=table().reverse())
