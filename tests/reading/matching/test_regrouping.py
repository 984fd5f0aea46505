"""Sheets that were drawn before a video joined its photos, or a time-lapse picture left a visit."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from surveys import loaded

import burstcal
from burstcal import InputError
from burstcal.answers.rounds import Origin
from burstcal.options import Reading
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files

NAMES = ["1.jpg", "2.jpg", "3.mp4"]
SCORES = pl.DataFrame(
    [
        (f"A/{visit}{name}", datetime(2024, 5, 1, visit) + timedelta(seconds=1 + at), "fox", 0.5)
        for visit in range(4)
        for at, name in enumerate(NAMES)
    ],
    ["image", "timestamp", "class", "score"],
    orient="row",
)
VIDEO = pl.col("image").str.ends_with("mp4")


def filled(scores, answers):
    """The sheet of all its sequences, with answers by first image."""
    sheet = burstcal.sample(scores, 20).sheet
    first = pl.col("images").str.split("|").list.first().str.strip_prefix("A/")
    return sheet.with_columns(first.replace_strict(answers, default=None).alias("class"))


def outcome(scores, sheets):
    ledger, notices = ledger_of(loaded(scores), read_label_files(sheets, Reading())[0])
    rows = ledger.as_table().sort("sequence", "class").select("sequence", "class", "origin")
    said = [(name[-6:], *rest) for name, *rest in rows.unique(maintain_order=True).rows()]
    return said, {each.kind: each for each in notices}["regrouped-labels"]


@pytest.fixture(scope="module")
def apart():
    return SCORES.with_columns(timestamp=pl.when(~VIDEO).then("timestamp"))


def test_the_answers_for_the_parts_become_one(apart):
    answers = {"01.jpg": "empty", "03.mp4": "fox", "11.jpg": "empty", "13.mp4": "empty"}
    sheet = filled(apart, answers)
    expected = [("000001", "fox", "sample"), ("010001", "empty", "sample")]
    for sheets in (sheet, sheet.partition_by("n_images")):
        said, notice = outcome(SCORES, sheets)
        assert (said, notice.harmless) == (expected, True)


def test_the_first_part_stands_for_its_sequence_and_a_later_one_only_adds(apart):
    sheet = filled(apart, {"01.jpg": "fox", "13.mp4": "fox", "23.mp4": "empty"})
    said, notice = outcome(SCORES, sheet)
    assert said == [
        ("000001", "fox", "sample"),
        ("010001", "cannot tell", Origin.CHOSEN),
        ("010001", "fox", Origin.CHOSEN),
    ]
    assert (notice.harmless, "For 1 of them" in notice.text) == (False, True)


def test_a_project_makes_one_answer_of_the_parts_too(apart, tmp_path):
    answers = {"01.jpg": "Blank", "03.mp4": "fox", "11.jpg": "empty", "13.mp4": "empty"}
    answers |= {"23.mp4": "fox", "33.mp4": "empty"}
    project, scores = tmp_path / "park", tmp_path / "scores.csv"
    SCORES.write_csv(scores)
    burstcal.start(scores, output=project)
    burstcal.add(project, labels=filled(apart, answers))
    result = burstcal.run(project, model="none")
    assert result.probabilities.sort("sequence")["label"].to_list() == [1, 0, 1, None]


def test_a_visit_keeps_its_answer_when_its_time_lapse_picture_leaves():
    sheet = filled(SCORES, {"01.jpg": "fox", "11.jpg": "empty"})
    marked = SCORES.with_columns(time_lapse=pl.col("image").str.ends_with("1.jpg"))
    assert [row[:2] for row in outcome(marked, sheet)[0]] == [
        ("000001", "cannot tell"),
        ("000002", "fox"),
        ("010001", "empty"),
        ("010002", "empty"),
    ]


def test_a_sequence_that_was_otherwise_divided_is_refused(apart):
    with pytest.raises(InputError, match="had other images when this sheet was made"):
        outcome(apart, filled(SCORES, {"01.jpg": "fox"}))
