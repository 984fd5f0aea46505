"""A Wildlife Insights download: the zip, its folder, or one of its tables."""

import re

import polars as pl

from burstcal.answers.label_file import LabelFile, label_rows
from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.options import Reading
from burstcal.reading.labels.counts import summed
from burstcal.reading.scores.rows import taxonomy
from burstcal.survey.names import PERSON
from burstcal.tabular.cells import Table
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns, read_table

_IMAGES = r"(^|/)images(_[^/]*)?\.csv$"
_SEQUENCES = r"(^|/)sequences\.csv$"
_IDENTIFIED = [["wi_taxon_id"], ["deployment_id"]]
# Joined, these spell a SpeciesNet label.
_TAXON = ["wi_taxon_id", "class", "order", "family", "genus", "species", "common_name"]
_OF_FILE = ["row", "image", "other_names", "time"]
_ADVICE = (
    "The download has no folders. Give the pictures too, so that their times tell the files apart, "
    "or put the folder in front in the `filename` column, as in 100RECNX/IMG_0001.JPG."
)


def recognises(source: Source) -> bool:
    if source.kind == "bundle":
        return bool(_members(source, _IMAGES))
    return has_columns(source, _IDENTIFIED)


def read(source: Source, reading: Reading) -> LabelFile:
    lists_files = has_columns(source, [["filename"]])
    sources = [source] if lists_files else _members(source, _IMAGES)
    if not sources:
        raise InputError(f"{source.name} has no images.csv with it. Pass the whole download.")
    tables = [read_table(each, [["deployment_id"], ["filename"]]) for each in sources]
    rows = pl.concat(_identifications(table) for table in tables)
    # In a sequence project the label belongs to the sequence, not to the frame.
    for sequences in _members(source, _SEQUENCES):
        table = read_table(sequences, [*_IDENTIFIED, ["sequence_id"]], may_be_empty=True)
        labels = _identifications(table).drop(_OF_FILE)
        framed = rows.select(*_OF_FILE, "event").unique(maintain_order=True).join(labels, "event")
        rows = pl.concat([rows.join(labels, "event", how="anti"), framed.select(rows.columns)])
    reviewed = rows.filter("reviewed").drop_nulls("class")
    taxa = {
        name: taxonomy(text) for name, text in reviewed.select("class", "taxon").unique().rows()
    }
    left_out = len(rows) - len(reviewed)
    warning = Notice(
        "unreviewed-rows",
        f"{source.name}: left out {counted(left_out, 'row')} that no person has reviewed.",
        harmless=True,
    )
    return LabelFile(
        source.name,
        "wildlife-insights",
        label_rows(summed(reviewed, "other_names", "image").with_columns(sequence="event")),
        {name: synonyms for name, (synonyms, _) in taxa.items()},
        {name: lineage for name, (_, lineage) in taxa.items()},
        (warning,) if left_out else (),
        other_names=reviewed.select(_OF_FILE).unique(["row", "image"]),
        advice=_ADVICE,
    )


def _members(source: Source, pattern: str) -> list[Source]:
    return [source.member(name) for name in source.members() if re.search(pattern, name)]


def _identifications(table: Table) -> pl.DataFrame:
    ranks = pl.DataFrame({title: table.text(title) for title in _TAXON})
    scientific = pl.concat_str("genus", "species", separator=" ")
    name = pl.coalesce("common_name", scientific, "genus", "family", "order", "class")
    author = table.text("identified_by").str.to_lowercase()
    image_id, ending = table.text("image_id"), table.text("filename").str.extract(r"(\.\w+)$")
    return ranks.select(
        pl.when(name.str.contains("(?i)^human-"))
        .then(pl.lit(PERSON))
        .otherwise(name)
        .alias("class"),
        row=table.rows,
        # File names repeat between deployments, whose ids are often the folders' names.
        image=table.text("deployment_id") + "/" + table.text("filename"),
        # Programs that download the images name them after one of these.
        other_names=pl.concat_list(table.text("location"), image_id + ending, image_id),
        time=table.times("timestamp"),
        event=table.text("sequence_id"),
        taxon=pl.concat_str(pl.all().fill_null(""), separator=";"),
        count=table.numbers("group_size", "number_of_objects", strict=False),
        labeller=table.text("identified_by"),
        reviewed=(author != "computer vision").fill_null(False),
    )
