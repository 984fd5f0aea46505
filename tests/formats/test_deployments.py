from datetime import datetime

import polars as pl
import pytest

from burstcal.formats.deployments import read_deployments
from burstcal.survey.occasions import Occasions
from burstcal.tabular.source import Source


def read(*lines):
    return read_deployments(Source("\n".join(lines).encode()), None)


@pytest.mark.parametrize(
    ("header", "first", "second", "ids"),
    [
        ("deploymentID,locationID", "d1,ford", "d2,ford", ["d1", "d2"]),
        ("deploymentID,habitat", "ford,wood", "ford,wood", ["ford_1", "ford_2"]),
        ("Station,Camera", "ford,a", "ford,b", ["ford_1", "ford_2"]),
        ("deployment_id,placename", "d1,ford", "d2,ford", ["d1", "d2"]),
    ],
)
def test_a_site_has_several_deployments(header, first, second, ids):
    found = read(
        f"{header},start,end", f"{first},2024-05-01,2024-05-10", f"{second},2024-05-10,2024-05-20"
    )
    assert (found.rows["id"].to_list(), set(found.rows["site"])) == (ids, {"ford"})
    times = pl.Series([datetime(2024, 5, *at) for at in ((10, 9), (10, 15), (25, 0), (2, 0))])
    names = pl.Series(["photos/Ford"] * 3 + ["ridge"])
    assert found.running_at(names, times).to_list() == [0, 1, 1, None]


def test_a_result_may_name_the_deployment_or_its_site():
    found = read(
        "deploymentID,locationID,start,end",
        "d1,ford,2024-05-01,2024-05-10",
        "d2,ford,2024-05-01,2024-05-10",
        "d3,,2024-05-01,2024-05-10",
    )
    assert found.sites_of(pl.Series(["d2", "ford", "d3"])).to_list() == ["ford", "ford", "d3"]


@pytest.mark.parametrize(
    ("problem", "effort"),
    [
        ("2024-05-03,2024-05-04", {1: 0.5, 2: 1, 5: 1, 6: 0.5}),
        ("2024-05-03 00:00:00,2024-05-04 00:00:00", {1: 0.5, 2: 1, 4: 1, 5: 1, 6: 0.5}),
    ],
)
def test_a_problem_takes_its_bare_dates_whole_as_in_camtrapr(problem, effort):
    header = "Station,Setup_date,Retrieval_date,Problem1_from,Problem1_to"
    found = read(header, f"A,2024-05-01,2024-05-06,{problem}")
    days = Occasions(found.rows, found.problems, 1, by_site=False).effort()
    assert dict(days.select("occasion", "effort").rows()) == effort
