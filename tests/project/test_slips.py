"""What people get wrong with a project, and the way back."""

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from projects import filled, label, standing

import burstcal
from burstcal import InputError


@pytest.fixture
def park(survey, tmp_path):
    return burstcal.start(survey.scores_path, tmp_path / "park").output


def test_a_wrong_file_of_labels_is_taken_back_without_trace(park, survey, tmp_path):
    sheet, wrong = label(park, survey, 150, aim="random"), tmp_path / "wrong.csv"
    before = burstcal.run(park)
    others = survey.truth.join(sheet, "sequence", how="anti")["sequence"].unique().sort()
    ids = pl.concat([sheet["sequence"].head(20), others.head(30)])
    ids.to_frame().with_columns(**{"class": pl.lit("yeti")}).write_csv(wrong)
    assert "--take-back" in str(burstcal.add(park, labels=wrong))
    assert "yeti" in burstcal.run(park).counts["class"]
    assert "Took back 50 answers of wrong.csv" in str(burstcal.add(park, take_back=wrong))
    burstcal.export(park, tmp_path / "tables", to="parquet")
    assert "yeti" not in (park / "result/counts.csv").read_text(encoding="utf-8")
    after = burstcal.run(park)
    assert_frame_equal(after.probabilities, before.probabilities)
    assert_frame_equal(after.counts, before.counts)
    burstcal.export(park, tmp_path / "answers.csv", to="answers")
    kept = pl.read_csv(tmp_path / "answers.csv").filter(source="wrong.csv")
    assert kept.select("status", "said", "class").rows() == [("taken back", "yeti", None)] * 50
    with pytest.raises(InputError, match=r"nothing from wrong\.csv\. It has: scores\.csv"):
        burstcal.add(park, take_back=wrong)
    assert burstcal.add(park, labels=wrong).summary["added"] == 50


def test_a_sample_that_is_taken_back_checks_nothing(park, survey):
    assert burstcal.add(park, labels=survey.labels_path).summary["random"] > 100
    done = burstcal.add(park, take_back=survey.labels_path.name)
    assert (done.summary["answers"], done.summary["random"]) == (0, 0)
    label(park, survey, 40)
    assert len(standing(park).sample.rows) == 40


def test_wrong_scores_are_taken_back(park, survey, tmp_path):
    label(park, survey, 100)
    elsewhere = survey.scores.head(900).with_columns(pl.col("image", "sequence", "site") + "x")
    elsewhere.write_csv(tmp_path / "scores.csv")
    assert burstcal.add(park, scores=tmp_path / "scores.csv").warnings
    with pytest.raises(InputError, match="Several files are called scores"):
        burstcal.add(park, take_back="elsewhere/scores.csv")
    done = burstcal.add(park, take_back=tmp_path / "scores.csv")
    assert (done.summary["sequences"], done.summary["random"], done.warnings) == (1500, 100, ())
    with pytest.raises(InputError, match="only scores"):
        burstcal.add(park, take_back=survey.scores_path)


def test_the_classifiers_output_is_no_labels(park, survey, tmp_path):
    with pytest.raises(InputError, match="classifier's own output"):
        burstcal.add(park, labels=shutil.copy(survey.scores_path, tmp_path / "copy.csv"))
    with pytest.raises(InputError, match="classifier's own output"):
        burstcal.run(survey.scores_path, survey.scores_path)


def test_one_table_may_hold_both_the_prediction_and_what_a_person_saw(survey, tmp_path):
    best = survey.scores.drop_nulls("score").sort("score").unique("image", keep="last")
    seen = survey.truth.group_by("sequence").agg(species=pl.col("class").str.join("|"))
    both = tmp_path / "both.csv"
    best.rename({"class": "prediction"}).join(seen, "sequence").write_csv(both)
    park = burstcal.start(both, tmp_path / "park")
    assert burstcal.add(park, labels=both).summary["added"] == best["sequence"].n_unique()


def test_a_sheet_that_was_never_added_is_named(park, survey, tmp_path, caplog):
    label(park, survey, 100)
    sheet = burstcal.sample(park, 30, tmp_path / "monday.csv", aim="random").sheet
    with caplog.at_level("INFO", "burstcal"):
        burstcal.run(park)
        assert "30 bursts of monday.csv" in caplog.text
        caplog.clear()
        burstcal.add(park, labels=filled(survey, sheet))
        burstcal.run(park)
        assert "monday.csv" not in caplog.text


def test_another_projects_sheet_is_named_and_its_export_brings_the_sample(park, survey, tmp_path):
    other = burstcal.start(survey.scores_path, tmp_path / "other", seed=5, all_reviewed=True)
    assert "Give --all-reviewed to `add`" in other.warnings[0]
    label(other, survey, 100).write_csv(tmp_path / "theirs.csv")
    done = burstcal.add(park, labels=tmp_path / "theirs.csv")
    assert done.summary["random"] < 5
    assert "drawn by another project" in done.warnings[0]
    burstcal.add(park, take_back="theirs.csv")
    burstcal.export(other, tmp_path / "answers.csv", to="answers")
    done = burstcal.add(park, labels=tmp_path / "answers.csv")
    assert (done.summary["random"], done.warnings) == (100, ())


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("add park --images My Photos", 2, "cannot place Photos. A name with spaces"),
        ("start scores.csv", 2, "--output or -o is missing"),
        ("run prak", 2, "prak is no project"),
        ("add prak --labels a.csv", 1, "prak does not exist"),
    ],
)
def test_a_mistyped_command_is_explained(cli, words, status, said):
    done = cli(*words.split())
    assert (done.status, said in done.err) == (status, True), done.err
