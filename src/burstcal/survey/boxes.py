"""Where in its frame the detector saw something, and what that says of a sequence."""

import polars as pl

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
    boxes = boxes.filter(
        pl.col("confidence") >= LEAST_CONFIDENCE, pl.sum_horizontal(SHAPE).is_finite()
    )
    inside = boxes.with_columns(
        pl.col("x", "y").clip(0, 1),
        pl.min_horizontal(width, (x + width).clip(0, 1) - x.clip(0, 1)),
        pl.min_horizontal(height, (y + height).clip(0, 1) - y.clip(0, 1)),
    )
    inside = inside.filter(width > 0, height > 0).drop_nulls(SHAPE)
    return inside.select(pl.col(name).cast(kind) for name, kind in BOX_SCHEMA.items())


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
    ends = sequences["n_images"].cast(pl.UInt32).cum_sum()
    owner = ends.search_sorted(boxes["image_index"], side="right")
    boxes = boxes.with_columns(
        index=owner,
        frame=pl.col("image_index") - (ends - sequences["n_images"].cast(pl.UInt32)).gather(owner),
    )
    surest = boxes.filter(pl.col("confidence") == pl.col("confidence").max().over("index"))
    best = surest.filter(pl.col("index").is_first_distinct()).select(
        "index", pl.col("frame", "confidence", *SHAPE).name.prefix("box_")
    )
    found = best.join(most_in_a_frame(boxes, "index"), "index")
    rows = sequences.with_row_index().join(found, "index", how="left", maintain_order="left")
    rows = rows.drop("index")
    return rows.with_columns(pl.col(*_COUNTED_FROM).fill_null(0)) if has_boxes else rows
