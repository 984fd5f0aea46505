"""The user's images, at the sizes that the page needs."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from burstcal.labelling import video

MOST_PIXELS, MOST_BYTES = 80_000_000, 200 * 2**20
SIDES = {"thumb": 240, "tile": 480, "view": 1200, "zoom": 4096}
_BROWSER_VIDEO = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
}
PLAYABLE = _BROWSER_VIDEO | {
    ".avi": "video/x-msvideo",
    ".mkv": "video/x-matroska",
    ".asf": "video/x-ms-asf",
    ".wmv": "video/x-ms-wmv",
    ".mpg": "video/mpeg",
    ".mpeg": "video/mpeg",
    ".mts": "video/mp2t",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".m4a": "audio/mp4",
}
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")

# Left, top, width and height, as shares of the upright picture.
Box = tuple[float, float, float, float]
WHOLE: Box = (0, 0, 1, 1)


class UnreadableError(Exception):
    """The message is shown in the image's place."""


def kind_of(name: str) -> str:
    return PLAYABLE.get(Path(name).suffix.lower(), "image/").partition("/")[0]


def plays_in_a_browser(name: str) -> bool:
    return Path(name).suffix.lower() in _BROWSER_VIDEO


def rendered(path: Path, size: str, *, still: int = 0, part: Box = WHOLE) -> bytes:
    """A JPEG. Nothing is passed on as it is, so no file can act as a page."""
    side, jpeg, is_video = SIDES[size], io.BytesIO(), kind_of(path.name) == "video"
    try:
        if is_video:
            image = video.still(path, still, MOST_PIXELS)
        else:
            image = _upright(path, side / max(part[2:]))
        if part != WHOLE:
            left, top, width, height = part
            x, y = int(left * image.width), int(top * image.height)
            right, foot = x + int(width * image.width), y + int(height * image.height)
            image = image.crop((x, y, max(right, x + 1), max(foot, y + 1)))
        image.thumbnail((side, side), Image.Resampling.BILINEAR)
        image.save(jpeg, "JPEG", quality=88)
    except (
        OSError,
        ValueError,
        SyntaxError,
        Image.DecompressionBombError,
        Image.DecompressionBombWarning,
    ) as error:
        raise UnreadableError(f"damaged, or not {'a video' if is_video else 'an image'}") from error
    return jpeg.getvalue()


def _upright(path: Path, side: float) -> Image.Image:
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableError(f"larger than the limit of {MOST_BYTES // 2**20} MiB")
    with Image.open(path, formats=_FORMATS) as image:
        if image.width * image.height > MOST_PIXELS:
            raise UnreadableError(f"larger than the limit of {MOST_PIXELS // 10**6} megapixels")
        # A JPEG decodes several times faster at a half, a quarter or an eighth of its size.
        scale = 0.8 * side / max(image.size)
        image.draft("RGB", (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        return ImageOps.exif_transpose(image).convert("RGB")
