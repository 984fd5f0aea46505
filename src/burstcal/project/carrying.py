"""Answers whose sequences were regrouped, as far as they still say something of the new ones."""

from contextlib import suppress

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows
from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.answers.rounds import Origin
from burstcal.errors import InputError
from burstcal.reading.matching.locating import locate
from burstcal.survey.names import EMPTY, name_key
from burstcal.survey.survey import Survey


def carried_over(answers: pl.DataFrame, survey: Survey) -> pl.DataFrame:
    """Label rows of single images: that they are empty, or hold a class alone or together.

    `answers` are those of `Standing`. A sequence is `covered` if each of its images has such a
    row from an answer that was given with no guess shown.
    """
    gone = answers.filter(pl.col("now").is_null())
    images = gone.select("id", image="images").explode("image", empty_as_null=False)
    latest = images.filter(pl.col("id") == pl.col("id").max().over("image"))
    of_images = gone.select("id", "details").explode("details", empty_as_null=False)
    of_images = of_images.unnest("details").join(latest, ["id", "image"], "semi")
    of_wholes = latest.join(gone.select("id", "classes"), "id").explode(
        "classes", empty_as_null=False
    )
    of_wholes = of_wholes.rename({"classes": "class"}).join(of_images, ["id", "image"], "anti")
    empty = [word for word in of_wholes["class"].unique() if name_key(word) == EMPTY]
    of_wholes = of_wholes.with_columns(present=True, event=~pl.col("class").is_in(empty))
    rows = pl.concat([of_images, of_wholes], how="diagonal_relaxed").with_columns(
        row="id", event=pl.when("event").then(pl.col("id").cast(pl.String))
    )
    found = located(rows, survey).drop("manner")
    found = found.filter(~pl.col("sequence").is_in(answers["now"].drop_nulls().implode()))
    found = found.join(gone.select("manner", "blind", row="id"), "row")
    wanted = pl.col("sequence").is_in(found["sequence"].implode())
    sequences = survey.sequences if len(found) else survey.sequences.clear()
    sizes = sequences.filter(wanted).select("sequence", size="n_images").collect()
    seen = pl.col("image").filter(pl.col("blind") | IS_FINAL).n_unique().over("sequence")
    all_final = IS_FINAL.all().over("sequence")
    return found.join(sizes, "sequence").with_columns(
        covered=seen == pl.col("size"),
        origin=pl.lit(Origin.CHOSEN.value),
        manner=pl.when(all_final).then("manner").otherwise(pl.lit(Manner.BLIND.value)),
        look=0,
    )


def located(rows: pl.DataFrame, survey: Survey) -> pl.DataFrame:
    """Labels of single images, which a rerun may spell otherwise or no longer have."""
    with suppress(InputError):
        if len(rows):
            return locate(LabelFile("", "", label_rows(rows)), survey.sequences, survey.images)[0]
    return label_rows(rows.clear())
