"""Sites, clocks and effort, from folders and tables as people keep them."""

from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from surveys import loaded

from burstcal import InputError
from burstcal.options import parse_offset
from burstcal.reading.effort_table import group_columns, read_effort
from burstcal.reading.name_times import times_in_names
from burstcal.stored.fieldwork import read_fieldwork, write_fieldwork
from burstcal.tabular.source import Source

CASES = Path(__file__).parents[1] / "reading" / "cases"


def case(name, scores="scores.csv", table=None, **reading):
    return loaded(CASES / name / scores, deployments=table and CASES / name / table, **reading)


def sizes(fieldwork):
    return dict(fieldwork.sequences.group_by("site").len().collect().rows())


def table(*lines):
    return pl.read_csv("\n".join(lines).encode(), infer_schema=False)


def effort(*lines):
    return read_effort([Source("\n".join(lines).encode())])


def daily(**folders):
    """A picture on each of some days from 1 May 2024, where `a__b` is the folder a/b."""
    rows = [
        (f"{name.replace('__', '/')}/{day}.jpg", datetime(2024, 5, 1, 13, at) + timedelta(day, day))
        for at, (name, days) in enumerate(folders.items())
        for day in days
    ]
    return pl.DataFrame(rows, ["image", "timestamp"], orient="row").with_columns(score=0.9)


def kinds(survey):
    return {each.kind: each for each in survey.effort.notices}


@pytest.mark.parametrize("name", ["cameras.csv", "stations.csv"])
def test_a_camera_that_moved_served_two_sites_whenever_the_table_comes(name):
    early = case("camera-moved", table=name).fieldwork
    given = read_effort([Source(CASES / "camera-moved" / name)])
    for each in (early, case("camera-moved").fieldwork.resited(given, None)):
        assert sizes(each) == {"ford": 10, "ridge": 10, "marsh": 10}
        june = each.images.filter(pl.col("timestamp").dt.month() == 6).collect()
        assert (set(june["site"]), each.effort.trap_days, each.effort.notices) == (
            {"ridge"},
            90,
            (),
        )


def test_a_camera_at_two_sites_at_once_is_refused_by_its_rows():
    rows = (
        "deployment,site,start,end",
        "c,ford,2024-05-01,2024-06-09",
        "c,ridge,2024-06-01,2024-07-01",
    )
    with pytest.raises(
        InputError, match="rows 1 and 2: 'c' may be at 'ford' or at 'ridge' on 2024-06"
    ):
        loaded(daily(c=range(50)), deployments=table(*rows))


@pytest.mark.parametrize("without", [[], ["latitude", "longitude"], ["grid"]])
def test_one_name_in_two_grids_is_two_sites(without):
    rows = pl.read_csv(CASES / "one-name-in-two-grids" / "cameras.csv").drop(without)
    if without == ["grid"]:  # nothing then says which folder is which
        with pytest.raises(
            InputError, match=r"A1.* is ambiguous: it matches 'north/A1' and 'south/A1'"
        ):
            loaded(CASES / "one-name-in-two-grids" / "scores.csv", deployments=rows)
        return
    survey = loaded(CASES / "one-name-in-two-grids" / "scores.csv", deployments=rows)
    found = survey.sequences.select("site", "camera").unique().collect()
    assert set(found.rows()) == {
        (f"{a}/{b}",) * 2 for a in ("north", "south") for b in ("A1", "A2")
    }
    assert survey.effort.trap_days == 120


def test_a_pair_and_a_station_that_moved_some_metres_stay_one_site():
    found = effort(
        "project,Station,Camera,start,end,latitude,longitude",
        "a,A1,left,2023-05-01,2023-05-31,50.5000,10.1",
        "a,A1,right,2023-05-01,2023-05-31,50.5001,10.1",
        "b,A1,left,2024-05-01,2024-05-31,50.5005,10.1",
    )
    assert (set(found.deployments["site"]), found.trap_days, len(found.running)) == ({"A1"}, 60, 3)
    assert group_columns(found) == ["project"]


def test_two_grids_with_one_row_are_refused():
    scores = daily(north__A1=range(9), south__A1=range(9))
    with pytest.raises(InputError, match="'A1' is ambiguous"):
        loaded(scores, deployments=table("site,start,end", "A1,2024-05-01,2024-05-31"))


def test_folders_within_a_site_share_its_sequences():
    assert sizes(case("folders-within-a-site", table="cameras.csv")) == {"ford": 10, "ridge": 10}


