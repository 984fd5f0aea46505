"""Opening a Camtrap DP package: a `datapackage.json`, its folder, or a zip of that."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import polars as pl
from msgspec import Struct

from burstcal.errors import InputError
from burstcal.formats.outline import outline
from burstcal.survey.names import ANIMAL, CANNOT_TELL
from burstcal.tabular.cells import Table
from burstcal.tabular.documents import entries
from burstcal.tabular.source import Source
from burstcal.tabular.tables import Required, has_columns, read_table

DESCRIPTOR = "datapackage.json"
_OBSERVATIONS = [["observationID"], ["observationLevel"], ["observationType"], ["deploymentID"]]


class _Resource(Struct):
    name: str = ""
    path: Any = None


@dataclass(frozen=True)
class Package:
    media: pl.DataFrame  # media_id, image, site, timestamp, event
    # row, image, event (null for a row about one file), class, method, score, classifier
    observations: pl.DataFrame
    synonyms: dict[str, tuple[str, ...]]


def recognises(source: Source) -> bool:
    if source.kind == "bundle":
        return _descriptor_name(source) is not None
    return outline(source).resources is not None or has_columns(source, _OBSERVATIONS)


def descriptor(source: Source) -> tuple[Source, PurePosixPath]:
    """The package's descriptor, and its folder within the source."""
    if source.kind == "json":
        return source, PurePosixPath()
    name = _descriptor_name(source)
    if name is None:
        raise InputError(f"{source.name} has no {DESCRIPTOR} with it. Pass the whole package.")
    return source.member(name), PurePosixPath(name).parent


def resource(source: Source, name: str, required: Required) -> Table:
    described, folder = descriptor(source)
    listed = entries(described, outline(described).resources, _Resource)
    path = next((item.path for item in listed if item.name == name), None)
    if not isinstance(path, str):
        raise InputError(f"{described.name} names no single file for `{name}`. Export it again.")
    inside = str(folder / path) if folder.parts else path
    table = read_table(source.member(inside), required, may_be_empty=True)
    return replace(table, missing=(*table.missing, "NaN", "nan"))


def read_package(source: Source) -> Package:
    media = _media(resource(source, "media", [["mediaID"], ["deploymentID"], ["timestamp"]]))
    table = resource(source, "observations", [["observationID"]])
    if not table.find("observationLevel") or not table.find("observationType"):
        raise InputError(f"{source.name} is older than Camtrap DP 1.0. Export it as 1.0 or later.")
    kind = table.text("observationType").str.to_lowercase()
    rows = pl.DataFrame(
        {
            "row": table.rows,
            "media_id": table.text("mediaID"),
            "site": table.text("deploymentID"),
            "event": table.text("eventID"),
            "start": table.times("eventStart", utc=True),
            "end": table.times("eventEnd", utc=True),
            "class": table.text("scientificName").fill_null(ANIMAL).zip_with(kind == ANIMAL, kind),
            "method": table.text("classificationMethod").str.to_lowercase(),
            "score": table.shares("classificationProbability"),
            "classifier": table.text("classifiedBy"),
        }
    ).with_columns(pl.col("class").replace({"unknown": CANNOT_TELL, "unclassified": None}))
    of_events = rows.filter(pl.col("media_id").is_null()).with_columns(
        pl.col("event").fill_null(pl.format("{} {}", "site", "start"))
    )
    of_files = rows.filter(pl.col("media_id").is_not_null())
    links = _links(media, of_files, of_events)
    observations = pl.concat(
        [
            of_files.with_columns(event=pl.lit(None, pl.String)),
            of_events.drop("media_id").join(links, "event").select(rows.columns),
        ]
    ).join(media.select("media_id", "image"), "media_id")
    media = media.join(links.sort("event").unique("media_id", keep="first"), "media_id", how="left")
    return Package(media, observations.drop_nulls("class"), _vernaculars(source))


def _descriptor_name(source: Source) -> str | None:
    names = (name for name in source.members() if PurePosixPath(name).name == DESCRIPTOR)
    return min(names, key=len, default=None)


def _media(table: Table) -> pl.DataFrame:
    media = pl.DataFrame(
        {
            "media_id": table.text("mediaID", required=True),
            "site": table.text("deploymentID", required=True),
            "timestamp": table.times("timestamp"),
            "instant": table.times("timestamp", utc=True),
            "time_lapse": table.text("captureMethod").str.to_lowercase() == "timelapse",
            "path": table.text("filePath"),
            "name": table.text("fileName"),
        }
    )
    # `filePath` is often an opaque URL.
    local = pl.when(~pl.col("path").str.contains("://")).then("path")
    named = pl.format("{}/{}", "site", "name")
    return media.with_columns(image=pl.coalesce(local, named, "path", "media_id"))


def _links(media: pl.DataFrame, of_files: pl.DataFrame, of_events: pl.DataFrame) -> pl.DataFrame:
    """Each file's event: where a row states both ids, else by deployment and time."""
    stated = of_files.select("media_id", "event").drop_nulls().unique()
    spans = (
        of_events.select("site", "event", "start", "end")
        .drop_nulls()
        .unique()
        .sort("start", "event")
    )
    timed = (
        media.join(stated, "media_id", how="anti")
        .drop_nulls("instant")
        .sort("instant")
        .join_asof(spans, left_on="instant", right_on="start", by="site", check_sortedness=False)
        .filter(pl.col("instant") <= pl.col("end"))
    )
    return pl.concat([stated, timed.select("media_id", "event")])


def _vernaculars(source: Source) -> dict[str, tuple[str, ...]]:
    taxa = outline(descriptor(source)[0]).taxonomic
    return {
        str(taxon.get("scientificName")): tuple(map(str, taxon["vernacularNames"].values()))
        for taxon in (taxa if isinstance(taxa, list) else [])
        if isinstance(taxon, dict) and isinstance(taxon.get("vernacularNames"), dict)
    }
