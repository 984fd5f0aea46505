"""Made-up files in the layouts that other tools write. They lie in `cases`."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from surveys import loaded, megadetector_file, pairs_of

from burstcal import InputError
from burstcal.options import Reading
from burstcal.reading.matching.gathering import ledger_of
from burstcal.reading.scores import class_lists
from burstcal.stored.label_sources import read_label_files
from burstcal.tabular.csv_output import write_csv

CASES = Path(__file__).with_name("cases")


def labelled(survey, labels):
    """The classes of each fully labelled sequence, in the survey's order, and the notices."""
    ledger, notices = ledger_of(survey, read_label_files(labels, Reading())[0])
    complete, found = ledger.answers.filter("complete")["sequence"], ledger.pairs.filter("present")
    ids = [name for name in survey.sequences.collect()["sequence"] if name in complete]
    return [found.filter(sequence=name)["class"].to_list() for name in ids], kinds(notices)


def kinds(notices):
    return [each.kind for each in notices if not each.harmless]


def edited(case, tmp_path, name, change):
    folder = shutil.copytree(CASES / case, tmp_path / case)
    change(pl.read_csv(folder / name, infer_schema=False)).write_csv(folder / name)
    return folder


def sequences(survey):
    return survey.sequences.select("sequence", "site", "n_images", "time_lapse").collect().rows()


FOX, DEER = ["Vulpes vulpes"], ["white-tailed deer"]


@pytest.mark.parametrize(
    ("case", "scores", "labels", "classes", "warnings"),
    [
        (
            "timelapse-multichoice",
            "scores.csv",
            "timelapse.csv",
            [["deer", "fox"], ["deer"], ["fox"], []],
            [],
        ),
        ("camtrap-dp-url", "scores.csv", "package", [FOX, []], []),
        ("camtrap-dp-event-and-blank", "scores.csv", "package", [FOX, []], []),
        ("camtrap-dp-no-method", "scores.csv", "package", [FOX, []], ["unstated-method"]),
        ("addaxai7-project-paths", "detections.csv", "labels.csv", [["fox"], []], []),
        ("wi-location", "predictions.json", "download", [DEER, []], []),
    ],
)
def test_labels_find_their_sequences(case, scores, labels, classes, warnings):
    survey = loaded(CASES / case / scores, gap=0 if case.startswith("wi") else None)
    assert labelled(survey, CASES / case / labels) == (classes, warnings)


def test_the_standards_own_example_serves_as_labels(shared):
    package = shared / "formats/camtrap-dp/example"
    media = pl.read_csv(package / "media.csv", infer_schema=False)
    scores = media.select(
        "timestamp", image="mediaID", site="deploymentID", species=pl.lit("wilde eend"), score=0.5
    )
    classes, warnings = labelled(loaded(scores), package)
    assert (len(classes), sum("wilde eend" in each for each in classes), warnings) == (28, 12, [])


def test_a_name_repeated_in_a_wildlife_insights_deployment(tmp_path):
    case, table = CASES / "wi-rollover", "download/images.csv"
    survey = loaded(case / "predictions.json", gap=0)
    with pytest.raises(InputError, match="put the folder in front in the `filename` column"):
        labelled(survey, case / "download")
    folders, times = (
        pl.Series(["100RECNX/", "101RECNX/"]),
        pl.Series(["2024-05-01 10:00:01", "2024-05-09 10:00:01"]),
    )
    mended = edited(
        case.name, tmp_path, table, lambda t: t.with_columns(filename=folders + t["filename"])
    )
    assert labelled(survey, mended / "download")[0] == [DEER, []]
    timed = pl.read_csv(case / table).with_columns(timestamp=times, deployment_id=pl.lit("Río 4"))
    images = pl.DataFrame({"image": folders + "IMG_1.JPG", "timestamp": times})
    assert labelled(loaded(case / "predictions.json", times=images), timed)[0] == [DEER, []]


def test_a_wildlife_insights_name_is_found_below_its_deployments_folder():
    images = [f"{site}/100RECNX/IMG_1.JPG" for site in "AB"]
    survey = loaded(pl.DataFrame({"image": images, "class": DEER[0], "score": 0.5}), gap=0)
    table = pl.read_csv(CASES / "wi-rollover/download/images.csv")
    assert labelled(survey, table.with_columns(deployment_id=pl.Series(["A", "B"])))[0] == [
        DEER,
        [],
    ]


def test_two_cameras_share_an_event():
    package = CASES / "paired-cameras/package"
    survey = loaded(package)
    assert sequences(survey) == [(f"event{n}", "ford", 4, False) for n in range(1, 5)]
    assert len(labelled(survey, package)[0]) == 4


