"""Folders and tables as field workers make them. `ford@6` holds pictures of June, else of May."""

import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from surveys import loaded

from burstcal import InputError
from burstcal.survey.folders import sites_of_folders

DATES = {"MAY": "2024-05-01,2024-05-31", "JUNE": "2024-06-01,2024-06-30"}


def months(layout):
    for each in layout.split(";"):
        folder, _, month = each.partition("@")
        yield folder, datetime(2024, int(month or 5), 2)


def sites(layout):
    times = {folder: (start, start + timedelta(26)) for folder, start in months(layout)}
    return set(sites_of_folders(times, lambda name: name.lower() in ("fox", "deer")).values())


def pictures(layout, seed=""):
    rows = [
        (f"{folder}/{at}.JPG".lstrip("/"), start + timedelta(seconds=second), 0.9)
        for folder, start in months(layout)
        for at, second in enumerate(sorted(random.Random(seed + folder).sample(range(2**21), 5)))
    ]
    return pl.DataFrame(rows, ["image", "timestamp", "score"], orient="row")


def table_of(text):
    lines = text and text.replace(";", "\n").format(**DATES).encode()
    return lines and pl.read_csv(lines, infer_schema=False)


def survey(layout, table=None):
    return loaded(pictures(layout), deployments=table_of(table))


@pytest.mark.parametrize(
    "visits",
    [
        "#/Check 1 (31 May);#/Check 2 (30 June)",
        "#/100RECNX;#/100RECNX (2)",
        "#/DCIM/100EK113;#/DCIM 2/100EK113",
        "#/DCIM/Photo;#/DCIM/Movie",
        "#/2024/05/31;#/2024/06/30",
        "2024/05/#;2024/06/#",
        "#/Mai 2024;#/Juni 2024",
        "#/240531;#/240630",
        "#/1;#/2",
        "#/V1;#/V2",
        "#/with Anna;#/after the flood",
        "#/#_20240531;#/#_20240630",
        "#/cam12;#/cam07",
        "#;#/New folder",
        "#/Data;#/Data2",
        "Survey 1/#;Survey 2/#",
        "Spring_2024_photos/#;Summer_2024_photos/# ",
        "# (2024-05);# (2024-06)",
        "#/Fox/1;#/Deer/2",
        "#/sorted/fox;#/unsorted",
    ],
)
def test_two_visits_are_one_site(visits):
    may, june = visits.split(";")
    layout = ";".join(f"{may};{june}@6".replace("#", site) for site in ("ford", "ridge"))
    assert sites(layout) == {"ford", "ridge"}


@pytest.mark.parametrize(
    "layout",
    ["ford/left;ford/right;ridge/left", "cam1/ford;cam2/ridge;cam2/ford@6;cam1/ridge@6"],
)
def test_cameras_are_no_sites(layout):
    assert sites(layout) == {"ford", "ridge"}


@pytest.mark.parametrize(
    "layout",
    [
        "north/cam1;north/cam2;south/cam1;south/cam2",
        "north/1;north/2;south/1@6;south/2@6",
        "north/A1;north/A2@6;south/A1;south/A2@6",
        "Anna/ford;Anna/ridge@6;Ben/hill;Ben/marsh@6",
        "park/100NORTH;park/101SOUTH",
        "park/201001;park/201002@6",
    ],
)
def test_places_stay_apart(layout):
    assert sites(layout) == {folder for folder, _ in months(layout)}


def test_two_cameras_that_may_be_a_pair_are_asked_about():
    assert [each.kind for each in survey("ford/camA;ford/camB").warnings] == ["possible-pair"]


