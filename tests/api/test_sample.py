import shlex

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from surveys import simulated_survey

import burstcal
from burstcal import InputError
from burstcal.answers.design import Design
from burstcal.api.result import record_of
from burstcal.asking.random_sheet import chances_for, draw


def weights(result):
    return record_of(result).tables["held_out"].unique("sequence").collect()["weight"]


def test_a_sheet_is_blind_seeded_and_never_replaced(cli, survey, tmp_path):
    path = tmp_path / "sheet.csv"
    assert cli("sample", survey.scores_path, "-n", 50, "-o", path).status == 0
    sheet, before = pl.read_csv(path), path.read_bytes()
    assert not {"score", "probability", "suggestion"} & set(sheet.columns)
    assert (sheet["class"].count(), set(sheet["weight"])) == (0, {30})
    assert sheet["sequence"].equals(burstcal.sample(survey.scores.reverse(), 50).sheet["sequence"])
    assert not sheet["sequence"].equals(
        burstcal.sample(survey.scores, 50, seed=1).sheet["sequence"]
    )
    assert "exists already" in cli("sample", survey.scores_path, "-n", 9, "-o", path).err
    assert path.read_bytes() == before


def test_more_than_there_are(survey):
    drawn = burstcal.sample(survey.scores, 5000)
    assert (len(drawn.sheet), set(drawn.sheet["weight"])) == (1500, {1})
    assert "only 1,500" in drawn.warnings[0]


def test_half_a_sheet_is_a_sample_also_after_excel(survey, tmp_path):
    burstcal.sample(survey.scores, 200, tmp_path / "sheet.csv", favour="fox")
    half = survey.filled(tmp_path / "sheet.csv").with_columns(
        pl.when(pl.int_range(200) < 100).then("class")
    )
    resaved = half.sort("site", "sequence").with_columns(
        pl.col("weight").str.head(5).str.replace(".", ",", literal=True)
    )
    resaved.write_csv(tmp_path / "excel.csv", separator=";", line_terminator="\r\n")
    plain, excel = (burstcal.run(survey.scores, each) for each in (half, tmp_path / "excel.csv"))
    assert_frame_equal(plain.probabilities, excel.probabilities)
    assert (plain.summary["labels"]["sample"], plain.warnings) == (100, ())
    assert weights(plain).mean() == pytest.approx(15, rel=0.1)
    picked = survey.filled(tmp_path / "sheet.csv").gather_every(2)
    assert "passed over" in burstcal.run(survey.scores, picked).warnings[0]


def test_ids_that_excel_changed_are_recovered_and_shuffled_ones_refused(survey):
    scores = survey.scores.with_columns(pl.col("sequence").str.strip_prefix("sim"))
    sheet = survey.filled(burstcal.sample(survey.scores, 40).sheet)
    sheet = sheet.with_columns(pl.col("sequence").str.strip_prefix("sim"))
    found = burstcal.run(scores, sheet.with_columns(pl.col("sequence").cast(int)))
    assert set(found.probabilities.drop_nulls("label")["sequence"]) == set(sheet["sequence"])
    with pytest.raises(InputError, match="one column sorted"):
        burstcal.run(scores, sheet.with_columns(pl.col("sequence").sort()))


def test_a_sheet_of_another_gap_is_refused(survey):
    timed = survey.scores.drop("sequence")
    sheet = burstcal.sample(timed, 20, gap=600).sheet.with_columns(pl.lit("deer").alias("class"))
    with pytest.raises(InputError, match="same gap: --gap 600"):
        burstcal.run(timed, sheet)


def test_favouring_keeps_every_chance_and_rounds_combine(survey):
    first = survey.filled(burstcal.sample(survey.scores, 200, favour="Fox").sheet)
    assert first["weight"].max() <= 7.5 / 0.8
    assert first["weight"].min() < 7.5 / 1.3
    second = survey.filled(burstcal.sample(survey.scores, 300, labels=first).sheet)
    assert not set(first["sequence"]) & set(second["sequence"])
    chances = [1 - (1 - 1 / w) * (1 - 300 / 1300) for w in first["weight"].unique()]
    found = weights(burstcal.run(survey.scores, [first, second]))
    assert found.max() / found.min() == pytest.approx(max(chances) / min(chances))


def test_a_round_after_a_queue_is_still_a_sample_of_everything(result, survey):
    queue = survey.filled(result.review_queue)
    sheet = survey.filled(burstcal.sample(survey.scores, 400, labels=[survey.labels, queue]).sheet)
    assert not set(sheet["sequence"]) & {*queue["sequence"], *survey.labels["sequence"]}
    extra = (
        burstcal.run(survey.scores, [survey.labels, queue, sheet]).summary["labels"]["sample"] - 800
    )
    assert extra == pytest.approx(len(queue) * 400 / (1100 - len(queue)), rel=0.4)


