"""New cards, reruns, other gaps, other names and other places all keep the answers."""

import shutil

import polars as pl
import pytest
from projects import covers, filled, label, standing

import burstcal
from burstcal import InputError
from burstcal.project.folder import open_project
from burstcal.project.merging import rename_class
from burstcal.reading import score_files


def started(survey, tmp_path, scores=None, n=200):
    (tmp_path / "here").mkdir()
    (survey.scores if scores is None else scores).write_csv(tmp_path / "here/scores.csv")
    park = burstcal.start(tmp_path / "here/scores.csv", tmp_path / "here/park").output
    label(park, survey, n, aim="random")
    return park


def edit(park, old, new):
    path = park / "burstcal.toml"
    path.write_text(path.read_text().replace(old, new), encoding="utf-8-sig", newline="\r\n")


def n_fitting(park):
    return standing(park).answers["now"].count()


@pytest.mark.parametrize("in_place", [False, True])
def test_new_cards_are_unknown_until_they_have_answers(survey, tmp_path, in_place):
    early = pl.col("site") < pl.col("site").max()
    park, new = started(survey, tmp_path, survey.scores.filter(early)), survey.scores.filter(~early)
    if in_place:
        survey.scores.write_csv(tmp_path / "here/scores.csv")
    else:
        assert "too few random answers" in burstcal.add(park, scores=new).warnings[0]
    result = burstcal.run(park)
    unchecked = result.counts["design_upper"] - result.counts["design_lower"]
    assert unchecked.min() > new["sequence"].n_unique()
    assert covers(result, survey)
    assert result.summary["work"]["accepted"] == 0
    assert not result.summary["verdict"]["Can I use these numbers?"][0].startswith("Yes")
    assert set(label(park, survey, 30, aim="random")["site"]) == set(new["site"])
    label(park, survey, 60, aim="random")
    result = burstcal.run(park)
    assert (result.warnings, result.summary["labels"]["weighted"]) == ((), False)
    assert covers(result, survey)


def test_a_rerun_from_another_folder_takes_the_old_files_place(survey, tmp_path):
    scores = survey.scores.drop("sequence")
    park = started(survey, tmp_path, scores)
    out = burstcal.sample(park, 20, aim="random").sheet
    rerun = scores.with_columns(
        image="D:/cards/" + pl.col("image"),
        site="north " + pl.col("site"),
        score=pl.col("score") ** 2,
    )
    added = burstcal.add(park, scores=rerun)
    assert (added.summary["images"], added.warnings) == (scores["image"].n_unique(), ())
    assert [each.name for each in open_project(park).settings.scores] == ["scores_1.parquet"]
    assert burstcal.add(park, labels=filled(survey, out)).summary["random"] == 220
    assert burstcal.run(park).summary["labels"]["sample"] == 220


def test_a_card_that_reuses_file_names_gets_no_old_answer(survey, tmp_path):
    scores = survey.scores.drop("sequence")
    park = started(survey, tmp_path, scores)
    later = pl.duration(days=400, minutes=pl.col("sequence").rank("dense") * 7)
    other = survey.scores.with_columns(pl.col("timestamp") + later).drop("sequence")
    other.write_csv(tmp_path / "here/scores.csv")
    assert n_fitting(park) == 0


def test_a_corrected_clock_keeps_the_answers(survey, tmp_path):
    scores = survey.scores.drop("sequence")
    park = started(survey, tmp_path, scores)
    times = scores.select("image", pl.col("timestamp").dt.offset_by("11h")).unique()
    assert burstcal.add(park, times=times).summary["random"] == 200


def test_another_gap_keeps_the_sample_and_lists_what_no_longer_fits(survey, tmp_path):
    park = started(survey, tmp_path, survey.scores.drop("sequence"))
    before = burstcal.run(park).counts
    out = burstcal.sample(park, 40, aim="random").sheet
    edit(park, "gap = 60.0", "gap = 1800")
    fitting = n_fitting(park)
    assert 100 < fitting < 200
    result = burstcal.run(park)
    assert result.summary["labels"]["sample"] == fitting
    assert f"{200 - fitting} answers no longer fit" in " ".join(result.warnings)
    burstcal.export(park, tmp_path / "answers.csv", to="answers")
    assert len(pl.read_csv(tmp_path / "answers.csv").filter(status="regrouped")) == 200 - fitting
    assert burstcal.run(park, gap=60).counts.equals(before)
    burstcal.add(park, gap=1800)
    assert burstcal.add(park, labels=filled(survey, out)).summary["added"] == 40
    assert burstcal.add(park, gap=60).summary["random"] == 240


