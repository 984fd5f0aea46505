"""Stills from a video, since no browser plays the AVI files that many cameras write."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from burstcal.reading.media_files import open_media

if TYPE_CHECKING:
    from av.container import InputContainer

_STILLS_PER_SECOND, _MOST_STILLS, _USUAL_RATE = 2, 120, 25
# A playlist under a video's name would otherwise open the files and addresses that it lists.
_OPTIONS = {"format_whitelist": "avi,mov,matroska,asf,mpeg,mpegts"}


def stills_of(path: Path) -> list[int]:
    """The numbers of evenly spaced pictures. None where the file cannot be read."""
    with suppress(ValueError), _opened(path) as container:
        length = sum(each.size > 0 for each in container.demux(video=0))
        seconds = (container.duration or 0) / 1e6 or (length + 1) / _USUAL_RATE
        step = max(1, round(length / seconds / _STILLS_PER_SECOND), -(-length // _MOST_STILLS))
        return list(range(0, length, step))
    return []


def still(path: Path, number: int, most_pixels: int) -> Image.Image:
    """The picture of that number, counted as they are decoded, which is how detectors count.

    Raises ValueError where the video is damaged, or ends before it.
    """
    with _opened(path) as container:
        stream = container.streams.video[0]
        if stream.width * stream.height > most_pixels:
            raise ValueError("too large")
        stream.thread_type = "AUTO"
        packets = (each for each in container.demux(stream) if each.size)
        # Where each picture stands alone, as in Motion JPEG, the earlier ones need no decoding.
        passed = number if stream.codec_context.codec.intra_only else 0
        decoded = (
            frame
            for packet in chain(islice(packets, passed, None), [None])
            for frame in stream.decode(packet)
        )
        for frame in islice(decoded, number - passed, None):
            picture = Image.fromarray(frame.to_ndarray(format="rgb24"))
            return picture.rotate(frame.rotation, expand=True)
    raise ValueError("no such frame")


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
