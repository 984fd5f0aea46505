"""A table of deployments: that of Camtrap DP, camtrapR, Wildlife Insights or AddaxAI, or any."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import polars as pl

from burstcal.errors import InputError
from burstcal.reading import data_package
from burstcal.reading.clock_corrections import corrections_in
from burstcal.reading.namesakes import told_apart
from burstcal.survey.effort import DEPLOYMENT_SCHEMA, PROBLEM_SCHEMA, Effort, last_instant
from burstcal.survey.inputs import Input
from burstcal.survey.names import folded
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.documents import decode
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

_ID = ("deploymentID", "deployment")
_SITE = ("locationID", "Station", "site", "site_id", "site_name", "placename", "locationName")
_CAMERA = ("Camera", "cameraID", "camera_name")
# These name the site only in a table that has none of the above.
_OTHER_SITE = ("station_id", "station_name", "location", "plot", "trap", "folder", *_CAMERA)


def _dates(*words: str) -> tuple[str, ...]:
    return tuple(each.format(word) for each in ("{}_date", "date_{}", "{}") for word in words)


_OPENS = ("start", "setup", "begin", "set", "deployed", "install", "installed", "installation")
_CLOSES = ("end", "retrieval", "retrieved", "collected", "collection", "removal", "removed")
_START = ("deploymentStart", "Setup_date", "start_date", "start", *_dates(*_OPENS))
_START += ("deployment_date", "start_time")
_END = ("deploymentEnd", "Retrieval_date", "end_date", "end", *_dates(*_CLOSES))
_END += ("pickup_date", "end_time")
_COORDINATES = {
    "latitude": (("latitude", "lat"), 90),
    "longitude": (("longitude", "lon", "long"), 180),
}
REQUIRED = [(*_ID[:1], *_SITE[1:], *_ID[1:], _SITE[0], *_OTHER_SITE), _START, _END]
_NOT_GROUPS = re.compile(r"problem\d+(from|to)|.*(notes?|comments?|correction|time|image|nights)")
_HALF_DAY = timedelta(hours=12)


def read_effort(sources: Sequence[Source]) -> Effort:
    """Several tables are one, as when each year has its package.

    A bare date stands for noon, as in camtrapR, and the records of its whole day count.
    """
    tables = [_table(source) for source in sources]
    parts = [_rows(table) for table in tables]
    rows = pl.concat(part for part, _ in parts)
    columns = pl.concat(map(_as_text, tables), how="diagonal")
    # A package may repeat the deployments of the year before.
    is_new = rows.select(
        pl.struct("names", "camera", "start", "end").is_first_distinct() | (len(tables) < 2)
    ).to_series()
    rows, columns = rows.filter(is_new), columns.filter(is_new)
    rows = _with_ids(rows.with_columns(site=told_apart(_one_spelling(rows), columns)))
    problems = pl.concat(part for _, part in parts).join(
        rows.select("table", "row", "deployment"), ["table", "row"], maintain_order="left"
    )
    return Effort(
        _with_whole_days(rows).select(DEPLOYMENT_SCHEMA.names()).cast(DEPLOYMENT_SCHEMA),
        problems.select(PROBLEM_SCHEMA.names()),
        columns,
        source=", ".join(table.source.name for table in tables),
        inputs=tuple(map(_input, sources)),
        package=_descriptor(sources[-1]),
    )


def group_columns(effort: Effort) -> list[str]:
    """Those of the table that divide its deployments into a few groups, such as `habitat`."""
    own = {*_ID, *_SITE, *_CAMERA, *_START, *_END}
    own |= {name for names, _ in _COORDINATES.values() for name in names}
    keys = set(map(header_key, own))
    return [
        each.name
        for each in effort.columns
        if header_key(each.name) not in keys
        and not _NOT_GROUPS.fullmatch(header_key(each.name))
        and 1 < each.drop_nulls().n_unique() <= max(2, len(each) // 2)
    ]


def _input(source: Source) -> Input:
    path = None if source.path is None else str(source.path.resolve())
    return Input(
        "deployments", path, "plain", source.checksum(), source.encoding, source.date_order
    )


def _descriptor(source: Source) -> dict[str, Any]:
    if source.kind not in ("json", "bundle") or not data_package.recognises(source):
        return {}
    described = decode(data_package.descriptor(source)[0], dict[str, Any])
    return {key: value for key, value in described.items() if key != "resources"}


def _table(source: Source) -> Table:
    if source.kind not in ("json", "bundle"):
        return read_table(source, REQUIRED)
    if not data_package.recognises(source):  # such as a Wildlife Insights download
        for name in source.members():
            if re.search(r"(^|/)deployments\.csv$", name):
                return read_table(source.member(name), REQUIRED)
    table = data_package.resource(source, "deployments", REQUIRED)
    if not len(table):
        raise InputError(
            f"{table.source.name} has a header but no rows. Export it again, with data."
        )
    return table


def _as_text(table: Table) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for title, cells in zip(table.header, table.cells, strict=True):
        if title.strip() and not cells.dtype.is_nested() and cells.dtype != pl.Duration:
            alone = replace(table, header=[title], cells=cells.to_frame())
            columns.setdefault(title.strip(), alone.text(title).str.normalize("NFC"))
    return pl.DataFrame(columns)


def _rows(table: Table) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The deployments and their problems, each with its `table` and `row`."""
    found = (re.fullmatch(r"problem(\d+)from", header_key(title)) for title in table.header)
    sides = [(f"Problem{each[1]}_{side}",) for each in found if each for side in ("from", "to")]
    columns = [_START, _END, *sides]
    names = _names(table)
    table.text(*_START, required=True)
    advice = "For a camera that is still out, write the day on which its card was last read."
    table.refuse(table.text(*_END).is_null(), _END, "is empty", advice)
    times = _times(table, columns)
    place = pl.DataFrame({"row": table.rows.cast(pl.Int64)}).with_columns(
        table=pl.lit(table.source.name)
    )
    rows, *problems = (
        _periods(table, start, end, titles).hstack(place)
        for start, end, titles in zip(times[::2], times[1::2], columns[1::2], strict=True)
    )
    # As in camtrapR, a problem takes the days of its bare dates whole.
    stated = pl.concat([rows.clear(), *problems]).select("table", "row", start="first", end="last")
    rows = rows.hstack(names).with_columns(
        last=pl.when("zoned").then(last_instant(pl.col("end"))).otherwise("last"),
        correction=corrections_in(table),
        **_coordinates(table),
    )
    return rows, stated.drop_nulls()


