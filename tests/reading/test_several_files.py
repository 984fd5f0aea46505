"""Reruns, renamed folders, and files of scores that lie with their own camera's pictures."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from projects import standing
from surveys import loaded, pairs_of

import burstcal

CASES = Path(__file__).parent / "cases"
RENAMED = CASES / "folders-renamed"


def sizes(survey):
    return dict(survey.images.group_by("site").len().collect().rows())


def written(folder, **tables):
    paths = [folder / f"{name.replace('__', '/')}.csv" for name in tables]
    for path, rows in zip(paths, tables.values(), strict=True):
        path.parent.mkdir(exist_ok=True)
        rows.write_csv(path)
    return paths


def test_a_rerun_replaces_the_scores_of_its_images_and_says_how_many(tmp_path):
    old = pl.read_csv(RENAMED / "before.csv")
    new = old.head(29).with_columns(pl.lit("fox").alias("class"), score=0.25)
    survey = loaded(written(tmp_path, old=old, new=new))
    expected = pl.concat([new, old.tail(1)]).select("image", "class", "score").rows()
    assert pairs_of(survey) == pytest.approx({(image, name): p for image, name, p in expected})
    assert "scores 29 images of" in survey.warnings[0].text
    assert survey.superseded == []


def test_tables_of_other_classes_add_up_and_a_failure_replaces_nothing(tmp_path):
    fox = pl.read_csv(RENAMED / "before.csv").with_columns(pl.lit("fox").alias("class"), failed=0)
    hare = fox.with_columns(pl.lit("hare").alias("class"))
    assert len(pairs_of(loaded(written(tmp_path, a=fox, b=hare)))) == 60
    rows = pl.concat([fox, hare]).sort("image")
    assert len(pairs_of(loaded(written(tmp_path, a=rows.head(31), b=rows.tail(29))))) == 60
    assert len(pairs_of(loaded(written(tmp_path, a=fox, b=fox.with_columns(failed=1))))) == 30


@pytest.mark.parametrize("name", ["after.csv", "one_renamed.csv"])
def test_renamed_folders_hold_the_same_images(name):
    survey = loaded([RENAMED / "before.csv", RENAMED / name])
    assert sizes(survey) == sizes(loaded(RENAMED / name))
    assert survey.superseded == [str((RENAMED / "before.csv").resolve())]
    assert "cam1 is now ford" in survey.warnings[0].text


@pytest.mark.parametrize(("name", "overwrites"), [("after.csv", True), ("one_renamed.csv", False)])
def test_answers_stay_with_their_images_under_renamed_folders(name, overwrites, tmp_path):
    scores = shutil.copy(RENAMED / "before.csv", tmp_path / "scores.csv")
    park = burstcal.start(scores, tmp_path / "park")
    burstcal.add(park, labels=RENAMED / "labels.csv")
    if overwrites:
        shutil.copyfile(RENAMED / name, scores)
    else:
        burstcal.add(park, scores=RENAMED / name)
    assert standing(park.output).answers["now"].count() == 30
    rates = burstcal.estimate(park).rates.filter(pl.col("class") == "fox", by="site")
    assert rates.filter(group="ford").select("events", "events_lower", "events_upper").row(0) == (
        4,
        4,
        4,
    )


def test_recorders_on_one_schedule_are_not_taken_for_a_rerun(tmp_path):
    times = [datetime(2024, 5, 1, 5, 30) + timedelta(day) for day in range(9)]
    rows = pl.DataFrame({"timestamp": times}).with_columns(
        name=pl.col("timestamp").dt.strftime("%Y%m%d_%H%M%S.WAV")
    )
    tables = {
        site: rows.select("timestamp", image=f"{site}/" + pl.col("name"), score=score)
        for site, score in (("ford", 0.3), ("ridge", 0.6))
    }
    assert sizes(loaded(written(tmp_path, **tables))) == {"ford": 9, "ridge": 9}


def test_each_cameras_file_begins_at_its_own_folder_at_once_or_in_turn(tmp_path):
    photos = CASES / "results-file-for-each-camera" / "photos"
    ford, ridge = (photos / name / "results.json" for name in ("ford", "ridge"))
    assert sizes(loaded([ford, ridge], images=photos)) == {"ford": 4, "ridge": 5}
    park = burstcal.start(ford, tmp_path / "park", images=ford.parent)
    burstcal.add(
        park,
        labels=pl.DataFrame({"image": ["IMG_0001.JPG", "IMG_0002.JPG"], "class": ["fox", "deer"]}),
    )
    told = burstcal.add(park, scores=ridge, images=ridge.parent).summary
    assert (told["images"], told["site_names"], told["missing_images"]) == (9, ["ford", "ridge"], 0)
    assert standing(park.output).answers["now"].str.starts_with("ford").to_list() == [True, True]


def test_files_with_bare_names_are_told_apart_by_their_own_names_unless_one_is_a_rerun(tmp_path):
    rows = pl.read_csv(RENAMED / "before.csv").with_columns(pl.col("image").str.replace(".*/", ""))
    one, other = rows.head(10), rows.tail(10)
    assert sizes(loaded(written(tmp_path, ford=one, ridge=other))) == {"ford": 10, "ridge": 10}
    assert sizes(loaded(written(tmp_path, old__a=one, new__a=one))) == {"unnamed": 10}


def birdnet(score):
    row = {"Start (s)": 0, "End (s)": 3, "Common name": "Wren", "Confidence": score}
    return pl.DataFrame([row | {"File": "20240501_053000.WAV"}])


def test_birdnets_bare_names_lie_in_their_tables_folders_and_a_rerun_replaces(tmp_path):
    assert sizes(loaded(written(tmp_path, ford__a=birdnet(0.9), ridge__a=birdnet(0.4)))) == {
        "ford": 1,
        "ridge": 1,
    }
    survey = loaded(written(tmp_path, old=birdnet(0.9), new=birdnet(0.4)))
    assert list(pairs_of(survey).values()) == pytest.approx([0.4])
