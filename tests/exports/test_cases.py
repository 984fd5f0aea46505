"""What other tools would misread. The inputs in `cases/` are made up."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import burstcal

PACKAGE = {"to": "camtrap-dp", "sampling_design": "targeted", "license": "CC0-1.0"}


@pytest.fixture
def case(tmp_path, monkeypatch):
    def run(name, scores="scores.csv", labels="labels.csv", **options):
        monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("cases") / name, tmp_path / "c"))
        return burstcal.run(scores, labels, model="none", **options)

    return run


def test_a_package_is_split_around_problems_and_leaves_out_a_wrong_clock(case):
    found, options = case("camtrap-dp-export"), PACKAGE | {"utc_offset": "+02:00"}
    done = burstcal.export(found, "out", deployments="dep.csv", title="My survey", **options)
    rows = pl.read_csv("out/deployments.csv", try_parse_dates=True)
    days = (pl.col("deploymentEnd") - pl.col("deploymentStart")).dt.total_hours().sum() / 24
    assert dict(rows.group_by("locationName").agg(days).rows()) == {"ford": 10, "ridge": 30}
    seen = pl.read_csv("out/observations.csv")
    assert (len(seen), set(seen["classificationProbability"])) == (4, {1})
    assert any("outside" in text for text in done.warnings)
    assert any("scientificName: Red fox, Roe deer, Wild boar" in text for text in done.warnings)
    assert json.loads(Path("out/datapackage.json").read_text())["title"] == "My survey"
    burstcal.export(found, "out", deployments="dep-wildlife-insights.csv", **options)
    assert pl.read_csv("out/deployments.csv")["featureType"].to_list() == ["waterSource", None]


def test_a_package_keeps_its_instants_and_its_metadata(case):
    burstcal.export(case("camtrap-dp-offsets", "package"), "out", **PACKAGE)

    def instants(folder, table, column):
        times = pl.read_csv(f"{folder}/{table}.csv")[column].str.replace("Z", "+00:00")
        return sorted(times.str.to_datetime("%Y-%m-%dT%H:%M:%S%:z"))

    for each in (("media", "timestamp"), ("deployments", "deploymentStart")):
        assert instants("out", *each) == instants("package", *each)
    theirs, ours = (
        json.loads(Path(f"{n}/datapackage.json").read_text()) for n in ("package", "out")
    )
    for key in ("name", "title", "coordinatePrecision"):
        assert ours[key] == theirs[key]


def test_people_and_cars_in_french_are_no_animals(case):
    found = case("deepfaune-people-as-animals", "deepfaune.csv")
    options = {"deployments": "dep.csv", "utc_offset": "+02:00", "scientific_names": "names.csv"}
    done = burstcal.export(found, "out", keep_people=True, **PACKAGE, **options)
    rows = pl.read_csv("out/observations.csv").select("observationType", "scientificName").rows()
    assert {("human", None), ("vehicle", None)} < set(rows)
    assert not any("scientificName" in text for text in done.warnings)
    burstcal.export(found, "md.json", to="megadetector")
    images = json.loads(Path("md.json").read_text())["images"]
    assert {box["category"] for each in images for box in each["detections"]} == {"1", "2", "3"}


@pytest.mark.parametrize(
    ("name", "table", "foxes"),
    [
        ("camtrapr-stations", "stations.csv", {"ford": 2}),
        ("folders-within-a-site", "cameras.csv", {"ford": 4, "ridge": 4}),
        ("camera-moved", "cameras.csv", {"ridge": 4, "marsh": 4}),
    ],
)
def test_stations_are_the_sites_of_the_table(case, name, table, foxes):
    found = case(name, deployments=table)
    burstcal.export(found, "r.csv", to="camtrapr", species="fox", independence_minutes=30)
    assert dict(pl.read_csv("r.csv")["Station"].value_counts().rows()) == foxes
    burstcal.export(found, "h", to="detection-history", species="fox")
    history = pl.read_csv("h/fox_history.csv", infer_schema=False).unpivot(index="site")
    assert set(history.filter(value="1")["site"]) == set(foxes)


def test_records_are_on_the_cameras_clock(case):
    found = case("times-in-utc", "package", "package")
    burstcal.export(found, "r.csv", to="camtrapr", species="Vulpes vulpes", utc_offset="+10:00")
    assert pl.read_csv("r.csv")["DateTimeOriginal"].min() == "2024-05-02 23:00:00"


def test_a_bare_date_is_in_its_own_day_and_a_site_that_never_ran_is_named(case):
    found, options = case("history-dates-only"), {"to": "detection-history", "occasion_days": 1}
    burstcal.export(found, "h", deployments="dep.csv", **options)
    assert pl.read_csv("h/fox_history.csv").row(0)[1:] == (1, 0, 1, 0, 0, 1, 0)
    done = burstcal.export(found, "h", deployments="dep-dead-camera.csv", **options)
    assert any(text.startswith("No camera ran at ridge") for text in done.warnings)


def test_a_labelled_animal_that_the_detector_missed_gets_a_box(case):
    burstcal.export(case("megadetector-export-missed", "megadetector.json"), "o", to="megadetector")
    written = json.loads(Path("o").read_text())
    shown = {
        each["file"]
        for each in written["images"]
        for box in each["detections"]
        if box["conf"] >= 0.2
        and written["classification_categories"][box["classifications"][0][0]] == "fox"
    }
    assert shown == set(pl.read_csv("labels.csv").filter(pl.col("class") == "fox")["image"])


def test_videos_with_no_frame_rate_are_named(case):
    found = case("megadetector-export-videos", "deepfaune.csv")
    done = burstcal.export(found, "md.json", to="megadetector")
    assert any("no frame rate" in text and "--to timelapse" in text for text in done.warnings)
