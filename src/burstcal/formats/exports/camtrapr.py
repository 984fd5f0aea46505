"""camtrapR's record table: one record for each accepted or labelled pair."""

import polars as pl

from burstcal.errors import InputError, counted
from burstcal.formats.exports.request import Request
from burstcal.notices import Notice
from burstcal.tabular.csv_output import write_csv

_UNITS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400}


def write(request: Request) -> str:
    minutes = request.options.independence_minutes
    if not minutes >= 0:
        raise InputError(
            f"--independence-minutes is {minutes}. Give a number from 0 up, such as 30."
        )
    wanted, start = pl.col("class").is_in(request.species()), pl.col("start")
    first = request.files().unique("sequence", keep="first").select("sequence", "folder", "name")
    rows = (
        request.pairs("accept")
        .filter(wanted)
        .join(request.timed_sequences(), "sequence")
        .join(first, "sequence")
    )
    rows = rows.sort("site", "class", "start", "sequence")
    rows = rows.filter(_independent(rows, 60 * minutes))
    pause = start.diff().over("site", "class").dt.total_seconds().fill_null(0)
    records = rows.select(
        Station="site",
        Species="class",
        DateTimeOriginal=start,
        Date=start.dt.date(),
        Time=start.dt.strftime("%H:%M:%S"),
        **{f"delta.time.{unit}": (pause / size).round(1) for unit, size in _UNITS.items()},
        Directory="folder",
        FileName="name",
    )
    if waiting := len(request.pairs("review").filter(wanted)):
        request.warnings.append(
            Notice(
                "under-review",
                f"Left out {counted(waiting, 'pair')} still under review, so a missing record is "
                "not an absence.",
            )
        )
    with request.to_file() as draft:
        write_csv(records, draft, time_layout="%Y-%m-%d %H:%M:%S")
    return (
        f"It has {counted(len(records), 'record')}, at least {minutes:g} minutes apart for each "
        "site and species."
    )


def _independent(rows: pl.DataFrame, seconds: float) -> list[bool]:
    """Measured from the last record that was kept: camtrapR's `lastIndependentRecord`."""
    kept, last = [], dict[tuple[str, str], int]()
    for site, name, time in rows.select("site", "class", pl.col("start").dt.epoch("s")).iter_rows():
        kept.append((site, name) not in last or time - last[site, name] >= seconds)
        if kept[-1]:
            last[site, name] = time
    return kept