def _coordinates(table: Table) -> dict[str, pl.Series]:
    """Those in degrees. A map is not worth refusing a table for."""
    found = {
        name: table.numbers(*titles, strict=False) for name, (titles, _) in _COORDINATES.items()
    }
    latitude, longitude = (found[name].abs() <= limit for name, (_, limit) in _COORDINATES.items())
    return {
        name: each.set(~(latitude & longitude).fill_null(False), None)
        for name, each in found.items()
    }


def _names(table: Table) -> pl.DataFrame:
    """R writes NA for what is missing, but a site may be called that."""
    plain = replace(table, missing=("",))
    titles = [title for title in (*_SITE, *_ID) if table.find(title)]
    titles = titles or [title for title in _OTHER_SITE if table.find(title)][:1]
    spelled = [table.text(title) for title in titles]
    others = table.other_columns(_SITE, _ID, titles)
    lacks_values = any(
        (plain.text(title) == "NA").any()
        for title in others
        if table.cells.to_series(table.header.index(title)).dtype == pl.String
    )
    named = [plain.text(title) for title in titles]
    if not lacks_values:
        spelled = [new if old.count() else old for old, new in zip(spelled, named, strict=True)]
    site = pl.select(pl.coalesce(*spelled, *named)).to_series()
    table.refuse(site.is_null(), (*_ID, *titles), "is empty", "Fill it in, or delete the row.")
    names = pl.concat_list(site, *spelled).list.drop_nulls().list.unique(maintain_order=True)
    return pl.select(site=site, given=table.text(*_ID), names=names, camera=table.text(*_CAMERA))


