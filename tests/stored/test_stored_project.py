"""A project, its result and its model must open in every later release. Never regenerate them.

`stored/v2` is a simulated survey. Its ledger has two sets of cards, sheets, an audit, answers from
the page, a correction and a file that was taken back. One class is renamed, and `out.csv` is a
filled sheet that was not added yet. `answers.csv` and `expected.csv` hold what the release gave.
"""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from projects import standing

import burstcal
from burstcal.models import features
from burstcal.stored.ledger_file import LedgerFile
from burstcal.stored.result_folder import read_result

STORED = Path(__file__).with_name("v2")


@pytest.fixture
def v2(tmp_path):
    return shutil.copytree(STORED, tmp_path / "v2")


@pytest.mark.parametrize("which", ["fitted", "other"])
def test_the_model_predicts_what_it_did(v2, which, monkeypatch):
    """On its own survey it knows the sites and the answers, and on another it does not."""
    monkeypatch.setattr(features, "LOGIT_UNIT", 1.0)  # a later fit may have other settings
    model = v2 / "park/result/model.json"
    assert json.loads(model.read_bytes())["calibrator"]["pairs"]["kind"] == "neighbours"
    scores = [v2 / "scores.csv", v2 / "later-scores.csv"]
    if which == "other":
        scores = pl.read_csv(scores[1]).with_columns(pl.col("image", "sequence", "site") + "x")
    expected = pl.read_csv(v2 / "expected.csv").filter(scores=which).drop("scores")
    found = burstcal.apply(model, scores).probabilities.drop("label")
    assert_frame_equal(found, expected, rel_tol=1e-6)


def test_the_result_opens_whole(v2, tmp_path):
    result = shutil.move(v2 / "park/result", tmp_path / "result")
    for name, table in read_result(result).tables.items():
        assert table.collect().shape == pl.read_csv(result / f"{name}.csv").shape
    for form in ("parquet", "timelapse"):
        assert burstcal.export(result, tmp_path / form, to=form).output.exists()
    tables = burstcal.estimate(result, deployments=v2 / "deployments.csv", by="habitat")
    confirmed = pl.read_csv(result / "counts.csv").select("class", "confirmed")
    assert_frame_equal(tables.species.select(confirmed.columns), confirmed, check_row_order=False)
    assert tables.contrasts["ratio"].count() == 6


def test_the_ledger_gives_every_answer_with_its_origin_and_weight(v2):
    burstcal.export(v2 / "park", v2 / "again.csv", to="answers")
    stored = pl.read_csv(v2 / "answers.csv")
    assert set(stored["status"]) == {"stands", "replaced", "taken back"}
    assert_frame_equal(pl.read_csv(v2 / "again.csv").select(stored.columns), stored)


def test_the_project_keeps_its_options_and_goes_on(v2):
    again = burstcal.run(v2 / "park", output=v2 / "again")
    assert (again.summary["settings"]["precision"], again.summary["settings"]["seed"]) == (0.9, 7)
    ours, theirs = (pl.read_csv(v2 / each / "labels_used.csv") for each in ("again", "park/result"))
    assert_frame_equal(ours.select(theirs.columns), theirs)
    added = burstcal.add(v2 / "park", labels=v2 / "out.csv")
    assert (added.summary["added"], added.summary["answers"], added.warnings) == (10, 140, ())
    asked = burstcal.sample(v2 / "park", 20).sheet["sequence"]
    # Its surprising answers are asked again.
    assert asked.n_unique() == 20
    assert 0 < len(set(asked) & set(theirs["sequence"])) <= 5


def test_the_ledger_is_upgraded_only_when_it_is_written_to(v2):
    ledger = LedgerFile(v2 / "park/labels.sqlite")
    stored, before = ledger.path.read_bytes(), standing(v2 / "park").looks
    assert ledger.path.read_bytes() == stored
    assert set(before["manner"]) >= {"blind"}
    assert before["number"].is_unique().all()
    burstcal.sample(v2 / "park", 1, aim="random")
    assert ledger.path.read_bytes()[60:64] == (2).to_bytes(4)  # SQLite's `user_version`
    assert_frame_equal(standing(v2 / "park").looks, before)