def test_labels_that_are_no_sample_are_warned_of(result, survey):
    sure = survey.truth.join(
        result.sequences.filter(pl.col("top_probability") > 0.5), "sequence", how="semi"
    )
    assert "do not look like a random sample" in burstcal.run(survey.scores, sure).warnings[0]
    assert result.warnings == ()


@pytest.fixture(scope="module")
def larger(tmp_path_factory):
    return simulated_survey(tmp_path_factory.mktemp("larger"), sequences=6000)


@pytest.mark.parametrize("scope", ["survey", "class"])
def test_an_audit_makes_the_precision_exact(larger, tmp_path, scope):
    before = burstcal.run(larger.scores_path, larger.labels_path, tmp_path, scope=scope)
    audit = larger.filled(burstcal.sample(larger.scores_path, 600, audit=tmp_path).sheet)
    assert (audit.join(before.sequences, "sequence")["top_probability"] >= 0.5).all()
    after = burstcal.run(larger.scores, [larger.labels, audit], scope=scope)
    promises = after.summary["policy"]["accept"]
    assert all(each["evidence"] == "audited" and each["lower_bound"] >= 0.95 for each in promises)
    assert after.summary["policy"]["review"] == before.summary["policy"]["review"]
    assert (
        burstcal.apply(tmp_path, larger.scores, labels=audit).summary["policy"]["accept"]
        == promises
    )


def test_an_audit_outlasts_a_renamed_class_and_later_queue_answers(larger):
    first = burstcal.run(larger.scores, larger.labels, scope="class")
    queue = larger.filled(first.review_queue)
    before = burstcal.run(larger.scores, [larger.labels, queue.head(30)], scope="class")
    audit = larger.filled(burstcal.sample(n=600, audit=before).sheet)
    renamed = pl.DataFrame({"from": ["boar"], "to": ["wild pig"]})
    labels = [larger.labels, queue.head(60), audit]
    after = burstcal.run(larger.scores, labels, scope="class", class_map=renamed)
    assert [each["evidence"] for each in after.summary["policy"]["accept"]] == ["audited"] * 3
    assert all(each["threshold"] for each in after.summary["policy"]["accept"])


def test_audits_that_overlap_fail_or_are_stale_prove_nothing(result, survey):
    audit = survey.filled(burstcal.sample(n=150, audit=result).sheet)
    twice = burstcal.run(survey.scores, [survey.labels, audit.select("sequence", "class"), audit])
    of_the_fit = survey.labels.with_columns(origin=pl.lit("audit"))
    for each in (twice, burstcal.apply(result, survey.scores, labels=of_the_fit)):
        assert "prove nothing" in each.warnings[-1]
        assert each.summary["policy"]["accept"][0]["evidence"] == "cross-validated"
    stale = burstcal.run(survey.scores, [survey.labels, audit], model="platt")
    assert "another model" in stale.warnings[0]
    assert stale.summary["policy"]["accept"][0]["evidence"] == "cross-validated"
    unsure = audit.with_columns(
        pl.when(pl.int_range(150) % 4 > 0).then("class").otherwise(pl.lit("cannot tell"))
    )
    failed = burstcal.run(survey.scores, [survey.labels, unsure])
    assert "topping up" in failed.warnings[-1]
    assert failed.summary["work"]["accepted"] == 0


def test_each_sequence_is_drawn_as_often_as_its_weight_says():
    pool = pl.DataFrame(
        {"sequence": np.arange(500).astype(str), "favoured": np.arange(500) < 25, "known": False}
    )
    chances = chances_for(100, pool["favoured"].to_numpy())
    sheets = pl.concat(draw(Design(100, 500, seed, 1, chances), pool)[1] for seed in range(200))
    sizes = sheets.group_by("favoured").agg(pl.sum("weight") / 200).sort("favoured")["weight"]
    assert sizes.to_list() == pytest.approx([475, 25], rel=0.04)


def test_the_printed_command_can_be_pasted(cli, survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("sample", survey.scores_path, "-n", 5, "-o", "my sheet.csv", "--images", "my photos")
    line = next(line for line in done.out.splitlines() if "burstcal review" in line)
    assert shlex.split(line)[-5:] == ["burstcal", "review", "my sheet.csv", "--images", "my photos"]
