import json
import re
from datetime import datetime, timedelta

import frictionless
import jsonschema
import polars as pl
import pytest
from surveys import loaded, megadetector_file, some

import burstcal
from burstcal import InputError

SITES = [f"site{n:02}" for n in range(1, 8)]
DEPLOYMENTS = pl.DataFrame(
    {
        "deploymentID": SITES,
        "latitude": -13.5,
        "longitude": 34.0,
        "deploymentStart": "2024-05-01T00:00:00+02:00",
        "deploymentEnd": "2024-08-01T00:00:00+02:00",
    }
)


def test_camtrap_dp_is_valid_by_the_official_schemas(shared, result, tmp_path):
    """Also where the user's table holds what the standard does not allow."""
    odd = DEPLOYMENTS.with_columns(
        feature_type=pl.Series(["Water source", "None", *["Salt lick"] * 5]),
        cameraTilt=pl.Series(["10.4", "200", *["down"] * 5]),
        baitUse=pl.lit("Yes"),
        Problem1_from=pl.lit("2024-07-20"),
        Problem1_to=pl.lit("2024-07-22"),
    )
    options = {"sampling_design": "targeted", "round_coordinates": 0.1, "license": "CC0-1.0"}
    done = burstcal.export(result, tmp_path, to="camtrap-dp", deployments=odd, **options)
    assert any("left blank in cameraTilt, featureType" in text for text in done.warnings)
    official, folder = shared / "formats/camtrap-dp", tmp_path
    descriptor = json.loads((folder / "datapackage.json").read_text())
    # The profile refers to two remote schemas. frictionless checks the first by itself.
    profile = json.loads(
        (official / "camtrap-dp-profile.json").read_text(),
        object_hook=lambda part: {} if str(part.get("$ref")).startswith("http") else part,
    )
    jsonschema.validate(descriptor, profile)
    for resource in descriptor["resources"][:3]:
        resource["schema"] = json.loads((official / resource["schema"].rsplit("/")[-1]).read_text())
    del descriptor["profile"]
    report = frictionless.Package(descriptor, basepath=str(folder)).validate()
    assert (report.flatten(["note"]), len(report.tasks)) == ([], 4)


@pytest.mark.parametrize("sure", [False, True])
def test_camtrap_dp_has_one_event_for_each_record_and_reads_back(result, survey, tmp_path, sure):
    package, options = tmp_path, {"deployments": DEPLOYMENTS, "sampling_design": "targeted"}
    burstcal.export(result, package, to="camtrap-dp", accepted=sure, **options)
    rows = pl.read_csv(package / "observations.csv").filter(observationType="animal")
    likely = pl.coalesce("label", "probability") >= 0.5
    accepted = result.probabilities.filter(pl.col("decision") == "accept" if sure else likely)
    assert sorted(rows.select("eventID", "scientificName").rows()) == sorted(
        accepted.select("sequence", "class").rows()
    )
    assert (rows["classificationMethod"] == "human").sum() == accepted["label"].count()
    every = pl.read_csv(package / "observations.csv")
    assert set(every["eventID"]) == set(result.sequences["sequence"])
    blank = every.filter(observationType="blank")["eventID"]
    skipped = set(result.images.filter(~pl.col("keep"))["sequence"])
    assert set(blank) == skipped if sure else set(blank) > skipped
    assert burstcal.run(survey.scores, package).probabilities.equals(result.probabilities)


@pytest.mark.parametrize(
    ("deployments", "words"),
    [
        (None, "needs a table of when.*--deployments"),
        (DEPLOYMENTS.drop("latitude"), "no coordinates for site01"),
        (
            DEPLOYMENTS.with_columns(pl.col("deploymentStart", "deploymentEnd").str.head(19)),
            "--utc-offset",
        ),
        (DEPLOYMENTS, "--sampling-design"),
    ],
)
def test_camtrap_dp_invents_nothing(result, tmp_path, deployments, words):
    with pytest.raises(InputError, match=words):
        burstcal.export(result, tmp_path, to="camtrap-dp", deployments=deployments)


