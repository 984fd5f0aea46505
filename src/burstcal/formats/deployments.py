"""When and where each camera ran: Camtrap DP's deployments, or camtrapR's station table."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.formats import data_package
from burstcal.survey.paths import match_paths
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

_SITE = ("deploymentID", "Station", "site")
_START = ("deploymentStart", "Setup_date", "start_date", "start")
_END = ("deploymentEnd", "Retrieval_date", "end_date", "end")
_ZONE = r"(?i)\d:\d\d(?:[.,]\d+)?\s*(?:z|[+-]\d\d:?(?:\d\d)?)$"
_HALF_DAY = timedelta(hours=12)


@dataclass(frozen=True)
class Deployments:
    """Times are the cameras' wall clock. A bare date stands for noon, as in camtrapR.

    `first` and `last` are the bounds within which a record counts: a bare date's whole day.
    """

    table: Table
    rows: pl.DataFrame  # deployment, site, start, end, first, last, offset (null where unstated)
    problems: pl.DataFrame  # deployment, start, end, first, last

    def sites_of(self, sites: pl.Series) -> pl.Series:
        """The table's name for each of a result's sites."""
        name = self.table.source.name
        found = match_paths(sites, self.rows["site"], where=name)
        lost = sites.filter(found.is_null()).unique().sort()
        if len(lost):
            raise InputError(
                f"{name} has no row for {counted(len(lost), 'site')} of the result, such as "
                f"{lost[0]!r}; it has sites like {self.rows['site'][0]!r}. `--to "
                "deployments-template` writes a table with the right names."
            )
        return found


def read_deployments(source: Source, utc_offset: str | None) -> Deployments:
    required = [_SITE, _START, _END]
    packaged = source.kind in ("json", "bundle")
    table = (
        data_package.resource(source, "deployments", required)
        if packaged
        else read_table(source, required)
    )
    numbers = [
        m[1]
        for title in table.header
        if (m := re.fullmatch(r"problem(\d+)from", header_key(title)))
    ]
    columns = [_START, _END, *((f"Problem{n}_{side}",) for n in numbers for side in ("from", "to"))]
    sites = table.text(*_SITE, required=True)
    for names in (_START, _END):
        table.text(*names, required=True)
    times = _times(table, columns, parse_offset(utc_offset))
    rows, *problems = (
        _periods(table, start, end, names)
        for start, end, names in zip(times[::2], times[1::2], columns[1::2], strict=True)
    )
    # Only the days wholly inside a problem are known to be lost.
    start, end = pl.col("start"), pl.col("end")
    inner = {"first": start + (start - pl.col("first")), "last": end - (pl.col("last") - end)}
    stated = pl.concat([rows.clear(), *problems]).drop("offset").drop_nulls().with_columns(**inner)
    return Deployments(table, rows.with_columns(site=sites), stated)


def parse_offset(text: str | None) -> timedelta | None:
    """
    >>> parse_offset("-03:30").total_seconds() / 3600
    -3.5
    """
    if text is None:
        return None
    found = re.fullmatch(r"(?i)(?:z|utc)?(?:([+-]?)(1[0-4]|0?\d)(?::?([0-5]\d))?)?", text.strip())
    if not found or not text.strip():
        raise InputError(f"--utc-offset is {text!r}. Write it as +02:00 or -05:00.")
    return timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0)) * (
        -1 if found[1] == "-" else 1
    )


def _times(
    table: Table, columns: list[tuple[str, ...]], offset: timedelta | None
) -> list[pl.DataFrame]:
    """All the columns at once, so that a 14/05 in one settles what 02/04 means in another."""
    text = pl.concat(table.text(*names).alias("date") for names in columns)
    stacked = replace(
        table, header=["date"], cells=text.to_frame(), rows=pl.concat([table.rows] * len(columns))
    )
    written, instant, zoned = (
        stacked.times("date"),
        stacked.times("date", utc=True),
        text.str.contains(_ZONE),
    )
    frame = pl.DataFrame({"written": written, "instant": instant, "zoned": zoned})
    own: pl.Expr
    time, own = pl.col("written"), pl.when("zoned").then(pl.col("written") - pl.col("instant"))
    if offset is not None:
        time, own = (
            pl.when("zoned").then(pl.col("instant") + offset).otherwise(time),
            pl.lit(offset),
        )
    bare = ~pl.col("zoned") & (time == time.dt.truncate("1d"))
    slack = pl.when(bare).then(_HALF_DAY).otherwise(timedelta(0))
    return list(frame.select(time=time + slack, slack=slack, offset=own).iter_slices(len(table)))


def _periods(
    table: Table, start: pl.DataFrame, end: pl.DataFrame, names: tuple[str, ...]
) -> pl.DataFrame:
    table.refuse(end["time"] < start["time"], names, "is before its start", "Correct the dates.")
    lone = end["time"].is_null() != start["time"].is_null()
    table.refuse(lone, names, "is half of a period", "Give both its dates, or neither.")
    bounds = {"first": start["time"] - start["slack"], "last": end["time"] + end["slack"]}
    periods = pl.DataFrame(
        {"start": start["time"], "end": end["time"], **bounds, "offset": start["offset"]}
    )
    return periods.with_row_index("deployment")
