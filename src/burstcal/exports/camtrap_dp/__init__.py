"""A Camtrap DP package, in which each sequence is an event."""

import mimetypes

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.exports.camtrap_dp.deployments import deployments_of, in_spans, spans_of
from burstcal.exports.camtrap_dp.descriptor import descriptor_of
from burstcal.exports.camtrap_dp.observations import observations_of
from burstcal.exports.camtrap_dp.standard import COLUMNS, stamp
from burstcal.exports.privacy import handed_on, privacy_of
from burstcal.exports.request import GIVE_TIMES, ExportRequest
from burstcal.reading.data_package import DESCRIPTOR
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.documents import write_json


def write(request: ExportRequest) -> str:
    spans, sequences, privacy = spans_of(request), request.surveyed(), privacy_of(request)
    seen = observations_of(request, sequences.filter(~privacy.covers()), privacy)
    events = sequences.join(seen, "sequence", how="semi", maintain_order="left")
    files = _files(request, events, spans)
    deployments, of_effort = deployments_of(request, spans, files)
    tables = {
        "deployments": deployments,
        "media": _media(files),
        "observations": _observations(files, seen),
    }
    descriptor = descriptor_of(request, tables)
    pairs = request.record.tables["probabilities"].filter(pl.col("class").is_in(privacy.shown))
    pairs = pairs.join(events.lazy(), "sequence", how="semi", maintain_order="left")
    # A warning can name a hidden species, a file or a folder.
    with request.to_folder(with_warnings=False) as staged:
        for name, rows in tables.items():
            columns = (
                pl.col(n) if n in rows.columns else pl.lit(None, pl.String).alias(n)
                for n in COLUMNS[name].split()
            )
            write_csv(rows.select(columns), staged / f"{name}.csv", paths=("filePath", "fileName"))
        pairs = pairs.select(
            pl.col("sequence").alias("eventID"), "class", "probability", "label", "decision"
        )
        write_csv(pairs, staged / "probabilities.csv")
        write_json(descriptor, staged / DESCRIPTOR)
    kind = "accepted" if request.options.accepted else "likely"
    unclassified = int((seen["observationType"] == "unclassified").sum())
    size = (
        f"It has {counted(len(events), 'event')}, one for each burst, with their {kind} records. "
        f"Those with no {kind} class that may not be empty are `unclassified`: {unclassified:,}. "
        "The extra table probabilities.csv has every class's probability."
    )
    return "\n".join([size, *handed_on(request, privacy, sequences), *of_effort])


def _files(request: ExportRequest, events: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Each file with its event's times, and the `id` of its own camera's span."""
    files = request.files(events)
    if len(untimed := files.filter(pl.col("timestamp").is_null())):
        text = f"Camtrap DP needs a time for each image, and {untimed['image'][0]!r} has none."
        raise InputError(text, GIVE_TIMES)
    events = events.select("sequence", "start", "end", "time_lapse", of_event="deployment")
    files = files.join(events, "sequence", maintain_order="left")
    own = pl.col("deployment").is_in(spans["deployment"].implode())
    return in_spans(
        files.with_columns(deployment=pl.when(own).then("deployment").otherwise("of_event")), spans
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
        captureMethod=pl.when("time_lapse").then(pl.lit("timeLapse")),
        timestamp=stamp("timestamp"),
        filePath=relative,
        filePublic=False,
        fileName="name",
        fileMediatype=suffix.replace_strict(kinds, return_dtype=pl.String),
    )


def _observations(files: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """An event that two cameras saw is listed once, under the first, since users add events up."""
    offset = pl.col("offset").sort_by("timestamp")
    events = files.group_by("sequence", maintain_order=True).agg(
        pl.first("start", "end"),
        pl.col("id").sort_by("timestamp", "id").first(),
        offset=offset.first(),
        end_offset=offset.last(),
    )
    rows = events.join(seen, "sequence", maintain_order="left_right")
    return rows.with_columns(
        observationID="o" + pl.int_range(1, pl.len() + 1).cast(pl.String),
        deploymentID="id",
        eventID="sequence",
        eventStart=stamp("start"),
        eventEnd=stamp("end", "end_offset"),
    )