def test_camtrap_dp_without_a_species_still_has_a_taxonomic_scope(tmp_path):
    times = ["2024-05-02 10:00:01", "2024-05-03 10:00:02"]
    images = pl.DataFrame({"image": ["site01/1.jpg", "site01/2.jpg"]})
    scores = images.with_columns(timestamp=pl.Series(times), score=pl.Series([0.9, 0.1]))
    scores = scores.with_columns(pl.lit("animal").alias("class"))
    labels = images.with_columns(pl.Series("class", ["animal", "empty"]))
    found = burstcal.run(scores, labels, model="none")
    burstcal.export(
        found, tmp_path, to="camtrap-dp", deployments=DEPLOYMENTS, sampling_design="targeted"
    )
    (scope,) = json.loads((tmp_path / "datapackage.json").read_text())["taxonomic"]
    assert scope["scientificName"] == "Animalia"


def test_timelapse_writes_only_its_own_fields(cli, result, survey, tmp_path):
    done = cli("export", survey.folder / "result", "--to", "timelapse", "-o", tmp_path / "t.csv")
    rows = pl.read_csv(tmp_path / "t.csv", infer_schema=False)
    assert rows.row(0)[:2] == ("sim0001_01.jpg", "site01")
    assert all(name.startswith("Burstcal") and name in done.out for name in rows.columns[2:])
    assert set(rows["BurstcalKeep"]) == {"true", "false"}
    assert rows["BurstcalProbability"].str.contains(r"^\d\.\d{4}$").all()
    (tmp_path / "mine.csv").write_text("File,RelativePath,Species\n")
    for form, path in (
        ("timelapse", tmp_path / "mine.csv"),
        ("camtrapr", survey.labels_path),
        ("camtrapr", survey.folder / "result/counts.csv"),
    ):
        assert (
            "another output"
            in cli("export", survey.folder / "result", "--to", form, "-o", path).err
        )


def test_megadetector_keeps_the_boxes_and_carries_the_probabilities(survey, tmp_path):
    ids = {"deer": "0", "fox": "7", "boar": "8"}
    images = [
        {
            "file": name,
            "detections": [
                {
                    "category": "1",
                    "conf": 1,
                    "bbox": [0.1, 0.2, 0.3, 0.4],
                    "classifications": [[ids[c], s]],
                }
                for c, s in rows
                if c
            ],
        }
        for name, rows in survey.scores.select("image", "class", "score")
        .rows_by_key("image")
        .items()
    ]
    path = megadetector_file(
        tmp_path / "md.json", [*images, {"file": "bad.jpg", "failure": "unreadable"}]
    )
    found = burstcal.run(
        path, survey.labels, times=survey.scores.select("image", "sequence").unique()
    )
    burstcal.export(found, tmp_path / "out.json", to="megadetector")
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["images"][-1] == {"file": "bad.jpg", "failure": "unreadable", "detections": None}
    entry = next(each for each in written["images"] if each["detections"])
    (box, *_), pairs = (
        entry["detections"],
        found.probabilities.join(found.images.filter(image=entry["file"]), "sequence"),
    )
    assert (box["bbox"], repr(box["conf"])) == ([0.1, 0.2, 0.3, 0.4], "1.0")
    number, value = box["classifications"][0]
    assert dict(pairs.select("class", "probability").rows())[
        written["classification_categories"][number]
    ] == pytest.approx(value, abs=1e-6)
    path.write_text(path.read_text() + " ")
    with pytest.raises(InputError, match="has changed"):
        burstcal.export(found, tmp_path / "out.json", to="megadetector")


def test_parquet(result, survey, tmp_path):
    burstcal.export(survey.folder / "result", tmp_path, to="parquet")
    assert pl.read_parquet(tmp_path / "probabilities.parquet").rows() == result.probabilities.rows()


