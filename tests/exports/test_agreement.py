"""Every export agrees with `estimate` on sites, effort and events."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import burstcal
from burstcal.results.estimate.events import independent

NEW_YEAR = datetime(2024, 1, 1)


def field_season(seed):
    """Moved and paired cameras, problems, idle sites, time-lapse, and bursts out of season."""
    random, rows, images = np.random.default_rng(seed), [], []
    layout = "%Y-%m-%d" if seed % 2 else "%Y-%m-%d %H:%M:%S"
    stays = [("c1", "ford", -40), ("c1", "ridge", 5), ("c2", "ford", -35), ("c3", "marsh", -15)]
    for camera, site, day in [*stays, ("c4", "idle", -10)]:
        start = NEW_YEAR + timedelta(days=day, hours=int(random.integers(1, 23)))
        end = start + timedelta(days=int(random.integers(25, 35)))
        down = [start + timedelta(days=n) for n in (8, 12)]
        down = [each.strftime(layout) for each in down] if random.random() < 0.5 else [None, None]
        rows.append((camera, site, start.strftime(layout), end.strftime(layout), *down, 1.0, 2.0))
        for _ in range(0 if site == "idle" else 25):
            time = start + (end - start) * random.uniform(-0.01, 1.01)
            name, lapse = str(random.choice(["fox", "deer", "human"])), random.random() < 0.1
            for _ in range(random.integers(1, 4)):
                time += timedelta(minutes=int(random.integers(5, 45)))
                images.append(
                    (f"{camera}/{len(images)}.jpg", time.replace(microsecond=0), name, lapse)
                )
    titles = ["deploymentID", "locationID", "start", "end", "Problem1_from", "Problem1_to"]
    table = pl.DataFrame(rows, [*titles, "latitude", "longitude"], orient="row")
    return pl.DataFrame(images, ["image", "timestamp", "class", "time_lapse"], orient="row"), table


def by_site(rows, *keys, value=None):
    totals = rows.group_by(keys).agg(pl.len() if value is None else pl.sum(value))
    return {row[:-1]: pytest.approx(row[-1], abs=1e-3) for row in totals.rows() if row[-1]}


def events_of_package(folder):
    sites = pl.read_csv(folder / "deployments.csv").select("deploymentID", site="locationName")
    media = pl.read_csv(folder / "media.csv").filter(captureMethod="timeLapse")
    rows = pl.read_csv(folder / "observations.csv").join(sites, "deploymentID")
    rows = rows.join(media, left_on="eventStart", right_on="timestamp", how="anti")
    rows = rows.sort("site", "scientificName", "eventStart")
    group = rows.select(pl.struct("site", "scientificName").rle_id()).to_series().cast(pl.Int64)
    seconds = rows["eventStart"].str.head(19).str.to_datetime().dt.epoch("s")
    return rows.filter(independent(group.to_numpy(), seconds.to_numpy(), 30))


@pytest.mark.parametrize("seed", range(6))
def test_exports_agree_with_estimate(seed, tmp_path):
    images, table = field_season(seed)
    period = [{}, {"from_": "2024"}, {"from_": "2023-12-10", "until": "2024-01-20"}][seed % 3]
    table.write_csv(tmp_path / "d.csv")
    scores, labels = images.with_columns(score=0.9), images.select("image", "class")
    found = burstcal.run(scores, labels, model="none", deployments=tmp_path / "d.csv")
    rates = burstcal.estimate(found, **period).rates.filter(by="site")
    events = by_site(rates.filter(pl.col("class") != "human"), "group", "class", value="events")
    days = by_site(rates.filter(pl.col("class") == "fox"), "group", value="trap_days")

    burstcal.export(found, tmp_path / "r.csv", to="camtrapr", independence_minutes=30, **period)
    records = pl.read_csv(tmp_path / "r.csv", try_parse_dates=True)
    assert by_site(records, "Station", "Species") == events

    burstcal.export(found, tmp_path / "h", to="detection-history", occasion_days=3, **period)
    assert by_site(pl.read_csv(tmp_path / "h/occasions.csv"), "site", value="effort") == days
    history = pl.read_csv(tmp_path / "h/fox_history.csv", null_values="NA", infer_schema=False)
    ones = history.unpivot(index="site").filter(value="1")
    ones = ones.select("site", occasion=pl.col("variable").str.slice(1).cast(pl.Int64))
    burstcal.export(found, tmp_path / "r.csv", to="camtrapr", species="fox", **period)
    foxes = pl.read_csv(tmp_path / "r.csv", try_parse_dates=True).rename({"Station": "site"})
    cells = foxes.join(pl.read_csv(tmp_path / "h/occasions.csv", try_parse_dates=True), "site")
    cells = cells.filter(pl.col("Date").is_between("first_day", "last_day"))
    assert len(cells) == len(foxes)
    assert set(ones.rows()) == set(cells.select("site", "occasion").rows())

    options = {"utc_offset": "+01:00", "sampling_design": "targeted", **period}
    done = burstcal.export(found, tmp_path / "p", to="camtrap-dp", **options)
    assert by_site(events_of_package(tmp_path / "p"), "site", "scientificName") == events
    spans = pl.read_csv(tmp_path / "p/deployments.csv", try_parse_dates=True)
    length = (pl.col("deploymentEnd") - pl.col("deploymentStart")).dt.total_seconds() / 86_400
    written = by_site(spans.with_columns(days=length), "locationID", value="days")
    assert written.keys() == days.keys()
    for site in days.keys() - {("ford",)}:  # where two cameras each count, as the export says
        assert written[site].expected == pytest.approx(days[site].expected, abs=seed % 2 + 1e-3)
    if written != days:
        assert f"count {sum(each.expected for each in days.values()):.1f} trap-days" in done.advice


def test_by_year_is_each_year_by_itself(tmp_path):
    images, table = field_season(0)
    table.write_csv(tmp_path / "d.csv")
    scores, labels = images.with_columns(score=0.9), images.select("image", "class")
    found = burstcal.run(scores, labels, model="none", deployments=tmp_path / "d.csv")
    burstcal.export(found, tmp_path / "h", to="detection-history", by="year")
    burstcal.export(found, tmp_path / "r.csv", to="camtrapr", by="year")
    assert sorted(path.name for path in (tmp_path / "h").iterdir()) == ["2023", "2024"]
    for year in ("2023", "2024"):
        burstcal.export(found, tmp_path / year, to="detection-history", from_=year, until=year)
        for name in ("fox_history.csv", "occasions.csv"):
            assert (tmp_path / year / name).read_text() == (
                tmp_path / "h" / year / name
            ).read_text()
    assert set(pl.read_csv(tmp_path / "r.csv")["Year"]) == {2023, 2024}


def test_an_event_has_its_largest_count_and_an_unknown_count_stays_blank(tmp_path):
    times = ["02 10:00:01", "02 10:10:00", "02 10:20:00", "03 10:00:00", "04 10:00:00"]
    images = pl.DataFrame({"image": [f"a/{n}.jpg" for n in range(5)], "class": "deer"})
    scores = images.with_columns(timestamp="2024-05-" + pl.Series(times), score=0.9)
    labels = images.with_columns(
        pl.Series("class", ["deer"] * 4 + ["empty"]), count=pl.Series([2, 5, None, None, None])
    )
    found = burstcal.run(scores, labels, model="none")
    burstcal.export(found, tmp_path / "r.csv", to="camtrapr", independence_minutes=30)
    records = pl.read_csv(tmp_path / "r.csv")
    assert records.select("Count", "CountFrom").rows() == [(5, "person"), (None, None)]
    table = pl.DataFrame(
        {"site": "a", "start": "2024-05-01", "end": "2024-05-09", "lat": 1, "lon": 2}
    )
    options = {"deployments": table, "utc_offset": "+01:00", "sampling_design": "targeted"}
    burstcal.export(found, tmp_path / "p", to="camtrap-dp", **options)
    assert pl.read_csv(tmp_path / "p/observations.csv")["count"].to_list() == [
        2,
        5,
        None,
        None,
        None,
    ]


def test_plausible_surveys_hold_each_pair_as_often_as_its_probability_says(result, tmp_path):
    surveys = 200
    burstcal.export(result, tmp_path / "r.csv", to="camtrapr", surveys=surveys)
    names = result.images.select("sequence", FileName=pl.col("image").str.extract("/(.*)"))
    rows = pl.read_csv(tmp_path / "r.csv").join(names, "FileName").rename({"Species": "class"})
    pairs = result.probabilities.filter(pl.col("label").is_null()).with_columns(
        band=pl.sum_horizontal(pl.col("probability") > edge for edge in (0.02, 0.1, 0.5, 0.9))
    )
    for (band,), own in pairs.group_by("band"):
        drawn = rows.join(own, ["sequence", "class"])["Survey"].to_numpy()
        totals = np.bincount(drawn, minlength=surveys + 1)[1:]
        error = totals.std() / np.sqrt(surveys)
        assert totals.mean() == pytest.approx(own["probability"].sum(), abs=4 * error), band
    for name, estimate in result.counts.select("class", "estimate").rows():
        assert (rows["class"] == name).sum() / surveys == pytest.approx(estimate, rel=0.01)
