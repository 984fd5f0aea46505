"""A run says so when it does without answers that someone has given."""

import json
import shutil

import polars as pl
import pytest

import burstcal
from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.options import Reading
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.review_store import record, store_path
from burstcal.stored.sheet import read_sheet
from burstcal.tabular.source import Source

ANSWERS = 20


@pytest.fixture
def queue(result, survey, tmp_path):
    return shutil.copytree(survey.folder / "result", tmp_path / "out") / "review_queue.csv"


def on_the_page(sheet, rows):
    rows = read_sheet(Source(sheet)).rows[rows]
    replies = [Reply(sequence, ["empty"]) for sequence in rows["sequence"]]
    record(store_path(sheet), rows, replies, Manner.GRID, "")


def typed(sheet, count, path):
    answer = pl.when(pl.int_range(pl.len()) < count).then(pl.lit("empty")).alias("class")
    pl.read_csv(sheet, infer_schema=False).with_columns(answer).write_csv(path)
    return path


def run(survey, queue, *more):
    return burstcal.run(survey.scores_path, [survey.labels_path, *more], queue.parent)


def lost(result):
    return [text for text in result.warnings if "does not use" in text]


def test_answers_of_the_page_that_are_left_out_are_warned_of_everywhere(survey, queue):
    on_the_page(queue, slice(ANSWERS))
    assert not run(survey, queue, queue).warnings
    for _ in range(2):
        after = run(survey, queue)
        (warning,) = lost(after)
        assert "20 answers" in warning
        assert f"--labels {queue}" in warning
    saved = json.loads(queue.with_name("summary.json").read_text(encoding="utf-8"))
    assert warning in saved["warnings"]
    assert warning in after.summary["warnings"]
    assert "20 answers" in queue.with_name("report.html").read_text(encoding="utf-8")
    assert "warning" in str(after)
    after.save(queue.parent.with_name("elsewhere"))
    assert not after.warnings


def test_a_filled_copy_of_the_queue_that_is_left_out_is_named(survey, queue, tmp_path):
    copy = typed(queue, ANSWERS, tmp_path / "mine.csv")
    assert not run(survey, queue, copy).warnings
    (warning,) = lost(run(survey, queue))
    assert "20 answers" in warning
    assert "mine.csv" in warning
    assert survey.labels_path.name not in warning


def test_the_same_command_twice_says_where_the_typed_answers_went(survey, queue):
    typed(queue, ANSWERS, queue)
    first = run(survey, queue, queue)
    assert not lost(first)
    assert "review_answers.csv" in first.warnings[-1]
    (warning,) = lost(run(survey, queue, queue))
    assert "20 answers" in warning
    assert "review_answers.csv" in warning
    assert not run(survey, queue, queue.with_name("review_answers.csv")).warnings


def test_typed_answers_that_were_never_passed_are_counted_and_kept(survey, queue):
    before = typed(queue, ANSWERS, queue).read_bytes()
    (warning,) = lost(run(survey, queue))
    assert "20 answers" in warning
    assert "review_answers.csv" in warning
    assert queue.with_name("review_answers.csv").read_bytes() == before


def test_a_sheet_says_how_many_rows_have_no_answer_and_whether_its_store_is_there(survey, tmp_path):
    sheet = tmp_path / "sheet.csv"
    burstcal.sample(survey.scores_path, n=40, output=sheet)

    def said():
        return read_label_files(sheet, Reading())[0][0].warnings

    (blank,) = said()
    assert "40 of its 40 rows, and no review store" in blank.text
    assert not blank.harmless
    typed(sheet, 10, sheet)
    (partly,) = said()
    assert "30 of its 40 rows, and no review store" in partly.text
    assert "sheet.review.sqlite" in partly.text
    assert partly.harmless
    on_the_page(sheet, slice(10, 35))
    assert "5 of its 40 rows, in the sheet or in its review store" in said()[0].text
    on_the_page(sheet, slice(35, 40))
    assert not said()
