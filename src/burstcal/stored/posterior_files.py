"""The posterior in a result folder: three Parquet files, which only burstcal reads."""

from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.posterior.posterior import Posterior

FORMAT_VERSION = 1
FILES = {name: f"posterior-{name}.parquet" for name in ("sequences", "pairs", "cells")}


def write_posterior(posterior: Posterior, folder: Path) -> None:
    about = {"format_version": str(FORMAT_VERSION)}
    for name, table in posterior.tables.items():
        with (folder / FILES[name]).open("wb") as file:
            # Whole, so that the bytes do not depend on how the survey was cut into blocks.
            table.collect().rechunk().write_parquet(
                file, compression="lz4", statistics=False, metadata=about
            )


def read_posterior(folder: Path) -> Posterior:
    for path in (folder / name for name in FILES.values()):
        with path.open("rb") as file:
            version = int(pl.read_parquet_metadata(file)["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, from a newer burstcal; this one reads "
                f"up to {FORMAT_VERSION}. Upgrade burstcal."
            )
    return Posterior(*(pl.scan_parquet(folder / name, glob=False) for name in FILES.values()))
