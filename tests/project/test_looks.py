"""Which answers are corrections, and which are second looks. The survey is simulated."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from projects import correct, filled, label, said, standing

import burstcal
from burstcal import InputError
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.project.answering import record
from burstcal.project.folder import open_project
from burstcal.project.labels import ledger_in
from burstcal.stored.sheet import batch_rows


@pytest.fixture
def park(survey, tmp_path):
    return burstcal.start(survey.scores_path, tmp_path / "park").output


def ledger(park):
    return ledger_in(standing(park))[0]


def answer(park, sequence, word, manner=Manner.BLIND, who=""):
    return record(open_project(park), [Reply(sequence, [word])], manner, who)


def asked_again(park, sequences):
    project = open_project(park)
    rows = project.with_images(sequences.to_frame()).with_row_index("place", 1)
    project.ledger.add_batch(
        "sheet", "again", rows.with_columns(at_random=False, again=True), {"answers": 0}
    )
    rows = batch_rows(rows, project.survey.sequences)
    return rows.with_columns(pl.col("images").list.join("|"))


@pytest.mark.parametrize("columns", [None, ["sequence", "class"]])
def test_a_row_that_is_asked_again_is_a_second_look_once(park, survey, columns):
    first = label(park, survey, 10)
    again = filled(survey, asked_again(park, first["sequence"].head(3)))
    first, again = (each.select(columns or pl.all()) for each in (first, again))
    assert burstcal.add(park, labels=first).summary["added"] == 0
    assert standing(park).asked["waiting"].sum() == 3
    for added in (3, 0):
        assert burstcal.add(park, labels=again).summary["added"] == added
    assert (len(standing(park).looks), standing(park).asked["waiting"].sum()) == (13, 0)
    again[0, "class"] = "lynx"
    assert burstcal.add(park, labels=again).summary["corrections"] == 1
    looks = ledger(park).looks.filter(sequence=again["sequence"][0])
    assert looks["classes"].list.join("|").to_list() == [first["class"][0], "lynx"]
    assert looks["at_random"].to_list() == [True, False]


def test_two_people_on_one_sheet_give_two_looks_and_a_name_given_late_does_not(park, survey):
    sheet = label(park, survey, 5)
    burstcal.add(park, labels=sheet, labeller="Ada")
    assert ledger(park).looks["labeller"].to_list() == ["Ada"] * 5
    for _ in range(2):
        burstcal.add(park, labels=sheet.with_columns(Labeller=pl.lit("Ben")), labeller="Ada")
    assert ledger(park).looks["labeller"].sort().to_list() == ["Ada"] * 5 + ["Ben"] * 5


def test_the_commonest_clear_look_rules_until_one_is_final(park, survey):
    sequence = label(park, survey, 5)["sequence"][0]
    correct(park, sequence, ["lynx"])
    steps = [("cannot tell", "lynx"), ("otter", "otter"), ("lynx", "lynx"), ("stoat", "lynx")]
    for word, rules in steps:
        answer(park, sequence, word)
        assert said(park)[sequence] == rules
    for word in ("otter", "stoat"):
        step = answer(park, sequence, word, Manner.FINAL)
        assert said(park)[sequence] == word
    open_project(park).ledger.undo(step)
    assert said(park)[sequence] == "otter"
    assert sequence in standing(park).sample.rows["sequence"]


def test_a_grid_answer_trains_and_the_random_order_asks_for_it_again(park, survey):
    first = open_project(park).register["sequence"][0]
    answer(park, first, "deer", Manner.GRID)
    assert ledger(park).queued.to_list() == [first]
    assert first in label(park, survey, 5, aim="random")["sequence"]
    looks = ledger(park).looks.filter(sequence=first)
    assert looks["manner", "at_random"].rows() == [("grid", False), ("blind", True)]


def test_counts_notes_and_looks_come_back_from_both_tables(park, survey, tmp_path):
    sheet = filled(survey, burstcal.sample(park, 100).sheet)
    sheet = sheet.with_columns(count=pl.lit(None, pl.String), notes=pl.lit(None, pl.String))
    sheet[0, "class"], sheet[0, "count"], sheet[0, "notes"] = "fox|deer", "4|", "=a limp"
    burstcal.add(park, labels=sheet, labeller="Ada")
    answer(park, sheet["sequence"][1], "lynx", who="Ben")
    ours = ledger(park)
    assert ours.counts.rows() == [(sheet["sequence"][0], "fox", 4)]
    table = burstcal.export(park, tmp_path / "answers.csv", to="answers").output
    assert pl.read_csv(table)["class", "count", "notes"].row(0) == ("deer|fox", "|4", "'=a limp")
    assert burstcal.add(park, labels=table).summary["added"] == 0
    result = burstcal.run(park)
    for path in (table, park / "result/labels_used.csv"):
        assert_frame_equal(burstcal.run(survey.scores_path, path).counts, result.counts)
    for count in ("many", "4", "-1|2"):
        sheet[0, "count"] = count
        with pytest.raises(InputError, match="row 1: `count`"):
            burstcal.add(park, labels=sheet)


def test_a_mended_name_renames_the_labeller_and_adds_no_second_looks(park, survey, tmp_path):
    sheet, path = filled(survey, burstcal.sample(park, 5).sheet), tmp_path / "monday.csv"
    sheet.write_csv(path)
    for name in ("Ann", "Anne", "Anne"):
        burstcal.add(park, labels=path, labeller=name)
    assert ledger(park).looks["labeller"].to_list() == ["Anne"] * 5
    other = pl.when(pl.int_range(5) == 0).then(pl.lit("cannot tell")).otherwise("class")
    sheet.with_columns(other.alias("class")).write_csv(path)
    burstcal.add(park, labels=path, labeller="Ben")
    assert standing(park).looks["labeller"].sort().to_list() == ["Anne"] * 5 + ["Ben"] * 5


def test_an_unknown_option_is_not_blamed_on_the_settings(park):
    with pytest.raises(InputError, match="keeps no option 'random'"):
        burstcal.sample(park, 1, random=True)