def _one_spelling(rows: pl.DataFrame) -> pl.DataFrame:
    spellings: dict[str, str] = {}
    sites = [spellings.setdefault(folded(name), name) for name in rows["site"]]
    return rows.with_columns(site=pl.Series(sites).str.normalize("NFC"))


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """An id that is used again, such as a station's name, is numbered in the table's order."""
    name = pl.col("deployment")
    rows = rows.with_columns(deployment=pl.coalesce("given", "site"))
    while rows["deployment"].is_duplicated().any():
        numbered = pl.format("{}_{}", name, name.cum_count().over(name))
        rows = rows.with_columns(
            deployment=pl.when(name.is_duplicated()).then(numbered).otherwise(name)
        )
    return rows


def _with_whole_days(rows: pl.DataFrame) -> pl.DataFrame:
    """A deployment that goes on the next day loses no time, and one of a single day has half."""
    start, end, first, last = map(pl.col, ("start", "end", "first", "last"))
    bare_start, bare_end = first < start, (last > end) & ~pl.col("zoned")
    opens, closes = (
        rows.filter(bare).select(pl.struct("site", at=time)).to_series().implode()
        for bare, time in ((bare_start, first), (bare_end, last))
    )
    continues = bare_start & pl.struct("site", at=first).is_in(closes)
    goes_on = bare_end & pl.struct("site", at=last).is_in(opens)
    rows = rows.with_columns(
        start=pl.when(continues).then(first).otherwise(start),
        end=pl.when(goes_on).then(last).otherwise(end),
    )
    single = bare_start & bare_end & (start == end)
    return rows.with_columns(
        start=pl.when(single).then(start - _HALF_DAY / 2).otherwise(start),
        end=pl.when(single).then(end + _HALF_DAY / 2).otherwise(end),
    )


def _times(table: Table, columns: list[tuple[str, ...]]) -> list[pl.DataFrame]:
    """All the columns at once, so that a 14/05 in one settles what 02/04 means in another."""
    text = pl.concat(_with_clock(table, names).alias("date") for names in columns)
    stacked = replace(
        table, header=["date"], cells=text.to_frame(), rows=pl.concat([table.rows] * len(columns))
    )
    try:
        frame = pl.DataFrame({"time": stacked.times("date"), "offset": stacked.offsets("date")})
    except InputError:
        for names in columns:  # to name the very column
            table.times(*names)
        raise
    time = pl.col("time")
    bare = pl.col("offset").is_null() & (time == time.dt.truncate("1d"))
    if table.source.kind == "text":
        # Downloads pad a deployment's dates with midnight. A problem's midnight was typed.
        bare &= (pl.int_range(pl.len()) < 2 * len(table)) | ~text.str.contains(r"[ T]\d?\d:\d\d")
    slack = pl.when(bare).then(_HALF_DAY).otherwise(timedelta(0))
    return list(frame.select("offset", time=time + slack, slack=slack).iter_slices(len(table)))


def _with_clock(table: Table, names: tuple[str, ...]) -> pl.Series:
    """Field sheets often have the time of day in a column beside the date's."""
    dates, title = table.text(*names), header_key(table.find(*names) or "")
    beside = title.replace("date", "time") if "date" in title else f"{title}time"
    clock = table.text(beside).str.extract(r"(?i)(\d?\d:\d\d(:\d\d)?( ?[ap]m)?)")
    days = dates.str.replace(r"[ T]00:00(:00(\.0+)?)?$", "")
    return (days + " " + clock).set(days.str.contains(":").fill_null(True), None).fill_null(dates)


def _periods(
    table: Table, start: pl.DataFrame, end: pl.DataFrame, names: tuple[str, ...]
) -> pl.DataFrame:
    first, last = start["time"] - start["slack"], end["time"] + end["slack"]
    table.refuse(
        (last <= first) & (end["time"] < start["time"]),
        names,
        "is before its start",
        "Correct the dates.",
    )
    lone = end["time"].is_null() != start["time"].is_null()
    table.refuse(lone, names, "is half of a period", "Give both its dates, or neither.")
    return pl.select(
        start=pl.min_horizontal(start["time"], end["time"]),
        end=pl.max_horizontal(start["time"], end["time"]),
        first=first,
        last=last,
        offset=start["offset"].fill_null(end["offset"]),
        end_offset=end["offset"].fill_null(start["offset"]),
        zoned=start["offset"].is_not_null() & end["offset"].is_not_null(),
    )
