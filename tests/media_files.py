"""Small pictures and videos with the headers that cameras write."""

import struct
from datetime import datetime

import av
from PIL import Image


def picture(path, time=None, note=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    tags = {0x9003: f"{time:%Y:%m:%d %H:%M:%S}" if isinstance(time, datetime) else time}
    exif.get_ifd(0x8769).update({k: v for k, v in (tags | {0x927C: note}).items() if v})
    Image.new("RGB", (8, 8)).save(path, exif=exif)


def mp4(path, time=None, seconds=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="mp4") as video:
        if time:
            video.metadata["creation_time"] = f"{time:%Y-%m-%dT%H:%M:%SZ}"
        _frames(video, seconds)


def avi(path, time):
    """Cameras put the time in an IDIT chunk, which FFmpeg reads and does not write."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="avi") as video:
        _frames(video, 2)
    data, text = bytearray(path.read_bytes()), f"{time:%a %b %d %H:%M:%S %Y}\n\0".encode()
    at = data.index(b"JUNK")
    (size,) = struct.unpack_from("<I", data, at + 4)
    chunks = b"IDIT" + struct.pack("<I", 26) + text + b"JUNK" + struct.pack("<I", size - 34)
    data[at : at + len(chunks)] = chunks
    path.write_bytes(data)


def _frames(video, seconds):
    stream = video.add_stream("mjpeg", rate=1, width=16, height=16, pix_fmt="yuvj420p")
    for second in range(seconds):
        frame = av.VideoFrame(16, 16, "yuvj420p")
        frame.pts = second
        video.mux(stream.encode(frame))
    video.mux(stream.encode())
