"""What one picture or video says of itself: when it was taken, and why. No frame is decoded."""

import io
import math
import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from burstcal.reading.media_files import open_media

_EXIF, _MAKER_NOTE = 0x8769, 0x927C
_TAKEN, _DIGITISED, _CHANGED = 0x9003, 0x9004, 0x0132
# A clock that was never set writes zeros or blanks, and a date alone cannot place a picture.
_WITH_TIME_OF_DAY = re.compile(r"(?!0000)\d.{5,}[ T]\d?\d[:.-]\d\d")
# No library for Python reads Reconyx's notes. By their first bytes, as ExifTool documents them:
# where the trigger's letter is, where the time is, its layout, and its fields from the year down.
_RECONYX = {
    b"\x01\xf1": (12, 22, "6H", (5, 3, 4, 2, 1, 0)),  # HyperFire
    b"RECONYXUF\0": (52, 59, "5BH", (5, 4, 3, 2, 1, 0)),  # UltraFire
    b"RECONYXH2\0": (52, 62, "6H", (5, 4, 3, 2, 1, 0)),  # HyperFire 2
}
# The camera's own clock first. `creation_time` should be UTC, though few trail cameras know it.
_VIDEO_TIMES = ("datetimeoriginal", "creationdate", "creation_time", "date", "datetime")
# A file that only has a video's name, such as a playlist, must not lead FFmpeg to any other.
_VIDEO_OPTIONS = {
    "format_whitelist": "mov,avi,matroska,asf,mpeg,mpegts",
    "protocol_whitelist": "file",
    "codec_whitelist": "none",
    "probesize": "4096",
}
_SECONDS_TO_OPEN, _JPEG_HEADER_BYTES, _AVI_HEADER_BYTES = 2.0, 2**19, 2**16
_AVI_DATE = re.compile(rb"(?s)(?:IDIT|ICRD).\0\0\0([ -~]{14,40})")


class Header(NamedTuple):
    time: str | None = None
    time_lapse: bool | None = None
    seconds: float | None = None  # a video's length
    damaged: bool = False


class _Beginning(io.BufferedReader):
    """Pillow would search a damaged JPEG to its end, a byte at a time."""

    limit = math.inf

    def read(self, size: int | None = -1, /) -> bytes:
        if self.tell() > self.limit:
            raise OSError("the header does not end")
        return super().read(size)


def picture_header(path: Path) -> Header:
    from PIL import Image, JpegImagePlugin

    try:
        with _Beginning(io.FileIO(path)) as file:
            is_jpeg = file.peek(2).startswith(b"\xff\xd8")
            file.limit = _JPEG_HEADER_BYTES if is_jpeg else math.inf
            # `Image.open` refuses a huge picture, whose header does no harm.
            image = JpegImagePlugin.JpegImageFile(file) if is_jpeg else Image.open(file)
            # A PNG's own method would decode the picture in search of more.
            exif = Image.Image.getexif(image)
            tags = dict(exif) | exif.get_ifd(_EXIF)
    except (OSError, ValueError, SyntaxError, struct.error, Image.DecompressionBombError):
        return Header(damaged=True)
    note = _reconyx(tags.get(_MAKER_NOTE))
    times = tags.get(_TAKEN), note.time, tags.get(_DIGITISED), tags.get(_CHANGED)
    return Header(_first_time(*times), note.time_lapse)


def video_header(path: Path) -> Header:
    import av

    try:
        with open_media(str(path.resolve()), _VIDEO_OPTIONS, _SECONDS_TO_OPEN) as video:
            parts = [*(stream.metadata for stream in video.streams), video.metadata]
            seconds = video.duration and video.duration / av.time_base
    except (av.FFmpegError, OSError, ValueError):
        time = _avi_time(path)
        return Header(time, damaged=time is None)
    tags = {re.split("[./]", key)[-1].lower(): text for part in parts for key, text in part.items()}
    return Header(_first_time(*map(tags.get, _VIDEO_TIMES)) or _avi_time(path), seconds=seconds)


def _avi_time(path: Path) -> str | None:
    """FFmpeg drops most spellings of an AVI's date, and the date of one that was cut short."""
    with suppress(OSError), path.open("rb") as file:
        if file.read(4) == b"RIFF":
            texts = (text.decode() for text in _AVI_DATE.findall(file.read(_AVI_HEADER_BYTES)))
            return _first_time(*map(_year_first, texts))
    return None


def _year_first(text: str) -> str:
    """
    >>> _year_first("WED MAY  1 06:10:02 2024")
    '2024 MAY 1 06:10:02'
    """
    return re.sub(r"\w{3} +(\w{3}) +(\d+) +(\S+) +(\d{4})", r"\4 \1 \2 \3", text)


def _first_time(*values: object) -> str | None:
    texts = (value.strip(" \0\n") for value in values if isinstance(value, str))
    return next(filter(_WITH_TIME_OF_DAY.match, texts), None)


def _reconyx(note: object) -> Header:
    for start, (trigger, at, layout, order) in _RECONYX.items():
        if isinstance(note, bytes) and note.startswith(start) and len(note) >= at + 12:
            # Some cameras write the time in the other byte order.
            readings = (struct.unpack_from(ends + layout, note, at) for ends in "<>")
            fields = next((each for each in readings if 1990 < each[5] < 2100), None)
            time = fields and "{}:{:02}:{:02} {:02}:{:02}:{:02}".format(*(fields[n] for n in order))
            return Header(time or None, time_lapse=note[trigger : trigger + 1] == b"T")
    return Header()
