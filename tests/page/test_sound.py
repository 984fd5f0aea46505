import io
import wave

import av
import numpy as np
import pytest
from PIL import Image

from burstcal import InputError
from burstcal.page.sound import HEIGHT, MOST_SECONDS, WIDTH, Window, clip, spectrogram


def recording(path, codec="pcm_s16le", rate=48_000, layout="mono", seconds=8):
    """Faint tones: 1 kHz in the first second, 2 kHz in the next, and so on."""
    time = np.arange(seconds * rate) / rate
    tones = 0.02 * np.sin(2 * np.pi * 1000 * (1 + time.astype(int) % 9) * time)
    channels = np.tile(tones.astype(np.float32), (1 if layout == "mono" else 2, 1))
    frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
    frame.rate, frame.pts = rate, 0
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def heard(data):
    with wave.open(io.BytesIO(data)) as sound:
        assert sound.getframerate() == 48_000
        return np.frombuffer(sound.readframes(10**8), "<i2") / 32767


def pitch(samples):
    return round(np.abs(np.fft.rfft(samples)).argmax() * 48 / len(samples))


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_s16le", 48_000, "mono"),
        ("a.wav", "pcm_s24le", 22_050, "stereo"),
        ("a.wav", "pcm_f32le", 192_000, "mono"),
        ("a.flac", "flac", 32_000, "stereo"),
        ("a.mp3", "mp3", 44_100, "mono"),
        ("a.m4a", "aac", 44_100, "mono"),
    ],
)
def test_a_clip_is_just_its_window(tmp_path, name, codec, rate, layout):
    samples = heard(clip(recording(tmp_path / name, codec, rate, layout), Window(3, 3)))
    assert len(samples) == 3 * 48_000
    # To within a hundredth of a second at either end.
    assert (pitch(samples[:960]), pitch(samples[-960:])) == (4, 6)
    assert np.abs(samples).max() == pytest.approx(0.8, abs=0.01)


def test_the_ends_of_a_recording(tmp_path):
    path = recording(tmp_path / "a.wav")
    assert len(heard(clip(path, Window(1, 3).widened(3)))) == 7 * 48_000
    assert len(heard(clip(path, Window(6, 3)))) == 2 * 48_000
    with pytest.raises(InputError, match="shorter than 30 s"):
        clip(path, Window(30, 3))
    long = recording(tmp_path / "b.wav", rate=8000, seconds=70)
    assert len(heard(clip(long, Window(0, 1e9)))) == MOST_SECONDS * 48_000


def test_a_tag_that_is_not_utf8(tmp_path):
    path = recording(tmp_path / "a.wav")
    assert b"Lavf" in path.read_bytes()[:100]
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"21\xb0C", 1))
    assert pitch(heard(clip(path, Window(3, 1)))) == 4


def test_the_picture_shows_each_tone_in_its_place(tmp_path):
    picture = Image.open(io.BytesIO(spectrogram(recording(tmp_path / "a.wav"), Window(3, 3))))
    darkest = np.asarray(picture)[:, [WIDTH // 6, WIDTH // 2, 5 * WIDTH // 6]].argmin(axis=0)
    assert 15 * (1 - darkest / HEIGHT) == pytest.approx([4, 5, 6], abs=0.1)


@pytest.mark.parametrize(
    "content", [b"", b"RIFF" + bytes(100), b"ffconcat version 1.0\nfile b.wav"]
)
def test_what_is_no_recording(tmp_path, content):
    recording(tmp_path / "b.wav")
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match="not a recording"):
        spectrogram(tmp_path / "a.wav", Window(0, 3))
