"""A window of a recording, as sound and as a spectrogram."""

import io
import re
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from burstcal.errors import InputError
from burstcal.reading.media_files import open_media
from burstcal.survey.recordings import WINDOW_SECONDS, is_sound

MOST_SECONDS = 60.0
WIDTH, HEIGHT = 900, 360
# BirdNET listens at this rate, and up to this pitch.
_RATE, _TOP_HERTZ = 48_000, 15_000
_TAPS, _SHOWN_DECIBELS, _MOST_GAIN = 768, 45, 100
# Playlists, which would open other files, are not among them.
_CONTAINERS = "wav,w64,flac,mp3,ogg,aiff,aac,asf,mov,mp4,m4a"
# A compressed frame builds on those before it.
_RUN_UP_SECONDS = 0.5


@dataclass(frozen=True)
class Window:
    start: float
    seconds: float

    def widened(self, margin: float) -> "Window":
        before = min(margin, self.start)
        return Window(self.start - before, before + self.seconds + margin)


def window_of(image: str, seconds: float | None = None) -> Window | None:
    """The part of a recording that an image's name stands for.

    >>> window_of("marsh/a.WAV#t=4.5"), window_of("a.mp4#t=6")
    (Window(start=4.5, seconds=3.0), None)
    """
    named = re.fullmatch(r"(.*)#t=(\d{1,9}(?:\.\d+)?)", image)
    if named is None or not is_sound(named[1]):
        return None
    return Window(float(named[2]), seconds if seconds and seconds > 0 else WINDOW_SECONDS)


def clip(path: Path, window: Window) -> bytes:
    """A WAV file, made louder, since distant birds are faint."""
    samples, file = _samples(path, window), io.BytesIO()
    gain = 0.8 / max(float(np.abs(samples).max()), 0.8 / _MOST_GAIN)
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE, len(samples), "NONE", ""))
        sound.writeframes((samples * gain * 32767).astype("<i2").tobytes())
    return file.getvalue()


def spectrogram(path: Path, window: Window) -> bytes:
    """A PNG, dark where it is loud. The sound spans its whole width."""
    samples = _samples(path, window)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, _TAPS // 2), _TAPS)
    columns = frames[np.linspace(0, len(frames) - 1, WIDTH).astype(int)] * np.hanning(_TAPS)
    power = np.abs(np.fft.rfft(columns)[:, : _TAPS * _TOP_HERTZ // _RATE + 1]) ** 2
    decibels = 10 * np.log10(power + 1e-12)
    # Wind and traffic are loudest at the lowest pitches, and would hide the birds.
    loudest = decibels[:, _TAPS * 300 // _RATE :].max()
    quiet = max(float(np.median(decibels)), loudest - _SHOWN_DECIBELS)
    darkness = np.clip((decibels - quiet) / max(loudest - quiet, 25), 0, 1)
    picture = Image.fromarray((255 * (1 - darkness.T[::-1])).astype(np.uint8))
    picture = picture.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    _draw_axes(picture, window.start, len(samples) / _RATE)
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _draw_axes(picture: Image.Image, start: float, seconds: float) -> None:
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(13)

    def label(x: float, y: float, text: str, anchor: str) -> None:
        draw.text((x, y), text, 0, font, anchor, stroke_width=2, stroke_fill=255)

    for hertz in range(2000, _TOP_HERTZ, 2000):
        y = HEIGHT * (1 - hertz / _TOP_HERTZ)
        draw.line((0, y, 6, y), 0)
        label(10, y, f"{hertz // 1000} kHz", "lm")
    for second in range(int(start) + 1, int(np.ceil(start + seconds)), 1 + int(seconds // 12)):
        x = WIDTH * (second - start) / seconds
        draw.line((x, 0, x, 6), 0)
        label(x, 9, f"{second // 60}:{second % 60:02}", "mt")


def _samples(path: Path, window: Window) -> NDArray[np.float32]:
    import av

    try:
        with path.open("rb") as file:
            parts = list(_decoded(file, window))
    except (av.FFmpegError, OSError, ValueError, IndexError) as error:
        raise InputError(f"damaged, not a recording, or shorter than {window.start:g} s") from error
    if not sum(map(len, parts)):
        raise InputError(f"the recording is shorter than {window.start:g} s")
    samples: NDArray[np.float32] = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
    return samples


def _decoded(file: BinaryIO, window: Window) -> Iterator[NDArray[Any]]:
    """One channel at `_RATE`. Only the window is decoded, so the file's size does not matter."""
    import av

    wanted, position = round(min(window.seconds, MOST_SECONDS) * _RATE), None
    resampler, options = av.AudioResampler("flt", "mono", _RATE), {"format_whitelist": _CONTAINERS}
    with open_media(file, options) as container:
        stream = container.streams.audio[0]
        start = window.start + float((stream.start_time or 0) * (stream.time_base or 0))
        if window.start > _RUN_UP_SECONDS:
            container.seek(round((start - _RUN_UP_SECONDS) * av.time_base))
        for frame in container.decode(stream):
            if position is None:
                position = round(((frame.time or 0) - start) * _RATE)
            for each in resampler.resample(frame):
                if position >= wanted:
                    return
                yield each.to_ndarray()[0, max(0, -position) : wanted - position]
                position += each.samples
