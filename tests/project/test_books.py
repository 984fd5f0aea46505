"""A project's way through, and what its ledger makes of each kind of answer."""

import re
import shutil
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from projects import correct, covers, filled, label, standing
from surveys import some

import burstcal
from burstcal import InputError
from burstcal.project.folder import open_project


@pytest.fixture
def park(survey, tmp_path):
    return burstcal.start(survey.scores_path, tmp_path / "park").output


@pytest.fixture(scope="module")
def worked_on(survey, tmp_path_factory):
    folder = burstcal.start(survey.scores_path, tmp_path_factory.mktemp("done") / "park").output
    label(folder, survey, 300, aim="random")
    label(folder, survey, 100)
    return folder


@pytest.fixture
def labelled(worked_on, tmp_path):
    return shutil.copytree(worked_on, tmp_path / "park")


def answers(project, tmp_path):
    burstcal.export(project, tmp_path / "answers.csv", to="answers")
    return pl.read_csv(tmp_path / "answers.csv", infer_schema=False)


def test_the_way_through_needs_no_option_twice(cli, survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started = cli("start", survey.scores_path, "-o", "park")
    assert f"{len(survey.scores['image'].unique()):,} images in 1,500 bursts" in started.out
    assert "at 6 sites" in started.out
    assert "burstcal review park" in started.out
    for name in ("first.csv", "second.csv"):
        assert f"add park --labels {name}" in cli("sample", "park", "-n", 250, "-o", name).out
        survey.filled(tmp_path / name).write_csv(name)
        added = cli("add", "park", "--labels", name)
        assert "Added 250 answers." in added.out
    # Some of the second sheet are second looks.
    assert 480 <= int(re.search(r"(\d+) bursts answered", added.out)[1]) <= 500
    assert "The last 100 answers added" in added.out
    assert "Yes. The probabilities agree" in cli("run", "park").out
    assert (tmp_path / "park/result/report.html").is_file()
    for words in (("export", "--to", "parquet"), ("estimate",), ("budget",)):
        assert cli(words[0], "park", *words[1:], "-o", words[0]).status == 0
    assert cli("apply", "park", survey.scores_path, "-o", "applied").status == 0
    assert cli("run", survey.scores_path, "--labels", "first.csv").status == 2


def test_random_and_aimed_rows_look_alike_and_only_the_random_check(labelled, survey):
    sheet = burstcal.sample(labelled, 100).sheet
    assert sheet.columns == [
        *("sequence", "class", "site", "start", "n_images", "order", "origin", "images")
    ]
    assert sheet["origin"].unique().to_list() == ["project"]
    places = standing(labelled).asked.filter("waiting", "at_random")["place"]
    assert len(places) == 5  # a twentieth, now that over 300 check the model
    assert places.max() - places.min() > 20
    result = burstcal.run(labelled)
    counts = result.summary["labels"]
    assert 305 <= counts["sample"] < 400
    assert (counts["sample"] + counts["aimed"], counts["weighted"]) == (400, False)
    assert result.warnings == ()
    assert covers(result, survey)


def test_a_promise_that_needs_more_random_labels_offers_them(park, survey):
    label(park, survey, 200, aim="random")
    before = burstcal.run(park).summary
    assert before["policy"]["keep"]["threshold"] is None
    offered = re.search(r"--aim random -n (\d+)", " ".join(before["verdict"]["What next?"]))
    assert offered[0] in " ".join(str(burstcal.sample(park, 1)).split())


def test_a_project_gives_what_loose_files_give(park, survey, result):
    burstcal.add(park, labels=survey.labels_path)
    ours = burstcal.run(park)
    for name in ("counts", "probabilities"):
        assert_frame_equal(getattr(ours, name), getattr(result, name))


def test_a_sheet_added_again_adds_nothing_and_undoes_no_correction(park, survey, tmp_path):
    sheet, path = filled(survey, burstcal.sample(park, 20).sheet), tmp_path / "sheet.csv"
    sheet.write_csv(path)
    assert burstcal.add(park, labels=path).summary["added"] == 20
    correct(park, sheet["sequence"][0], ["lynx"], "Ada")
    for again in (path, shutil.copy(path, tmp_path / "copy.csv"), sheet):
        assert burstcal.add(park, labels=again).summary["added"] == 0
    rows = answers(park, tmp_path).filter(sequence=sheet["sequence"][0])
    assert rows.select("class", "status", "who").rows()[1] == ("lynx", "stands", "Ada")
    assert rows.select("status", "origin").rows() == [("replaced", "aimed"), ("stands", "sample")]


def test_the_exported_ledger_serves_as_loose_labels(labelled, survey, tmp_path):
    correct(labelled, standing(labelled).answers["now"][0], ["=lynx"])
    assert "'=lynx" in answers(labelled, tmp_path)["said"]
    loose = burstcal.run(survey.scores_path, tmp_path / "answers.csv")
    assert_frame_equal(loose.counts, burstcal.run(labelled).counts)


def test_a_row_that_is_changed_and_changed_back_is_followed(park, survey, tmp_path):
    sheet, path = filled(survey, burstcal.sample(park, 5).sheet), tmp_path / "sheet.csv"
    for word in ("lynx", "otter", "lynx"):
        sheet[0, "class"] = word
        sheet.write_csv(path)
        added = burstcal.add(park, labels=path)
        assert standing(park).answers["classes"][0].to_list() == [word]
    assert (added.summary["added"], added.summary["corrections"]) == (1, 1)


def test_a_part_filled_sheet_counts_now_and_again_later(park, survey):
    sheet = filled(survey, burstcal.sample(park, 100).sheet)
    part = sheet.with_columns(pl.when(pl.col("order") <= 40).then("class"))
    assert burstcal.add(park, labels=part).summary["random"] == 40
    whole = burstcal.add(park, labels=sheet).summary
    assert (whole["added"], whole["known"], whole["random"]) == (60, 40, 100)


def test_empty_rows_left_blank_are_no_random_sample(park, survey):
    sheet = filled(survey, burstcal.sample(park, 200).sheet)
    burstcal.add(park, labels=sheet.with_columns(pl.col("class").replace("empty", None)))
    result = burstcal.run(park)
    assert "rows-passed-over" in [each["kind"] for each in result.summary["doubts"]]
    assert not result.counts["estimate"].count()
    burstcal.add(park, labels=sheet)
    assert burstcal.run(park).warnings == ()


def test_sheets_do_not_overlap_and_an_abandoned_one_holds_up_nothing(park, survey):
    abandoned = set(burstcal.sample(park, 100).sheet["sequence"])
    assert not abandoned & set(label(park, survey, 120, aim="random")["sequence"])
    assert not abandoned & set(label(park, survey, 100)["sequence"])
    assert len(standing(park).sample.rows) >= 140
    with (park / "burstcal.toml").open("a") as file:
        file.write("sheet_days = 0\n")
    assert set(burstcal.sample(park, 100, aim="random").sheet["sequence"]) == abandoned


def test_the_order_counts_a_blind_answer_and_asks_again_for_one_beside_a_suggestion(park, survey):
    first = open_project(park).register["sequence"].head(10)
    truth = survey.filled(first.to_frame().with_columns(pl.lit("").alias("class")))
    origins = pl.Series("origin", ["aimed", "queue", "chosen"])
    burstcal.add(park, labels=truth.head(3).with_columns(origins))
    assert not len(standing(park).sample.rows)
    assert set(label(park, survey, 9)["sequence"]) == set(first[1:])
    assert set(standing(park).sample.rows["sequence"]) == set(first)


@pytest.mark.parametrize("origin", [None, "sample"])
def test_a_plain_table_that_answers_a_batch_is_no_random_sample(labelled, survey, origin):
    before = len(standing(labelled).sample.rows)
    sheet = filled(survey, burstcal.sample(labelled, 50).sheet)
    added = burstcal.add(
        labelled, labels=sheet.select("sequence", "class", origin=pl.lit(origin, pl.String))
    )
    assert before + 2 <= added.summary["random"] <= before + 8


def test_labels_that_are_not_random_are_kept_but_check_nothing(labelled, survey):
    before = len(standing(labelled).sample.rows)
    site = survey.scores.filter(pl.col("site") == pl.col("site").min())
    added = burstcal.add(labelled, labels=survey.truth.join(site, "sequence", how="semi"))
    assert "do not look like a random sample" in added.warnings[0]
    assert added.summary["random"] == before
    result = burstcal.run(labelled)
    assert result.summary["labels"]["chosen"] > 100
    assert result.warnings == ()


def test_loose_sheets_and_their_audit_are_added_with_their_origins(park, survey, tmp_path):
    files = [tmp_path / name for name in ("sample.csv", "audit.csv", "queue.csv")]
    survey.filled(burstcal.sample(survey.scores_path, 300).sheet).write_csv(files[0])
    first = burstcal.run(survey.scores_path, files[0])
    audit = survey.filled(burstcal.sample(n=120, audit=first).sheet)
    audit.write_csv(files[1])
    survey.filled(first.review_queue.join(audit, "sequence", how="anti").head(30)).write_csv(
        files[2]
    )
    burstcal.add(park, labels=files)
    ours, loose = burstcal.run(park).summary, burstcal.run(survey.scores_path, files).summary
    assert ours["labels"] == loose["labels"]
    assert [ours["labels"][origin] for origin in ("sample", "audit", "queue")] == [300, 120, 30]
    assert ours["policy"]["accept"][0]["evidence"] == "audited"


def test_an_audit_holds_through_a_renaming_until_later_answers_change_the_model(labelled, survey):
    def evidence():
        return burstcal.run(labelled).summary["policy"]["accept"][0]["evidence"]

    out = burstcal.sample(labelled, 50).sheet
    audit = label(labelled, survey, 120, audit=labelled)
    assert not len(audit.join(out, "sequence"))
    assert evidence() == "audited"
    burstcal.add(labelled, class_map=pl.DataFrame({"from": "fox", "to": "zebra"}))
    assert evidence() == "audited"
    burstcal.add(labelled, labels=filled(survey, out))
    assert evidence() == "cross-validated"
    assert "earlier model" in " ".join(burstcal.run(labelled).summary["notes"])


def test_answers_typed_into_the_projects_queue_are_taken_in(labelled, survey):
    burstcal.run(labelled)
    queue = labelled / "result/review_queue.csv"
    survey.filled(queue).head(15).write_csv(queue)
    for _ in range(2):
        result = burstcal.run(labelled)
        assert (result.summary["labels"]["queue"], result.warnings) == (15, ())


def test_an_option_is_kept_and_a_stale_result_is_never_exported(labelled, survey, tmp_path):
    def exported():
        burstcal.export(labelled, tmp_path / "out", to="parquet")
        return (labelled / "result/summary.json").stat().st_mtime_ns

    burstcal.run(labelled, precision=0.8)
    assert burstcal.run(labelled).summary["settings"]["precision"] == 0.8
    written = exported()
    assert exported() == written
    label(labelled, survey, 10)
    assert exported() != written
    assert burstcal.run(labelled, precision=0.95).summary["settings"]["precision"] == 0.95


def test_an_answer_can_be_taken_back_but_no_row_can(labelled, tmp_path):
    sequence = standing(labelled).answers["now"][0]
    correct(labelled, sequence, [])
    assert standing(labelled).asked.filter("waiting")["now"].to_list() == [sequence]
    statuses = answers(labelled, tmp_path).filter(sequence=sequence)["status"]
    assert statuses.to_list() == ["replaced", "taken back"]
    with closing(sqlite3.connect(labelled / "labels.sqlite")) as store:
        for change in ("DELETE FROM answers", "UPDATE answers SET origin = 'sample'"):
            with pytest.raises(sqlite3.IntegrityError, match="only grows"):
                store.execute(change)


def test_misuse_is_refused_with_the_way_on(park, survey, tmp_path):
    refusals = {
        "no answers yet": lambda: burstcal.run(park),
        "burstcal add": lambda: burstcal.run(park, survey.labels_path),
        "a project already": lambda: burstcal.start(survey.scores_path, park),
        "nothing to add": lambda: burstcal.add(park),
        "is no project.*`burstcal start`": lambda: burstcal.add(
            tmp_path, labels=some(survey.truth, 5)
        ),
        "no label is filled in": lambda: burstcal.add(park, labels=burstcal.sample(park, 5).sheet),
        "no class 'unicorn'": lambda: burstcal.sample(park, 5, species="unicorn"),
        "only in a project": lambda: burstcal.sample(survey.scores_path, 5, aim="rates"),
        "answers of a project": lambda: burstcal.export(park, park / "labels.sqlite", to="answers"),
        "does not exist": lambda: burstcal.start(tmp_path / "none.csv", tmp_path / "other"),
    }
    for words, call in refusals.items():
        with pytest.raises(InputError, match=words):
            call()
    assert not (tmp_path / "other").exists()
