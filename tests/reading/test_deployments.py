from datetime import datetime

import polars as pl
import pytest
from surveys import loaded

import burstcal
from burstcal import InputError
from burstcal.reading.effort_table import read_effort
from burstcal.tabular.source import Source


def read(*lines):
    return read_effort([Source("\n".join(lines).encode())])


@pytest.mark.parametrize(
    ("header", "first", "second", "ids"),
    [
        ("deploymentID,locationID", "d1,ford", "d2,ford", ["d1", "d2"]),
        ("deploymentID,habitat", "ford,wood", "ford,wood", ["ford_1", "ford_2"]),
        ("Station,Camera", "ford,a", "ford,b", ["ford_1", "ford_2"]),
        ("deployment_id,placename", "d1,ford", "d2,FORD", ["d1", "d2"]),
    ],
)
def test_a_site_has_several_deployments(header, first, second, ids):
    found = read(
        f"{header},start,end", f"{first},2024-05-01,2024-05-10", f"{second},2024-05-10,2024-05-20"
    )
    assert found.deployments.select("deployment", "site").rows() == [(id_, "ford") for id_ in ids]


def test_noon_divides_two_deployments_and_a_pasted_name_matches():
    times = [datetime(2024, 5, *at) for at in ((2, 0), (10, 9), (10, 15), (25, 0))]
    scores = pl.DataFrame(
        {"image": [f"photos/río 3/{n}.jpg" for n in range(4)], "timestamp": times, "score": 1}
    )
    table = {
        "Station": "Río\xa03",
        "start": ["2024-05-01", "2024-05-10"],
        "end": ["2024-05-10", "2024-05-20"],
    }
    found = loaded(scores, deployments=pl.DataFrame(table)).sequences.collect()
    assert found["deployment"].str.tail(1).to_list() == ["1", "1", "2", "2"]
    assert found["in_effort"].to_list() == [True, True, True, False]


def test_a_bad_date_is_found_by_its_column():
    with pytest.raises(InputError, match=r"row 2: `Retrieval_date` \('45422'\)"):
        read("Station,Setup_date,Retrieval_date", "A,2024-05-01,45422")


PAIR = pl.DataFrame(
    {
        "image": ["left/1.jpg", "right/1.jpg", "left/2.jpg", "ridge/1.jpg"],
        "timestamp": [
            f"2024-05-02 {at}" for at in ("10:00:01", "11:00:03", "15:00:09", "10:00:02")
        ],
        "score": 0.5,
    }
)
TABLE = pl.DataFrame(
    {"deploymentID": ["left", "right"], "site": "ford", "start": "2024-05-01", "end": "2024-06-01"}
)


@pytest.mark.parametrize(
    "correction",
    [
        {"clock_correction": "-1 h"},
        {"Clock correction": "-01:00:00"},
        {"camera_time": "2024-06-01 13:00", "true_time": "2024-06-01 12:00"},
    ],
)
def test_a_corrected_camera_shares_its_partners_sequence_and_no_other_id_changes(correction):
    table = TABLE.hstack(pl.DataFrame({name: [None, text] for name, text in correction.items()}))
    survey = loaded(PAIR, deployments=table)
    found = survey.sequences.collect()
    assert "no row for 1 site of the scores: ridge." in survey.effort.notices[0].text
    assert found.select("sequence", "site", "n_images").rows() == [
        ("left_20240502T100001", "ford", 2),
        ("left_20240502T150009", "ford", 1),
        ("ridge_20240502T100002", "ridge", 1),
    ]


def test_a_correction_holds_for_its_own_deployment_only():
    table = TABLE.with_columns(
        deploymentID=pl.lit("A"),
        start=pl.Series(["2024-05-01", "2024-06-01"]),
        end=pl.Series(["2024-06-01", "2024-07-01"]),
        camera_time=pl.Series([None, "2017-01-31 10:00:00"]),
        true_time=pl.Series([None, "2024-07-01 12:00:00"]),
    )
    times = ["2024-05-20 10:00:01", "2017-01-21 03:00:01"]
    scores = pl.DataFrame({"image": ["A/1.jpg", "A/2.jpg"], "timestamp": times, "score": 0.5})
    survey = loaded(scores, deployments=table)
    assert survey.sequences.collect()["start"].to_list() == [
        datetime(2024, 5, 20, 10, 0, 1),
        datetime(2024, 6, 21, 5, 0, 1),
    ]
    assert survey.warnings == []


def test_a_correction_without_a_unit_or_after_the_run_is_refused(result, tmp_path):
    with pytest.raises(InputError, match=r"row 1: `clock_correction` \('1'\) is not understood"):
        loaded(PAIR, deployments=TABLE.with_columns(clock_correction=1))
    late = TABLE.with_columns(clock_correction=pl.lit("1 h"))
    with pytest.raises(InputError, match="this result was made without it"):
        burstcal.export(result, tmp_path, to="detection-history", deployments=late)


def test_an_id_that_a_later_deployment_uses_again_is_refused():
    scores = PAIR.head(2).with_columns(
        sequence=1, site=TABLE["deploymentID"], timestamp=pl.Series(["2024-05-02", "2024-05-22"])
    )
    with pytest.raises(InputError, match="make the ids unique"):
        loaded(scores, deployments=TABLE)
