"""Videos: which images are frames of one, and what is said when one has no time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.notices import Notice

TABLE_OF_TIMES = Cure("Or give a table of the times", "times")
GIVE_TIMES = Cure(
    "Give the folder of the pictures, to read their times", "images", otherwise=TABLE_OF_TIMES
)
_ENDINGS = [
    ".mp4",
    ".avi",
    ".mov",
    ".mkv",
    ".wmv",
    ".m4v",
    ".mpg",
    ".mpeg",
    ".asf",
    ".mts",
    ".webm",
]
_ENDING = f"(?:{'|'.join(map(re.escape, _ENDINGS))})"
_STILL = r"\.(?:jpe?g|png)$"
# A frame that we name, or a picture that a tool cut and named after its video: A.MP4/frame01.jpg.
_NAMED_AFTER = rf"(?i)^(.*{_ENDING})(?:#frame=[\d.]+$|[/\\_.-][^/\\]*{_STILL}|$)"
# The same without the video's ending: A_frame01.jpg, or A/frame01.jpg.
_NUMBERED = rf"(?i)^(.+?)[/\\_-]+frame[_-]?\d+{_STILL}|^(.+)#frame=[\d.]+$"
# From this many videos, and this share of the sequences, visits that count twice swell the totals.
_FEWEST_APART, _SHARE_APART = 5, 0.02


@dataclass(frozen=True)
class Untimed:
    videos: int
    beside_photos: int
    example: str


def is_video(file: pl.Expr) -> pl.Expr:
    return file.str.contains(f"(?i){_ENDING}$")


def videos_of(images: pl.Series, unplaced: pl.Series | None = None) -> pl.Series:
    """The video that each image is or comes from, or null.

    A picture that is just called a frame counts only where flagged as `unplaced`: one that has a
    time may as well be from a time-lapse.
    """
    if not images.str.contains_any(["frame", *_ENDINGS], ascii_case_insensitive=True).any():
        return images.clear(len(images))
    numbered = images.str.extract(_NUMBERED, 2)
    if unplaced is not None:
        numbered = numbered.fill_null(images.str.extract(_NUMBERED, 1).set(~unplaced, None))
    return images.str.extract(_NAMED_AFTER).fill_null(numbered)


def untimed_videos(images: pl.DataFrame) -> Untimed:
    """Among whole cameras' images, which have their `video`."""
    video = pl.col("video")
    if not images["video"].count():
        return Untimed(0, 0, "")
    apart = (
        images.filter(pl.col("sequence").is_null())
        .with_columns(mixed=video.is_null().any().over("site"))
        .filter(video.is_not_null(), pl.col("timestamp").is_null().all().over(video))
        .unique(["site", "video"])
    )
    return Untimed(len(apart), int(apart["mixed"].sum()), min(apart["video"], default=""))


def untimed_warnings(found: Sequence[Untimed], n_sequences: int) -> list[Notice]:
    count, beside = sum(e.videos for e in found), sum(e.beside_photos for e in found)
    if not count:
        return []
    example = next(each.example for each in found if each.videos)
    return [
        Notice(
            "untimed-videos",
            f"There is no capture time for {counted(count, 'video')}, such as {example!r}. These "
            "videos stand apart, each as a burst by itself, so a visit that also gave photos "
            "or a second video may count twice.",
            cure=GIVE_TIMES,
            doubts=("totals",) if beside >= max(_FEWEST_APART, _SHARE_APART * n_sequences) else (),
        )
    ]
