"""The human observations of a Camtrap DP package."""

import re

import polars as pl

from burstcal.errors import counted
from burstcal.formats.data_package import read_package, recognises
from burstcal.labels.label_file import LabelFile, label_rows
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.tabular.source import Source

__all__ = ["read", "recognises"]


def read(source: Source, reading: Reading) -> LabelFile:
    package = read_package(source)
    rows = package.observations
    human = rows.filter(pl.col("method") == "human")
    left_out = rows["row"].n_unique() - human["row"].n_unique()
    warning = Notice(
        "unreviewed-rows",
        f"{source.name}: left out {counted(left_out, 'observation')} whose "
        "`classificationMethod` is not `human`.",
        harmless=True,
    )
    return LabelFile(
        source.name,
        "camtrap-dp",
        label_rows(human.with_columns(sequence="event")),
        package.synonyms,
        # Only a taxon above the species has a scientific name of one word.
        {name: (name,) for name in human["class"].unique() if re.fullmatch("[A-Z][a-z]+", name)},
        warnings=(warning,) if left_out else (),
    )
