"""The tables of an annual report, against the same worked out plainly. All data are simulated."""

import json
import zipfile
from datetime import datetime, timedelta

import fastexcel
import numpy as np
import polars as pl
import pytest
from PIL import Image
from surveys import some

import burstcal
from burstcal import InputError
from burstcal.api.estimate import estimate_of, write_estimate
from burstcal.report.estimate_files import content_of, names_of
from burstcal.results.estimate.single_season import Histories, pooled_fit

CLASS, HOSTILE = pl.col("class"), "=1+$a$_{"
# Events a day, and the mean animals beyond the first.
CLASSES = {"deer": (0.2, 1.5), HOSTILE: (0.06, 0.1), "human": (0.02, 0), "other_animal": (0.01, 0)}
OPENS = datetime(2022, 11, 1, 12)
# Sites 0 to 7 run in both years. The rich sites 8 to 11 join in 2023.
SITES = pl.DataFrame(
    {
        "site": [f"s{n:02}" for n in range(12)],
        "start": [OPENS] * 8 + [datetime(2023, 1, 2, 12)] * 4,
        "end": datetime(2023, 3, 1, 12),
        "habitat": ["wood", "{=A1}"] * 6,
        "latitude": 50 + np.arange(12) / 100,
        "longitude": 10 + np.arange(12) % 3 / 100,
    }
)


@pytest.fixture(scope="module")
def bursts():
    """A row for each, with its truth: `class`, `count`, and whether it opens an `event`."""
    random, rows = np.random.default_rng(0), []
    for number, (site, start, end) in enumerate(SITES.select("site", "start", "end").rows()):
        for slot, (name, (rate, further)) in enumerate([*CLASSES.items(), ("empty", (0.2, 0))]):
            rate *= (4 if number > 7 else 1) * (name != HOSTILE or number % 3 > 0)
            for day in np.flatnonzero(random.random((end - start).days) < rate):
                time = start + timedelta(days=int(day), hours=4 * slot + random.uniform(0.1, 3))
                herd = 1 + random.poisson(further)
                for n in range(random.integers(1, 3)):
                    count = max(1, herd - random.poisson(0.3))
                    when = time.replace(microsecond=0) + timedelta(minutes=5 * n)
                    rows.append((f"b{len(rows)}", site, when, name, count, n == 0))
    return pl.DataFrame(
        rows, ["sequence", "site", "timestamp", "class", "count", "event"], orient="row"
    )


@pytest.fixture(scope="module")
def scores(bursts):
    random = np.random.default_rng(1)
    rows = bursts.join(pl.DataFrame({"scored": list(CLASSES)}), how="cross")
    true = (rows["class"] == rows["scored"]).to_numpy()
    score = 1 / (1 + np.exp(-random.normal(np.where(true, 2, -4), 1.5)))
    rows = rows.with_columns(
        score=score.round(3), boxes=1 + random.binomial(rows["count"] - 1, 0.8)
    )
    rows = rows.with_columns(x=pl.int_ranges("boxes")).explode("x", empty_as_null=False)
    return rows.select(
        *("sequence", "site", "timestamp", "score", pl.col("scored").alias("class")),
        image="sequence",
        x=pl.col("x") / 12,
        y=0.1,
        width=0.05,
        height=0.05,
    )


@pytest.fixture(scope="module")
def labels(bursts):
    return bursts.select("sequence", "class", count=pl.when(CLASS != "empty").then("count"))


@pytest.fixture(scope="module")
def reviewed(scores, labels):
    return burstcal.run(scores, labels, model="none")


def tables_of(result, **options):
    asked = {"deployments": SITES, "by": ["year", "habitat"], "utc_offset": "+01:00"}
    return burstcal.estimate(result, **asked | options)


@pytest.fixture(scope="module")
def full(reviewed):
    return tables_of(reviewed)


