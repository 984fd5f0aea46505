"""Filling in the capture times that the scores lack: from the files, and from their names."""

from collections.abc import Iterator

import polars as pl

from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.options import DateOrder
from burstcal.reading.image_folder import ImageFolder
from burstcal.reading.name_times import offsets_in_names, times_in_names
from burstcal.survey.paths import file_of
from burstcal.survey.recordings import SOUND
from burstcal.survey.video_clocks import checked_times
from burstcal.survey.videos import TABLE_OF_TIMES, is_video, videos_of

_LACKING = pl.col("timestamp").is_null()


def with_capture_times(
    images: pl.DataFrame, name: str, folder: ImageFolder | None, order: DateOrder | None
) -> tuple[pl.DataFrame, list[Notice]]:
    """`name` is that of the scores."""
    if not images["timestamp"].has_nulls():
        return images, []
    lacking = images["image"].set(images["timestamp"].is_not_null(), None)
    named, ambiguous = lacking.clear(len(lacking)).cast(pl.Datetime("us")), None
    try:
        named = times_in_names(videos_of(lacking).fill_null(lacking), order)
    except InputError as error:  # it matters only if the pictures cannot tell
        ambiguous = error
    rows = images.select("image", "sequence", "timestamp", named=named)
    warnings: list[Notice] = []
    if folder is None:
        rows = rows.with_columns(time=pl.lit(None, named.dtype), time_lapse=None)
    else:
        rows = _with_headers(rows, folder)
        _require_some_time(rows, name, folder)
        rows, warnings = _with_checked_videos(rows)
        warnings += _file_warnings(rows, name, folder)
    if ambiguous and 2 * rows["time"].count() < lacking.count():
        raise ambiguous
    if (by_name := rows["time"].is_null() & named.is_not_null()).any():
        offsets = offsets_in_names(images["image"].set(~by_name, None))
        images = images.with_columns(pl.col("offset").fill_null(offsets))
        text = f"{name}: capture times that it lacks were read from the files' names."
        warnings.append(Notice("times-from-names", text, harmless=True))
    return images.with_columns(
        timestamp=pl.coalesce("timestamp", rows["time"], named),
        time_lapse=pl.coalesce("time_lapse", rows["time_lapse"]),
    ), warnings


def _with_headers(rows: pl.DataFrame, folder: ImageFolder) -> pl.DataFrame:
    """A frame that was cut from a video has no time of its own, so the video is asked."""
    is_sound = file_of(pl.col("image")).str.contains(SOUND) | pl.col("image").str.contains("#t=")
    rows = rows.with_columns(asked=_LACKING & ~is_sound)
    if not rows["asked"].any():
        return rows.with_columns(file=pl.lit(None, pl.String)).join(
            folder.headers(rows["image"].clear()), "file", how="left"
        )
    files = folder.find(rows["image"])
    if (videos := videos_of(rows["image"])).count():
        files = folder.find(videos).fill_null(files)
    rows = rows.with_columns(file=files)
    headers = folder.headers(rows.filter("asked")["file"])
    return rows.join(headers, "file", how="left", maintain_order="left")


def _with_checked_videos(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """A video's name is on the camera's own clock, so it goes before the header."""
    video = is_video(pl.col("file")).fill_null(False)
    rows = rows.with_columns(time=pl.when(~video | pl.col("named").is_null()).then("time"))
    files = rows.select(
        "file",
        "seconds",
        time=pl.coalesce("timestamp", "time", "named"),
        from_header=video & _LACKING & pl.col("time").is_not_null(),
    )
    if not files["from_header"].any():
        return rows, []
    checked, warnings = checked_times(files.drop_nulls("file").unique("file", keep="first"))
    trusted = pl.col("file").replace_strict(*checked, default=None)
    return rows.with_columns(time=pl.when(video).then(trusted).otherwise("time")), warnings


def _require_some_time(rows: pl.DataFrame, name: str, folder: ImageFolder) -> None:
    if any(rows[column].count() for column in ("timestamp", "time", "named")):
        return
    unplaced = rows.filter("asked", pl.col("sequence").is_null())
    found = unplaced["file"].count()
    if len(unplaced) and (not found or videos_of(unplaced["image"]).count() < 1):
        cause = "have no capture time in their EXIF" if found else "are not there"
        raise InputError(
            f"{folder.path}: the images of {name}, such as {unplaced['image'][0]!r}, {cause}.",
            Cure("Check the folder", "images", otherwise=TABLE_OF_TIMES),
        )


def _file_warnings(rows: pl.DataFrame, name: str, folder: ImageFolder) -> Iterator[Notice]:
    if absent := len(rows.filter("asked", pl.col("file").is_null())):
        yield Notice(
            "missing-images",
            f"{name}: {counted(absent, 'image')} not found under {folder.path}.",
        )
    if len(damaged := rows.filter("damaged")["file"].unique().sort()):
        yield Notice(
            "damaged-files",
            f"{folder.path}: no time could be read from {counted(len(damaged), 'file')} "
            f"that cannot be opened, such as {damaged[0]!r}. If it is damaged, copy it from the "
            "card again.",
        )
