"""COCO Camera Traps. An image with no annotation is unlabelled, not empty."""

import re
from typing import Any

import polars as pl
from msgspec import Struct

from burstcal.answers.label_file import LabelFile, label_rows
from burstcal.errors import InputError
from burstcal.options import Reading
from burstcal.reading.labels.counts import summed
from burstcal.reading.outline import outline
from burstcal.survey.names import EMPTY
from burstcal.tabular.documents import entries
from burstcal.tabular.source import Source


class _Image(Struct, gc=False):
    id: str | int
    file_name: str
    seq_id: str | int | None = None
    corrupt: bool | None = None


class _Category(Struct):
    id: str | int
    name: str


class _Annotation(Struct, gc=False):
    image_id: str | int
    category_id: str | int
    sequence_level_annotation: bool | None = None
    count: Any = None
    bbox: Any = None
    bbox_relative: Any = None


def recognises(source: Source) -> bool:
    parts = outline(source)
    return None not in (parts.images, parts.annotations, parts.categories)


def read(source: Source, reading: Reading) -> LabelFile:
    if not recognises(source):
        raise InputError(f"{source.name} is not a COCO file. Leave out --labels-format.")
    parts = outline(source)
    images = {str(image.id): image for image in entries(source, parts.images, _Image)}
    names = {"0": EMPTY} | {str(c.id): c.name for c in entries(source, parts.categories, _Category)}
    rows = []
    for row, annotation in enumerate(entries(source, parts.annotations, _Annotation), start=1):
        image, name = images.get(str(annotation.image_id)), names.get(str(annotation.category_id))
        if image is None or name is None:
            raise InputError(
                f"{source.name}, annotation {row:,}: its image or category is not listed in the "
                "file. Export the file again."
            )
        whole = annotation.sequence_level_annotation and image.seq_id is not None
        event = str(image.seq_id) if whole else None
        if not image.corrupt:
            rows.append((row, image.file_name, event, event, name, _count(annotation)))
    schema = {"row": int, "image": str, "event": str, "sequence": str, "class": str}
    found = summed(pl.DataFrame(rows, schema | {"count": float}, orient="row"), "image")
    return LabelFile(source.name, "coco", label_rows(found))


def _count(annotation: _Annotation) -> float | None:
    """A box is one animal. Some sets write counts such as `11-50`, which are no number."""
    if re.fullmatch(r"\d+(\.0)?", str(annotation.count)):
        return float(annotation.count)
    return 1.0 if annotation.bbox or annotation.bbox_relative else None
