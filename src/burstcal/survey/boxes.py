"""Where in its frame the detector saw something, and what that says of a sequence."""

import numpy as np
import polars as pl

from burstcal.stats.arrays import largest_by, run_starts

# Fainter boxes are many, and show nothing that a person could name.
LEAST_CONFIDENCE = 0.1
# MegaDetector's usual threshold, and the cut.
_COUNTED_FROM = {"most_boxes": 0.2, "most_sure_boxes": 0.8}
SHAPE = ("x", "y", "width", "height")  # as shares of the frame, from its top left
BOX_SCHEMA = pl.Schema(
    {
        "image_index": pl.UInt32(),
        "class_index": pl.UInt32(),  # of its likeliest class
        **dict.fromkeys(("confidence", *SHAPE), pl.Float32()),
    }
)


def no_boxes() -> pl.DataFrame:
    return BOX_SCHEMA.to_frame()


def usable(boxes: pl.DataFrame) -> pl.DataFrame:
    """In BOX_SCHEMA, and within the frame: detectors let a box run a little over the edge."""
    x, y, width, height = map(pl.col, SHAPE)
    found = boxes.lazy().filter(
        pl.col("confidence") >= LEAST_CONFIDENCE, pl.sum_horizontal(SHAPE).is_finite()
    )
    inside = found.with_columns(
        pl.col("x", "y").clip(0, 1),
        pl.min_horizontal(width, (x + width).clip(0, 1) - x.clip(0, 1)),
        pl.min_horizontal(height, (y + height).clip(0, 1) - y.clip(0, 1)),
    )
    inside = inside.filter(width > 0, height > 0).drop_nulls(SHAPE)
    return inside.select(pl.col(name).cast(kind) for name, kind in BOX_SCHEMA.items()).collect()


def in_order(boxes: pl.DataFrame, *, may_repeat: bool) -> pl.DataFrame:
    """By image, the surest first."""
    key = ["image_index", "confidence", *SHAPE, "class_index"]
    boxes = boxes.sort(key, descending=[name == "confidence" for name in key])
    if may_repeat:
        return boxes.unique(["image_index", *SHAPE], keep="first", maintain_order=True)
    return boxes


def most_in_a_frame(boxes: pl.DataFrame, *by: str) -> pl.DataFrame:
    """`most_boxes` and `most_sure_boxes` for each value of the columns `by`."""
    counts = {
        name: pl.col("confidence") >= pl.lit(least, pl.Float32)
        for name, least in _COUNTED_FROM.items()
    }
    frames = boxes.select(*by, "image_index", **counts).group_by(*by, "image_index").sum()
    return frames.group_by(by).agg(pl.col(*counts).max().clip(0, 2**16 - 1).cast(pl.UInt16))


def with_best_boxes(
    sequences: pl.DataFrame, boxes: pl.DataFrame, *, has_boxes: bool
) -> pl.DataFrame:
    """Add each sequence's surest box and its most in one frame. Unknown without `has_boxes`."""
    sizes = sequences["n_images"].to_numpy().astype(np.int64)
    starts, image = np.cumsum(sizes) - sizes, boxes["image_index"].to_numpy().astype(np.int64)
    owner, confidence = (
        np.repeat(np.arange(len(sizes)), sizes)[image],
        boxes["confidence"].to_numpy(),
    )
    tops = np.flatnonzero(confidence == largest_by(owner, confidence, len(sizes), 0)[owner])
    tops = tops[run_starts(owner[tops])]
    best = np.full(len(sizes), np.nan)
    best[owner[tops]] = tops
    framed = boxes.with_columns(frame=(image - starts[owner]).astype(np.uint32))
    found = framed.select(pl.col("frame", "confidence", *SHAPE).name.prefix("box_"))
    found = found[pl.Series(best, nan_to_null=True).cast(pl.UInt32)]
    for name, least in _COUNTED_FROM.items():
        counts = np.bincount(image[confidence >= np.float32(least)], minlength=sizes.sum())
        most = np.maximum.reduceat(counts, starts).clip(0, 2**16 - 1).astype(np.uint16)
        found = found.with_columns(pl.when(has_boxes).then(pl.Series(most)).alias(name))
    return sequences.hstack(found)
