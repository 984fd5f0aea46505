"""A table of the sites, for their field dates to be filled in."""

from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.exports.request import ExportRequest
from burstcal.stored.guard import require_replaceable
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file


def write(request: ExportRequest) -> str:
    return write_template(request.record.tables["sequences"], request.output)


def write_template(sequences: pl.LazyFrame, output: Path) -> str:
    if output.exists():
        raise InputError(f"{output} exists already and may be filled in. Choose another output.")
    require_replaceable([output])
    dates = {"first_image": pl.min("start"), "last_image": pl.max("end")}
    sites = sequences.group_by("site").agg(**dates).collect()
    blank = (
        "latitude",
        "longitude",
        "deploymentStart",
        "deploymentEnd",
        "Problem1_from",
        "Problem1_to",
    )
    columns = [pl.lit(None, pl.String).alias(name) for name in blank]
    with publish_file(output) as draft:
        write_csv(
            sites.sort("site").select(
                pl.col("site").alias("deploymentID"), *columns, "first_image", "last_image"
            ),
            draft,
            for_excel=True,
        )
    return (
        "Fill in each camera's start and end from your field notes; the image times are only a "
        "hint.\n"
        "Add a row for each camera that took no image, and a column for any groups to compare, "
        "such as habitat. Coordinates give the report a map, and camtrap-dp needs them."
    )
