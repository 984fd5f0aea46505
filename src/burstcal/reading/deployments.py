"""When and where each camera ran: the table of Camtrap DP, camtrapR or Wildlife Insights.

A deployment is one camera for one period. A site may have several, in turn or side by side.
"""

import re
from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.options import parse_offset
from burstcal.reading import data_package
from burstcal.reading.clock_corrections import corrections_in
from burstcal.survey.names import folded
from burstcal.survey.paths import match_folders
from burstcal.tabular.cells import Table, header_key
from burstcal.tabular.source import Source
from burstcal.tabular.tables import read_table

_ID = ("deploymentID", "deployment")
_SITE = ("locationID", "Station", "site", "site_id", "site_name", "placename", "locationName")
_CAMERA = ("Camera", "cameraID")
_START = ("deploymentStart", "Setup_date", "start_date", "start")
_END = ("deploymentEnd", "Retrieval_date", "end_date", "end")
_ZONE = r"(?i)\d:\d\d(?:[.,]\d+)?\s*(?:z|[+-]\d\d:?(?:\d\d)?)$"
_HALF_DAY = timedelta(hours=12)


@dataclass(frozen=True)
class Deployments:
    """Times are the cameras' wall clock. A bare date stands for noon, as in camtrapR.

    `first` and `last` are the bounds within which a record counts: a bare date's whole day.
    """

    table: Table  # with all its columns, in the order of `rows`
    # deployment (the row's number), id (unique), site, start, end, first, last, and where stated
    # the offset from UTC and the correction of the camera's clock
    rows: pl.DataFrame
    problems: pl.DataFrame  # deployment, start, end, first, last

    def candidates(self, names: pl.Series) -> pl.DataFrame:
        """Each `name` with every `deployment` that it may mean, by its id or else by its site."""
        left, found = names.drop_nulls().unique().sort().alias("name"), []
        ids, camera = self.table.text(*_ID), self.table.text(*_CAMERA)
        # camtrapR keeps a station's cameras in folders of their own.
        site = self.rows["site"]
        for known in (ids, site + "/" + camera, site, *map(self.table.text, _SITE)):
            if known.count() and len(left):
                matched = match_folders(left, known.drop_nulls(), where=self.table.source.name)
                rows = self.rows.select("deployment", known=known)
                found.append(pl.DataFrame({"name": left, "known": matched}).join(rows, "known"))
                left = left.filter(matched.is_null())
        empty = pl.DataFrame(schema={"name": pl.String, "deployment": pl.UInt32})
        return pl.concat([empty, *(each.drop("known") for each in found)])

    def sites_of(self, sites: pl.Series) -> pl.Series:
        """The table's name for each of a result's sites."""
        found = self.candidates(sites).join(self.rows, "deployment").sort("deployment")
        found = found.unique("name", keep="first")
        lost = sites.filter(~sites.is_in(found["name"].implode())).unique().sort()
        if len(lost):
            raise InputError(
                f"{self.table.source.name} has no row for {counted(len(lost), 'site')} of the "
                f"result, such as {lost[0]!r}; it has sites like {self.rows['site'][0]!r}. `--to "
                "deployments-template` writes a table with the right names."
            )
        return sites.replace_strict(found["name"], found["site"], return_dtype=pl.String)

    def running_at(
        self, names: pl.Series, times: pl.Series, *, corrected: bool = True
    ) -> pl.Series:
        """The deployment of each name that ran at its time, or else the nearest. Null for none."""
        asked = pl.DataFrame({"name": names, "time": times}).with_row_index()
        time, none = pl.col("time"), timedelta(0)
        if not corrected:
            time += pl.col("correction").fill_null(none)
        rows = self.rows.select("deployment", "start", "end", "first", "last", "correction")
        rows = asked.join(self.candidates(names).join(rows, "deployment"), "name")
        # Where one ends on the day that the next begins, noon divides them.
        away = [
            pl.max_horizontal(pl.col(opens) - time, time - pl.col(closes), none)
            for opens, closes in (("first", "last"), ("start", "end"))
        ]
        best = rows.sort(*away, "deployment").unique("index", keep="first")
        return asked.join(best, "index", how="left", maintain_order="left")["deployment"]


