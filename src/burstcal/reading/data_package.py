"""Opening a Camtrap DP package: a `datapackage.json`, its folder, or a zip of that."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import polars as pl
from msgspec import Struct

from burstcal.errors import InputError
from burstcal.reading.box_columns import shapes_in
from burstcal.reading.outline import outline
from burstcal.reading.package_events import links, with_unique_events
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
    # media_id, image, other_names, deployment, site, timestamp, offset, time_lapse, event
    media: pl.DataFrame
    # row, image, event (null for a row about one file), class, method, score, classifier, count;
    # x, y, width and height where the table has boxes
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
    table = resource(source, "observations", [["observationID"]])
    if not table.find("observationLevel") or not table.find("observationType"):
        raise InputError(f"{source.name} is older than Camtrap DP 1.0. Export it as 1.0 or later.")
    site = pl.col("deployment").replace(_shared_locations(source))
    media = _media(resource(source, "media", [["mediaID"], ["deploymentID"], ["timestamp"]]))
    media = media.with_columns(site=site)
    rows = with_unique_events(_observations(table).with_columns(site=site))
    of_events = rows.filter(pl.col("media_id").is_null()).with_columns(
        pl.col("event").fill_null(pl.format("{} {}", "deployment", "start"))
    )
    of_files = rows.filter(pl.col("media_id").is_not_null())
    linked = links(media, of_files, of_events)
    observations = pl.concat(
        [
            of_files.with_columns(event=pl.lit(None, pl.String)),
            of_events.drop("media_id").join(linked, "event").select(rows.columns),
        ]
    ).join(media.select("media_id", "image", "other_names", time="timestamp"), "media_id")
    media = media.join(linked.filter("own"), "media_id", how="left", maintain_order="left")
    return Package(media, observations.drop_nulls("class"), vernaculars(source))


def vernaculars(source: Source) -> dict[str, tuple[str, ...]]:
    """The common names of each scientific name, in all the languages given."""
    taxa = outline(descriptor(source)[0]).taxonomic
    return {
        str(taxon.get("scientificName")): tuple(
            name for name in taxon["vernacularNames"].values() if name and isinstance(name, str)
        )
        for taxon in (taxa if isinstance(taxa, list) else [])
        if isinstance(taxon, dict) and isinstance(taxon.get("vernacularNames"), dict)
    }


def _observations(table: Table) -> pl.DataFrame:
    kind = table.text("observationType").str.to_lowercase()
    rows = pl.DataFrame(
        {
            "row": table.rows,
            "media_id": table.text("mediaID"),
            "deployment": table.text("deploymentID"),
            "event": table.text("eventID"),
            "start": table.times("eventStart", utc=True),
            "end": table.times("eventEnd", utc=True),
            "class": table.text("scientificName").fill_null(ANIMAL).zip_with(kind == ANIMAL, kind),
            "method": table.text("classificationMethod").str.to_lowercase(),
            "score": table.shares("classificationProbability"),
            "classifier": table.text("classifiedBy"),
            "count": table.numbers("count", strict=False),
            **shapes_in(table)[0],
        }
    )
    return rows.with_columns(
        pl.col("class").replace({"unknown": CANNOT_TELL, "unclassified": None})
    )


def _shared_locations(source: Source) -> dict[str, str]:
    """The location of each deployment that shares it with another."""
    described = descriptor(source)[0]
    listed = entries(described, outline(described).resources, _Resource)
    if "deployments" not in [item.name for item in listed]:
        return {}
    table = resource(source, "deployments", [["deploymentID"]])
    place = table.text("locationID").fill_null(table.text("locationName"))
    rows = pl.DataFrame({"id": table.text("deploymentID"), "place": place}).drop_nulls()
    return dict(rows.filter(pl.col("place").is_duplicated()).rows())


def _descriptor_name(source: Source) -> str | None:
    names = (name for name in source.members() if PurePosixPath(name).name == DESCRIPTOR)
    return min(names, key=len, default=None)


def _media(table: Table) -> pl.DataFrame:
    media = pl.DataFrame(
        {
            "media_id": table.text("mediaID", required=True),
            "deployment": table.text("deploymentID", required=True),
            "timestamp": table.times("timestamp"),
            "offset": table.offsets("timestamp"),
            "instant": table.times("timestamp", utc=True),
            "time_lapse": table.text("captureMethod").str.to_lowercase() == "timelapse",
            "path": table.text("filePath"),
            "name": table.text("fileName"),
        }
    )
    # `filePath` is often an opaque URL. A download may be named after it, or after `mediaID`.
    local = pl.when(~pl.col("path").str.contains("://")).then("path")
    named = pl.format("{}/{}", "deployment", "name")
    named_once = pl.when(~named.is_duplicated() | pl.col("path").is_null()).then(named)
    ending = pl.coalesce("name", "path").str.extract(r"(\.\w{2,4})$").fill_null(".jpg")
    return media.with_columns(
        image=pl.coalesce(local, named_once, "path", "media_id"),
        other_names=pl.concat_list("path", named, "media_id", pl.col("media_id") + ending),
    )
