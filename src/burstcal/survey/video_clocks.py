"""Holding the times in videos' headers against the photos that the camera numbered around them.

A header may be in UTC, may mark the end of the recording, or may be nonsense.
"""

from collections.abc import Iterator

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.notices import Notice
from burstcal.survey.paths import folder_of, name_of

_COUNTER = r"(\d{1,12})\)?\.\w+$"
_ZONE_STEP, _WIDEST_ZONE = 900, 14 * 3600
# Seconds between a trigger's photos and its video, at most.
_SAME_TRIGGER = 60
# A shift needs this share of a folder's videos, and this many unless it mends their order.
_SHARE_AGREEING, _FEWEST_AGREEING = 0.6, 3
_SHARE_OUT_OF_ORDER, _FILES_AT_ONE_TIME, _EARLIEST_YEAR = 0.3, 3, 2000
_TIME, _VIDEO = pl.col("at"), pl.col("from_header")
_LENGTH = pl.col("seconds").fill_null(0)


def checked_times(files: pl.DataFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """The `file` and trusted `time` of each video whose time is `from_header`.

    `files` also has the others, whose times are taken as right, and a video's length in `seconds`.
    """
    files = _with_neighbours(files.drop_nulls("time"))
    videos = files.filter(_VIDEO).join(_shifts(files), "folder", how="left")
    shift = pl.col("zone").fill_null(0) + _LENGTH * pl.col("at_end").fill_null(False)
    videos = videos.with_columns(_TIME - shift, shift=shift).with_columns(astray=_out_of_order())
    wrong = (
        pl.col("astray").fill_null(False)
        | (pl.col("astray").mean().over("folder") > _SHARE_OUT_OF_ORDER).fill_null(False)
        | (pl.len().over("folder", "time") >= _FILES_AT_ONE_TIME)
        | (pl.col("time").dt.year() < _EARLIEST_YEAR)
    )
    videos = videos.with_columns(wrong=wrong).sort("file")
    time = pl.col("time") - pl.duration(seconds=pl.col("shift").round().cast(pl.Int64))
    return videos.select("file", time=pl.when(~pl.col("wrong")).then(time)), list(_notices(videos))


def _with_neighbours(files: pl.DataFrame) -> pl.DataFrame:
    """The times `before` and `after` each video, of the nearest files by the camera's counter."""
    name = name_of(pl.col("file"))
    files = files.with_columns(folder=folder_of(pl.col("file"))).filter(_VIDEO.any().over("folder"))
    files = files.with_columns(
        counter=name.str.extract(_COUNTER).cast(pl.Int64), at=pl.col("time").dt.epoch("s")
    )
    # IMG_0001 and VID_0002 may share a counter. IMG_0001 and VID_0001 do not.
    shared = pl.col("counter").is_unique().all().over("folder")
    series = pl.when(shared).then(pl.lit("")).otherwise(name.str.replace(_COUNTER, ""))
    files = files.with_columns(series=series).sort("folder", "series", "counter", "from_header")
    sure, numbered = pl.when(~_VIDEO).then(_TIME), pl.when(pl.col("counter").is_not_null())
    return files.with_columns(
        before=numbered.then(sure.forward_fill().over("folder", "series")),
        after=numbered.then(sure.backward_fill().over("folder", "series")),
        follows=~_VIDEO.shift().over("folder", "series"),
        precedes=~_VIDEO.shift(-1).over("folder", "series"),
    )


def _out_of_order() -> pl.Expr:
    """Null where there is nothing to go by."""
    early = pl.col("before") - _TIME > _SAME_TRIGGER
    late = _TIME - pl.col("after") > _SAME_TRIGGER + _LENGTH
    in_order = (pl.col("before") <= pl.col("after")).fill_null(True)
    known = early.is_not_null() | late.is_not_null()
    return pl.when(known & in_order).then((early | late).fill_null(False))


def _shifts(files: pl.DataFrame) -> pl.DataFrame:
    """For each folder whose videos agree on one: their `zone`, and whether they are `at_end`."""
    videos = files.filter(_VIDEO, pl.col("follows") | pl.col("precedes")).with_columns(
        among=pl.len().over("folder"), needed=_out_of_order().any().over("folder")
    )
    lags = [
        (False, pl.when("follows").then(_TIME - pl.col("before"))),
        (False, pl.when("precedes").then(_TIME + _LENGTH + _SAME_TRIGGER - pl.col("after"))),
        (True, pl.when("follows").then(_TIME - _LENGTH - pl.col("before"))),
    ]
    guesses = pl.concat(
        videos.select("folder", "among", "needed", way=way, at_end=at_end, lag=lag.cast(float))
        for way, (at_end, lag) in enumerate(lags)
    )
    lag, zone, agreeing = pl.col("lag"), pl.col("zone"), pl.col("len")
    return (
        guesses.with_columns(zone=(lag / _ZONE_STEP).round() * _ZONE_STEP)
        .filter((lag - zone).is_between(-5, _SAME_TRIGGER), zone.abs() <= _WIDEST_ZONE)
        .group_by("folder", "among", "needed", "way", "at_end", "zone")
        .len()
        .sort(-agreeing.cast(pl.Int64), zone.abs(), "way", "zone")
        .unique("folder", keep="first")
        .filter(
            agreeing >= _SHARE_AGREEING * pl.col("among"),
            (agreeing >= _FEWEST_AGREEING) | pl.col("needed"),
        )
        .select("folder", "zone", "at_end")
    )


def _notices(videos: pl.DataFrame) -> Iterator[Notice]:
    if len(wrong := videos.filter("wrong")):
        yield Notice(
            "video-times",
            f"The time in the header of {counted(len(wrong), 'video')} cannot be right, and is "
            f"not used: {wrong['file'][0]!r} says {wrong['time'][0]}, which does not fit the files "
            "around it.",
        )
    videos = videos.filter(~pl.col("wrong"))
    if len(moved := videos.filter(pl.col("zone") != 0)):
        yield Notice(
            "video-zone",
            f"The times of {counted(len(moved), 'video')} are in another time zone than their "
            f"photos', and were moved to match: {moved['file'][0]!r} by "
            f"{-moved['zone'][0] / 3600:+g} hours.",
            harmless=True,
        )
    if len(alone := videos.filter(pl.col("astray").is_null().all().over("folder"))):
        yield Notice(
            "video-zone",
            f"The times of {counted(len(alone), 'video')} come from their headers, with no photo "
            "to check them against. Some cameras write UTC there. See that the picture of "
            f"{alone['file'][0]!r} shows {alone['time'][0]}.",
            cure=Cure(
                "If not, give a `clock_correction` in the table of deployments", "deployments"
            ),
        )
