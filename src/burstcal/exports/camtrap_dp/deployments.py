"""A package's deployments. The standard has no problem periods, so a row is a span of running."""

import math
from datetime import timedelta

import polars as pl

from burstcal.errors import Cure, InputError, listed
from burstcal.exports.camtrap_dp.standard import COLUMNS, FEATURE_TYPES, NUMBERS, stamp
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.tabular.cells import header_key

_METRES_IN_A_DEGREE = 111_320
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_START, _END = pl.col("start"), pl.col("end")


def spans_of(request: ExportRequest) -> pl.DataFrame:
    """The effort's running periods, each with an `id`, its offsets, place and `position`."""
    effort = request.fieldwork.effort
    if effort.source is None:
        raise InputError(
            "Camtrap DP needs a table of when and where each camera ran. The export "
            "deployments-template writes one to fill in.",
            Cure("Give the filled table", option="deployments"),
        )
    rows = effort.deployments.with_row_index("position")
    spans = request.options.period.cut(effort.running).join(
        rows.select(
            "deployment", "position", "offset", "end_offset", "latitude", "longitude", last="end"
        ),
        "deployment",
    )
    if len(lost := spans.filter(pl.col("latitude").is_null() | pl.col("longitude").is_null())):
        sites = lost["site"].unique().sort().to_list()
        raise InputError(
            f"{effort.source} has no coordinates for {listed(sites, 5)}.",
            Cure("Add latitude and longitude in decimal degrees (WGS84)", option="deployments"),
        )
    if spans["offset"].has_nulls():
        raise InputError(
            "Camtrap DP needs the time zone of the cameras' clocks.",
            Cure("Give their offset from UTC, such as +02:00", option="utc_offset"),
        )
    spans = spans.sort("position", "start").with_columns(
        id="deployment",
        end_offset=pl.coalesce(pl.when(pl.col("last") == _END).then("end_offset"), "offset"),
    )
    name = pl.col("id")
    while spans["id"].is_duplicated().any():
        numbered = pl.format("{}_{}", name, name.cum_count().over(name))
        spans = spans.with_columns(id=pl.when(name.is_duplicated()).then(numbered).otherwise(name))
    return spans


def in_spans(files: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """With the `id` of the span of its `deployment` that is nearest to its event's `start`."""
    spans = spans.select("deployment", "id", opens="start", closes="end", usual="offset")
    away = pl.max_horizontal(pl.col("opens") - _START, _START - pl.col("closes"))
    nearest = files.select("deployment", "start").unique().join(spans, "deployment").sort(away)
    keys = ["deployment", "start"]
    files = files.join(nearest.unique(keys, keep="first"), keys, maintain_order="left")
    return files.with_columns(pl.col("offset").fill_null(pl.col("usual")))


def deployments_of(
    request: ExportRequest, spans: pl.DataFrame, files: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """The table, and what to say where its effort is not the survey's."""
    # A bare date counts from noon, but other tools drop an event outside its deployment.
    near = _START.is_between(
        pl.col("opens") - timedelta(days=1), pl.col("closes") + timedelta(days=1)
    )
    events = files.filter(near).group_by("id").agg(earliest=_START.min(), latest=_START.max())
    spans = spans.join(events, "id", how="left", maintain_order="left").with_columns(
        start=pl.min_horizontal(_START, "earliest"), end=pl.max_horizontal(_END, "latest")
    )
    table = spans.select(
        "latitude",
        "longitude",
        deploymentID="id",
        locationID="site",
        deploymentStart=stamp("start"),
        deploymentEnd=stamp("end", "end_offset"),
    )
    theirs = _their_columns(request)[spans["position"]]
    table = table.hstack(theirs.drop(table.columns))
    # camtraptor's stations are the names, so those must tell the sites apart.
    name, site = table["locationName"], table["locationID"]
    pairs = table.select("locationName", "locationID").n_unique()
    if name.has_nulls() or not name.n_unique() == site.n_unique() == pairs:
        table = table.with_columns(locationName=site)
    if degrees := request.options.round_coordinates:
        table = _blurred(table, degrees)
    ours, written = (
        _days(request.options.period.cut(request.fieldwork.effort.periods)),
        _days(spans),
    )
    text = (
        f"Its deployments span {written:,.1f} days, and the survey's tables count {ours:,.1f} "
        "trap-days. Here each camera of a site counts, and a deployment reaches to its first and "
        "last event."
    )
    return table, [text] if abs(written - ours) >= 0.05 else []


def _days(periods: pl.DataFrame) -> float:
    return float(periods.select((_END - _START).dt.total_seconds().sum()).item() or 0) / 86_400


def _their_columns(request: ExportRequest) -> pl.DataFrame:
    """The standard's columns from the user's table, less the values that it does not allow."""
    effort, columns, spoilt = request.fieldwork.effort, [], []
    for name in COLUMNS["deployments"].split():
        text = effort.column(name)
        if text is None:
            text = pl.Series([None] * len(effort.deployments), dtype=pl.String)
        columns.append(_allowed(name, text).alias(name))
        stated = text.str.to_lowercase().replace(["none", "na"], None)
        spoilt += [name] if columns[-1].count() < stated.count() else []
    if spoilt:
        message = f"Values that Camtrap DP does not allow were left blank in {listed(spoilt)}."
        request.warnings.append(Notice("not-in-standard", message))
    return pl.DataFrame(columns)


def _allowed(name: str, text: pl.Series) -> pl.Series:
    if name in NUMBERS:
        least, most, whole = NUMBERS[name]
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        numbers = numbers.set(~numbers.is_between(least, most), None)
        return numbers.round().cast(pl.Int64) if whole else numbers
    if name in ("timestampIssues", "baitUse"):
        return text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    if name == "featureType":
        known = {header_key(each): each for each in FEATURE_TYPES.split()}
        return pl.Series([known.get(header_key(each or "")) for each in text], dtype=pl.String)
    return text


def _blurred(table: pl.DataFrame, degrees: float) -> pl.DataFrame:
    """Comments go too, since they often say how to find the camera."""
    latitude, longitude = (
        ((pl.col(name) / degrees).round() * degrees).round(6).clip(-limit, limit)
        for name, limit in (("latitude", 90), ("longitude", 180))
    )
    half_diagonal = math.ceil(degrees * _METRES_IN_A_DEGREE / math.sqrt(2))
    uncertainty = pl.col("coordinateUncertainty").fill_null(0) + half_diagonal
    return table.with_columns(latitude, longitude, uncertainty).drop("deploymentComments")
