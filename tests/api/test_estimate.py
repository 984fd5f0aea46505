"""The ecologist's tables. All surveys here are simulated or made up."""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import made_up_times
import numpy as np
import polars as pl
import pytest
from surveys import contents, some

import burstcal
from burstcal import InputError
from burstcal.api.estimate import estimate_of
from burstcal.api.result import record_of
from burstcal.notices import Notice

CLASS, QUESTION = pl.col("class"), "Can I use these numbers?"
SITES = pl.DataFrame(
    {
        "Station": [f"site{n:02}" for n in range(1, 8)],
        "Setup_date": "2024-04-30",
        "Retrieval_date": "2024-08-08",
        "Habitat": ["wood", "Wood", "wood", "heath", "heath", "heath", "heath"],
        "latitude": np.linspace(50, 50.1, 7),
        "longitude": 10 + np.arange(7) % 2 / 10,
    }
)


@pytest.fixture(scope="module")
def tables(result):
    return burstcal.estimate(result, deployments=SITES, by="habitat")


def reviewed(records):
    """The result of a survey in which every sequence is labelled."""
    scores = records.with_columns(image="sequence", score=0.9)
    other = scores.with_columns(pl.lit("never").alias("class"), score=0.1)
    return burstcal.run(
        pl.concat([scores, other]), records.select("sequence", "class"), model="none"
    )


def foxes(*rows):
    """From each one's site and time."""
    listed = [(f"s{n}", site, time, "fox") for n, (site, time) in enumerate(rows)]
    return reviewed(pl.DataFrame(listed, ["sequence", "site", "timestamp", "class"], orient="row"))


def rates(tables, by, name="fox", columns=("trap_days", "events")):
    rows = tables.rates.filter(name == CLASS, by=by).select("group", *columns).rows()
    return {group: tuple(rest) for group, *rest in rows}


def test_the_files_have_their_columns(cli, result, survey, tables, tmp_path):
    SITES.write_csv(tmp_path / "d.csv")
    flags = ["--deployments", tmp_path / "d.csv", "--by", "habitat", "-o", tmp_path / "e"]
    done = cli("estimate", survey.folder / "result", *flags)
    assert (done.status, "- Yes. " in done.out) == (0, True)
    columns = {
        "species": "class,status,confirmed,sites_confirmed,sites_likely,waiting,kind",
        "site_species": "site,class,status,probability,waiting",
        "rates": "class,by,group,trap_days,events,events_lower,events_upper,rate,rate_lower,"
        "rate_upper,individuals,individuals_lower,individuals_upper",
        "contrasts": "class,by,group,against,ratio,lower,upper,shared_sites,later,note",
        "group_sizes": "class,counted,mean,lower,upper",
        "richness": "by,group,confirmed,species,lower,upper",
        "accumulation": "trap_days,species,lower,upper",
        "occupancy": "class,by,group,sites,naive,naive_lower,naive_upper,occupancy,lower,upper,"
        "detection",
        "accuracy": "class,threshold,precision,precision_lower,precision_upper,recall,"
        "recall_lower,recall_upper",
        "activity": "class,hour,density,lower,upper",
        "overlap": "class,other,overlap,lower,upper",
    }
    for name, titles in columns.items():
        written = pl.read_csv(
            tmp_path / f"e/{name}.csv", schema_overrides=getattr(tables, name).schema
        )
        assert ",".join(written.columns) == titles
        assert len(written)
        assert written.equals(getattr(tables, name)), "a folder gives what a result in memory gives"
    assert json.loads((tmp_path / "e/summary.json").read_text())["format_version"] == 1
    before = contents(survey.folder / "result")
    assert cli("estimate", survey.folder / "result", "-o", survey.folder / "result").status == 1
    assert contents(survey.folder / "result") == before