@pytest.fixture(scope="module")
def events(bursts):
    visits = bursts.filter(CLASS != "empty").group_by(visit=pl.col("event").cum_sum())
    events = visits.agg(pl.first("class", "site", "timestamp"), pl.max("count"))
    return events.with_columns(year=pl.col("timestamp").dt.year())


def test_individuals_are_the_sum_of_each_event_s_largest_count(full, events):
    plain = events.group_by("class", group="site").agg(n=pl.len(), animals=pl.sum("count"))
    both = full.rates.filter(by="site").join(plain, ["class", "group"], how="left").fill_null(0)
    for end in ("", "_lower", "_upper"):
        assert both[f"events{end}"].to_list() == both["n"].to_list()
        assert both[f"individuals{end}"].to_list() == both["animals"].to_list()
    size = events.filter(CLASS == "deer")["count"].mean()
    assert full.group_sizes.filter(CLASS == "deer").row(0)[2:] == pytest.approx([size] * 3)


def test_a_count_that_was_not_given_is_unknown(scores, labels):
    only_deer = labels.with_columns(count=pl.when(CLASS == "deer").then("count"))
    found = burstcal.estimate(burstcal.run(scores, only_deer, model="none"))
    assert set(found.rates.drop_nulls("individuals")["class"]) == {"deer"}
    assert found.group_sizes.filter(CLASS == HOSTILE).row(0)[1:] == (0, None, None, None)


def test_richness_counts_species_and_no_people(full, events):
    animals = events.filter(CLASS.is_in(["deer", HOSTILE]))
    plain = animals.group_by("site").agg(CLASS.n_unique()).sort("site")["class"].to_list()
    for column in ("confirmed", "species", "lower", "upper"):
        assert full.richness.filter(by="site")[column].to_list() == plain
    assert full.sites["species"].to_list() == plain
    assert full.richness.row(0) == ("survey", "all", 2, 2, 2, 2)
    assert full.accumulation.row(-1) == (8 * 120 + 4 * 58, 2, 2, 2)


def test_species_accumulate_with_the_effort_of_all_sites():
    days = {"deer": 1, "fox": 30, "hare": 80}
    rows = pl.DataFrame(
        {"class": list(days), "timestamp": [OPENS + timedelta(d, 60) for d in days.values()]}
    )
    rows = rows.with_columns(sequence="class", image="class", site=pl.lit("s00"), score=0.9)
    result = burstcal.run(rows, rows.select("sequence", "class"), model="none")
    curve = burstcal.estimate(result, deployments=SITES).accumulation
    reached = np.searchsorted([8, 8 * 30, 8 * 80 + 4 * 18], curve["trap_days"])
    assert curve["species"].to_list() == reached.tolist()


def test_occupancy_is_that_of_the_exported_history(full, reviewed, tmp_path):
    SITES.write_csv(table := tmp_path / "d.csv")
    burstcal.export(
        reviewed, tmp_path / "h", to="detection-history", deployments=table, species=HOSTILE
    )
    history = pl.read_csv(next((tmp_path / "h").glob("*_history.csv")), null_values="NA")
    y = history.drop("site").to_numpy().astype(float)
    fitted = pooled_fit(Histories.of(np.nansum(y, axis=1)[None], np.isfinite(y).sum(axis=1)))
    row = full.occupancy.filter(CLASS == HOSTILE, by="survey").row(0)
    assert row[3:] == pytest.approx([12, *[8 / 12] * 3, *fitted])
    assert full.occupancy.filter(CLASS == "deer", by="year")["sites"].to_list() == [8, 12]


def test_accuracy_is_the_classifier_s_own(full, scores, bursts):
    true = set(bursts.filter(CLASS == "deer")["sequence"])
    for row in full.accuracy.filter(CLASS == "deer").rows():
        kept = set(scores.filter(CLASS == "deer", pl.col("score") >= row[1])["sequence"])
        shares = [len(kept & true) / len(each) for each in (kept, true)]
        assert row[2:] == pytest.approx(np.repeat(shares, 3))


