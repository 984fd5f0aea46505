"""Boxes, counts, and what kind of thing each class is."""

import json
from pathlib import Path

import polars as pl
import pytest
from surveys import loaded, megadetector_file, pairs_of

from burstcal.options import Reading
from burstcal.reading.finding import readable
from burstcal.reading.labels import read_labels
from burstcal.survey.block import Block
from burstcal.tabular.source import Source

CASES = Path(__file__).parent / "cases"
# Confidence, class and box. The last is too faint to keep.
BOXES = [
    (0.5, "fox", [0.5, 0.25, 0.25, 0.5]),
    (0.875, "deer", [0, 0.5, 0.5, 0.25]),
    (0.05, "fox", [0, 0, 1, 1]),
]
ROE, MULE = (
    "id;mammalia;artiodactyla;cervidae;" + each
    for each in ("capreolus;capreolus;roe deer", "odocoileus;hemionus;mule deer")
)


def in_megadetector(folder):
    ids = {"deer": "0", "fox": "7"}
    boxes = [
        {
            "category": "1",
            "conf": conf,
            "bbox": box,
            "classifications": [["8", 0.1], [ids[name], 0.9]],
        }
        for conf, name, box in BOXES
    ]
    images = [
        {"file": f"A/{at}.jpg", "datetime": f"2024:05:01 10:00:0{at}", "detections": own}
        for at, own in enumerate([[], boxes])
    ]
    return megadetector_file(folder / "md.json", images)


def in_table(names, size=1):
    rows = [("A/1.jpg", name, conf, *(size * float(n) for n in box)) for conf, name, box in BOXES]
    table = pl.DataFrame(
        [("A/0.jpg", *[None] * 6), *rows], ["image", "class", "score", *names], orient="row"
    )
    table = table.with_columns(timestamp="2024-05-01 10:00:0" + pl.col("image").str.slice(2, 1))
    return table.with_columns(image_width=size, image_height=size)


@pytest.mark.parametrize(
    "made",
    [
        in_megadetector,
        lambda _: in_table(["x", "y", "width", "height"]),
        lambda _: in_table(["bbox_x", "bbox_y", "bbox_w", "bbox_h"], 2000),
    ],
)
def test_boxes_and_what_they_say_of_a_sequence(made, tmp_path):
    survey = loaded(made(tmp_path))
    found = survey.boxes.drop("sequence").collect().rows()
    assert found == [("A/1.jpg", name, conf, *box) for conf, name, box in (BOXES[1], BOXES[0])]
    best = survey.sequences.select("box_frame", "box_confidence", "box_y", "^most.*$").collect()
    assert best.rows() == [(1, 0.875, 0.5, 2, 1)]
    counts = survey.fieldwork.box_counts.drop("sequence").collect()
    assert counts.rows() == [("deer", 1, 1), ("fox", 1, 0)]
    block = survey.blocks[0].load()
    twice = Block.joined([block, block])
    assert twice.boxes["image_index"].to_list() == [1, 1, 3, 3]
    assert twice.take(pl.Series([False, True]).to_numpy()).boxes.equals(block.boxes)


def speciesnet(folder, *predictions, **reading):
    rows = [
        {"filepath": f"A/{at}.jpg", "classifications": {"classes": [name], "scores": [0.9]}} | more
        for at, (name, more) in enumerate(predictions)
    ]
    (folder / "p.json").write_text(json.dumps({"predictions": rows}))
    return loaded(folder / "p.json", gap=0, **reading)


def test_what_the_geofence_barred_is_no_class_unless_a_list_names_it(tmp_path):
    box = {"detections": [{"label": "animal", "conf": 0.5, "bbox": [0, 0, 0.5, 0.5]}]}
    barred = MULE, box | {"prediction_source": "classifier+geofence+rollup_to_family"}
    survey = speciesnet(tmp_path, (ROE, box), barred)
    assert (survey.classes, [each.kind for each in survey.warnings]) == (
        ("roe deer",),
        ["geofenced"],
    )
    assert survey.boxes.collect()["class"].to_list() == ["roe deer", "animal"]
    region = pl.DataFrame({"species": ["roe deer", "Odocoileus hemionus"]})
    assert len(speciesnet(tmp_path, (ROE, box), barred, species_list=region).classes) == 2
    elsewhere = MULE, {"prediction": MULE, "prediction_source": "classifier"}
    assert len(speciesnet(tmp_path, (ROE, box), barred, elsewhere).classes) == 2


@pytest.mark.parametrize(("version", "score"), [("4.0.1a", 0.0045), ("4.0.1b", 0.9)])
def test_a_whole_frame_models_score_needs_no_box(version, score, tmp_path):
    survey = speciesnet(tmp_path, (ROE, {"detections": [], "model_version": version}))
    assert list(pairs_of(survey).values()) == pytest.approx([score])