def test_the_intervals_hold_what_a_full_review_finds(survey, tables):
    everything = burstcal.run(survey.scores, survey.truth, model="none")
    full = burstcal.estimate(everything, deployments=SITES, by="habitat")
    both = tables.rates.join(full.rates, ["class", "by", "group"])
    inside = pl.col("events_right").is_between("events_lower", "events_upper")
    assert both.filter(by="survey").select(inside.all()).item()
    assert both.select(inside.mean()).item() >= 0.9
    widths = both.filter(by="survey").select(
        (pl.col("events_upper") - pl.col("events_lower")) / pl.col("events")
    )
    assert 0 < widths.min().item() < widths.max().item() < 0.3
    assert full.rates["events_lower"].equals(full.rates["events_upper"])
    spans = [(each.contrasts["upper"] / each.contrasts["lower"]).log() for each in (full, tables)]
    assert spans[0].min() > 0.1, "the sites are still a sample"
    assert spans[0].mean() == pytest.approx(spans[1].mean(), rel=0.2)


def test_a_quantity_has_one_estimate(result):
    found = burstcal.estimate(result, independence_minutes=0).rates.filter(by="survey")
    events = found.sort("class").select("^events.*$").to_numpy()
    counts = result.counts.sort("class").select("estimate", "lower", "upper").to_numpy()
    assert events == pytest.approx(counts, abs=0.5)


def test_a_site_with_effort_and_no_record_is_a_zero(tables):
    assert rates(tables, "site", columns=["trap_days", "events_upper", "rate"])["site07"] == (
        100,
        0,
        0,
    )
    assert [days for days, _ in rates(tables, "Habitat").values()] == [400, 300]
    there, back = tables.contrasts.filter(CLASS == "fox").select("ratio", "lower", "upper").rows()
    assert there == pytest.approx((1 / back[0], 1 / back[2], 1 / back[1]))


def test_with_every_label_the_tables_are_those_of_r():
    """From the source of camtrapR's `assessTemporalIndependence` and overlap's `overlapEst`."""
    found = burstcal.estimate(reviewed(made_up_times.records()))
    events = found.rates.filter(CLASS != "never", by="site").sort("class", "group")["events"]
    assert events.to_list() == [92, 87, 35, 29, 16, 14]
    assert found.overlap["overlap"].to_list() == pytest.approx([0.5482, 0.4454, 0.3625], abs=0.002)
    curve = found.activity.filter(CLASS == "deer")
    at = curve.filter(pl.col("hour").is_in([0.0, 6.0, 19.0]))["density"]
    assert at.to_list() == pytest.approx([0.00313, 0.09064, 0.08705], abs=0.0002)
    assert curve["density"].sum() / 2 == pytest.approx(1, abs=1e-4)
    assert (found.overlap["upper"] - found.overlap["lower"]).min() > 0.1, "events are a sample too"
    assert found.species.row(-1)[:5] == ("never", "doubtful", 0, 0, 0)


DAY = datetime(2024, 5, 1)


def at(days, minutes=0):
    return DAY + timedelta(days=days, hours=15, minutes=minutes)


@pytest.fixture(scope="module")
def visits():
    times = [at(1), at(1, 20), at(1, 40), at(2), at(35), at(70)]
    return foxes(*(("A", time) for time in times), ("B", at(3)), ("B", at(3, 30)))


def test_effort_is_the_deployments_less_their_problems(visits):
    table = pl.DataFrame(
        {
            "Station": ["A", "A", "B", "B"],
            "Setup_date": ["2024-05-01", "2024-05-30", "2024-05-01", "2024-05-03"],
            "Retrieval_date": ["2024-05-06", "2024-06-10", "2024-05-05", "2024-05-09"],
            "Problem1_from": ["2024-05-03", None, "2024-05-04", None],
            "Problem1_to": ["2024-05-04", None, "2024-05-05", None],
            "season": ["spring", "summer", "spring", "spring"],
        }
    )
    found = burstcal.estimate(visits, deployments=table, by=["season", "month"])
    # B's two cameras run side by side, and the second sees what the first missed.
    assert rates(found, "site") == {"A": (3 + 11, 3), "B": (8, 2)}
    assert rates(found, "season") == {"spring": (11, 4), "summer": (11, 1)}
    assert rates(found, "month") == {"2024-05": (12.5, 4), "2024-06": (9.5, 1)}
    assert found.contrasts.filter("later", by="season").row(0)[2:8] == pytest.approx(
        ("summer", "spring", (1 / 11) / (2 / 3), None, None, 1)
    )
    assert "leave out 2 of 8 bursts" in found.warnings[0]
    assert found.activity.is_empty()
    with pytest.raises(InputError, match="both 'x' and 'y' at the same time"):
        burstcal.estimate(
            visits, deployments=table.with_columns(make=pl.Series([*"xxxy"])), by="make"
        )


