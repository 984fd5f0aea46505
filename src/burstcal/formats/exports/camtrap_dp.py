"""A Camtrap DP 1.0.2 package, with one event observation for each accepted or labelled class."""

import mimetypes
from datetime import UTC, datetime
from typing import Any

import polars as pl

from burstcal.errors import InputError
from burstcal.formats import data_package
from burstcal.formats.deployments import Deployments
from burstcal.formats.exports.request import Request
from burstcal.notices import Notice
from burstcal.options import Exporting
from burstcal.survey.classes import is_species
from burstcal.survey.names import ANIMAL, EMPTY, PERSON, VEHICLE, name_key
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
_NUMBERS = (
    "coordinateUncertainty",
    "cameraDelay",
    "cameraHeight",
    "cameraDepth",
    "cameraTilt",
    "cameraHeading",
    "detectionDistance",
)
_TYPES = {PERSON: "human", VEHICLE: "vehicle", EMPTY: "blank"}


def write(request: Request) -> str:
    deployments = request.deployments()
    table = _deployments(deployments)
    sequences = request.timed_sequences()
    deployments.sites_of(sequences["site"])
    ran = deployments.rows[deployments.running_at(sequences["site"], sequences["start"])]
    sequences = sequences.with_columns(site=ran["id"], offset=ran["offset"])
    tables = {
        "deployments": table,
        "media": _media(request, sequences),
        "observations": _observations(request, sequences),
    }
    descriptor = _descriptor(request, deployments, tables)
    with request.to_folder() as staged:
        for name, rows in tables.items():
            columns = (
                pl.col(n) if n in rows.columns else pl.lit(None, pl.String).alias(n)
                for n in _COLUMNS[name].split()
            )
            write_csv(rows.select(columns), staged / f"{name}.csv")
        write_csv(
            request.record.tables["probabilities"].rename({"sequence": "eventID"}),
            staged / "probabilities.csv",
        )
        write_json(descriptor, staged / data_package.DESCRIPTOR)
    return (
        "Events under review have no observation. The extra table probabilities.csv has every pair."
    )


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


def _media(request: Request, sequences: pl.DataFrame) -> pl.DataFrame:
    files = request.files().drop("site").join(sequences, "sequence", maintain_order="left")
    if len(untimed := files.filter(pl.col("timestamp").is_null())):
        raise InputError(
            f"Camtrap DP needs a time for each image, and {untimed['image'][0]!r} has none. Run "
            "again with --times or --images."
        )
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
        deploymentID="site",
        timestamp=_stamp("timestamp"),
        filePath=relative,
        filePublic=False,
        fileName="name",
        fileMediatype=suffix.replace_strict(kinds),
    )


def _observations(request: Request, sequences: pl.DataFrame) -> pl.DataFrame:
    blanks = (
        request.table("labels_used")
        .filter(pl.col("class") == EMPTY)
        .select("sequence", "class", label=1)
    )
    rows = pl.concat([request.pairs("accept"), blanks], how="diagonal_relaxed")
    names = rows["class"].unique().to_list()
    species = _scientific_names(request, names)
    name, by_person = pl.col("class"), pl.col("label").is_not_null()
    # `animal` beside a labelled species is the same animal.
    vague = name.is_in([each for each in names if name_key(each) == ANIMAL])
    rows = rows.filter(~vague | ~name.is_in(list(species)).any().over("sequence"))
    rows = rows.join(sequences, "sequence").sort("site", "start", "sequence", "class")
    kinds = {each: _TYPES.get(name_key(each), ANIMAL) for each in names}
    program = f"burstcal {request.record.summary.burstcal}"
    return rows.select(
        observationID="o" + pl.int_range(1, pl.len() + 1).cast(pl.String),
        deploymentID="site",
        eventID="sequence",
        eventStart=_stamp("start"),
        eventEnd=_stamp("end"),
        observationLevel=pl.lit("event"),
        observationType=name.replace(kinds),
        scientificName=name.replace_strict(species, default=None, return_dtype=pl.String),
        classificationMethod=pl.when(by_person).then(pl.lit("human")).otherwise(pl.lit("machine")),
        classifiedBy=pl.when(~by_person).then(pl.lit(program)),
        classificationProbability=pl.when(~by_person).then("probability"),
    )


def _scientific_names(request: Request, classes: list[str]) -> dict[str, str]:
    """Of the classes that are species. Where the classifier gave none, the class stands."""
    known = request.record.summary.survey.scientific_names
    species = {name: known.get(name, name) for name in classes if is_species(name)}
    if unsure := sorted(name for name in species if name not in known and not name[0].isupper()):
        request.warnings.append(
            Notice(
                "common-names",
                f"Class names such as {unsure[0]!r} stand as scientificName. To publish, run again "
                "with a --class-map to scientific names.",
            )
        )
    return species


def _descriptor(
    request: Request, deployments: Deployments, tables: dict[str, pl.DataFrame]
) -> dict[str, Any]:
    source, theirs = request.deployments_source(), {}
    if source.kind in ("json", "bundle"):
        theirs = decode(data_package.descriptor(source)[0], dict[str, Any])
    people = [{"title": name, "role": "contributor"} for name in request.options.contributor]
    people = people or theirs.get("contributors") or [{"title": "burstcal", "role": "contributor"}]
    points, dates = tables["deployments"].select("longitude", "latitude").rows(), deployments.rows
    taxa = tables["observations"].select("scientificName").drop_nulls().unique().sort(pl.all())
    return {
        "profile": f"{_STANDARD}/camtrap-dp-profile.json",
        "created": datetime.now(UTC).strftime(f"{TIME_LAYOUT}Z"),
        "description": request.record.summary.methods,
        "contributors": people,
        **{key: theirs[key] for key in ("licenses", "sources") if key in theirs},
        "project": _project(theirs.get("project"), request.options),
        "spatial": {"type": "MultiPoint", "coordinates": points},
        "temporal": {"start": min(dates["start"]).date(), "end": max(dates["end"]).date()},
        "taxonomic": taxa.to_dicts(),
        "resources": _resources(),
    }


def _project(theirs: object, options: Exporting) -> dict[str, Any]:
    project: dict[str, Any] = {
        "title": "Camera-trap survey",
        "captureMethod": ["activityDetection"],
    }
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
