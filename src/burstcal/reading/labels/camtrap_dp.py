"""The human observations of a Camtrap DP package."""

import re

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows
from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.data_package import read_package, recognises
from burstcal.reading.labels.counts import summed
from burstcal.survey.names import CANNOT_TELL
from burstcal.tabular.source import Source

__all__ = ["read", "recognises"]


def read(source: Source, reading: Reading) -> LabelFile:
    package = read_package(source)
    rows = package.observations
    human, warnings = _by_people(source, rows)
    if left_out := rows["row"].n_unique() - human["row"].n_unique():
        warnings.append(
            Notice(
                "unreviewed-rows",
                f"{source.name}: left out {counted(left_out, 'observation')} whose "
                "`classificationMethod` is not `human`.",
                harmless=True,
            )
        )
    # A frame that nobody could tell does not unsettle what they saw in its event.
    unclear = pl.col("event").is_null() & (pl.col("class") == CANNOT_TELL)
    human = human.filter(~unclear | pl.col("event").is_null().all().over("media_id"))
    counted_rows = summed(human, "media_id", "event", "classifier")
    return LabelFile(
        source.name,
        "camtrap-dp",
        label_rows(counted_rows.with_columns(sequence="event", labeller="classifier")),
        package.synonyms,
        # Only a taxon above the species has a scientific name of one word.
        {name: (name,) for name in human["class"].unique() if re.fullmatch("[A-Z][a-z]+", name)},
        warnings=tuple(warnings),
        other_names=human.select("row", "image", "other_names", "time").unique(["row", "image"]),
    )


def _by_people(source: Source, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Notice]]:
    """`classificationMethod` is optional. A machine's rows are then known by their probability."""
    method = pl.col("method")
    if len(stated := rows.filter(method == "human")):
        return stated, []
    unstated = rows.filter(method.is_null())
    if not len(unstated) or (unstated["score"] < 1).any():
        raise InputError(
            f"{source.name} has no observation that is known to be a person's. In its "
            "observations table, write `human` in the column `classificationMethod` where a "
            "person looked."
        )
    warning = Notice(
        "unstated-method",
        f"{source.name}: {counted(unstated['row'].n_unique(), 'observation')} with no "
        "`classificationMethod` count as a person's. If a machine made some, write `machine` "
        "there.",
    )
    return unstated, [warning]
