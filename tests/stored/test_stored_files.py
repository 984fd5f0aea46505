"""Files that users keep must open in every later release. Never regenerate those in `stored/`.

`stored/v1` is a small simulated survey with a result, a half-labelled sheet and its review store.
"""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import burstcal
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.api.result import record_of
from burstcal.fitting.fingerprint import is_same
from burstcal.models import features
from burstcal.models.recipe import Recipe
from burstcal.stored import review_store
from burstcal.stored.result_folder import read_result
from burstcal.stored.sheet import read_sheet
from burstcal.tabular.source import Source


@pytest.fixture
def v1(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "v1")


@pytest.mark.parametrize("name", ["result", "isotonic-model.json"])
def test_a_model_predicts_what_it_did(v1, name):
    expected = pl.read_csv(v1 / "expected.csv").filter(model=name).drop("model")
    found = burstcal.apply(v1 / name, v1 / "scores.csv").probabilities.drop("label")
    assert_frame_equal(found, expected, rel_tol=1e-9)


def test_a_result_opens_whole(v1, tmp_path):
    for name, table in read_result(v1 / "result").tables.items():
        assert table.collect().shape == pl.read_csv(v1 / f"result/{name}.csv").shape
    for form in ("parquet", "timelapse", "camtrapr", "megadetector"):
        assert burstcal.export(v1 / "result", tmp_path / form, to=form).output.exists()
    assert burstcal.budget(v1 / "result").summary["pilot"]["labels"] == 40
    assert len(burstcal.sample(n=5, audit=v1 / "result").sheet) == 5


@pytest.mark.parametrize("labels", ["sample.csv", "result/labels_used.csv"])
def test_a_sheet_and_its_store_give_their_labels_and_weights(v1, labels):
    burstcal.run(v1 / "scores.csv", v1 / labels, v1 / "again")
    for name in ("labels_used.csv", "held_out.csv"):
        ours, theirs = (
            pl.read_csv(v1 / each / name).drop("probability", strict=False)
            for each in ("again", "result")
        )
        assert_frame_equal(ours.select(theirs.columns), theirs)


def test_a_store_of_a_newer_release_is_refused(v1):
    with closing(sqlite3.connect(v1 / "sample.review.sqlite")) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(burstcal.InputError, match="newer burstcal"):
        burstcal.run(v1 / "scores.csv", v1 / "sample.csv")


def test_a_new_kind_of_evidence_leaves_a_stored_model_alone(v1, monkeypatch):
    monkeypatch.setitem(features.PRIORS, "moon", (0.0, 1.0))
    monkeypatch.setattr(features, "LOGIT_UNIT", 1.0)
    test_a_model_predicts_what_it_did(v1, "result")


def test_an_audit_of_version_1_is_finished_on_its_model_despite_new_options(v1, monkeypatch):
    @dataclass(frozen=True)
    class LaterRecipe(Recipe):
        moon: bool = False

    monkeypatch.setattr("burstcal.api.run.Recipe", LaterRecipe)
    audit = burstcal.sample(n=10, audit=v1 / "result").sheet.with_columns(
        pl.lit("deer").alias("class")
    )
    again = burstcal.run(v1 / "scores.csv", [v1 / "sample.csv", audit])
    assert is_same(read_result(v1 / "result").model.fingerprint, record_of(again).model.fingerprint)
    assert again.summary["policy"]["accept"][0]["evidence"] == "audited"
    stored = pl.read_csv(v1 / "result/probabilities.csv").select("sequence", "class", "probability")
    assert_frame_equal(again.probabilities.select(stored.columns), stored, abs_tol=1e-5)


def test_a_review_store_of_version_1_takes_a_second_look_beside_its_answers(v1):
    store, rows = v1 / "sample.review.sqlite", read_sheet(Source(v1 / "sample.csv")).rows
    before = review_store.stored_labels(store)
    row = rows.filter(sequence=before["sequence"][0])
    review_store.record(store, row, [Reply(row["sequence"][0], ["lynx"])], Manner.BLIND, "Ada")
    after = review_store.stored_labels(store)
    assert_frame_equal(after.filter(labeller=""), before)
    assert after.filter(labeller="Ada")["class"].to_list() == ["lynx"]
