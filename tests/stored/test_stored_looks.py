"""What 0.2 stored must open in every later release. Never regenerate it.

`stored/v3` is a simulated project with two labellers, counts, grids and second looks. The three
tables beside it hold what that release gave.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import burstcal


@pytest.fixture
def v3(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v3"), tmp_path / "v3")


def test_the_model_predicts_what_it_did(v3):
    found = burstcal.apply(v3 / "park/result/model.json", v3 / "scores.csv").probabilities
    assert_frame_equal(found.drop("label"), pl.read_csv(v3 / "expected.csv"), rel_tol=1e-6)


def test_the_result_gives_the_lists_that_it_did(v3, tmp_path):
    burstcal.estimate(shutil.move(v3 / "park/result", tmp_path / "result"), tmp_path / "tables")
    found, stored = (pl.read_csv(each / "site_species.csv") for each in (tmp_path / "tables", v3))
    assert_frame_equal(found.select(stored.columns), stored, abs_tol=1e-3)


def test_the_ledger_gives_every_look(v3):
    burstcal.export(v3 / "park", v3 / "again.csv", to="answers")
    stored = pl.read_csv(v3 / "answers.csv")
    assert stored["sequence"].is_duplicated().any()
    assert_frame_equal(pl.read_csv(v3 / "again.csv").select(stored.columns), stored)
