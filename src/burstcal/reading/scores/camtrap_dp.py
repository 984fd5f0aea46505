"""The machine observations of a Camtrap DP package."""

import re

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.options import Reading
from burstcal.reading.data_package import read_package, recognises
from burstcal.reading.scores.rows import overwritten_warnings, scores_from_rows, smoothing_warning
from burstcal.survey.boxes import SHAPE
from burstcal.survey.classes import is_species
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source

__all__ = ["read", "recognises"]


def read(source: Source, reading: Reading) -> Scores:
    package = read_package(source)
    method, score = pl.col("method"), pl.col("score")
    # The method is optional, and people seldom give a probability under 1.
    unstated = method.is_null() & (score < 1) & ~(method == "machine").any()
    machine = package.observations.filter((method == "machine") | unstated)
    if not machine["score"].count():
        raise InputError(
            f"{source.name} has no machine observation with a `classificationProbability`. Pass "
            "the classifier's own output as scores.",
            Cure("Give this package as labels", "labels"),
        )
    # What the detector alone has settled comes without a probability, and is no failure.
    names = machine["class"].unique().to_list()
    settled = {
        name: None if name_key(name) == EMPTY else 1.0
        for name in names
        if not is_species(name) and name != CANNOT_TELL
    }
    machine = machine.filter(score.is_not_null() | pl.col("class").is_in(list(settled)))
    constant = pl.col("class").replace_strict(settled, default=None, return_dtype=pl.Float64)
    # An event's score stands in only for files that have none of their own.
    own = pl.col("event").is_null()
    machine = machine.with_columns(score.fill_null(constant)).filter(
        own | ~own.any().over("media_id")
    )
    shape = pl.when(own).then(pl.selectors.by_name(SHAPE, require_all=False)).name.keep()
    found = machine.select("media_id", "class", "score", shape, box_index="row")
    rows = (
        package.media.rename({"event": "sequence"})
        .drop("other_names")
        .join(found, "media_id", how="left")
        .with_columns(failed=pl.col("class").is_null())
    )
    edited = package.observations.filter(pl.col("method") == "human")
    lost = rows.filter("failed").join(edited, "media_id", how="semi")
    warnings = overwritten_warnings(source.name, len(lost))
    if machine["event"].count():
        warnings.append(smoothing_warning(source))
    return scores_from_rows(
        source,
        "camtrap-dp",
        rows,
        classifier=" + ".join(machine["classifier"].drop_nulls().unique().sort()) or None,
        synonyms=package.synonyms,
        # Only a taxon above the species has a scientific name of one word.
        lineages={name: (name,) for name in names if re.fullmatch("[A-Z][a-z]+", name)},
        warnings=tuple(warnings),
    )
