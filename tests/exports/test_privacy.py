"""People and hidden species stay out of what is handed on, and originals stay as they are."""

import json
import os

import polars as pl
import pytest
from surveys import contents

import burstcal
from burstcal import InputError

PLACES = pl.DataFrame({"site": [f"site{n:02}" for n in range(1, 7)]}).with_columns(
    start=pl.lit("2024-01-01"),
    end=pl.lit("2025-01-01"),
    latitude=-13.54321,
    longitude=34.06789,
    deploymentComments=pl.lit("at the den, -13.54321"),
)
PACKAGE = {"deployments": PLACES, "utc_offset": "+02:00", "sampling_design": "targeted"}


def with_people(table):
    return table.with_columns(pl.col("class").replace("boar", "Mensch"))


@pytest.fixture(scope="module")
def found(survey):
    return burstcal.run(with_people(survey.scores), with_people(survey.labels))


def holding(survey, *names):
    return set(survey.truth.filter(pl.col("class").is_in(names))["sequence"])


def text_of(folder):
    return b"".join(contents(folder).values()).decode()


def test_a_package_leaves_out_people_that_nobody_labelled(found, survey, tmp_path):
    done = burstcal.export(found, tmp_path, to="camtrap-dp", **PACKAGE)
    events = set(pl.read_csv(tmp_path / "observations.csv")["eventID"])
    people, animals = holding(survey, "boar"), holding(survey, "deer", "fox")
    assert len(people & events) <= 0.02 * len(people)
    assert len((animals - people) & events) >= 0.8 * len(animals - people)
    assert f"Left out {len(found.sequences) - len(events):,} bursts that may hold Mensch" in str(
        done
    )
    images = found.images.filter(pl.col("sequence").is_in(events))["image"]
    assert sorted(pl.read_csv(tmp_path / "media.csv")["filePath"]) == sorted(images)
    assert set(pl.read_csv(tmp_path / "probabilities.csv")["eventID"]) <= events
    assert "Mensch" not in text_of(tmp_path)
    burstcal.export(found, tmp_path, to="camtrap-dp", keep_people=True, **PACKAGE)
    rows = pl.read_csv(tmp_path / "observations.csv")
    assert rows["eventID"].n_unique() == len(found.sequences)
    assert set(rows.filter(observationType="human")["scientificName"]) == {None}


def test_a_hidden_species_and_the_exact_places_are_in_no_file(found, survey, tmp_path):
    burstcal.export(found, tmp_path, to="camtrap-dp", hide="Fox", round_coordinates=0.1, **PACKAGE)
    text = text_of(tmp_path)
    assert [word for word in ("fox", "13.54", "34.06") if word in text] == []
    events, foxes = pl.read_csv(tmp_path / "observations.csv")["eventID"], holding(survey, "fox")
    assert len(foxes & set(events)) <= 0.02 * len(foxes)
    place = pl.read_csv(tmp_path / "deployments.csv").row(0, named=True)
    assert (place["latitude"], place["longitude"]) == (-13.5, 34.1)
    assert 7000 < place["coordinateUncertainty"] < 8000
    assert json.loads((tmp_path / "datapackage.json").read_text())["coordinatePrecision"] == 0.1


def test_a_package_of_one_species_has_no_other(found, tmp_path):
    burstcal.export(found, tmp_path, to="camtrap-dp", species="deer", **PACKAGE)
    assert set(pl.read_csv(tmp_path / "observations.csv")["scientificName"]) == {"deer"}
    assert "fox" not in text_of(tmp_path)


def test_an_animal_beside_a_person_keeps_its_record_and_loses_its_file(tmp_path):
    images = pl.DataFrame({"image": ["a/1.jpg", "a/1.jpg", "a/2.jpg"]})
    labels = images.with_columns(pl.Series("class", ["dog", "human", "dog"]))
    times = pl.Series(["2024-05-02 10:00:01"] * 2 + ["2024-05-03 10:00:02"])
    found = burstcal.run(labels.with_columns(timestamp=times, score=0.9), labels, model="none")

    def records(**options):
        burstcal.export(found, tmp_path / "r.csv", to="camtrapr", **options)
        return pl.read_csv(tmp_path / "r.csv").select("Species", "FileName").rows()

    assert records() == [("dog", None), ("dog", "2.jpg")]
    assert records(keep_people=True) == [("dog", "1.jpg"), ("dog", "2.jpg"), ("human", "1.jpg")]
    assert records(species="human") == [("human", "1.jpg")]


@pytest.mark.parametrize("to", ["timelapse", "megadetector"])
def test_working_files_keep_people_and_lose_what_is_hidden(found, tmp_path, to):
    burstcal.export(found, tmp_path / "out", to=to, hide="fox")
    assert ("Mensch" in text_of(tmp_path), "fox" in text_of(tmp_path)) == (True, False)


@pytest.fixture
def park(tmp_path):
    """Two cameras that use the same file names. The last fox is unanswered."""
    names = ["fox", "fox|human", "red/deer", "empty", "fox"]
    images = ["a/1.JPG", "a/2.JPG", "a/3.JPG", "b/2.JPG", "b/1.JPG"]
    for image in images:
        (tmp_path / "photos" / image).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / image).write_text(image)
    labels = pl.DataFrame({"image": images, "class": names})
    scores = labels.with_columns(
        pl.col("class").str.split("|"),
        timestamp=pl.Series([f"2024-05-0{day} 10:00:01" for day in (1, 2, 3, 4, 1)]),
        score=0.9,
    )
    scores = scores.explode("class", empty_as_null=False)
    return burstcal.run(scores, labels.head(4), model="none", images=tmp_path / "photos")


@pytest.mark.parametrize("link", [False, True])
def test_folders_sort_the_pictures_and_leave_the_originals(park, tmp_path, link):
    photos, output = tmp_path / "photos", tmp_path / "sorted"
    before = {path: (path.read_text(), path.stat().st_mtime_ns) for path in photos.glob("*/*")}
    burstcal.export(park, output, to="folders", images=photos, link=link)
    made = {p.relative_to(output).as_posix(): p.read_text() for p in output.glob("*/*/*")}
    assert made == {
        "fox/confirmed/a_2024-05-01_10-00-01_1.JPG": "a/1.JPG",
        "fox/likely/b_2024-05-01_10-00-01_1.JPG": "b/1.JPG",
        "red_deer/confirmed/a_2024-05-03_10-00-01_3.JPG": "a/3.JPG",
    }
    assert dict(pl.read_csv(output / "pictures.csv").select("file", "original").rows()) == made
    assert before == {p: (p.read_text(), p.stat().st_mtime_ns) for p in photos.glob("*/*")}
    assert (photos / "a/1.JPG").stat().st_nlink == (2 if link else 1)
    for taken, words in ((output, "exists already"), (photos / "new", "among the survey's")):
        with pytest.raises(InputError, match=words):
            burstcal.export(park, taken, to="folders", images=photos)


def test_folders_appear_whole_or_not_at_all(park, tmp_path, monkeypatch):
    def across_drives(*paths):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", across_drives)
    with pytest.raises(InputError, match="leave out: --link"):
        burstcal.export(park, tmp_path / "s", to="folders", images=tmp_path / "photos", link=True)
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]