def test_a_change_is_later_over_earlier_on_the_sites_of_both_periods(full, events):
    shared = events.filter(CLASS == "deer", pl.col("site") < "s08")["year"]
    plain = ((shared == 2023).sum() / 59.5) / ((shared == 2022).sum() / 60.5)
    change = full.contrasts.filter(CLASS == "deer", by="year").row(0, named=True)
    assert [change[name] for name in ("group", "against", "shared_sites")] == ["2023", "2022", 8]
    assert change["lower"] < 1 < change["upper"]
    assert change["ratio"] == pytest.approx(plain)
    earlier, later = full.rates.filter(CLASS == "deer", by="year")["rate"]
    assert later / earlier > 1.7, "the new sites would pass for a rise"
    assert "2023 over 2022, on the 8 sites that ran in both" in str(full)
    assert full.contrasts.filter(by="habitat")["shared_sites"].count() == 0


def test_a_column_that_divides_time_is_a_change_too(reviewed, full):
    turn = datetime(2023, 1, 1, 0, 0, 1)
    first = SITES.head(8).with_columns(end=turn, season=pl.lit("wet"))
    second = SITES.with_columns(pl.col("start").clip(turn), season=pl.lit("dry"))
    found = tables_of(reviewed, deployments=pl.concat([first, second]), by="season").contrasts
    assert found.row(0)[2:4] == ("dry", "wet")
    assert found.row(0)[4:8] == pytest.approx(
        full.contrasts.filter(by="year").row(0)[4:8], rel=1e-4
    )


def test_no_ratio_has_an_interval_that_says_nothing(reviewed):
    found = tables_of(reviewed, by="month", until="2023-02").contrasts
    assert (found["upper"] / found["lower"]).max() < 100
    blank = found.filter(pl.col("lower").is_null(), pl.col("upper").is_null())
    assert len(blank)
    assert blank["ratio"].count() == 0
    assert blank["note"].str.starts_with("cannot be compared").fill_null(False).all()


@pytest.mark.parametrize("table", [SITES, None])
def test_a_period_gives_the_rows_of_its_year(reviewed, table):
    whole = tables_of(reviewed, deployments=table, by="year")
    part = tables_of(reviewed, deployments=table, by=(), from_="2022-01-01", until="2022")
    for name in ("rates", "richness", "occupancy"):
        year = getattr(whole, name).filter(by="year", group="2022").drop("by", "group")
        same = getattr(part, name).filter(by="survey").drop("by", "group")
        assert year.sort(year.columns[0]).equals(same.sort(year.columns[0]))
    assert part.site_species["site"].max() == "s07"
    with pytest.raises(InputError, match="No burst was taken from 2024-01-01 on"):
        tables_of(reviewed, deployments=table, by=(), from_="2024")


def test_sun_time_needs_the_clocks_offset(full, reviewed):
    """Deer come in the three hours after noon, of a winter's day that is eight or nine long."""
    clock, sun = (each.filter(CLASS == "deer") for each in (full.activity, full.activity_sun))
    means = [(each["hour"] * each["density"]).sum() / 2 for each in (clock, sun)]
    assert means == pytest.approx([13.55, 13.7], abs=0.25)
    assert sun["density"].max() < 0.8 * clock["density"].max()
    assert set(full.activity_groups["group"]) == {"2022", "2023", "wood", "{=A1}"}
    unknown = tables_of(reviewed, utc_offset=None, by=())
    assert unknown.activity_sun.is_empty()
    assert "--utc-offset" in " ".join(unknown.summary["notes"])


