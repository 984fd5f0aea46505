"""The machine observations of a Camtrap DP package."""

import polars as pl

from burstcal.errors import InputError
from burstcal.formats.data_package import read_package, recognises
from burstcal.formats.scores.rows import overwritten_warnings, scores_from_rows, smoothing_warning
from burstcal.options import Reading
from burstcal.survey.scores import Scores
from burstcal.tabular.source import Source

__all__ = ["read", "recognises"]


def read(source: Source, reading: Reading) -> Scores:
    package = read_package(source)
    machine = package.observations.filter(pl.col("method") == "machine").drop_nulls("score")
    if not len(machine):
        raise InputError(
            f"{source.name} has no machine observation with a `classificationProbability`. Pass "
            "the classifier's own output as scores, and this package as --labels."
        )
    # An event's score stands in only for files that have none of their own.
    own = pl.col("event").is_null()
    machine = machine.filter(own | ~own.any().over("media_id"))
    rows = (
        package.media.rename({"event": "sequence"})
        .join(machine.select("media_id", "class", "score", box_index="row"), "media_id", how="left")
        .with_columns(failed=pl.col("score").is_null())
    )
    edited = package.observations.filter(pl.col("method") == "human")
    lost = rows.filter("failed").join(edited, "media_id", how="semi")
    warnings = overwritten_warnings(source, len(lost))
    if machine["event"].count():
        warnings.append(smoothing_warning(source))
    return scores_from_rows(
        source,
        "camtrap-dp",
        rows,
        classifier=" + ".join(machine["classifier"].drop_nulls().unique().sort()) or None,
        synonyms=package.synonyms,
        warnings=tuple(warnings),
    )
