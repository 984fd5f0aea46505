"""The user's images, at the sizes that the page needs."""

import io
from pathlib import Path

from PIL import Image, ImageOps

from burstcal.page import video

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
    ".opus": "audio/ogg",
    ".aac": "audio/aac",
    ".aif": "audio/aiff",
    ".aiff": "audio/aiff",
    ".wma": "audio/x-ms-wma",
}
_START_OF_JPEG, _END_OF_JPEG = b"\xff\xd8", b"\xff\xd9"
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")

# Left, top, width and height, as shares of the upright picture.
Box = tuple[float, float, float, float]
WHOLE: Box = (0, 0, 1, 1)
_MARGIN, _SMALLEST_CROP, _LARGEST_FOR_A_CROP = 1.3, 0.12, 2400


class UnreadableError(Exception):
    """The message is shown in the image's place."""


def kind_of(name: str) -> str:
    return PLAYABLE.get(Path(name).suffix.lower(), "image/").partition("/")[0]


def plays_in_a_browser(name: str) -> bool:
    return Path(name).suffix.lower() in _BROWSER_VIDEO


def rendered(path: Path, size: str, *, still: int = 0, box: Box = WHOLE) -> bytes:
    """A JPEG. Nothing is passed on as it is, so no file can act as a page."""
    side, jpeg, is_video = SIDES[size], io.BytesIO(), kind_of(path.name) == "video"
    try:
        if is_video:
            image = video.still(path, still, MOST_PIXELS)
        else:
            image = _upright(path, side if box == WHOLE else _side_for(box, side))
        if box != WHOLE:
            image = image.crop(_around(box, *image.size))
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


def _side_for(box: Box, side: int) -> float:
    """A larger picture would cost a grid more time than its smallest crops gain in detail."""
    return min(side / max(_MARGIN * max(box[2:]), _SMALLEST_CROP), _LARGEST_FOR_A_CROP)


def _around(box: Box, across: int, down: int) -> tuple[int, int, int, int]:
    """The box with a margin, in a tile's shape as far as the picture allows."""
    left, top, width, height = box
    wide = max(_MARGIN * width * across, _MARGIN * height * down * 4 / 3, _SMALLEST_CROP * across)
    wide, high = max(1, min(across, round(wide))), max(1, min(down, round(wide * 3 / 4)))
    x = min(max(0, round((left + width / 2) * across - wide / 2)), across - wide)
    y = min(max(0, round((top + height / 2) * down - high / 2)), down - high)
    return x, y, x + wide, y + high


def _upright(path: Path, side: float) -> Image.Image:
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableError(f"larger than the limit of {MOST_BYTES // 2**20} MiB")
    with Image.open(_completed(path), formats=_FORMATS) as image:
        if image.width * image.height > MOST_PIXELS:
            raise UnreadableError(f"larger than the limit of {MOST_PIXELS // 10**6} megapixels")
        # A JPEG decodes several times faster at a half, a quarter or an eighth of its size.
        scale = 0.8 * side / max(image.size)
        image.draft("RGB", (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        return ImageOps.exif_transpose(image).convert("RGB")


def _completed(path: Path) -> io.BytesIO:
    """A JPEG that a camera cut short shows what is there, as it did to the classifier."""
    content = path.read_bytes()
    return io.BytesIO(content + _END_OF_JPEG if content.startswith(_START_OF_JPEG) else content)
