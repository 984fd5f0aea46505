"""What a classifier said of each image, in one shape for every file format."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.boxes import no_boxes

IMAGE_SCHEMA = pl.Schema(
    {
        "image": pl.String(),  # as the source spells it; unique within the source
        "sequence": pl.String(),  # null unless the source gives an id
        "site": pl.String(),  # null unless the source names one; never the folder
        "deployment": pl.String(),  # the camera's own name, where `site` is one that it shares
        "timestamp": pl.Datetime("us"),  # as the source writes it
        "offset": pl.Duration("us"),  # from UTC, where that is stated with the time
        "failed": pl.Boolean(),  # not processed, so unknown rather than blank
        "time_lapse": pl.Boolean(),  # taken by the clock, not triggered; null where unstated
    }
)
# Rows that agree in all of these are one image.
IMAGE_KEY = ["image", "sequence", "site", "timestamp"]
SCORE_SCHEMA = pl.Schema(
    {
        "image_index": pl.UInt32(),  # row of `images`
        "box_index": pl.UInt32(),  # rows of an image with one box_index are one classifier output
        "class_index": pl.UInt32(),  # position in `classes`
        "score": pl.Float64(),
        "box": pl.Float64(),  # the detector's confidence in the box that was classified, or null
    }
)


@dataclass(frozen=True)
class Scores:
    """The scores of one source.

    A detector's own boxes are rows too, under its categories (`animal`, `person`, `vehicle`),
    with their confidence as `score` and a null `box`. A score that was cut off has no row.
    """

    name: str  # of the source, for messages
    format: str
    images: pl.DataFrame  # IMAGE_SCHEMA
    scores: pl.DataFrame  # SCORE_SCHEMA, plus `logit` and a window's `seconds` where given
    classes: tuple[str, ...]  # distinct; may hold classes that have no row
    boxes: pl.DataFrame = field(default_factory=no_boxes)  # BOX_SCHEMA
    classifier: str | None = None  # names and versions of the models, where the source says
    exclusive: bool | None = None  # whether one output is a softmax; None where unknown
    ids_restart: bool = False  # sequence ids are unique only within this source
    ids_are_events: bool = False  # they join bursts that are many minutes apart
    synonyms: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a class's other names
    lineages: dict[str, tuple[str, ...]] = field(default_factory=dict)  # its taxa, highest first
    # Of each class that was on top: whether the classifier's own geofence ever let it stand.
    in_range: dict[str, bool] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    # What is warned of by its number, which adds up over the pieces of a large file.
    tally: Counter[str] = field(default_factory=Counter)
