"""Opening a recording or a video with PyAV, which is slow to import."""

from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    from av.container import InputContainer


def open_media(
    file: str | BinaryIO, options: dict[str, str], seconds: float | None = None
) -> "InputContainer":
    import av

    # Devices write tags in any encoding. Before version 19 PyAV stops at those, unless told not to.
    old = int(av.__version__.partition(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if old else {}
    container: InputContainer = av.open(file, "r", options=options, timeout=seconds, **lenient)
    return container
