"""A package's datapackage.json. It carries over what a source package said of the survey."""

import re
from datetime import UTC, datetime
from typing import Any, get_args

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.exports.camtrap_dp.standard import ADDRESS, COLUMNS
from burstcal.exports.options import Exporting, SamplingDesign
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.tabular.csv_output import TIME_LAYOUT

# The scope of a package with no species. The camtrapdp package for R stops at an empty one.
_ANIMALS = {"scientificName": "Animalia", "taxonRank": "kingdom"}


def descriptor_of(request: ExportRequest, tables: dict[str, pl.DataFrame]) -> dict[str, Any]:
    theirs, options = request.fieldwork.effort.package, request.options
    people = [{"title": name, "role": "contributor"} for name in options.contributor]
    people = people or theirs.get("contributors") or [{"title": "burstcal", "role": "contributor"}]
    project = _project(theirs.get("project"), options, tables["media"])
    rows, names = tables["deployments"], tables["observations"]["scientificName"]
    taxa = {taxon["scientificName"]: taxon for taxon in their_taxa(request)}
    taxonomic = [taxa.get(n, {"scientificName": n}) for n in names.drop_nulls().unique().sort()]
    stated = theirs.get("coordinatePrecision"), options.round_coordinates
    precisions = [each for each in stated if isinstance(each, int | float)]
    return {
        "profile": f"{ADDRESS}/camtrap-dp-profile.json",
        **{key: theirs[key] for key in ("name", "sources") if key in theirs},
        "title": options.title or theirs.get("title") or project["title"],
        "created": datetime.now(UTC).strftime(f"{TIME_LAYOUT}Z"),
        "description": request.record.summary.methods,
        "contributors": people,
        **_licenses(request, theirs.get("licenses")),
        "project": project,
        **({"coordinatePrecision": max(precisions)} if precisions else {}),
        "spatial": {
            "type": "MultiPoint",
            "coordinates": rows.select("longitude", "latitude").unique(maintain_order=True).rows(),
        },
        "temporal": {
            "start": min(rows["deploymentStart"])[:10],
            "end": max(rows["deploymentEnd"])[:10],
        },
        "taxonomic": taxonomic or [_ANIMALS],
        "resources": _resources(),
    }


def their_taxa(request: ExportRequest) -> list[dict[str, Any]]:
    taxa = request.fieldwork.effort.package.get("taxonomic")
    return [
        taxon
        for taxon in (taxa if isinstance(taxa, list) else [])
        if isinstance(taxon, dict)
        and isinstance(taxon.get("scientificName"), str)
        and isinstance(taxon.get("vernacularNames", {}), dict)
    ]


def _licenses(request: ExportRequest, theirs: object) -> dict[str, Any]:
    """The standard wants one for the data and one for the media, or none at all."""
    given = {"data": request.options.license, "media": request.options.media_license}
    chosen = {
        each.get("scope"): each
        for each in (theirs if isinstance(theirs, list) else [])
        if isinstance(each, dict)
    }
    chosen |= {scope: _license(name, scope) for scope, name in given.items() if name}
    if "data" not in chosen:
        if given["media"]:
            raise InputError("The data need a licence too.", Cure("Give one", option="license"))
        text = "The package has no licence."
        cure = Cure("To publish it, give one such as CC-BY-4.0", option="license")
        request.warnings.append(Notice("no-license", text, harmless=True, cure=cure))
        return {}
    media = chosen.get("media", chosen["data"] | {"scope": "media"})
    return {"licenses": [chosen["data"], media]}


def _license(name: str, scope: str) -> dict[str, str]:
    if re.match("https?://", name):
        return {"path": name, "scope": scope}
    if not re.fullmatch(r"[A-Za-z0-9._-]+", identifier := name.strip().replace(" ", "-")):
        raise InputError(
            f"The licence {name!r} is no identifier. Give one such as CC0-1.0 or CC-BY-4.0, or "
            "the address of its text."
        )
    is_commons = identifier.upper().startswith("CC")
    return {"name": identifier.upper() if is_commons else identifier, "scope": scope}


def _project(theirs: object, options: Exporting, media: pl.DataFrame) -> dict[str, Any]:
    methods = media["captureMethod"].fill_null("activityDetection").unique().sort().to_list()
    project: dict[str, Any] = {"title": "Camera-trap survey", "captureMethod": methods}
    project |= theirs if isinstance(theirs, dict) else {}
    flags = {"title": options.title, "samplingDesign": options.sampling_design}
    project |= {key: value for key, value in flags.items() if value}
    if "samplingDesign" not in project:
        raise InputError(
            "Camtrap DP must say how the sites were chosen.",
            Cure("Choose one", option="sampling_design", choices=get_args(SamplingDesign)),
        )
    return project | {"individualAnimals": False, "observationLevel": ["event"]}


def _resources() -> list[dict[str, Any]]:
    schemas: dict[str, Any] = {name: f"{ADDRESS}/{name}-table-schema.json" for name in COLUMNS}
    kinds = {"probability": "number", "label": "integer"}
    names = ("eventID", "class", "probability", "label", "decision")
    schemas["probabilities"] = {
        "fields": [{"name": n, "type": kinds.get(n, "string")} for n in names]
    }
    common = {"profile": "tabular-data-resource", "format": "csv", "encoding": "utf-8"}
    return [
        {"name": name, "path": f"{name}.csv", "schema": schema, **common}
        for name, schema in schemas.items()
    ]
