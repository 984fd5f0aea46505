import polars as pl
import pytest

from burstcal.reading.name_times import times_in_names


def times(*names, order=None):
    found = times_in_names(pl.Series(names, dtype=pl.String), order)
    return found.dt.to_string("%F %T").to_list()


def test_the_names_that_devices_and_tools_give():
    names = [
        "audio/marsh/20240501_173009.WAV",
        "20240501_173009T.WAV",
        "24F319055FDF2F5B_20240501_173009.WAV",
        r"D:\20230101_000000\SMA01234_20240501_173009.wav#t=6",
        "SM3_0+1_20240501$173009.wav",
        "SM2_0_20240501_173009_000.wav",
        "SWIFT_20240501_173009(-0400).wav",
        "20240501T173009+1000_Rec2_-18.2656+144.5564.flac",
        "S20240501T173009123456+1000_E20240501T183009123456+1000.wav",
        "671629352.240501173009.wav",
        "66327C21.WAV",
        "2024-05-01-birdnet-17:30:09.wav",
        "StationA__2024-05-01__17-30-09(1).JPG",
        "IMG_20240501_173009123.jpg",
        "20240501173009_0001.jpg",
        "Video 2024-05-01 at 17.30.09.mp4#frame=30",
        "2024-05-01 05-30-09 PM.jpg",
        "cam_2024.05.01_17h30m09s.avi",
    ]
    assert dict(zip(names, times(*names), strict=True)) == dict.fromkeys(
        names, "2024-05-01 17:30:09"
    )


@pytest.mark.parametrize(
    "names",
    [
        [],
        [None, "IMG_0001.JPG", "05010001.JPG", "20240501.wav", "20240501_0530.JPG"],
        ["20240501_173009/IMG_0001.JPG", "86f5923d-ef1d-4159-b120-a8dec3f6334e.wav"],
        ["60000001.wav", "60000002.wav"],
        ["20240501_000159.JPG", "20240501_000175.JPG"],
        ["01-05-2024_17-30-09.jpg"],
        ["20240231_173009.wav", "1202405011730091.jpg"],
    ],
)
def test_what_is_not_surely_a_time_is_none(names):
    assert times(*names) == [None] * len(names)


def test_a_date_that_begins_with_the_day():
    assert times("01-05-2024_17-30-09.jpg", order="mdy") == ["2024-01-05 17:30:09"]
    assert times("01.05.2024 17.30.09.jpg", "13.05.2024 17.30.09.jpg")[0] == "2024-05-01 17:30:09"