@pytest.mark.parametrize(
    "folders",
    [
        {"grid__2023": range(9), "grid__2024": range(9)},
        {"park__SD1": range(9), "park__SD2": range(9)},
        {"park__101NORTH": range(9), "park__102NORTH": range(9)},
        {"park__spring": range(4), "park__ford": range(5, 9), "park__hill": range(10, 14)},
        {"park__fox": range(9), "park__deer": range(9)},
    ],
)
def test_sites_that_are_only_named_like_visits_or_species_stay_apart(folders):
    names = pl.Series(["fox", "deer", "boar", "boar"]).gather(pl.int_range(18, eager=True) % 4)
    scores = daily(**folders)
    survey = loaded(scores.with_columns(names.head(len(scores)).alias("class")))
    assert set(sizes(survey)) == {name.replace("__", "/") for name in folders}


def test_a_numbered_visit_below_a_site_is_not_the_deployment_of_that_number():
    rows = (
        "deployment,site,start,end",
        "1,ridge,2024-05-01,2024-05-31",
        "2,ford,2024-05-01,2024-05-31",
    )
    assert sizes(loaded(daily(ford__1=range(3)), deployments=table(*rows))) == {"ford": 3}


@pytest.mark.parametrize(
    ("folders", "rows", "sites"),
    [
        (["north_A1", "south_A1"], ["grid,site", "north,A1", "south,A1"], ["north/A1", "south/A1"]),
        (["Grid 1__A1", "Grid 2__A1"], ["grid,site", "1,A1", "2,A1"], ["1/A1", "2/A1"]),
        (["ford_left", "ford_right"], ["Station,Camera", "ford,left", "ford,right"], ["ford"]),
        (["007", "012"], ["site", "7", "12"], ["12", "7"]),
        (["ford 2", "ford"], ["site", "ford"], ["ford", "ford 2"]),
    ],
)
def test_a_folder_may_spell_its_row_in_another_way(folders, rows, sites):
    dated = table(f"{rows[0]},start,end", *(f"{row},2024-05-01,2024-05-31" for row in rows[1:]))
    assert (
        sorted(sizes(loaded(daily(**dict.fromkeys(folders, range(3))), deployments=dated))) == sites
    )


def test_a_site_may_be_called_na():
    scores = table(
        "image,site,timestamp,score",
        "1.jpg,NA,2024-05-02 10:00:01,1",
        "2.jpg,NB,2024-05-02 10:00:02,1",
    )
    rows = table("site,start,end", "NA,2024-05-01,2024-05-31", "NB,2024-05-01,2024-05-31")
    survey = loaded(scores, deployments=rows)
    assert (sizes(survey), survey.effort.notices) == ({"NA": 1, "NB": 1}, ())


@pytest.mark.parametrize("name", [None, "deployments.csv"])
def test_addaxai_names_its_sites(name):
    assert set(sizes(case("addaxai7-sites", "detections.csv", name))) == {"ford", "ridge"}


def test_addaxai_events_are_divided_into_bursts():
    starts = case("addaxai7-events", "detections.csv").sequences.collect()["start"]
    assert (len(starts), starts[9]) == (11, datetime(2025, 5, 2, 21, 5))


def test_times_in_utc_move_to_the_cameras_clock_early_or_late_and_keep_their_ids():
    plain, early = (
        case("times-in-utc", "package"),
        case("times-in-utc", "package", utc_offset="+10"),
    )
    assert kinds(plain)["times-in-utc"].cure.option == "utc_offset"
    for each in (early.fieldwork, plain.fieldwork.resited(plain.effort, parse_offset("+10:00"))):
        first = each.sequences.sort("start").collect().filter(site="ford").row(0, named=True)
        assert (first["sequence"], first["start"]) == ("e0", datetime(2024, 5, 2, 23))
        assert each.images.collect()["timestamp"][0] == datetime(2024, 5, 2, 23)
        assert (each.effort.deployments["start"][0], each.effort.notices) == (
            datetime(2024, 5, 1, 10),
            (),
        )


def test_a_zone_in_a_files_name_is_a_stated_zone():
    scores = pl.DataFrame(
        {"image": ["A/20240501T130000Z.jpg", "B/20240501_130000.jpg"], "score": 1}
    )
    assert "in UTC at A." in kinds(loaded(scores))["times-in-utc"].text
    starts = loaded(scores, utc_offset="+10:00").sequences.collect()["start"]
    assert starts.dt.hour().to_list() == [23, 13]


