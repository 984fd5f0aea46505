"""Faults of the survey itself: copied cards, coarse times, clocks and dates."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from surveys import loaded, megadetector_file

from burstcal import InputError
from burstcal.notices import ALL_NUMBERS
from burstcal.reading import loading
from burstcal.survey import copies

START = datetime(2024, 5, 1)


def card(folder, seed, visits=60, pause=4000):
    """Bursts of three, at random times."""
    random = np.random.default_rng(seed)
    seconds = np.cumsum(random.exponential(pause, visits).astype(int) + 65)[:, None] + np.arange(3)
    times = [START + timedelta(seconds=int(each)) for each in seconds.ravel()]
    return files(folder, times, random.random(len(times)).round(3))


def files(folder, times, scores=0.9, first=1):
    names = [f"{folder}/IMG_{first + number:04}.JPG" for number in range(len(times))]
    return pl.DataFrame({"image": names, "timestamp": times, "class": "fox", "score": scores})


def moved(rows, old, new):
    return rows.with_columns(pl.col("image").str.replace(old, new, literal=True))


def notices(*parts, **reading):
    return {each.kind: each for each in loaded(pl.concat(parts), **reading).warnings}


A, B = card("A", 0), card("B", 1)


@pytest.mark.parametrize(
    "copy",
    [
        moved(A, "A/", "backup/"),
        moved(A[40:70], "A/", "backup/"),
        moved(A, "A/IMG_", "backup/renamed "),
        pl.concat([moved(A[:30], "A/", "backup/old_"), card("backup", 2)]),
    ],
    ids=["whole", "part", "renamed", "among another camera's"],
)
def test_a_copied_card_puts_every_number_in_doubt(copy):
    found = notices(A, B, copy)["copied-card"]
    assert found.doubts == ALL_NUMBERS
    assert "'A' and 'backup'" in found.text


def test_a_copy_is_found_within_a_site_and_without_times():
    both = pl.concat([A, moved(A, "A/", "A - Copy/")])
    assert "'A - Copy' and 'A'" in notices(both.with_columns(site=pl.lit("A")))["copied-card"].text
    ids = (pl.int_range(pl.len()) // 3).cast(pl.String)
    assert "copied-card" in notices(both.drop("timestamp").with_columns(sequence=ids))


def test_a_copy_is_found_across_blocks_and_shares(monkeypatch):
    parts = A, B, moved(A, "A/", "Z/")
    whole = notices(*parts)["copied-card"]
    monkeypatch.setattr(loading, "IMAGES_IN_A_BLOCK", 100)
    monkeypatch.setattr(copies, "_IMAGES_AT_ONCE", 100)
    assert len(loaded(pl.concat(parts)).blocks) == 3
    assert notices(*parts)["copied-card"] == whole
    assert "180 images" in whole.text


@pytest.mark.parametrize("levels", [1, 3, 20])
def test_cameras_on_one_schedule_are_no_copies_and_have_lost_no_seconds(levels):
    random, times = np.random.default_rng(0), [START + timedelta(minutes=5 * n) for n in range(500)]
    cameras = [files(f"c{n}", times, random.integers(0, levels, 500) / 100) for n in range(30)]
    assert not notices(*cameras)


def test_paired_cameras_that_often_agree_are_no_copies():
    random = np.random.default_rng(0)
    sure = pl.Series(random.random(len(A)) < 0.6)
    pair = [
        moved(A, "A/", side).with_columns(
            score=pl.when(sure).then(0.99).otherwise(pl.Series(random.random(len(A)).round(2)))
        )
        for side in ("left/", "right/")
    ]
    assert not notices(*pair)


def written(rows, layout):
    return rows.with_columns(pl.col("timestamp").dt.strftime(layout))


BUSY = card("A", 0, visits=300, pause=300)


def test_dropped_seconds_put_the_totals_in_doubt_unless_the_gap_is_long():
    coarse = written(BUSY, "%d %b %Y %H:%M")
    assert loaded(coarse).profile.n_sequences < 0.96 * loaded(BUSY).profile.n_sequences
    assert notices(coarse)["coarse-times"].doubts == ("totals",)
    assert "coarse-times" not in notices(coarse, gap=1800)
    assert not notices(coarse.with_columns(sequence=pl.int_range(pl.len()) // 3))
    assert not notices(coarse.head(9))
    assert not notices(BUSY)


def test_dropped_seconds_at_one_site_of_many_are_only_a_warning():
    others = [written(card(f"c{n}", n + 1, visits=400), "%F %T") for n in range(8)]
    found = notices(written(BUSY, "%F %R"), *others)["coarse-times"]
    assert (found.doubts, "1 site (A)" in found.text) == ((), True)


def test_dates_with_no_time_of_day_put_the_totals_in_doubt():
    found = notices(written(card("A", 0, pause=40_000), "%F"), gap=1800)["coarse-times"]
    assert (found.doubts, "midnight" in found.text) == (("totals",), True)


def test_a_stopped_clock_or_missing_times_put_the_totals_in_doubt():
    assert notices(A, files("C", [START] * 300))["stopped-clock"].doubts == ("totals",)
    assert notices(A, files("C", [START] * 30))["stopped-clock"].doubts == ()
    untimed = B.with_columns(timestamp=pl.lit(None, pl.Datetime("us")))
    assert notices(A, untimed)["untimed-images"].doubts == ("totals",)
    assert notices(A, untimed.head(3))["untimed-images"].doubts == ()


def days(start, count=40):
    return [start + timedelta(days=n, seconds=7 * n) for n in range(count)]


@pytest.mark.parametrize(
    ("one", "next_one"),
    [
        ("A/100RECNX", "A/101RECNX"),
        ("A/DCIM/100_BTCF", "A/DCIM/101_BTCF"),
        ("100EK113", "101EK113"),
    ],
)
def test_a_clock_reset_is_seen_across_roll_over_folders(one, next_one):
    full = files(one, days(START), first=9960)
    found = notices(full, files(next_one, days(START - timedelta(days=100))))
    assert f"{next_one}/IMG_0001.JPG" in found["clock-reset"].text
    assert not notices(full, files(next_one, days(START + timedelta(days=100))))


def test_deployments_in_several_years_are_no_clock_reset():
    years = [
        moved(files("A", days(datetime(year, 7, 1))), "IMG", name)
        for year, name in ((2017, "west"), (2020, "north"), (2021, "east"))
    ]
    assert not notices(*years)
    stray = moved(files("A", [datetime(2014, 3, 9)]), "IMG", "stray")
    restarted = moved(files("A", days(datetime(2014, 1, 1))), "IMG", "stray")
    for wrong in (stray, restarted):
        assert "stray_0001" in notices(*years, wrong)["clock-reset"].text


@pytest.mark.parametrize("bad", ["00/00/0000 00:00:00", "    :  :  ", "13/04/2024 99:99:99"])
def test_a_bad_time_does_not_settle_ambiguous_dates(tmp_path, bad):
    times = ["03/04/2024 10:00:00", bad, "03/05/2024 10:00:00"]
    box = {"category": "1", "conf": 0.9}
    images = [{"file": f"{n}.jpg", "datetime": t, "detections": [box]} for n, t in enumerate(times)]
    path = megadetector_file(tmp_path / "md.json", images)
    for scores in (path, files("A", times)):
        with pytest.raises(InputError, match=r"ambiguous.*--date-order"):
            loaded(scores)
    starts = loaded(path, date_order="mdy").sequences.collect()["start"].drop_nulls()
    assert starts.dt.month().to_list() == [3, 3]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("malawi-census/scores.csv", []),
        ("donana/scores.csv", []),
        ("alberta-birds/scores.csv", []),
        ("malawi-large/scores.csv.gz", ["runaway", "clock-reset"]),
    ],
)
def test_real_surveys_raise_no_false_alarm(shared, name, expected):
    found = loaded(shared / "data" / name).warnings
    assert [(each.kind, each.doubts) for each in found] == [(kind, ()) for kind in expected]
    assert all("1 site; see 'K3-C" in each.text for each in found if each.kind == "clock-reset")