def test_an_event_id_that_another_location_uses_is_another_event(tmp_path):
    name = "package/deployments.csv"
    folder = edited("paired-cameras", tmp_path, name, lambda t: t.drop("locationID"))
    assert sequences(loaded(folder / "package"))[0] == ("ford-left_event1", "ford-left", 2, False)


@pytest.mark.parametrize("own_event", [True, False])
def test_a_time_lapse_picture_in_the_middle_of_a_visit(tmp_path, own_event):
    kept = pl.lit(own_event) | ~pl.col("eventID").str.starts_with("noon").fill_null(False)
    name = "package/observations.csv"
    folder = edited("time-lapse-inside-event", tmp_path, name, lambda t: t.filter(kept))
    found = sequences(loaded(folder / "package"))
    assert [row[2:] for row in found] == [(5, False), (1, True)] * 3
    assert [row[0] for row in found[:2]] == [
        "motion1",
        "noon1" if own_event else "heath_20240501T120000",
    ]


def test_a_machines_blank_without_a_probability_is_no_failure():
    survey = loaded(CASES / "camtrap-dp-machine-blank/package")
    assert (survey.profile.n_failed_images, survey.warnings) == (0, [])


def test_animl():
    survey = loaded(CASES / "animl-results-table/Results.csv")
    assert (survey.classes, survey.warnings) == (("bobcat", "coyote", "deer", "human"), [])
    assert pairs_of(survey)["photos/alder/IMG_0001.JPG", "coyote"] == pytest.approx(0.7291)
    assert survey.profile.n_sequences == 6


def test_animl_times_that_are_only_file_dates_are_warned_of():
    table = pl.read_csv(CASES / "animl-results-table/Results.csv")
    table = table.with_columns(createdate=None, filemodifydate="datetime")
    assert kinds(loaded(table).warnings) == ["file-dates"]


def test_rolled_up_speciesnet_scores_are_warned_of_unless_the_raw_ones_are_there(tmp_path):
    path = CASES / "md-speciesnet-rollup/md.json"
    assert "--include_raw_classifications" in loaded(path, gap=0).warnings[0].text
    (tmp_path / "raw.json").write_text(
        path.read_text().replace('"classifications', '"raw_classifications')
    )
    assert loaded(tmp_path / "raw.json", gap=0).warnings == []


def test_two_ids_with_one_name_add_up():
    survey = loaded(CASES / "md-same-name/md.json", gap=0)
    assert pairs_of(survey) == pytest.approx({("A/0.jpg", "deer"): 0.95})


def test_class_lists_read_as_numbers_are_those_read_as_objects():
    lists = [[["0", 0.5], [7, 1e-05]], None, [], [["8", 1]], [["12", "0.25"]]]
    raws = [class_lists.Raw(json.dumps(each, indent=1).encode()) for each in lists]
    found = class_lists._as_numbers(raws), class_lists._as_objects(raws)
    assert [[each.tolist() for each in way] for way in found] == [
        [[0, 0, 3, 4], [0, 7, 8, 12], [0.5, 1e-05, 1, 0.25]]
    ] * 2


@pytest.mark.parametrize(
    "wrong",
    [
        ["0", 0.5],
        [["0"], [0.5]],
        [["0", 50]],
        [["-1", 0.5]],
        [["fox", 0.5]],
        [["0", None]],
        [[0.5, 0]],
        {},
    ],
)
def test_a_wrong_class_list_is_refused_by_its_image(tmp_path, wrong):
    box = {"category": "1", "conf": 0.9, "classifications": wrong}
    with pytest.raises(InputError, match=r"`classifications` of 'a\.jpg'"):
        loaded(megadetector_file(tmp_path / "md.json", [{"file": "a.jpg", "detections": [box]}]))


def test_paths_stay_as_they_are_unless_a_spreadsheet_could_run_them(tmp_path):
    texts = ["-12.5_31.2", "@ridge", "=1+1", "-cmd|x"]
    write_csv(pl.DataFrame({"path": texts, "other": texts}), tmp_path / "t.csv", paths=["path"])
    rows = pl.read_csv(tmp_path / "t.csv")
    assert rows["path"].to_list() == ["-12.5_31.2", "@ridge", " =1+1", " -cmd|x"]
    assert rows["other"].to_list() == [f"'{text}" for text in texts]


ROWS = pl.DataFrame({"image": ["1.jpg", "2.jpg", "3.jpg"], "sequence": list("abc")})
NAMES, SCORES = ["fox", "deer", "deer"], [0.1, 0.2, 0.3]
TAXON = {"class": ["Mammalia"] * 3, "order": list("xyy"), "family": list("xyy")}


