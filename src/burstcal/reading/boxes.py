"""The detector's boxes in a MegaDetector or SpeciesNet file. They serve only to show pictures."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
from msgspec import Struct

from burstcal.reading.outline import outline
from burstcal.reading.pieces import pieces_of
from burstcal.tabular.documents import batches
from burstcal.tabular.source import Source

FORMATS = ("megadetector", "speciesnet")
# `box` is left, top, width and height, as shares of the picture. `name` is its likeliest class.
BOXES = pl.Schema(
    {
        "image": pl.String(),
        "confidence": pl.Float32(),
        "name": pl.String(),
        "box": pl.List(pl.Float32),
    }
)
_LEAST_CONFIDENCE = 0.1
_Row = tuple[str, float, str | None, tuple[float, ...]]


class _Classification(Struct, array_like=True, gc=False):
    category: int
    score: float


class _Box(Struct, gc=False):
    conf: float
    bbox: tuple[float, ...] | None = None
    classifications: tuple[_Classification, ...] | None = None
    frame_number: int | None = None
    frame: int | None = None


class _Image(Struct, gc=False):
    file: str | None = None
    filepath: str | None = None  # SpeciesNet's name for it
    detections: tuple[_Box, ...] | None = None


def boxes_in(path: Path) -> Iterator[pl.DataFrame]:
    """A part at a time, so that a large file is never in memory whole."""
    pieces = pieces_of(path)
    for given in (piece.read() for piece in pieces) if pieces else [path]:
        source = Source(given, name=str(path))
        parts = outline(source)
        names = parts.classification_categories or {}
        for batch in batches(source, parts.images or parts.predictions or [], _Image):
            rows = [row for image in batch for row in _rows(image, names)]
            yield pl.DataFrame(rows, BOXES, orient="row")


def _rows(image: _Image, names: dict[str, str]) -> Iterator[_Row]:
    for each in image.detections or ():
        if each.conf >= _LEAST_CONFIDENCE and each.bbox and len(each.bbox) == 4:
            number = each.frame if each.frame_number is None else each.frame_number
            name = f"{image.file or image.filepath}{'' if number is None else f'#frame={number}'}"
            top = max(each.classifications or (), key=lambda c: c.score, default=None)
            yield name, each.conf, names.get(str(top.category)) if top else None, each.bbox
