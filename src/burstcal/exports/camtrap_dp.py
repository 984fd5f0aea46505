"""A Camtrap DP 1.0.2 package, in which each sequence is an event."""

import mimetypes
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import polars as pl

from burstcal.errors import InputError
from burstcal.exports.observations import observations
from burstcal.exports.options import Exporting
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.reading import data_package
from burstcal.reading.deployments import Deployments
from burstcal.tabular.csv_output import TIME_LAYOUT, write_csv
from burstcal.tabular.documents import decode, write_json

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
# Table Schema matches columns by position, so all are written, in this order.
_COLUMNS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty
        deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight
        cameraDepth cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType
        habitat deploymentGroups deploymentTags deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName
        fileMediatype exifData favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd
        observationLevel observationType cameraSetupType scientificName count lifeStage sex behavior
        individualID individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY
        bboxWidth bboxHeight classificationMethod classifiedBy classificationTimestamp
        classificationProbability observationTags observationComments""",
}
# The scope of a package with no species. The camtrapdp package for R stops at an empty one.
_ANIMALS = {"scientificName": "Animalia", "taxonRank": "kingdom"}
_NUMBERS = (
    "coordinateUncertainty",
    "cameraDelay",
    "cameraHeight",
    "cameraDepth",
    "cameraTilt",
    "cameraHeading",
    "detectionDistance",
)


def write(request: Request) -> str:
    deployments, theirs = request.deployments(), _their_descriptor(request)
    table = _deployments(deployments)
    sequences = request.timed_sequences()
    files = _with_deployments(request, sequences, deployments)
    tables = {
        "deployments": table,
        "media": _media(files),
        "observations": _observations(request, sequences, files, _taxa(theirs)),
    }
    descriptor = _descriptor(request, theirs, deployments, tables)
    with request.to_folder() as staged:
        for name, rows in tables.items():
            columns = (
                pl.col(n) if n in rows.columns else pl.lit(None, pl.String).alias(n)
                for n in _COLUMNS[name].split()
            )
            write_csv(rows.select(columns), staged / f"{name}.csv", paths=("filePath", "fileName"))
        write_csv(
            request.record.tables["probabilities"].rename({"sequence": "eventID"}),
            staged / "probabilities.csv",
        )
        write_json(descriptor, staged / data_package.DESCRIPTOR)
    unclassified = int((tables["observations"]["observationType"] == "unclassified").sum())
    return (
        f"Every sequence is an event. Those that are not settled, {unclassified:,} of "
        f"{len(sequences):,}, are `unclassified`.\n"
        "The extra table probabilities.csv has every pair."
    )


def _their_descriptor(request: Request) -> dict[str, Any]:
    source = request.deployments_source()
    packaged = source.kind in ("json", "bundle") and data_package.recognises(source)
    return decode(data_package.descriptor(source)[0], dict[str, Any]) if packaged else {}


def _taxa(descriptor: dict[str, Any]) -> list[dict[str, Any]]:
    taxa = descriptor.get("taxonomic")
    return [
        taxon
        for taxon in (taxa if isinstance(taxa, list) else [])
        if isinstance(taxon, dict)
        and isinstance(taxon.get("scientificName"), str)
        and isinstance(taxon.get("vernacularNames", {}), dict)
    ]


def _with_deployments(
    request: Request, sequences: pl.DataFrame, deployments: Deployments
) -> pl.DataFrame:
    """Each file with its deployment's `id` and `offset`. Its folder tells two cameras apart."""
    files = request.files()
    if len(untimed := files.filter(pl.col("timestamp").is_null())):
        raise InputError(
            f"Camtrap DP needs a time for each image, and {untimed['image'][0]!r} has none. Run "
            "again with --times or --images."
        )
    events = sequences.select("sequence", "start", pl.selectors.matches("^time_lapse$"))
    files = files.join(events, "sequence", maintain_order="left")
    sites = deployments.sites_of(files["site"])
    ran = deployments.running_at(files["site"], files["start"])
    if deployments.rows["site"].is_duplicated().any():
        with suppress(InputError):  # folders that cannot be told apart say nothing
            own = deployments.running_at(files["folder"], files["start"])
            ran = own.zip_with(deployments.rows["site"].gather(own).eq_missing(sites), ran)
    return files.hstack(deployments.rows.select("id", "offset")[ran])