@pytest.mark.parametrize(
    ("columns", "warned"),
    [
        ({"category": [1, 1, 1], "prediction": NAMES, "score": SCORES}, True),
        ({"label": [3, 5, 5], "category": NAMES, "score": SCORES}, False),
        ({"species": ["fox"] * 3, "predicted_class": NAMES, "score": SCORES}, True),
        ({"classification": NAMES, "classification_confidence": SCORES}, False),
        ({"pred_label": NAMES, "pred_score": SCORES}, False),
        ({"class": NAMES, "confidence": SCORES, "conf": [0.9] * 3}, True),
        ({"class": NAMES, "score": SCORES, "conf": [0.9] * 3}, False),
        (TAXON | {"common_name": NAMES, "score": SCORES}, True),
        ({"fox": [0.1, None, None], "deer": [None, 0.2, 0.3], "bbox_x": SCORES}, True),
    ],
)
def test_a_column_is_never_guessed_in_silence(columns, warned):
    survey = loaded(ROWS.hstack(pl.DataFrame(columns)))
    expected = dict(zip(zip(ROWS["image"], NAMES, strict=True), SCORES, strict=True))
    assert (pairs_of(survey), bool(survey.warnings)) == (pytest.approx(expected), warned)


def test_species_in_a_column_of_an_unknown_name_are_warned_of():
    survey = loaded(ROWS.hstack(pl.DataFrame({"Tierart": NAMES, "score": SCORES})))
    assert "If `Tierart` names the species" in survey.warnings[0].text


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"class": [3, 5, 5], "name": NAMES}, ["If `name` names the species"]),
        ({"category": [1, 2, 1]}, ["If they are a detector's"]),
        ({"class": [3, 5, 5], "note": list("aab")}, []),
        ({"class": [3, 5, 5], "common_name": NAMES}, []),
    ],
)
def test_classes_that_are_only_codes(columns, advice):
    warnings = loaded(ROWS.hstack(pl.DataFrame(columns | {"score": SCORES}))).warnings
    assert all(words in str(each) for words, each in zip(advice, warnings, strict=True))


def test_a_folder_of_pictures_is_no_scores(tmp_path):
    (tmp_path / "1.jpg").touch()
    with pytest.raises(InputError, match="run a classifier"):
        loaded(tmp_path)


def scored(site, **columns):
    size = len(columns["species"])
    names = [f"{site}{n}" for n in range(size)]
    return pl.DataFrame({"image": names, "sequence": names, **columns, "score": 0.5})


def test_names_that_a_file_gives_for_one_class_are_one_class():
    latin = ["Vulpes vulpes", "Meles meles"]
    french = scored("a", species=["renard", "blaireau"], scientific_name=latin)
    english = scored("b", species=["red fox (Vulpes vulpes)", "Meles meles"])
    survey = loaded([french, english])
    assert survey.classes == ("blaireau", "red fox (Vulpes vulpes)")
    assert len(pairs_of(survey)) == 4
    told = pl.DataFrame({"sequence": ["a0"], "class": "Meles meles", "common_name_nl": "das"})
    plain = pl.DataFrame({"sequence": ["a1", "b0"], "class": ["Das", "renard, das"]})
    assert labelled(survey, [told, plain])[0] == [["blaireau"], ["blaireau"], list(survey.classes)]


def test_two_classes_of_one_classifier_stay_two():
    dogs = scored("a", species=["dog (Canis lupus)", "wolf (Canis lupus)"])
    assert len(loaded([dogs, scored("b", species=["Canis lupus"])]).classes) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Fox\nroe_deer\n",
        "species;scientific name\nRenard;fox\nroe deer;\n",
        "Vulpes vulpes_Fox\nroe deer",
    ],
)
def test_a_species_from_outside_the_region_is_only_some_animal(tmp_path, text):
    (tmp_path / "list.txt").write_text(text)
    scores = scored("a", species=["fox", "kangaroo", "roe deer", "person"])
    survey = loaded(scores, species_list=tmp_path / "list.txt")
    assert survey.classes == ("fox", "person", "roe deer")
    assert survey.blocks[0].load().scores["class_index"].to_list() == [0, 4, 2, 1]
    assert (kinds(survey.warnings), "kangaroo" in survey.warnings[0].text) == ([], True)


def test_a_slip_in_the_species_list_is_named():
    scores = scored("a", species=["fox", "badger"])
    found = loaded(scores, species_list=pl.DataFrame({"species": ["fox", "bagder"]})).warnings
    assert (found[-1].harmless, "bagder (near: badger)" in found[-1].text) == (False, True)
    with pytest.raises(InputError, match="names none of the scored classes"):
        loaded(scores, species_list=pl.DataFrame({"species": ["Vulpes vulpes"]}))
