"""What the readers of scores share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from burstcal.errors import Cure, counted
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.survey.boxes import LEAST_CONFIDENCE, SHAPE, no_boxes, usable
from burstcal.survey.scores import IMAGE_KEY, IMAGE_SCHEMA, SCORE_SCHEMA, Scores
from burstcal.tabular.source import Source


def scores_from_rows(source: Source, format_name: str, rows: pl.DataFrame, **facts: Any) -> Scores:
    """Scores from one row per image and `class`. A row with no score only lists its image.

    Rows of an image with one x, y, width and height are of one box.
    """
    rows = completed(rows, {**IMAGE_SCHEMA, **SCORE_SCHEMA}).with_columns(
        pl.col("failed").fill_null(False), pl.col("box_index").fill_null(0)
    )
    # Rows of one image mostly lie together. Any repeats that are left merge with the grouping.
    rows = rows.with_columns(image_index=pl.struct(IMAGE_KEY).rle_id())
    images = rows.group_by("image_index", maintain_order=True).agg(
        pl.col(*IMAGE_KEY, "deployment", "offset").first(),
        pl.col("failed", "time_lapse").any(ignore_nulls=False),
    )
    classes = rows["class"].drop_nulls().unique().sort()
    scores = rows.drop_nulls(["class", "score"]).with_columns(
        class_index=pl.col("class").cast(pl.Enum(classes)).to_physical().cast(pl.UInt32)
    )
    return Scores(
        source.name,
        format_name,
        images.select(IMAGE_SCHEMA.names()),
        scores.select(*SCORE_SCHEMA.names(), pl.selectors.matches("^logit$")),
        tuple(classes),
        _boxes(scores) if SHAPE[0] in rows.columns else no_boxes(),
        **facts,
    )


def _boxes(scores: pl.DataFrame) -> pl.DataFrame:
    """A classifier's row, which has the detector's confidence beside it, names the box."""
    rows = scores.select(
        "image_index",
        "class_index",
        *SHAPE,
        confidence=pl.coalesce("box", "score"),
        rank=pl.col("score") + pl.col("box").is_not_null(),
    ).filter(pl.col("confidence") >= LEAST_CONFIDENCE, pl.col(SHAPE[0]).is_not_null())
    rows = rows.sort("image_index", "rank", "class_index", descending=[False, True, False])
    return usable(rows.unique(["image_index", *SHAPE], keep="first", maintain_order=True))


def completed(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    return frame.with_columns(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in schema.items()
    )


def smoothing_warning(source: Source) -> Notice:
    return Notice(
        "smoothed-scores",
        f"{source.name}: the scores were already smoothed or rolled up, which hides evidence. "
        "They can be calibrated, but the classifier's raw output does better.",
    )


def tallied_warnings(name: str, tally: Counter[str]) -> Iterator[Notice]:
    """Of a whole MegaDetector file."""
    only_errors = tally["corrected"] > 0 and not tally["confirmed"]
    if tally["unreadable"]:
        yield Notice(
            "unreadable-times",
            f"{name}: {counted(tally['unreadable'], 'capture time')} could not be read.",
            cure=Cure("Give them in a table", "times"),
        )
    yield from overwritten_warnings(name, tally["checked"], only_errors=only_errors)
    if tally["ensemble"] and not tally["raw"]:
        yield Notice(
            "smoothed-scores",
            f"{name}: SpeciesNet's scores were already rolled up to one class for each box, which "
            "hides evidence. They can be calibrated, but raw scores do better: run "
            "run_md_and_speciesnet with --include_raw_classifications.",
        )


def overwritten_warnings(name: str, images: int, *, only_errors: bool = False) -> list[Notice]:
    """With `only_errors`, the file does not show which other images a person has looked at."""
    seen = (
        f"{name}: a person has overwritten the scores of {counted(images, 'image')}. Using "
        "them would leak the labels, so those images count as unknown."
    )
    message = Notice(
        "overwritten-scores", f"{seen} Use the classifier's original output if you have it."
    )
    if only_errors:
        message = Notice(
            "corrected-scores",
            f"{seen} They were the classifier's mistakes, so it looks better than it is on the "
            "rest. Run the classifier again and export its scores uncorrected; keep the "
            "corrections as labels.",
            doubts=ALL_NUMBERS,
        )
    return [message] if images else []


def taxonomy(description: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The other names, and the taxa from the highest down, in a semicolon taxonomy.

    >>> taxonomy("id;mammalia;carnivora;canidae;vulpes;vulpes;red fox")[0]
    ('vulpes vulpes', 'red fox', 'id')
    """
    tokens = [token.strip() for token in description.split(";")]
    if len(tokens) == 7:
        ranks = [token for token in tokens[1:5] if token]
        ranks += [f"{tokens[4]} {tokens[5]}"] if tokens[5] else []
        return tuple(filter(None, [*ranks[-1:], tokens[6], tokens[0]])), tuple(ranks)
    ranks = [token for token in tokens if token] if len(tokens) == 6 else []
    return tuple(ranks[-1:]), tuple(ranks)