def test_a_class_can_be_renamed_again_and_again(survey, tmp_path):
    park = started(survey, tmp_path)
    rename_class(open_project(park), "fox", "vulpes")
    sheet = filled(survey, burstcal.sample(park, 50).sheet)
    burstcal.add(park, labels=sheet.with_columns(pl.col("class").str.replace("fox", "vulpes")))
    confirmed = burstcal.run(park).counts.filter(pl.col("class") == "vulpes")["confirmed"].item()
    burstcal.add(park, class_map=pl.DataFrame({"from": "fox", "to": "red fox"}))
    counts = dict(burstcal.run(park).counts.select("class", "confirmed").rows())
    assert (counts["red fox"], len(counts)) == (confirmed, 3)


def test_a_moved_project_works_and_reads_its_scores_no_more(survey, tmp_path, monkeypatch):
    before = burstcal.run(started(survey, tmp_path)).counts
    archive = shutil.make_archive(tmp_path / "zipped", "zip", tmp_path / "here")
    shutil.unpack_archive(archive, tmp_path / "thére")
    alone = shutil.copytree(tmp_path / "here/park", tmp_path / "deep/down/alone")
    shutil.rmtree(alone / "cache")
    assert burstcal.run(alone).counts.equals(before)
    shutil.rmtree(tmp_path / "here")
    park = tmp_path / "thére/park"
    edit(park, '"../scores.csv"', "'..\\scores.csv'")
    monkeypatch.setattr(score_files, "read_scores", None)
    result = burstcal.run(park)
    assert (result.counts.equals(before), result.warnings) == (True, ())
    assert "scores.csv is missing" in burstcal.run(alone).warnings[0]
    shutil.rmtree(alone / "cache")
    with pytest.raises(InputError, match=r"scores\.csv is missing\. Put it back"):
        burstcal.run(alone)


def test_a_damaged_cache_is_made_again(survey, tmp_path):
    park = started(survey, tmp_path)
    before = burstcal.run(park).counts
    for pattern in ("*.parquet", "*.json"):
        for path in (park / "cache").rglob(pattern):
            path.write_bytes(path.read_bytes()[:40])
        assert burstcal.run(park).counts.equals(before)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("gap = 60.0", "gapp = 60", "unknown field `gapp`"),
        ("gap = 60.0", 'gap = "a minute"', "got `str` - at `\\$.gap`"),
        ("gap = 60.0", "precision = 95", "precision"),
        ("gap = 60.0", 'images = "C:\\Users"', "paths are written with /"),
        ("format_version = 1", "format_version = 2", "newer burstcal"),
    ],
)
def test_a_mistake_in_the_settings_is_named(survey, tmp_path, old, new, words):
    park = burstcal.start(survey.scores_path, tmp_path / "park").output
    edit(park, old, new)
    with pytest.raises(InputError, match=words):
        burstcal.sample(park, 5)


def test_an_option_that_fails_is_not_kept(survey, tmp_path):
    park = burstcal.start(survey.scores_path, tmp_path / "park").output
    before = (park / "burstcal.toml").read_text()
    with pytest.raises(InputError):
        burstcal.add(park, scores=survey.labels.select("sequence"))
    assert (park / "burstcal.toml").read_text() == before


def test_answers_for_every_image_still_give_plain_counts_once_their_sequences_join(tmp_path):
    times = [f"2024-05-{day:02} 06:0{minute}:00" for day in range(1, 21) for minute in (0, 2)]
    words = [("fox", "deer", "empty", "deer")[at // 2 % 4] for at in range(40)]
    rows = pl.DataFrame({"image": [f"ford/{at}.jpg" for at in range(40)], "timestamp": times})
    park = burstcal.start(rows.with_columns(score=0.6, **{"class": pl.lit("fox")}), tmp_path / "p")
    burstcal.add(park, labels=rows.select("image", pl.Series("class", words)))
    burstcal.add(park, gap=300)
    fox = burstcal.run(park).counts.filter(pl.col("class") == "fox")
    assert fox["estimate", "lower", "upper"].row(0) == (5, 5, 5)
    with pytest.raises(InputError, match="nothing to draw"):
        burstcal.sample(park, 5, aim="random")