def visits(result, *rows):
    """A result of single images of deer: the site, hours from 2 April 2009, and the score."""
    scores = pl.DataFrame(
        [
            (
                f"{n}.jpg",
                f"v{n}",
                site,
                datetime(2009, 4, 2) + timedelta(hours=hours),
                "deer",
                score,
            )
            for n, (site, hours, score) in enumerate(rows)
        ],
        ["image", "sequence", "site", "timestamp", "class", "score"],
        orient="row",
    )
    return burstcal.apply(result, scores)


SURE, DOUBTFUL = 0.9999, 0.5


def test_camtrap_dp_of_paired_cameras_and_repeat_deployments_reads_back(result, tmp_path):
    table = pl.DataFrame(
        {
            "deploymentID": ["left", "right", "ridge", "ridge"],
            "locationID": ["ford", "ford", None, None],
            "start": ["2024-05-01"] * 3 + ["2024-06-01"],
            "end": ["2024-05-20"] * 3 + ["2024-06-20"],
        }
    ).with_columns(latitude=1, longitude=2)
    days = ["05-02 10:00:01", "05-02 10:00:03", "05-03 10:00:00", "06-03 10:00:00"]
    scores = pl.DataFrame(
        {
            "image": ["left/1.jpg", "right/1.jpg", "ridge/1.jpg", "ridge/2.jpg"],
            "timestamp": [f"2024-{day}" for day in days],
            "class": "deer",
            "score": 0.9999,
            "time_lapse": [False, False, False, True],
        }
    )
    table.write_csv(tmp_path / "d.csv")
    done = burstcal.export(
        burstcal.apply(result, scores, deployments=tmp_path / "d.csv"),
        tmp_path / "p",
        to="camtrap-dp",
        utc_offset="+02:00",
        sampling_design="targeted",
        license="CC-BY-4.0",
        media_license="CC0-1.0",
        scientific_names=pl.DataFrame({"class": ["Deer"], "scientificName": "Dama dama"}),
    )
    media = pl.read_csv(tmp_path / "p/media.csv")
    assert media["deploymentID"].to_list() == ["left", "right", "ridge_1", "ridge_2"]
    descriptor = json.loads((tmp_path / "p/datapackage.json").read_text())
    assert [each["name"] for each in descriptor["licenses"]] == ["CC-BY-4.0", "CC0-1.0"]
    assert descriptor["taxonomic"] == [{"scientificName": "Dama dama"}]
    assert [each[:34] for each in done.warnings] == ["No random answers for these images"]
    back = loaded(tmp_path / "p").sequences.select("site", "n_images", "time_lapse").collect()
    assert back.rows() == [("ford", 2, False), ("ridge", 1, False), ("ridge", 1, True)]


def test_camtrapr_counts_from_the_last_record_kept(result, tmp_path):
    found = visits(
        result,
        ("A", 0, SURE),
        ("A", 0.4, SURE),
        ("A", 0.75, SURE),
        ("B", 0.1, SURE),
        ("B", 9, DOUBTFUL),
    )
    done = burstcal.export(
        found, tmp_path / "r.csv", to="camtrapr", independence_minutes=30, accepted=True
    )
    rows = (
        pl.read_csv(tmp_path / "r.csv")
        .select("Station", "DateTimeOriginal", "delta.time.mins")
        .rows()
    )
    assert rows == [
        ("A", "2009-04-02 00:00:00", 0),
        ("A", "2009-04-02 00:45:00", 45),
        ("B", "2009-04-02 00:06:00", 0),
    ]
    assert "1 pair still under review" in done.warnings[0]


STATIONS = pl.DataFrame(
    {
        "Station": list("ABC"),
        "Setup_date": "02/04/2009",
        "Retrieval_date": ["22/04/2009", "22/04/2009", "10/04/2009"],
        "Problem1_from": [None, "08/04/2009", None],
        "Problem1_to": [None, "17/04/2009", None],
    }
)


def matrix(path):
    return [list(row[1:]) for row in pl.read_csv(path, null_values="NA").rows()]