def _stamp(time: str) -> pl.Expr:
    minutes = pl.col("offset").dt.total_minutes()
    parts = (
        part.cast(pl.String).str.zfill(2) for part in (minutes.abs() // 60, minutes.abs() % 60)
    )
    sign = pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    return pl.format("{}{}{}:{}", pl.col(time).dt.strftime(TIME_LAYOUT), sign, *parts)


def _deployments(deployments: Deployments) -> pl.DataFrame:
    table, rows = deployments.table, deployments.rows
    if rows["offset"].has_nulls():
        raise InputError(
            "Camtrap DP needs the time zone of the cameras' clocks. Pass --utc-offset, such as "
            "+02:00."
        )
    known = {name: table.text(name) for name in _COLUMNS["deployments"].split()}
    for name in _NUMBERS:
        known[name] = table.numbers(name)
        if (known[name].drop_nulls() % 1 == 0).all():
            known[name] = known[name].cast(pl.Int64, strict=False)
    for names, limit in ((("latitude", "lat"), 90), (("longitude", "lon", "long"), 180)):
        known[names[0]] = table.numbers(*names)
        bad = ~known[names[0]].is_between(-limit, limit).fill_null(False)
        table.refuse(
            bad, names, "is not a coordinate", "Camtrap DP needs one, in decimal degrees (WGS84)."
        )
    return pl.DataFrame(known).update(
        rows.select(
            deploymentID="id",
            locationID="site",
            deploymentStart=_stamp("first"),
            deploymentEnd=_stamp("last"),
        )
    )


def _media(files: pl.DataFrame) -> pl.DataFrame:
    suffix = files["path"].str.extract(r"(\.\w+)$").str.to_lowercase().fill_null("")
    kinds = {each: mimetypes.guess_type(f"a{each}")[0] or "" for each in suffix.unique()}
    kinds = {
        each: kind if kind.startswith(("image", "video", "audio")) else "image/*"
        for each, kind in kinds.items()
    }
    # The standard allows no path that could lead out of the package.
    relative = (
        pl.col("path").str.replace(r"^([A-Za-z]:)?[./~]*", "").str.replace_all(r"\.{2,}", ".")
    )
    return files.select(
        mediaID="m" + pl.int_range(1, pl.len() + 1).cast(pl.String),
        deploymentID="id",
        captureMethod=pl.when(files.get_column("time_lapse", default=False)).then(
            pl.lit("timeLapse")
        ),
        timestamp=_stamp("timestamp"),
        filePath=relative,
        filePublic=False,
        fileName="name",
        fileMediatype=suffix.replace_strict(kinds),
    )


def _observations(
    request: Request, sequences: pl.DataFrame, files: pl.DataFrame, taxa: list[dict[str, Any]]
) -> pl.DataFrame:
    """An event that two cameras saw is listed once, under the first, since users add events up."""
    first = files.unique("sequence", keep="first").select("sequence", "id", "offset")
    events = sequences.join(first, "sequence", maintain_order="left").select(
        "sequence",
        deploymentID="id",
        eventID="sequence",
        eventStart=_stamp("start"),
        eventEnd=_stamp("end"),
    )
    rows = events.join(
        observations(request, sequences, taxa), "sequence", maintain_order="left_right"
    )
    return rows.with_columns(observationID="o" + pl.int_range(1, pl.len() + 1).cast(pl.String))


def _descriptor(
    request: Request,
    theirs: dict[str, Any],
    deployments: Deployments,
    tables: dict[str, pl.DataFrame],
) -> dict[str, Any]:
    people = [{"title": name, "role": "contributor"} for name in request.options.contributor]
    people = people or theirs.get("contributors") or [{"title": "burstcal", "role": "contributor"}]
    points, dates = tables["deployments"].select("longitude", "latitude").rows(), deployments.rows
    names = tables["observations"]["scientificName"].drop_nulls().unique().sort()
    taxa = {taxon["scientificName"]: taxon for taxon in _taxa(theirs)}
    return {
        "profile": f"{_STANDARD}/camtrap-dp-profile.json",
        "created": datetime.now(UTC).strftime(f"{TIME_LAYOUT}Z"),
        "description": request.record.summary.methods,
        "contributors": people,
        **_licenses(request, theirs.get("licenses")),
        **({"sources": theirs["sources"]} if "sources" in theirs else {}),
        "project": _project(theirs.get("project"), request.options, tables["media"]),
        "spatial": {"type": "MultiPoint", "coordinates": points},
        "temporal": {"start": min(dates["start"]).date(), "end": max(dates["end"]).date()},
        "taxonomic": [taxa.get(name, {"scientificName": name}) for name in names] or [_ANIMALS],
        "resources": _resources(),
    }


def _licenses(request: Request, theirs: object) -> dict[str, Any]:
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
            raise InputError("--media-license needs a --license for the data too.")
        text = "The package has no licence. To publish it, pass one such as --license CC-BY-4.0."
        request.warnings.append(Notice("no-license", text, harmless=True))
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
            "Camtrap DP must say how the sites were chosen. Pass --sampling-design: simpleRandom, "
            "systematicRandom, clusteredRandom, experimental, targeted or opportunistic."
        )
    return project | {"individualAnimals": False, "observationLevel": ["event"]}


def _resources() -> list[dict[str, Any]]:
    schemas: dict[str, Any] = {name: f"{_STANDARD}/{name}-table-schema.json" for name in _COLUMNS}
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