@pytest.mark.parametrize(
    ("layout", "table", "expected"),
    [
        ("ford", "Site Name,Date set,Date retrieved;ford,{MAY}", "ford"),
        ("ford", "Camera,Deployed,Collected;ford,{MAY}", "ford"),
        ("SD1;SD1@6", "site,card,start,end;ford,SD1,{MAY};ridge,SD1,{JUNE}", "ford,ridge"),
        ("Site 1;Rio Süd", "site,start,end;1,{MAY};Río Sued,{MAY}", "1,Río Sued"),
        ("ford_L;ford_cam2", "site,start,end;ford,{MAY}", "ford"),
        ("a/1;b/1", "site,station,start,end;a,1,{MAY};b,1,{MAY}", "a/1,b/1"),
        ("east/A;west/A@6", "site,of,start,end;A,east,{MAY};A,west,{JUNE}", "east/A,west/A"),
        ("A", "site,facing,start,end;A,east,{MAY};A,west,{MAY}", "A"),
        (
            "d1;d2",
            "deployment,Station,utm_x,utm_y,start,end;d1,A,5000,9000,{MAY};d2,A,5000,53000,{MAY}",
            "A (1),A (2)",
        ),
    ],
)
def test_a_table_explains_its_folders(layout, table, expected):
    found = survey(layout, table)
    assert set(found.sequences.collect()["site"]) == set(expected.split(","))
    assert not found.effort.notices


def test_one_name_in_two_grids_that_ran_in_turn_is_refused():
    with pytest.raises(InputError, match="'A1' is ambiguous: it matches 'north/A1' and 'south/A1'"):
        survey("north/A1;south/A1@6", "site,start,end;A1,{MAY};A1,{JUNE}")


def test_the_time_of_day_may_have_its_own_column():
    table = "site,start_date,start_time,end_date,end_time;a,2024-05-01,6:00,2024-05-31,6:00 PM"
    assert survey("a", table).effort.trap_days == 30.5


def test_a_late_offset_leaves_a_moved_camera_at_both_its_sites():
    found = survey("c;c@6", "deployment,site,start,end;c,ford,{MAY};c,ridge,{JUNE}")
    late = found.fieldwork.resited(found.effort, timedelta(hours=1))
    assert late.sequences.collect()["site"].to_list() == ["ford"] * 5 + ["ridge"] * 5


@pytest.mark.parametrize(
    ("files", "table", "expected"),
    [
        ("ford/r:left;right ridge/r:left@6;right@6", None, "ford,ridge"),
        ("ford/r:images ridge/r:images@6", None, "ford,ridge"),
        ("ford/2024-05/r: ford/2024-06/r:@6", None, "ford"),
        ("north/r:A1 south/r:A1@6", None, "north/A1,south/A1"),
        ("first/r:A1 more/r:A1@6", None, "A1"),
        ("cam1: cam2:@6", None, "cam1,cam2"),
        ("ford_may: ford_june:@6 ridge_may:", None, "ford,ridge"),
        ("r:ford marsh/r:", None, "ford,marsh"),
        ("ford_results: ridge_results:", "site,start,end;ford,{MAY};ridge,{MAY}", "ford,ridge"),
        ("ford/r:100RECNX", "site,start,end;ford,{MAY}", "ford"),
    ],
)
def test_a_file_of_scores_takes_its_site_from_its_place_or_name(files, table, expected, tmp_path):
    paths = []
    for name, layout in (each.split(":") for each in files.split()):
        paths.append(tmp_path / f"{name}.csv")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        pictures(layout, name).write_csv(paths[-1])
    found = loaded(paths, deployments=table_of(table)).sequences.collect()
    assert (set(found["site"]), found["in_effort"].all()) == (set(expected.split(",")), True)


def test_two_folders_that_swapped_their_names_are_the_same_pictures(tmp_path):
    old = pictures("a;b")
    old.write_csv(tmp_path / "old.csv")
    old.with_columns(pl.col("image").str.replace_many(["a/", "b/"], ["b/", "a/"])).write_csv(
        tmp_path / "new.csv"
    )
    found = loaded([tmp_path / "old.csv", tmp_path / "new.csv"]).sequences.collect()
    assert (set(found["site"]), len(found)) == ({"a", "b"}, 10)
