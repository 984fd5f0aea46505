"""Finding the sequence, and the image, that each row of a label file speaks of."""

import polars as pl

from burstcal.answers.label_file import LabelFile
from burstcal.errors import Cure, InputError, counted
from burstcal.notices import Notice
from burstcal.reading.matching.images import with_images
from burstcal.reading.matching.regrouping import in_present_groups
from burstcal.survey.paths import name_of
from burstcal.survey.recordings import as_recordings


def locate(
    labels: LabelFile, sequences: pl.LazyFrame, images: pl.LazyFrame
) -> tuple[pl.DataFrame, list[Notice]]:
    """The filled rows, with `sequence` and `image` as the survey has them.

    `image` is null for a label of a whole sequence. `framed` marks those that say what one
    very image shows.
    """
    rows = in_present_groups(labels.rows.drop_nulls("class"), labels.sheet, sequences, images)
    rows = rows.with_row_index("key")
    by_image = rows.filter(pl.col("image").is_not_null())
    of_images, warnings = _by_image(by_image, images, labels)
    by_id = rows.filter(pl.col("image").is_null())
    if not len(of_images):
        by_id = rows.filter(pl.col("image").is_null() | pl.col("event").is_not_null())
    by_id = by_id.with_columns(as_recordings(by_id, sequences))
    of_sequences = _by_id(by_id, sequences, images, labels.name)
    found = pl.concat([of_images, of_sequences], how="diagonal_relaxed")
    lost = rows.join(found, "key", how="anti").sort("row")
    if len(lost):
        side, known = ("image", images) if lost["image"][0] else ("sequence", sequences)
        example = (
            f"row {lost['row'][0]} has the {side} {lost[side][0]!r}, and the scores have "
            f"{side}s like {known.select(side).head(1).collect().item()!r}"
        )
        if not len(found):
            raise InputError(
                f"{labels.name}: no label matches the scores: {example}. Use the same names on "
                "both sides.",
                Cure("Group the bursts as when the labels were made", "gap"),
            )
        warnings.append(
            Notice(
                "unmatched-labels",
                f"{labels.name}: left out {counted(lost['row'].n_unique(), 'label')} matching "
                f"nothing in the scores: {example}.",
            )
        )
    return found.filter(~pl.col("split")).drop("key", "split"), warnings


def _by_id(
    rows: pl.DataFrame, sequences: pl.LazyFrame, images: pl.LazyFrame, where: str
) -> pl.DataFrame:
    """Excel may turn an id such as 007 or 3-12 into something else; a sheet's images tell then."""
    ids, names = (rows[column].drop_nulls().implode() for column in ("sequence", "first_image"))
    near = sequences.filter(pl.col("sequence").is_in(ids) | pl.col("first_image").is_in(names))
    known = near.select(ours="sequence", size="n_images", first="first_image").collect()
    sole = known.filter(pl.col("first").is_unique())
    by_id, by_name = (
        pl.col(column).replace_strict(
            table[key], table["ours"], default=None, return_dtype=pl.String
        )
        for column, table, key in (("sequence", known, "ours"), ("first_image", sole, "first"))
    )
    shortened = by_name.str.strip_chars_start("0") == by_id
    for row in rows.filter(by_name != by_id, ~shortened).head(1).to_dicts():
        raise InputError(
            f"{where}, row {row['row']}: its images are not those of the burst "
            f"{row['sequence']!r}. Was one column sorted or changed without the others? Put it "
            "back."
        )
    rows = rows.with_columns(ours=pl.coalesce(by_name, by_id)).join(known, "ours", how="left")
    astray = rows.filter(pl.col("ours").is_null())["first_image"].drop_nulls()
    if len(astray):
        astray = images.filter(pl.col("image").is_in(astray.implode())).collect()["image"]
    regrouped = rows.filter(
        (pl.col("n_images") != pl.col("size")) | pl.col("first_image").is_in(astray.implode())
    )
    if len(regrouped):
        raise InputError(
            f"{where}, row {regrouped['row'][0]}: the burst {regrouped['sequence'][0]!r} had "
            "other images when this sheet was made.",
            Cure("Draw a new sample, or use the same scores, times and pause as then", "gap"),
        )
    # The same id with another file is a sequence of another survey.
    same = (name_of(pl.col("first_image")) == name_of(pl.col("first"))).fill_null(True)
    garbled = ~pl.col("first_image").str.contains(r"^[ -~]*\.\w+$").fill_null(False)
    return (
        rows.drop_nulls("ours")
        .filter(same | garbled)
        .with_columns(sequence="ours", image=pl.lit(None, pl.String), framed=False, split=False)
        .drop("ours", "size", "first")
    )


def _by_image(
    rows: pl.DataFrame, images: pl.LazyFrame, labels: LabelFile
) -> tuple[pl.DataFrame, list[Notice]]:
    if not len(rows):
        return rows.with_columns(framed=False, split=False), []
    rows = (
        with_images(rows, labels, images)
        .with_columns(
            sequence="ours",
            image="frame",
            framed=pl.col("event").is_null() & pl.col("exact"),
            split=pl.col("event").is_not_null() & (pl.col("ours").n_unique().over("event") > 1),
        )
        .drop("ours", "frame", "exact")
    )
    split = rows.filter("split")["event"].n_unique()
    warning = Notice(
        "split-events",
        f"{labels.name}: left out {counted(split, 'labelled event')} spanning several bursts, "
        "since the label does not say which holds the animal. That can bias the result.",
        cure=Cure(
            "Use the pause that made the events",
            "gap",
            otherwise=Cure("Or give their ids in a table", "times"),
        ),
    )
    return rows, [warning] if split else []
