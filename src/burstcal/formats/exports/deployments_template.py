"""A table of the sites, for their field dates to be filled in."""

import polars as pl

from burstcal.errors import InputError
from burstcal.formats.exports.request import Request
from burstcal.tabular.csv_output import write_csv


def write(request: Request) -> str:
    if request.output.exists():
        raise InputError(
            f"{request.output} exists already and may be filled in. Choose another output."
        )
    sites = (
        request.table("sequences")
        .group_by("site")
        .agg(first_image=pl.min("start"), last_image=pl.max("end"))
    )
    blank = (
        "latitude",
        "longitude",
        "deploymentStart",
        "deploymentEnd",
        "Problem1_from",
        "Problem1_to",
    )
    columns = [pl.lit(None, pl.String).alias(name) for name in blank]
    with request.to_file() as draft:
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
        "Add a row for each camera that took no image. Only camtrap-dp needs the coordinates."
    )
