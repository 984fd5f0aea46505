"""Times, wherever a camera puts them, and the sequences that follow from them."""

import struct
from datetime import datetime, timedelta

import polars as pl
import pytest
from media_files import avi, mp4, picture
from surveys import loaded

from burstcal import InputError, progress
from burstcal.reading.media_headers import picture_header, video_header

START = datetime(2024, 5, 1, 6, 10)
TRIGGERS = [START + timedelta(minutes=minutes) for minutes in (0, 47, 301, 620)]


def scores_of(folder):
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*"))
    return pl.DataFrame({"image": names, "score": 0.5})


def grouped(scores, **reading):
    survey = loaded(scores, **reading)
    rows = survey.sequences.select("start", "n_images").collect().sort("start").rows()
    return rows, {each.kind: each for each in survey.warnings}


def hybrid(folder, video, ending="MP4", prefix="IMG"):
    """Each trigger gives a photo and then a video."""
    for number, time in enumerate(TRIGGERS):
        picture(folder / f"alder/IMG_{2 * number + 1:04}.JPG", time)
        video(folder / f"alder/{prefix}_{2 * number + 2:04}.{ending}", time + timedelta(seconds=2))
    return grouped(scores_of(folder), images=folder)


def shifted(seconds, length=10):
    return lambda path, time: mp4(path, time + timedelta(seconds=seconds), length)


@pytest.mark.parametrize(
    ("video", "names", "kinds"),
    [
        (mp4, {}, []),
        (avi, {"ending": "avi"}, []),
        (shifted(-2 * 3600), {}, ["video-zone"]),
        (shifted(5.75 * 3600), {"prefix": "VID"}, ["video-zone"]),
        (shifted(90, 90), {}, []),
    ],
    ids=["mp4", "avi", "in UTC", "in UTC, named apart", "stamped at its end"],
)
def test_a_video_joins_the_photos_of_its_trigger(tmp_path, video, names, kinds):
    rows, notices = hybrid(tmp_path, video, **names)
    assert (rows, list(notices)) == ([(time, 2) for time in TRIGGERS], kinds)


@pytest.mark.parametrize(
    ("video", "cause"),
    [
        (lambda path, time: mp4(path), None),
        (lambda path, time: mp4(path, datetime(2015, 1, 1)), "video-times"),
        (shifted(400 * 86_400), "video-times"),
        (lambda path, time: path.write_bytes(b"\0" * 5000), "damaged-files"),
        (lambda path, time: path.write_text("#EXTM3U\n#EXTINF:1,\nIMG_0001.JPG"), "damaged-files"),
    ],
    ids=["no time", "one time", "another year", "zeros", "a playlist"],
)
def test_videos_without_a_trusted_time_stand_apart_with_a_warning(tmp_path, video, cause):
    rows, notices = hybrid(tmp_path, video)
    assert rows == [(None, 1)] * 4 + [(time, 1) for time in TRIGGERS]
    assert set(notices) == {"untimed-videos", cause} - {None}
    assert "count twice" in notices["untimed-videos"].text


@pytest.mark.parametrize("frames", [b"", b"LIST\4\0\0\0movi"], ids=["cut short", "whole"])
@pytest.mark.parametrize(
    "date", ["WED MAY  1 06:10:00 2024\n", "2024:05:01 06:10:00", "2024-05-01  06:10:00"]
)
def test_the_spellings_of_an_avis_date(tmp_path, date, frames):
    def chunk(name, content):
        return name + struct.pack("<I", len(content)) + content

    header = chunk(b"avih", bytes(56)) + chunk(b"IDIT", date.encode().ljust(26, b"\0"))
    content = b"AVI " + chunk(b"LIST", b"hdrl" + header) + frames
    (tmp_path / "1.avi").write_bytes(chunk(b"RIFF", content))
    rows, notices = grouped(scores_of(tmp_path), images=tmp_path)
    assert (rows, list(notices)) == ([(START, 1)], ["video-zone"])


def test_many_videos_apart_from_their_photos_put_the_totals_in_doubt():
    photos = [(f"A/{n}.jpg", START + timedelta(seconds=1001 * n)) for n in range(6)]
    videos = [(f"A/{n}.mp4", None) for n in range(6)]
    scores = pl.DataFrame(photos + videos, ["image", "timestamp"], orient="row")
    scores = scores.with_columns(score=0.5)
    assert grouped(scores)[1]["untimed-videos"].doubts == ("totals",)
    assert grouped(scores.tail(6))[1]["untimed-videos"].doubts == ()


def test_a_header_that_nothing_can_check_is_named(tmp_path):
    mp4(tmp_path / "A/1.mp4", START)
    rows, notices = grouped(scores_of(tmp_path), images=tmp_path)
    assert (rows, "UTC" in notices["video-zone"].text) == ([(START, 1)], True)


