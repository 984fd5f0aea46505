import json
from datetime import datetime

import polars as pl
import pytest
from PIL import Image
from surveys import loaded, megadetector_file, pairs_of

from burstcal import InputError
from burstcal.notices import notes_in, texts
from burstcal.options import Reading
from burstcal.reading import image_folder
from burstcal.reading.scores import read_scores
from burstcal.tabular.source import Source

FOX = "u1;mammalia;carnivora;canidae;vulpes;vulpes;red fox"
BLANK = "u0;;;;;;blank"


def box(conf, *classes, **more):
    return {
        "category": "1",
        "conf": conf,
        "bbox": [0, 0, 0.5, 0.5],
        "classifications": classes,
        **more,
    }


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("name", "kind", "images", "failed"),
    [
        ("megadetector/animl_dialect.json", "megadetector", 1, 0),
        ("megadetector/ena24_small_md.json", "megadetector", 21, 0),
        ("megadetector/v1.1_detections.json", "megadetector", 31, 0),
        ("megadetector/v1.2_absolute_paths.json", "megadetector", 5, 0),
        ("megadetector/v1.6_spec_example.json", "megadetector", 8, 1),
        ("megadetector/zamba_output.json", "megadetector", 5, 2),
        ("speciesnet/predictions_excerpt.json", "speciesnet", 7, 1),
        ("deepfaune/deepfaune-test.csv", "deepfaune", 41, 0),
        ("camtrap-dp/example", "camtrap-dp", 423, 403),
        ("birdnet/old_layout.BirdNET.results.csv", "birdnet", 2, 0),
        ("birdnet/old_layout.BirdNET.selection.table.txt", "birdnet", 1, 0),
        ("birdnet/soundscape.BirdNET.selection.table.txt", "birdnet", 6, 0),
    ],
)
def test_the_public_samples(shared, name, kind, images, failed):
    path = shared / "formats" / name
    profile = loaded(path, gap=0).profile
    assert read_scores(Source(path), Reading()).format == kind
    assert (profile.n_images, profile.n_failed_images) == (images, failed)


def test_megadetector_boxes(tmp_path):
    images = [
        {"file": "doubtful.jpg", "detections": [box(0.1, ["0", 0.99])], "failure": None},
        {
            "file": "two.jpg",
            "detections": [box(1.0, ["0", 1]), box(0.5, ["7", 0.8]), box(0.2, ["0", 1])],
        },
        {"file": "repeat.jpg", "detections": [box(-0.9, ["0", 0.9])]},
        {"file": "raw.jpg", "detections": [box(1.0, ["0", 0.9], raw_classifications=[["7", 0.6]])]},
        {"file": "unclassified.jpg", "detections": [box(0.7)]},
        {"file": "failed.jpg", "failure": "unreadable", "detections": [box(0.9, ["0", 1])]},
    ]
    survey = loaded(megadetector_file(tmp_path / "md.json", images), gap=0)
    assert survey.classes == ("deer", "fox")
    assert pairs_of(survey) == pytest.approx(
        {
            ("doubtful.jpg", "deer"): 0.099,
            ("two.jpg", "deer"): 1,
            ("two.jpg", "fox"): 0.4,
            ("raw.jpg", "fox"): 0.6,
        }
    )
    assert (survey.profile.n_failed_images, survey.warnings) == (1, [])


def test_a_video_is_one_sequence_of_its_frames(tmp_path):
    video = {
        "file": "a/v.mp4",
        "frame_rate": 30,
        "frames_processed": [0, 9, 18],
        "detections": [box(0.8, frame_number=9)],
    }
    path = megadetector_file(tmp_path / "md.json", [video])
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"30", b"NaN"))
    assert loaded(path).sequences.select("sequence", "n_images").collect().rows() == [
        ("a/v.mp4", 3)
    ]