def test_a_detection_history_by_hand(result, tmp_path):
    found = visits(
        result,
        ("A", 7 * 24, SURE),
        ("A", 9, DOUBTFUL),
        ("A", 200, DOUBTFUL),
        ("A", 210, DOUBTFUL - 0.01),
        ("B", 250, SURE),
        ("B", 0, SURE),
    )
    done = burstcal.export(
        found, tmp_path, to="detection-history", deployments=STATIONS, species="deer", accepted=True
    )
    assert matrix(tmp_path / "effort.csv") == [[6.5, 7, 6.5], [5.5, None, 4.5], [6.5, 1.5, None]]
    assert matrix(tmp_path / "deer_history.csv") == [[1, None, 0], [1, None, 0], [0, 0, None]]
    open_pairs = found.probabilities.filter(
        pl.col("sequence").is_in(["v2", "v3"]), pl.col("class") == "deer"
    )
    assert matrix(tmp_path / "deer_probability.csv")[0][1] == pytest.approx(
        1 - (1 - open_pairs["probability"]).product()
    )
    assert ["outside" in done.warnings[0], "deer 1" in done.warnings[1]] == [
        True,
        True,
    ]
    burstcal.export(
        found, tmp_path / "q.csv", to="occupancy-queue", deployments=STATIONS, species="deer"
    )
    assert pl.read_csv(tmp_path / "q.csv")["sequence"].to_list() == ["v2", "v3"]


def test_a_species_without_a_threshold_waits_for_its_queue(survey, tmp_path):
    labels, options = some(survey.labels, 60), {"deployments": DEPLOYMENTS, "species": "fox"}
    found = burstcal.run(survey.scores, labels)
    with pytest.raises(InputError, match=r"fox has no accept threshold \(not enough labels"):
        burstcal.export(found, tmp_path, to="detection-history", accepted=True, **options)
    burstcal.export(found, tmp_path / "q.csv", to="occupancy-queue", **options)
    answered = burstcal.run(survey.scores, [labels, survey.filled(tmp_path / "q.csv")])
    done = burstcal.export(answered, tmp_path, to="detection-history", accepted=True, **options)
    assert done.warnings == ()
    assert matrix(tmp_path / "fox_history.csv")[-1] == [0] * 14


def test_the_template_leaves_the_dates_to_the_user(result, tmp_path):
    burstcal.export(result, tmp_path / "d.csv", to="deployments-template")
    assert pl.read_csv(tmp_path / "d.csv")["deploymentID"].to_list() == SITES[:6]
    with pytest.raises(InputError, match=r"row 2: `deploymentStart` is empty"):
        burstcal.export(
            result, tmp_path / "h", to="detection-history", deployments=tmp_path / "d.csv"
        )


def test_accepted_records_say_how_far_they_undercount_and_the_default_does_not(result, tmp_path):
    found = visits(result, ("A", 0, SURE), *(("A", 24 * day, 0.9) for day in range(1, 40)))
    waiting = found.probabilities.filter(decision="review")
    done = burstcal.export(found, tmp_path / "r.csv", to="camtrapr", species="deer", accepted=True)
    kept = len(pl.read_csv(tmp_path / "r.csv"))
    full = int(
        re.search(rf"undercount by about \d+%: {kept}, .* about (\d+)", done.warnings[-1])[1]
    )
    assert full == pytest.approx(kept + waiting["probability"].sum(), rel=0.2)
    burstcal.export(found, tmp_path / "r.csv", to="camtrapr", species="deer")
    assert len(pl.read_csv(tmp_path / "r.csv")) == 40


