"""The names under which the plain tables' columns are found. Ours comes first."""

import polars as pl

from burstcal.tabular.cells import Table

IMAGE = ("image", "file", "filepath", "filename", "image_path", "path", "image_id")
SEQUENCE = ("sequence", "sequence_id", "seq_id")
SITE = ("site", "site_id", "deployment", "deployment_id", "station")
TIMESTAMP = ("timestamp", "datetime", "DateTimeOriginal")
CLASS = ("class", "classes", "class_name", "species", "human_classes")


def capture_times(table: Table) -> pl.Series:
    if not table.find(*TIMESTAMP) and table.find("date") and table.find("time"):
        return table.times("date", clock="time")
    return table.times(*TIMESTAMP, "date", "time")


def image_facts(table: Table) -> pl.DataFrame:
    """The image, sequence, site and timestamp of each row."""
    return pl.DataFrame(
        {
            "image": table.text(*IMAGE, required=True),
            "sequence": table.text(*SEQUENCE),
            "site": table.text(*SITE),
            "timestamp": capture_times(table),
        }
    )