@pytest.mark.parametrize(
    ("entry", "info", "words"),
    [
        ({"pre_smoothing_description": "2 deer"}, {}, "smooth"),
        ({"manually_checked": True}, {}, "leak"),
        ({}, {"detector": "converted_from_predictions_json"}, "smooth"),
        ({}, {"addaxai": {}}, "smooth"),
        ({"detections": [{"category": "1", "conf": 0.9, "prev_conf": 0.4}]}, {}, "smooth"),
    ],
)
def test_smoothed_and_overwritten_scores_are_warned_of(tmp_path, entry, info, words):
    images = [{"file": name, "detections": [box(0.9, ["0", 0.9])]} for name in ("a.jpg", "b.jpg")]
    images[0] |= entry
    assert words in " ".join(
        texts(loaded(megadetector_file(tmp_path / "md.json", images, info), gap=0).warnings)
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [({"checkpoint": [1]}, "unfinished"), ({"instances": [1]}, "input of SpeciesNet")],
)
def test_files_that_are_not_results(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        loaded(written(tmp_path / "x.json", json.dumps(content)))


def test_speciesnet_is_read_before_its_ensemble(tmp_path):
    top = {"classes": [FOX, BLANK], "scores": [0.8, 0.2]}
    found = {
        "classifications": top,
        "detections": [{"label": "animal", "conf": 0.5}],
        "prediction": BLANK,
        "prediction_score": 0.99,
    }
    items = [
        found | {"filepath": "a.jpg", "failures": ["GEOLOCATION"]},
        {"filepath": "b.jpg", "failures": ["CLASSIFIER"]},
    ]
    survey = loaded(written(tmp_path / "p.json", json.dumps({"predictions": items})), gap=0)
    assert pairs_of(survey) == pytest.approx({("a.jpg", "red fox"): 0.4})
    assert survey.profile.n_failed_images == 1
    assert {survey.catalogue.find(name) for name in ("Vulpes vulpes", "RED_FOX")} == {"red fox"}
    assert survey.catalogue.find("canidae") is None
    assert survey.catalogue.suggestions("canidae") == ["red fox"]


def test_addaxai_6(tmp_path):
    head = "absolute_path,relative_path,data_type,human_verified,DateTimeOriginal"
    boxes = (
        f"{head},label,confidence\n"
        "C:/r,a/1.jpg,img,False,01/02/24 10:00:00,fox,0.9\n"
        "C:/r,a/2.jpg,img,True,NA,fox,NA\n"
    )
    written(
        tmp_path / "results_files.csv",
        f"{head},n_detections\nC:/r,a/3.jpg,img,False,01/02/24 10:00:05,0\n",
    )
    survey = loaded(written(tmp_path / "results_detections.csv", boxes))
    assert (survey.profile.n_images, survey.profile.n_failed_images) == (3, 1)
    assert survey.sequences.drop_nulls("start").select("start", "n_images").collect().row(0) == (
        datetime(2024, 2, 1, 10),
        2,
    )


def test_addaxai_7_keeps_the_models_own_class(tmp_path):
    files = (
        "file_id,event_id,relative_path,datetime,observation_type\n"
        "1,e,a/1.jpg,2024-05-01T10:00:00+02:00,animal\n"
        "2,e,a/2.jpg,,blank\n"
    )
    head = "detection_id,file_id,detection_category,detection_confidence,"
    head += "classification_label,classification_confidence"
    written(tmp_path / "addaxai-files.csv", files)
    boxes = (
        f"{head},ai_classification_label,ai_classification_confidence,classification_method\n"
        "d,1,animal,0.5,wolf,1.0,fox,0.8,human\n"
    )
    survey = loaded(written(tmp_path / "addaxai-detections.csv", boxes))
    assert pairs_of(survey) == pytest.approx({("a/1.jpg", "fox"): 0.4})
    assert (survey.profile.n_sequences, "leak" in " ".join(notes_in(survey.warnings))) == (1, True)


def test_deepfaune_corrections_do_not_leak_and_its_ids_restart(tmp_path):
    head = "filename,date,seqnum,predictionbase,scorebase,prediction,score\n"
    paths = [
        written(
            tmp_path / f"{site}.csv",
            f"{head}{site}/1.jpg,2024:05:01 10:00:00,1,renard,0.7,loup,1.0\n"
            f"{site}/2.jpg,NaT,2,vide,1.0,vide,1.0\n",
        )
        for site in "ab"
    ]
    survey = loaded(paths)
    assert pairs_of(survey) == pytest.approx(
        {("a/1.jpg", "renard"): 0.7, ("b/1.jpg", "renard"): 0.7}
    )
    assert (survey.profile.n_sequences, "leak" in survey.warnings[0].text) == (4, True)


def test_birdnet_offsets_and_dummy_rows(tmp_path):
    text = (
        "Begin Time (s)\tCommon Name\tConfidence\tBegin Path\tFile Offset (s)\n"
        "63\tWren\t0.5\ts/b.wav\t3\n"
        "120\tnocall\t1.0\ts/c.wav\t0\n"
    )
    survey = loaded(written(tmp_path / "t.txt", text))
    assert (pairs_of(survey), survey.profile.n_sequences) == ({("s/b.wav#t=3", "Wren"): 0.5}, 2)


def test_merged_classes_of_one_softmax_add_up():
    scores = pl.DataFrame(
        {
            "image": "a.jpg",
            "sequence": "a",
            "class": ["Roe deer", "red_deer", "fox"],
            "score": [0.3, 0.4, 0.3],
        }
    )
    merge = pl.DataFrame({"from": ["roe_deer", "Red Deer"], "to": "deer"})
    assert pairs_of(loaded(scores, class_map=merge))["a.jpg", "deer"] == pytest.approx(0.7)
    assert pairs_of(loaded(scores.with_columns(pl.col("score") * 2), class_map=merge))[
        "a.jpg", "deer"
    ] == pytest.approx(0.8)


def timed(*images):
    return pl.DataFrame(
        [(name, f"2024-05-01 {time}", 0.5) for name, time in images],
        ["image", "timestamp", "score"],
        orient="row",
    )


def test_sequences_by_site_and_gap_have_stable_ids():
    own = timed(
        ("A/100RECNX/9.jpg", "10:00:00"),
        ("A/101RECNX/1.jpg", "10:01:00"),
        ("A/101RECNX/2.jpg", "10:02:01"),
    )
    expected = [("A_20240501T100000", 2), ("A_20240501T100201", 1)]
    for scores in (own, [timed(("0/1.jpg", "10:00:30")), own.reverse()]):
        assert (
            loaded(scores)
            .sequences.filter(site="A")
            .select("sequence", "n_images")
            .collect()
            .rows()
            == expected
        )


def test_a_site_in_two_spellings_and_a_class_without_a_score_are_warned_of():
    scores = timed(("North/1.jpg", "10:00:00"), ("NORTH/2.jpg", "10:00:01"))
    assert "count as two sites" in loaded(scores).warnings[0].text
    scores = scores.with_columns(pl.lit("fox").alias("class"), score=pl.Series([0.5, None]))
    assert "row 2, name a class and no score" in loaded(scores).warnings[0].text


def test_clock_resets_and_runaway_sequences_are_warned_of():
    reset = timed(*((f"A/{n}.jpg", f"10:0{n}:00") for n in range(5)))
    reset[4, "timestamp"] = "2017-01-01 00:00:00"
    assert "Clock reset" in loaded(reset).warnings[0].text
    assert (
        "Runaway"
        in loaded(timed(*((f"A/{n}.jpg", f"10:{n // 60:02}:{n % 60:02}") for n in range(600))))
        .warnings[0]
        .text
    )


def test_times_come_from_a_table_or_from_exif_which_is_cached(tmp_path, monkeypatch):
    times = timed(("cam/1.jpg", "10:00:00"), ("cam/2.jpg", "10:00:05"), ("cam/3.jpg", "11:00:00"))
    (tmp_path / "cam").mkdir()
    for name, time, _ in times.rows():
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = time.replace("-", ":")
        Image.new("RGB", (8, 8)).save(tmp_path / name, exif=exif)
    scores = times.select("score", image="D:\\survey\\" + pl.col("image").str.replace("/", "\\"))
    sizes = [
        loaded(scores, **given).sequences.collect()["n_images"].to_list()
        for given in ({"times": times.drop("score")}, {"images": tmp_path})
    ]
    monkeypatch.setattr(image_folder, "picture_header", lambda path: None)
    assert (
        sizes
        == [loaded(scores, images=tmp_path).sequences.collect()["n_images"].to_list()] * 2
        == [[2, 1]] * 2
    )