def test_plausible_surveys_keep_the_labels_and_vary_the_rest(result, tmp_path):
    burstcal.export(result, tmp_path / "r.csv", to="camtrapr", surveys=5)
    names = result.images.select("sequence", FileName=pl.col("image").str.extract("/(.*)"))
    rows = pl.read_csv(tmp_path / "r.csv").join(names, "FileName")
    times = rows.group_by("sequence", pl.col("Species").alias("class")).len()
    pairs = result.probabilities.join(times, ["sequence", "class"], how="left")
    pairs = pairs.with_columns(pl.col("len").fill_null(0))
    assert set(pairs.drop_nulls("label").select("label", "len").rows()) == {(0, 0), (1, 5)}
    assert set(pairs.filter(pl.col("label").is_null())["len"]) == set(range(6))
    options = {"deployments": DEPLOYMENTS.head(6), "occasion_days": 1, "species": "boar"}
    burstcal.export(result, tmp_path / "h", to="detection-history", surveys=5, **options)
    histories = pl.read_csv(tmp_path / "h/boar_surveys.csv", null_values="NA")
    assert histories["site"].to_list() == SITES[:6] * 5
    days = rows.filter(Species="boar").select("Survey", "Station", "Date").n_unique()
    assert histories.drop("survey", "site").sum_horizontal().sum() == days


def test_each_occasion_has_its_dates_and_likely_histories_have_no_open_cell(result, tmp_path):
    found = visits(result, ("A", 9, 0.9), ("A", 200, 0.1), ("B", 0, SURE))
    options = {"deployments": STATIONS, "species": "deer"}
    burstcal.export(found, tmp_path, to="detection-history", **options)
    assert matrix(tmp_path / "deer_history.csv") == [[1, 0, 0], [1, None, 0], [0, 0, None]]
    assert pl.read_csv(tmp_path / "occasions.csv").filter(site="B").rows() == [
        ("B", 1, "2009-04-02", "2009-04-08", 5.5),
        ("B", 3, "2009-04-16", "2009-04-22", 4.5),
    ]


def test_one_rare_species_does_not_stop_the_others(survey, tmp_path):
    labels = survey.labels.with_columns(pl.col("class").replace("boar", "lynx"))
    found = burstcal.run(survey.scores.filter(pl.col("class") == "deer"), labels, model="platt")
    options = {"deployments": DEPLOYMENTS, "species": ["lynx", "deer"]}
    for surveys, name in ((0, "deer_history.csv"), (2, "deer_surveys.csv")):
        done = burstcal.export(found, tmp_path, to="detection-history", surveys=surveys, **options)
        assert any(text.startswith("Left out lynx") for text in done.warnings)
        assert (tmp_path / name).exists()


def test_a_class_with_no_score_keeps_its_confirmed_records(survey, tmp_path):
    labels = survey.labels.with_columns(pl.col("class").replace("boar", "lynx"))
    found = burstcal.run(survey.scores.filter(pl.col("class") == "deer"), labels, model="platt")
    done = burstcal.export(found, tmp_path / "r.csv", to="camtrapr")
    assert any("only the sure records of" in text and "lynx" in text for text in done.warnings)
    records = pl.read_csv(tmp_path / "r.csv").filter(Species="lynx")
    assert len(records) == dict(found.counts.select("class", "confirmed").rows())["lynx"] > 50


@pytest.mark.parametrize(
    ("to", "options", "flag"),
    [
        ("camtrapr", {"surveys": -1}, "--surveys"),
        ("camtrapr", {"surveys": 2, "accepted": True}, "--surveys"),
        ("camtrapr", {"from_": "May"}, "--from"),
        ("camtrapr", {"from_": "2031"}, "no burst from 2031"),
        ("camtrapr", {"hide": "unicorn"}, "no class 'unicorn'"),
        ("camtrapr", {"hide": "fox", "species": "fox"}, "Nothing is left"),
        ("camtrap-dp", {"round_coordinates": 0}, "--round-coordinates"),
        ("parquet", {"hide": "fox"}, "--hide"),
        ("timelapse", {"species": "fox"}, "--species"),
        ("folders", {"round_coordinates": 0.1}, "--round-coordinates"),
    ],
)
def test_an_option_that_cannot_be_followed_is_refused(result, tmp_path, to, options, flag):
    with pytest.raises(InputError, match=flag):
        burstcal.export(result, tmp_path / "out", to=to, **options)
    assert not (tmp_path / "out").exists()


def test_an_idle_option_is_named(result, tmp_path):
    (text,) = burstcal.export(result, tmp_path, to="parquet", title="Mine").warnings
    assert "--title" in text
