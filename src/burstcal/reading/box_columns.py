"""A table's columns that give a box, in any of the usual spellings."""

from collections.abc import Sequence

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.boxes import SHAPE
from burstcal.tabular.cells import Table

_SIZES = (
    SHAPE,
    ("bbox_x", "bbox_y", "bbox_width", "bbox_height"),
    ("bbox_x", "bbox_y", "bbox_w", "bbox_h"),
    ("box_x", "box_y", "box_width", "box_height"),
    ("bbox1", "bbox2", "bbox3", "bbox4"),
    ("x", "y", "w", "h"),
)
_CORNERS = (
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("bbox_left", "bbox_top", "bbox_right", "bbox_bottom"),
)
_FRAME = (("file_width", "image_width", "width"), ("file_height", "image_height", "height"))
# A box may run a little over the edge of its frame. One in pixels is far larger.
_LARGEST_SHARE = 1.5


def shapes_in(table: Table) -> tuple[dict[str, pl.Series], list[Notice]]:
    """Each row's x, y, width and height as shares of the frame; none if the table has no boxes."""
    names = next((each for each in (*_SIZES, *_CORNERS) if all(map(table.find, each))), None)
    if names is None:
        return {}, []
    x, y, width, height = (table.numbers(name, strict=False) for name in names)
    if names in _CORNERS:
        width, height = width - x, height - y
    shape = [x, y, width, height]
    if _in_pixels(shape):
        frame = [[each for each in side if each not in names] for side in _FRAME]
        sizes = [table.numbers(*side, strict=False) for side in frame]
        shape = [column / size for column, size in zip(shape, sizes * 2, strict=True)]
        if not shape[0].count() or _in_pixels(shape):
            text = (
                f"{table.source.name}: {', '.join(names)} are not shares of the frame, so its "
                "boxes are not used. Boxes in pixels need `image_width` and `image_height`."
            )
            return {}, [Notice("boxes-in-pixels", text, harmless=True)]
    return dict(zip(SHAPE, shape, strict=True)), []


def _in_pixels(shape: Sequence[pl.Series]) -> bool:
    return any((column.abs() > _LARGEST_SHARE).any() for column in shape)
