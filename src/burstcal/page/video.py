"""Stills from a video, since no browser plays the AVI files that many cameras write."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from burstcal.reading.media_files import open_media

if TYPE_CHECKING:
    from av.container import InputContainer

_STILLS_PER_SECOND, _MOST_STILLS = 2, 120
# A playlist under a video's name would otherwise open the files and addresses that it lists.
_OPTIONS = {"format_whitelist": "avi,mov,matroska,asf,mpeg,mpegts"}


def stills_of(path: Path) -> list[int]:
    """The numbers of evenly spaced frames. None where the file cannot be read."""
    with suppress(ValueError), _opened(path) as container:
        rate = _rate(container)
        length = container.streams.video[0].frames or int((container.duration or 0) / 1e6 * rate)
        step = max(1, round(rate / _STILLS_PER_SECOND), -(-length // _MOST_STILLS))
        return list(range(0, max(1, length), step))
    return []


def still(path: Path, number: int, most_pixels: int) -> Image.Image:
    """Raises ValueError where the video is damaged, or ends before that frame."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        if stream.width * stream.height > most_pixels or stream.time_base is None:
            raise ValueError("too large, or without a clock")
        tick = 1 / _rate(container) / stream.time_base
        wanted = (stream.start_time or 0) + number * tick
        # An MPEG stream has no index, so a seek can land past its key frame. Then start earlier.
        for start in (wanted, 0):
            container.seek(int(start), stream=stream)
            for at, frame in enumerate(container.decode(stream)):
                time = frame.dts if frame.pts is None else frame.pts
                if start and not at and (time or 0) > wanted + tick:
                    break
                if time is None or time > wanted - tick / 2:
                    return Image.fromarray(frame.to_ndarray(format="rgb24")).rotate(
                        frame.rotation, expand=True
                    )
    raise ValueError("no such frame")


def _rate(container: "InputContainer") -> float:
    stream = container.streams.video[0]
    return float(stream.average_rate or stream.guessed_rate or 25)


@contextmanager
def _opened(path: Path) -> Iterator["InputContainer"]:
    import av  # slow to import

    try:
        with open_media(str(path), _OPTIONS) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise ValueError("no picture in it")
            yield container
    except (av.FFmpegError, OverflowError) as error:
        raise ValueError("damaged") from error
