"""The survey of a result from before results kept it: what their tables tell of it."""

import polars as pl

from burstcal.results.record import Record
from burstcal.survey.classes import Catalogue
from burstcal.survey.effort import DEPLOYMENT_SCHEMA, Effort
from burstcal.survey.fieldwork import Fieldwork
from burstcal.survey.names import name_key
from burstcal.survey.paths import NO_SITE
from burstcal.survey.taxa import Taxa


def fieldwork_from_tables(record: Record) -> Fieldwork:
    """It has yet to be given its deployments and its effort."""
    site = pl.col("site").fill_null(NO_SITE)
    unknown = {
        "site": site,
        "camera": site,
        "deployment": pl.lit(None, pl.String),
        "offset": pl.lit(None, pl.Duration("us")),
        "zoned": pl.lit(False),
    }
    counts = dict.fromkeys(("most_boxes", "most_sure_boxes"), pl.lit(None, pl.UInt16))
    sequences = record.tables["sequences"].with_columns(**unknown, **counts)
    if "time_lapse" not in sequences.collect_schema():
        sequences = sequences.with_columns(time_lapse=False)
    scientific = record.summary.survey.scientific_names
    lineages = {name_key(name): (latin.lower(),) for name, latin in scientific.items()}
    names = tuple(record.tables["counts"].select("class").collect()["class"])
    return Fieldwork(
        Effort(DEPLOYMENT_SCHEMA.to_frame()),
        Taxa(Catalogue(names, {}, lineages)),
        sequences,
        record.tables["images"].with_columns(**unknown),
        sequences.select("sequence", pl.lit("").alias("class"), *counts).clear(),
    )