def test_the_deployments_are_read_as_the_project_reads_them(survey, tmp_path):
    table = SITES.with_columns(
        Setup_date=pl.lit("04/04/2024"),
        Retrieval_date=pl.lit("10/08/2024"),
        Habitat=pl.lit("forêt"),
    )
    path, project = tmp_path / "d.csv", tmp_path / "p"
    path.write_text(table.write_csv(), encoding="cp1252")
    reading = {"deployments": path, "encoding": "cp1252", "date_order": "dmy"}
    burstcal.start(survey.scores, output=project, **reading)
    burstcal.add(project, labels=some(survey.labels, 100))
    found = burstcal.estimate(project, by="habitat")
    with pytest.raises(InputError, match="no column `soil`"):
        burstcal.estimate(project, by="soil")
    assert estimate_of(project).summary.settings.by == ["Habitat"], "only what worked is kept"
    assert rates(found, "Habitat", columns=["trap_days"]) == {"forêt": (7 * 128,)}
    assert pl.read_csv(project / "result/estimate/rates.csv", schema=found.rates.schema).equals(
        found.rates
    )
    burstcal.export(project, tmp_path / "h", to="detection-history", likely=True, deployments=path)
    assert pl.read_csv(tmp_path / "h/occasions.csv")["effort"].sum() == 7 * 128


def test_a_site_that_the_table_lacks_has_no_events(result):
    found = burstcal.estimate(
        result, deployments=SITES.head(2).with_columns(Retrieval_date=pl.lit("2024-07-01"))
    )
    events = rates(found, "site", columns=["events"])
    assert (events["site02"] > (0,), events["site03"]) == (True, (None,))
    assert "no row for 4 sites" in found.warnings[0]


def test_dates_that_the_images_contradict_give_no_rates(result):
    typed = SITES.with_columns(Retrieval_date=pl.Series(["2042-08-08", *["2024-08-08"] * 6]))
    found = burstcal.estimate(result, deployments=typed, by="habitat")
    assert (found.rates["rate"].count(), len(found.contrasts), len(found.occupancy)) == (0, 0, 0)
    assert found.summary["verdict"][QUESTION][0].startswith("Not all")
    assert "2042" in found.summary["verdict"][QUESTION][1]


def test_years_that_share_no_site_are_not_compared():
    found = burstcal.estimate(
        foxes(*((site, at(n + 365 * (site > "C"))) for site in "ABCDEF" for n in range(9))),
        by="year",
    )
    assert found.contrasts.row(0)[2:8] == ("2025", "2024", None, None, None, 0)
    assert "no site ran in both" in found.contrasts["note"][0]


def test_a_table_as_people_type_it(visits):
    table = pl.DataFrame(
        {
            "site": ["A", "B"],
            "start": "2024-05-01",
            "end": "2024-08-01",
            "Habitat ": ["Forêt sèche", "fore\u0302t\xa0 sèche"],
            "lat": ["-12.9", "12°54'S"],
            "lon": "34",
        }
    )
    found = burstcal.estimate(visits, deployments=table.write_csv().encode(), by="habitat")
    assert rates(found, "Habitat") == {"Forêt sèche": (184, 7)}
    assert "leave out the sites with no coordinates: B." in " ".join(found.summary["notes"])


def test_field_dates_can_be_filled_in_before_any_label(survey, tmp_path):
    burstcal.start(survey.scores, output=tmp_path / "p")
    done = burstcal.export(tmp_path / "p", tmp_path / "d.csv", to="deployments-template")
    assert pl.read_csv(done.output)["deploymentID"].to_list() == SITES["Station"][:6].to_list()
    assert "burstcal add" in str(done)


def test_a_result_needs_an_output_on_the_command_line(cli, result, survey):
    done = cli("estimate", survey.folder / "result")
    assert (done.status, "result is no project, so --output is required" in done.err) == (2, True)


