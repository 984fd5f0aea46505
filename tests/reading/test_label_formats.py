import json
import shutil
from contextlib import suppress

import polars as pl
import pytest
from surveys import loaded

from burstcal import InputError
from burstcal.options import Reading
from burstcal.reading.labels import read_labels
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files
from burstcal.tabular.source import Source

IMAGES = ["D:/root/A/1.jpg", "D:/root/A/2.jpg", "D:/root/B/1.jpg", "D:/root/B/2.jpg"]
SCORES = pl.DataFrame(
    {
        "image": IMAGES,
        "sequence": list("abcd"),
        "class": ["fox", "deer", "person", "fox"],
        "score": 0.5,
    }
)


def matched(labels, **reading):
    """The classes of each fully labelled sequence, and the warnings."""
    found, notices = ledger_of(loaded(SCORES), read_label_files(labels, Reading(**reading))[0])
    present = found.pairs.filter("present")
    known = {
        name: present.filter(sequence=name)["class"].to_list()
        for name in found.answers.filter("complete")["sequence"]
    }
    return known, " ".join(str(each) for each in notices)


def table(folder, name, *lines):
    (folder / name).write_text("\n".join(lines) + "\n")
    return folder / name


@pytest.mark.parametrize(
    ("name", "kind", "label", "count"),
    [
        ("camtrap-dp/example/datapackage.json", "camtrap-dp", "Rattus norvegicus", 68),
        ("coco-camera-traps/ena24_small.json", "coco", "American Crow", 3),
        ("wildlife-insights/2022-layout", "wildlife-insights", "Great Tinamou", 48),
        ("wildlife-insights/later-layout/images.csv", "wildlife-insights", "person", 23),
    ],
)
def test_the_public_samples(shared, name, kind, label, count):
    found = read_labels(Source(shared / "formats" / name), Reading())
    assert (found.format, (found.rows["class"] == label).sum()) == (kind, count)


def test_names_and_paths_match_across_spellings():
    labels = pl.DataFrame(
        {"image": ["a\\1.JPG", "A\\2.jpg", "B\\1.jpg"], "class": ["FOX | Deer", "Blank", "human"]}
    )
    assert matched(labels) == ({"a": ["deer", "fox"], "b": [], "c": ["person"]}, "")
    with pytest.raises(InputError, match="ambiguous"):
        matched(pl.DataFrame({"image": ["1.jpg"], "class": "fox"}))


def test_a_near_name_is_suggested_and_never_used():
    known, warnings = matched(pl.DataFrame({"sequence": ["a"], "class": "deers"}))
    assert known == {"a": ["deers"]}
    assert "deers (near: deer)" in warnings


def test_timelapse(tmp_path):
    rows = [
        "r,1.jpg,A, 2024-05-01 10:00:00,fox,1,false",
        "r,1.jpg,A,,deer,0,true",
        "r,2.jpg,A,,,0,false",
    ]
    path = table(tmp_path, "t.csv", "RootFolder,File,RelativePath,DateTime,Species,Fox,Deer", *rows)
    known, warnings = matched(path)
    assert (known, "--unfilled-is-empty" in warnings) == ({"a": ["deer", "fox"]}, True)
    assert matched(path, species_column=("Fox", "Deer"), unfilled_is_empty=True) == (
        {"a": ["deer", "fox"], "b": []},
        "",
    )
    with pytest.raises(InputError, match="--species-column"):
        matched(path, species_column=("Kind",))


def test_coco_leaves_images_without_annotations_unknown(tmp_path):
    content = {
        "images": [{"id": n, "file_name": name[8:]} for n, name in enumerate(IMAGES)],
        "categories": [{"id": 0, "name": "empty"}, {"id": 5, "name": "fox"}],
        "annotations": [{"image_id": 0, "category_id": 5}] * 2
        + [{"image_id": 2, "category_id": 0}],
    }
    assert matched(table(tmp_path, "c.json", json.dumps(content)))[0] == {"a": ["fox"], "c": []}


def test_wildlife_insights_leaves_out_computer_vision(tmp_path):
    rows = [
        "A,1.jpg,Computer Vision,u,Fox,0",
        "A,2.jpg,staff,u,Blank,0",
        "B,1.jpg,staff,u,Human-Camera Trapper,1",
        "B,2.jpg,staff,u,No CV Result,0",
    ]
    path = table(
        tmp_path,
        "images_1.csv",
        "deployment_id,filename,identified_by,wi_taxon_id,common_name,is_blank",
        *rows,
    )
    assert matched(path)[0] == {"b": [], "c": ["person"]}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "package"
    folder.mkdir()
    media = [
        f"m{n},{name[8]},2024-05-01T1{n}:00:00+02:00,{name[8:]}" for n, name in enumerate(IMAGES)
    ]
    table(folder, "media.csv", "mediaID,deploymentID,timestamp,filePath", *media)
    head = "observationID,deploymentID,mediaID,eventStart,eventEnd,"
    head += "observationLevel,observationType,scientificName,classificationMethod"
    rows = [
        "1,A,,2024-05-01T08:00:00Z,2024-05-01T08:00:00Z,event,animal,fox,human",
        "2,A,m1,,,media,animal,deer,machine",
        "3,B,m2,,,media,unclassified,,human",
        "4,B,m3,,,media,blank,NA,human",
    ]
    table(folder, "observations.csv", head, *rows)
    table(
        folder,
        "datapackage.json",
        json.dumps(
            {"resources": [{"name": n, "path": f"{n}.csv"} for n in ("media", "observations")]}
        ),
    )
    return folder


def test_camtrap_dp_takes_only_what_people_classified(package, tmp_path):
    zipped = shutil.make_archive(tmp_path / "p", "zip", tmp_path, "package")
    assert matched(package)[0] == matched(zipped)[0] == {"a": ["fox"], "d": []}


@pytest.mark.parametrize(
    "path",
    [
        "../media.csv",
        "{outside}",
        "https://example.invalid/media.csv",
        "C:\\media.csv",
        "link.csv",
    ],
)
def test_a_package_cannot_reach_outside_its_folder(package, tmp_path, path):
    outside = shutil.copy(package / "media.csv", tmp_path)
    with suppress(OSError):  # Windows asks for a privilege
        (package / "link.csv").symlink_to(outside)
    if path == "link.csv" and not (package / path).is_symlink():
        pytest.skip("needs symbolic links")
    descriptor = package / "datapackage.json"
    escaped = json.dumps(path.format(outside=outside))
    descriptor.write_text(descriptor.read_text().replace('"media.csv"', escaped))
    with pytest.raises(InputError, match="outside its own folder"):
        matched(package)