def read_deployments(source: Source, utc_offset: str | None) -> Deployments:
    table = _table(source)
    numbers = [
        m[1]
        for title in table.header
        if (m := re.fullmatch(r"problem(\d+)from", header_key(title)))
    ]
    columns = [_START, _END, *((f"Problem{n}_{side}",) for n in numbers for side in ("from", "to"))]
    names = _names(table)
    for titles in (_START, _END):
        table.text(*titles, required=True)
    times = _times(table, columns, parse_offset(utc_offset))
    rows, *problems = (
        _periods(table, start, end, titles)
        for start, end, titles in zip(times[::2], times[1::2], columns[1::2], strict=True)
    )
    # As in camtrapR, a problem takes the days of its bare dates whole.
    stated = pl.concat([rows.clear(), *problems]).drop("offset").drop_nulls()
    rows = rows.hstack(names).with_columns(correction=corrections_in(table))
    return Deployments(table, rows, stated.with_columns(start="first", end="last"))


def _table(source: Source) -> Table:
    required = [(*_ID[:1], *_SITE[1:], *_ID[1:], _SITE[0]), _START, _END]
    if source.kind not in ("json", "bundle"):
        return read_table(source, required)
    if not data_package.recognises(source):  # such as a Wildlife Insights download
        for name in source.members():
            if re.search(r"(^|/)deployments\.csv$", name):
                return read_table(source.member(name), required)
    return data_package.resource(source, "deployments", required)


def _names(table: Table) -> pl.DataFrame:
    """An id that is used again, such as a station's name, is numbered in the table's order."""
    given = table.text(*_ID)
    site = pl.select(pl.coalesce(*map(table.text, _SITE), given)).to_series()
    table.refuse(site.is_null(), (*_ID, *_SITE), "is empty", "Fill it in, or delete the row.")
    spellings: dict[str, str] = {}
    site = pl.Series([spellings.setdefault(folded(name), name) for name in site])
    names = pl.DataFrame({"id": given.fill_null(site), "site": site})
    name = pl.col("id")
    while names["id"].is_duplicated().any():
        numbered = pl.format("{}_{}", name, name.cum_count().over(name))
        names = names.with_columns(id=pl.when(name.is_duplicated()).then(numbered).otherwise(name))
    return names


def _times(
    table: Table, columns: list[tuple[str, ...]], offset: timedelta | None
) -> list[pl.DataFrame]:
    """All the columns at once, so that a 14/05 in one settles what 02/04 means in another."""
    text = pl.concat(table.text(*names).alias("date") for names in columns)
    stacked = replace(
        table, header=["date"], cells=text.to_frame(), rows=pl.concat([table.rows] * len(columns))
    )
    try:
        written = stacked.times("date")
    except InputError:
        for names in columns:  # to name the very column
            table.times(*names)
        raise
    instant, zoned = stacked.times("date", utc=True), text.str.contains(_ZONE)
    frame = pl.DataFrame({"written": written, "instant": instant, "zoned": zoned})
    own: pl.Expr
    time, own = pl.col("written"), pl.when("zoned").then(pl.col("written") - pl.col("instant"))
    if offset is not None:
        time, own = (
            pl.when("zoned").then(pl.col("instant") + offset).otherwise(time),
            pl.lit(offset),
        )
    bare = ~pl.col("zoned") & (time == time.dt.truncate("1d"))
    if table.source.kind == "text":
        # Downloads pad a deployment's dates with midnight. A problem's midnight was typed.
        bare &= (pl.int_range(pl.len()) < 2 * len(table)) | ~text.str.contains(r"[ T]\d?\d:\d\d")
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