def test_the_intervals_hold_what_the_full_review_gives(scores, labels, full):
    found = tables_of(burstcal.run(scores, some(labels, 250)))
    assert found.summary["expected_list_errors"] > 0
    for table, keys, name, ends in [
        ("rates", ["class", "by", "group"], "individuals", "individuals_"),
        ("richness", ["by", "group"], "species", ""),
        ("occupancy", ["class", "by", "group"], "naive", "naive_"),
        ("accuracy", ["class", "threshold"], "recall", "recall_"),
        ("group_sizes", ["class"], "mean", ""),
    ]:
        both = getattr(found, table).join(getattr(full, table), keys).drop_nulls(name)
        holds = both[f"{name}_right"].is_between(both[f"{ends}lower"], both[f"{ends}upper"])
        assert holds.mean() >= 0.85, table
    deer = found.rates.filter(CLASS == "deer", by="survey").row(0, named=True)
    assert 0.01 < deer["individuals_upper"] / deer["individuals_lower"] - 1 < 0.3


@pytest.mark.parametrize("size", [3, 10, 60])
def test_few_answers_bear_no_claim(scores, labels, size):
    result = burstcal.run(scores, some(labels, size, seed=1))
    found = tables_of(result)
    answers = [each.summary["verdict"]["Can I use these numbers?"][0] for each in (result, found)]
    assert answers[0] == answers[1]
    assert answers[0].startswith("Not")
    assert not any(
        claim in str(found) + str(result) for claim in ("within about", "clearly", "saves")
    )
    assert found.summary["methods"].startswith("Not for publication")


@pytest.fixture(scope="module")
def handed_on(full, tmp_path_factory):
    full.save(folder := tmp_path_factory.mktemp("tables"))
    return folder


def test_the_workbook_has_every_table_and_no_formula(handed_on, full):
    book = fastexcel.read_excel(handed_on / "tables.xlsx")
    assert {*book.sheet_names} == {"about", *(path.stem for path in handed_on.glob("*.csv"))}
    rates = book.load_sheet("rates").to_polars()
    assert rates.select("class", "group").equals(full.rates.select("class", "group"))
    assert rates["individuals"].to_list() == full.rates["individuals"].to_list()
    with zipfile.ZipFile(handed_on / "tables.xlsx") as parts:
        assert not any(b"</f>" in parts.read(name) for name in parts.namelist())


def test_every_figure_is_an_svg_and_a_png_for_print(handed_on):
    svgs = sorted((handed_on / "figures").glob("*.svg"))
    assert {"rates", "maps", "effort", "activity_sun", "contrasts_by_year"} <= {
        p.stem for p in svgs
    }
    for path in svgs:
        with Image.open(path.with_suffix(".png")) as image:
            assert (image.width, round(image.info["dpi"][0])) == (2010, 300)
    assert HOSTILE in (handed_on / "figures/rates.svg").read_text("utf-8")


def test_the_methods_say_what_a_referee_needs(handed_on):
    methods = json.loads((handed_on / "summary.json").read_text("utf-8"))["methods"]
    for words in (
        "classifier",
        "1,192 trap-days",
        "2022-11-01 and 2023-03-01",
        "30 minutes",
        "7 days",
    ):
        assert words in methods


def test_files_are_made_one_by_one_and_none_outlives_its_tables(reviewed, tmp_path):
    found = estimate_of(reviewed, until="2022-11-20")
    write_estimate(found, tmp_path)
    for name in ("rates.csv", "tables.xlsx", "figures/rates.png"):
        assert content_of(found, name) == (tmp_path / name).read_bytes()
    assert all((tmp_path / name).is_file() for name in names_of(found))
    (tmp_path / "figures/mine.png").write_text("mine")
    write_estimate(found, tmp_path, tables_only=True)
    left = {path.name for path in tmp_path.rglob("[!.]*.*") if path.suffix != ".csv"}
    assert left == {"summary.json", "mine.png"}


def test_an_output_named_as_a_workbook_is_one(full, tmp_path):
    full.save(path := tmp_path / "results.xlsx")
    assert "rates" in fastexcel.read_excel(path).sheet_names
    with pytest.raises(InputError, match="may hold your own work"):
        full.save(path)
