"""The user's images, at the sizes that the page needs."""

import io
from pathlib import Path

from PIL import Image, ImageOps

MOST_PIXELS, MOST_BYTES = 80_000_000, 200 * 2**20
SIDES = {"thumb": 240, "view": 1200, "zoom": 4096}
PLAYABLE = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
    ".avi": "video/x-msvideo",
    ".mkv": "video/x-matroska",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".m4a": "audio/mp4",
}
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")


class UnreadableError(Exception):
    """The message is shown in the image's place."""


def kind_of(name: str) -> str:
    return PLAYABLE.get(Path(name).suffix.lower(), "image/").partition("/")[0]


def rendered(path: Path, size: str) -> bytes:
    """A JPEG. Nothing is passed on as it is, so no file can act as a page."""
    side, jpeg = SIDES[size], io.BytesIO()
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UnreadableError(f"larger than the limit of {MOST_BYTES // 2**20} MiB")
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise UnreadableError(f"larger than the limit of {MOST_PIXELS // 10**6} megapixels")
            # A JPEG decodes several times faster at a half, a quarter or an eighth of its size.
            scale = 0.8 * side / max(image.size)
            image.draft(
                "RGB", (max(1, int(image.width * scale)), max(1, int(image.height * scale)))
            )
            upright = ImageOps.exif_transpose(image).convert("RGB")
        upright.thumbnail((side, side), Image.Resampling.BILINEAR)
        upright.save(jpeg, "JPEG", quality=88)
    except (
        OSError,
        ValueError,
        SyntaxError,
        Image.DecompressionBombError,
        Image.DecompressionBombWarning,
    ) as error:
        raise UnreadableError("damaged, or not an image") from error
    return jpeg.getvalue()