def test_threads_give_the_tables_of_one(result, tables, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    assert burstcal.estimate(result, deployments=SITES, by="habitat").summary == tables.summary


def test_without_a_table_the_images_give_the_effort_and_a_wrong_clock_adds_none():
    found = burstcal.estimate(foxes(("A", at(-2000)), ("A", at(0)), ("A", at(10)), ("B", at(1))))
    assert rates(found, "site", columns=["trap_days", "rate"]) == {"A": (10, 30), "B": (0, None)}
    assert "first and last image" in found.summary["verdict"][QUESTION][1]


@pytest.mark.parametrize("time", [None, pl.col("timestamp").dt.truncate("1d")])
def test_without_times_there_are_lists_and_no_events(time, tmp_path):
    records = made_up_times.records()
    result = reviewed(records.drop("timestamp") if time is None else records.with_columns(time))
    found = burstcal.estimate(result, tmp_path)
    assert "no time of day" in found.warnings[0]
    assert found.species.row(0)[:5] == ("deer", "confirmed", 400, 2, 0)
    assert (found.rates["events"].count(), len(found.activity)) == (0, 0)
    table = pl.DataFrame({"site": ["A", "B"], "start": "2024-05-20", "end": "2024-06-10"})
    counted = burstcal.estimate(result, tmp_path, deployments=table, independence_minutes=0)
    assert rates(counted, "survey") == {"all": (42, 90)}


def test_a_site_that_lacks_many_times_has_no_events():
    found = burstcal.estimate(foxes(("B", None), ("B", at(1)), *(("A", at(n)) for n in range(40))))
    assert rates(found, "site", columns=["events"]) == {"A": (40,), "B": (None,)}
    assert any("withheld for site B" in text for text in found.warnings)


def test_time_lapse_pictures_are_no_events(shared, tmp_path):
    package = shutil.copytree(
        shared / "cases/field-files/time-lapse-inside-event/package",
        tmp_path / "p",
        copy_function=shutil.copyfile,
    )
    ids = [f"{kind}{n}" for kind in ("motion", "noon") for n in (1, 2, 3)]
    labels = pl.DataFrame({"sequence": ids, "class": ["Capreolus capreolus"] * 5 + ["empty"]})
    result = burstcal.run(package, labels, model="none")
    assert result.sequences.sort("sequence")["n_images"].to_list() == [5, 5, 5, 1, 1, 1]
    found = burstcal.estimate(result, independence_minutes=0)
    assert rates(found, "survey", "Capreolus capreolus") == {"all": (20, 3)}
    burstcal.export(result, tmp_path / "r.csv", to="camtrapr")
    assert len(pl.read_csv(tmp_path / "r.csv")) == 3


def test_a_class_that_only_people_named_is_at_least_what_they_saw(survey, tmp_path):
    result = burstcal.run(
        survey.scores.filter(CLASS.ne_missing("boar") | (pl.len().over("image") == 1)).with_columns(
            pl.when(CLASS != "boar").then(pl.col("class", "score"))
        ),
        survey.labels,
    )
    found = burstcal.estimate(result, tmp_path, independence_minutes=0)
    seen = int((survey.labels["class"] == "boar").sum())
    columns = ["events", "events_lower", "events_upper"]
    assert rates(found, "survey", "boar", columns) == {"all": (None, seen, None)}
    assert "boar" not in found.activity["class"]
    total, page = (
        result.counts.filter(CLASS == "boar"),
        (tmp_path / "report.html").read_text("utf-8"),
    )
    assert f"at least {seen}" in page
    # With no model the range of the random answers is a check, and no second estimate.
    assert f"{total['lower'][0]:.0f} to {total['upper'][0]:.0f}" not in page


def test_a_model_that_the_random_labels_contradict_gives_no_number(survey, tmp_path):
    score = pl.col("score")
    inflated = survey.scores.with_columns(
        pl.when(CLASS == "fox").then(score**0.02).otherwise(score)
    )
    result = burstcal.run(inflated, survey.labels, model="none")
    found = burstcal.estimate(result)
    assert found.rates.filter(CLASS == "fox")["events"].count() == 0
    assert "contradict the model for fox" in " ".join(found.summary["verdict"][QUESTION])
    assert found.summary["verdict"][QUESTION][0].startswith("Not as they are")
    with pytest.raises(InputError, match="contradict the model for fox"):
        burstcal.export(result, tmp_path / "r.csv", to="camtrapr", species="fox", surveys=2)


@pytest.mark.parametrize(
    ("numbers", "classes", "left"),
    [("totals", (), []), ("probabilities", ("fox",), ["boar", "deer"]), ("promises", (), None)],
)
def test_numbers_in_doubt_are_withheld(result, monkeypatch, tmp_path, numbers, classes, left):
    doubt = Notice("made-up", "Something is wrong.", (numbers,), classes)
    monkeypatch.setattr(record_of(result).summary, "doubts", [doubt])
    found = burstcal.estimate(result, tmp_path, deployments=SITES, by="habitat")
    figures = found.rates.filter(pl.any_horizontal(pl.col("^(events|rate).*$").is_not_null()))
    likely = found.species.drop_nulls("sites_likely")
    for table in (figures, likely, found.contrasts, found.activity):
        assert sorted(set(table["class"])) == (["boar", "deer", "fox"] if left is None else left)
    assert found.summary["verdict"][QUESTION][0].startswith("Not all of them")
    assert "Something is wrong." in (tmp_path / "report.html").read_text("utf-8")


def test_a_model_that_no_labels_checked_gives_no_intervals(result, survey, tmp_path):
    found = burstcal.estimate(burstcal.apply(result, survey.scores), tmp_path, by="month")
    assert found.rates["events"].null_count() == 0
    for table in (found.rates, found.contrasts, found.activity, found.overlap):
        assert len(table)
        assert not any(table.select(pl.col("^.*(lower|upper)$").count()).row(0))
    assert set(found.species["status"]) == {"likely"}
    assert "95%" not in (tmp_path / "report.html").read_text("utf-8") + str(found)


def test_a_result_of_the_first_release():
    found = burstcal.estimate(
        Path(__file__).parents[1] / "stored/v1/result", independence_minutes=0
    )
    counts = pl.read_csv(Path(__file__).parents[1] / "stored/v1/result/counts.csv")
    both = found.rates.filter(by="survey").join(counts, "class")
    assert len(both) == len(counts)
    assert both.select(pl.col("events").is_between("lower", "upper").all()).item()


def test_a_rule_model_on_few_labels(survey):
    found = burstcal.estimate(
        burstcal.run(survey.scores, some(survey.labels, 60), model="platt"), independence_minutes=0
    )
    lower, upper = rates(found, "survey", "deer", ["events_lower", "events_upper"])["all"]
    assert lower < survey.total("deer") < upper
    assert found.summary["verdict"][QUESTION][0].startswith("Not")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"by": "habitat"}, "needs a table.*--deployments"),
        ({"by": "soil", "deployments": SITES}, "no column `soil`.*Habitat"),
        ({"independence_minutes": -1}, "from 0 up"),
        ({"independence_minutes": float("nan")}, "from 0 up"),
        ({"deployments": SITES.with_columns(Retrieval_date="Setup_date")}, "No burst falls"),
    ],
)
def test_bad_input(result, options, words):
    with pytest.raises(InputError, match=words):
        burstcal.estimate(result, **options)


def test_the_report_stands_alone_and_fits_a_phone(browser, survey, tmp_path):
    hostile = '"><script>alert(1)</script>'
    rename = CLASS.replace("deer", hostile)
    result = burstcal.run(
        survey.scores.with_columns(rename), survey.labels.with_columns(rename), model="platt"
    )
    sites = SITES.with_columns(pl.col("Habitat").replace("heath", hostile))
    burstcal.estimate(result, tmp_path, deployments=sites, by="habitat")
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: events.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith("data:") or events.append(request.url)
    )
    page.goto((tmp_path / "report.html").as_uri())
    assert events == [(tmp_path / "report.html").as_uri()]
    assert hostile in page.inner_text("body")
    assert (page.locator("script").count(), page.locator("img").count() >= 8) == (0, True)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    tables = "[...document.querySelectorAll('.scroll')]"
    assert page.evaluate(f"{tables}.every(each => each.scrollWidth <= each.clientWidth)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "imulated data" not in page.inner_text("body")