def test_a_higher_taxon_counts_only_where_none_of_its_members_is():
    folder = CASES / "speciesnet-higher-taxa"
    survey = loaded(folder / "predictions.json", times=folder / "times.csv")
    taxa = survey.taxa
    assert [taxa.of(name).kind for name in taxa.species_among(survey.classes)] == ["species"] * 2
    assert taxa.species_among(["bird", "mammal", "cervidae family", "human"]) == [
        "bird",
        "cervidae family",
    ]
    assert taxa.species_among(["other_animal", "baboon", "car"]) == ["baboon"]


def test_deepfaunes_people_and_vehicles_in_french_stay_under_a_species_list():
    folder = CASES / "deepfaune-people-as-animals"
    survey = loaded(folder / "deepfaune.csv", species_list=folder / "region.txt")
    assert [
        survey.taxa.of(name).kind for name in survey.classes if name in ("humain", "vehicule")
    ] == ["person", "vehicle"]


def test_a_person_beside_an_animal_is_scored():
    rows = {"filename": ["A/1.jpg", "A/2.jpg"], "seqnum": [1, 2], "humancount": [1, 0]}
    survey = loaded(pl.DataFrame(rows | {"predictionbase": "dog", "scorebase": 0.9}))
    assert [image for image, name in pairs_of(survey) if name == "human"] == ["A/1.jpg"]


def test_addaxais_ranks_give_the_scientific_names():
    survey = loaded(CASES / "addaxai7-taxonomy" / "detections.csv")
    found = [(each.kind, each.scientific_name) for each in map(survey.taxa.of, survey.classes)]
    assert found == [
        ("group", "Cervidae"),
        ("species", "Vulpes vulpes"),
        ("species", "Capreolus capreolus"),
    ]
    assert survey.catalogue.find("Vulpes vulpes") == "red fox"
    assert [survey.taxa.of(name).scientific_name for name in ("Wild boar", "Sus scrofa")] == [
        None,
        "Sus scrofa",
    ]


@pytest.mark.parametrize("name", ["zamba_predictions.csv", "without_corners.csv"])
def test_zambas_codes_and_corners_are_no_classes(name):
    survey = loaded(CASES / "zamba-boxes" / name, times=CASES / "zamba-boxes" / "times.csv")
    assert survey.classes == ("capreolus_capreolus", "vulpes_vulpes")
    assert pairs_of(survey)["ford/IMG_0001.JPG", "vulpes_vulpes"] == pytest.approx(0.91 * 0.91)


@pytest.mark.parametrize(
    "extra", [[1] * 12, [0, 1] * 6, [3, 0, 2] * 4, [17.5, 21.0] * 6, [0.31, 0.52, 0.2, 0.77] * 3]
)
def test_a_column_of_any_name_that_is_no_score_is_left_out(extra):
    fox = pl.int_range(1, 13, eager=True) / 13
    table = pl.DataFrame({"image": list("abcdefghijkl"), "fox": fox, "deer": 1 - fox, "q": extra})
    assert loaded(table, gap=0).classes == ("deer", "fox")


def counts(source):
    rows = read_labels(source, Reading()).rows
    return set(rows.select("image", "class", "count").rows())


def test_counts_add_up_within_a_picture_and_are_never_made_up():
    text = b"File,RelativePath,Species,Count\n1.jpg,A,fox,2\n1.jpg,A,fox,1\n"
    text += b"2.jpg,A,fox,0\n3.jpg,A,empty,1"
    assert counts(Source(text)) == {
        ("A/1.jpg", "fox", 3),
        ("A/2.jpg", "fox", None),
        ("A/3.jpg", "empty", None),
    }
    notes = [(1, {"bbox": [0, 0, 9, 9]}), (1, {"bbox": [5, 5, 9, 9]}), (2, {}), (3, {"count": 4})]
    coco = {
        "images": [{"id": at, "file_name": f"{at}.jpg"} for at in (1, 2, 3)],
        "categories": [{"id": 1, "name": "fox"}],
        "annotations": [{"image_id": at, "category_id": 1} | more for at, more in notes],
    }
    assert counts(Source(json.dumps(coco).encode())) == {
        ("1.jpg", "fox", 2),
        ("2.jpg", "fox", None),
        ("3.jpg", "fox", 4),
    }


def test_a_files_beginning_tells_what_it_is():
    roles = {
        "scores.csv": "scores",
        "cameras.csv": "deployments",
        "labels.csv": "labels",
        "no.csv": None,
    }
    assert {name: readable(CASES / "camera-moved" / name) for name in roles} == roles
    assert readable(CASES / "zamba-boxes" / "times.csv") is None