@pytest.mark.parametrize(
    "pattern",
    ["A/{}.MP4/frame{:06}.jpg", "A/{}.avi_{}.jpg", "A/{}_frame{}.png", "A/{}.mp4#frame={}"],
)
def test_frames_cut_from_one_video_are_one_sequence(pattern):
    names = [pattern.format(video, frame) for video in ("v1", "v2") for frame in (0, 30, 60)]
    found = loaded(pl.DataFrame({"image": names, "score": 0.5})).sequences.collect()
    assert found.select("site", "n_images").rows() == [("A", 3)] * 2


def test_frames_stay_together_whatever_their_times_and_may_take_their_videos(tmp_path):
    frames = pl.DataFrame({"image": [f"A/1.mp4/frame{n}.jpg" for n in range(2)], "score": 0.5})
    timed = frames.with_columns(timestamp=pl.Series([START, START + timedelta(minutes=5)]))
    mp4(tmp_path / "A/1.mp4", START)
    table = pl.DataFrame({"image": ["A/1.mp4"], "timestamp": START})
    found = grouped(timed), grouped(frames, images=tmp_path), grouped(frames, times=table)
    assert [rows for rows, _ in found] == [[(START, 2)]] * 3


def hyperfire(order, trigger=b"M"):
    return b"\x01\xf1" + bytes(10) + trigger + bytes(9) + struct.pack(order, 20, 17, 4, 5, 3, 2024)


@pytest.mark.parametrize(
    "note",
    [
        hyperfire("<6H"),
        hyperfire(">6H"),
        b"RECONYXUF\0".ljust(59, b"\0") + struct.pack("<5BH", 20, 17, 4, 3, 5, 2024),
        b"RECONYXH2\0".ljust(62, b"\0") + struct.pack("<6H", 20, 17, 4, 3, 5, 2024),
    ],
    ids=["HyperFire", "in the other byte order", "UltraFire", "HyperFire 2"],
)
def test_a_reconyx_maker_note_stands_in_for_the_exif_time(tmp_path, note):
    picture(tmp_path / "1.jpg", "0000:00:00 00:00:00", note + bytes(60))
    assert picture_header(tmp_path / "1.jpg").time == "2024:05:03 04:17:20"


def test_time_lapse_pictures_stay_apart(tmp_path):
    for number, trigger in enumerate([b"M", b"T", b"M"]):
        picture(tmp_path / f"A/{number}.jpg", note=hyperfire("<6H", trigger))
    found = loaded(scores_of(tmp_path), images=tmp_path).sequences.collect()
    assert found.select("n_images", "time_lapse").rows() == [(2, False), (1, True)]
    times = [START + timedelta(seconds=30 * n) for n in range(3)]
    table = scores_of(tmp_path).with_columns(
        timestamp=pl.Series(times), captureMethod=pl.lit("timeLapse")
    )
    assert grouped(table)[0] == [(time, 1) for time in times]


def test_a_huge_or_damaged_picture_does_not_stop_the_survey(tmp_path):
    picture(tmp_path / "A/1.jpg", START)
    data = (tmp_path / "A/1.jpg").read_bytes()
    (tmp_path / "A/2.jpg").write_bytes(data.replace(b"\x08\0\x08\0\x08", b"\x08\xff\xff\xff\xff"))
    (tmp_path / "A/3.jpg").write_bytes(data[:20] + bytes(2**20) + data[20:])
    (tmp_path / "A/4.jpg").touch()
    rows, notices = grouped(scores_of(tmp_path), images=tmp_path)
    assert rows == [(None, 1), (None, 1), (START, 2)]
    assert "2 files that cannot be opened, such as 'A/3.jpg'" in notices["damaged-files"].text
    assert video_header(tmp_path / "A/4.jpg").damaged


def test_times_in_names_and_their_note():
    names = ["A/20240501_061000.JPG", "A/20240501_061002.MP4", "A/20240501_065700.JPG"]
    rows, notices = grouped(pl.DataFrame({"image": names, "score": 0.5}))
    assert (rows, list(notices)) == ([(START, 2), (TRIGGERS[1], 1)], ["times-from-names"])


def test_a_date_alone_is_never_used_in_silence(tmp_path):
    picture(tmp_path / "A/1.jpg", "2024:05:01")
    with pytest.raises(InputError, match="no capture time"):
        loaded(scores_of(tmp_path), images=tmp_path)
    days = ["2024-05-01", "2024-05-01", "2024-05-02"]
    scores = pl.DataFrame({"image": ["A/1.jpg", "A/2.jpg", "A/3.jpg"], "date": days, "score": 0.5})
    assert "coarse-times" in grouped(scores)[1]


def test_reading_times_shows_progress(tmp_path):
    for number, time in enumerate(TRIGGERS):
        picture(tmp_path / f"A/{number}.jpg", time)
    steps = []
    token = progress.listener.set(lambda *step: steps.append(step))
    loaded(scores_of(tmp_path), images=tmp_path)
    progress.listener.reset(token)
    assert ("Reading capture times", 2, 4) in steps