def test_each_file_keeps_its_offset_and_the_last_day_counts(tmp_path):
    write_fieldwork(case("camtrap-dp-offsets", "package").fieldwork, tmp_path)
    found = read_fieldwork(tmp_path)
    images = found.images.sort("timestamp").collect()
    assert images["offset"].dt.total_hours().to_list() == [1, 2, 2, 2]
    assert images["timestamp"].dt.hour().to_list() == [21, 21, 5, 23]
    assert found.sequences.collect()["in_effort"].all()
    ends = found.effort.deployments.select("site", "end", pl.col("end_offset").dt.total_hours())
    assert ends.rows() == [
        ("Ford", datetime(2025, 4, 20), 2),
        ("Ridge", datetime(2025, 6, 20, 10), 2),
    ]
    assert found.effort.package["coordinatePrecision"] == 0.1


def test_a_package_for_each_year_may_use_the_same_ids(tmp_path):
    for year in ("2023", "2024"):
        (tmp_path / year).mkdir()
        for file in (CASES / "times-in-utc" / "package").iterdir():
            (tmp_path / year / file.name).write_text(file.read_text().replace("2024-", f"{year}-"))
    one, both = loaded(tmp_path / "2024"), loaded([tmp_path / "2023", tmp_path / "2024"])
    assert sizes(both) == {site: 2 * count for site, count in sizes(one).items()}
    assert both.effort.trap_days == 120
    assert both.sequences.collect()["in_effort"].all()


@pytest.mark.parametrize(
    ("rows", "days"),
    [
        (["A,2023-12-01,2024-01-31,,"], 61),
        (["A,2023-12-01,2023-12-31,,", "A,2024-01-01,2024-01-31,,"], 61),
        (["A,2023-12-01,2023-12-31,,", "A,2023-12-31,2024-01-31,,"], 61),
        (["A,2024-05-01,2024-05-01,,"], 0.5),
        (["A,2024-05-01,2024-05-06,2024-05-03,2024-05-04"], 3),
        (["A,2024-05-01,2024-05-06,2024-05-03 00:00:00,2024-05-04 00:00:00"], 4),
    ],
)
def test_trap_days(rows, days):
    assert effort("site,start,end,Problem1_from,Problem1_to", *rows).trap_days == days


@pytest.mark.parametrize(
    ("dates", "kind", "words"),
    [
        ("2024-05-01,2203-05-31,,", "contradicted-dates", "ends in the future"),
        ("2024-05-01,2025-05-31,,", "contradicted-dates", "but its last picture is of 2024-05-30"),
        ("2023-05-01,2024-05-31,,", "contradicted-dates", "but its first picture is of 2024-05-01"),
        ("2023-05-01,2023-05-31,,", "contradicted-dates", "holds none of its site's pictures"),
        (
            "2024-05-01,2024-05-13,,",
            "contradicted-dates",
            "17 of its site's bursts lie just outside",
        ),
        ("2024-05-01,2024-07-31,,", "silent-camera", "but its last picture"),
        ("2024-05-01,2025-05-31,2024-06-01,2025-05-31", None, ""),
        ("2024-04-20,2024-06-20,,", None, ""),
    ],
)
def test_dates_that_the_images_contradict_name_their_row(dates, kind, words):
    rows = "site,start,end,Problem1_from,Problem1_to", "B,2022-05-01,2024-05-01,,", f"A,{dates}"
    found = kinds(loaded(daily(A=range(30), B=range(-730, 0, 2)), deployments=table(*rows)))
    assert set(found) - {"outside-deployment"} == ({kind} if kind else set())
    if kind:
        assert "row 2 (A)" in found[kind].text
        assert words in found[kind].text
        assert bool(found[kind].doubts) == (kind == "contradicted-dates")


def test_a_misspelt_site_is_a_doubt_and_one_day_counts_its_records():
    rows = "site,start,end", "frod,2024-05-01,2024-05-31", "G07,2024-05-01,2024-05-01"
    survey = loaded(daily(ford=range(5), G07=[0]), deployments=table(*rows))
    assert survey.sequences.filter("in_effort").collect()["site"].to_list() == ["G07"]
    assert "G07" in kinds(survey)["one-day-deployment"].text
    assert kinds(survey)["unlisted-sites"].doubts == ("totals",)


def test_a_name_with_two_dates_takes_the_one_beside_the_time_and_two_times_are_refused():
    names = ["E11-B-2023-07-24__2020-08-21__10-02-26(1).JPG", "20230724_20200821_100226.JPG"]
    assert set(times_in_names(pl.Series(names))) == {datetime(2020, 8, 21, 10, 2, 26)}
    with pytest.raises(InputError, match="2023-07-24 09:00:00 or 2020-08-21 10:02:26"):
        times_in_names(pl.Series(["20230724_090000__20200821_100226.JPG"]))
