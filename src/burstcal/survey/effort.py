"""Trap-days, and the deployment in which each sequence falls.

`rows` and `problems` are periods: `deployment`, `start`, `end`, and the `first` and `last` instants
at which a record counts. `rows` also has `site`.
"""

from datetime import datetime, timedelta

import polars as pl

# A site with no image for this long was not running, or its clock was wrong.
LONGEST_SILENCE = timedelta(days=180)
MONTH = "%Y-%m"
_START, _END, _TIME = pl.col("start"), pl.col("end"), pl.col("time")

Period = tuple[datetime, datetime]


def from_images(sequences: pl.DataFrame) -> pl.DataFrame:
    """`rows` for a survey with no table: each site runs from its first image to its last.

    A site with no times gets one row, with none.
    """
    timed = sequences.filter(_START.is_not_null() | (_START.count().over("site") == 0))
    timed = timed.sort("site", "start")
    silent = (_START - _END.cum_max().shift()).over("site") > LONGEST_SILENCE
    deployment = (pl.col("site").is_first_distinct() | silent.fill_null(False)).cum_sum() - 1
    rows = timed.group_by(deployment=deployment, maintain_order=True).agg(
        pl.first("site"), _START.min(), _END.max()
    )
    return rows.with_columns(first=_START, last=_END)


def trap_days(rows: pl.DataFrame, problems: pl.DataFrame) -> pl.DataFrame:
    """`deployment`, `month` and `days`. Cameras that run side by side at a site count once."""
    down = problems.select("deployment", "start", "end").rows_by_key("deployment")
    counted: dict[str, list[Period]] = {}
    periods = []
    ordered = rows.sort("start", "deployment").select("deployment", "site", "start", "end")
    for deployment, site, start, end in ordered.iter_rows():
        earlier = counted.setdefault(site, [])
        own = _without((start, end), [*down.get(deployment, ()), *earlier])
        earlier += own
        periods += [(deployment, *each) for each in own]
    schema = rows.select("deployment", "start", "end").schema
    months = pl.datetime_ranges(_START.dt.truncate("1mo"), _END, "1mo")
    table = pl.DataFrame(periods, schema, orient="row").with_columns(month=months)
    month = pl.col("month")
    inside = pl.min_horizontal(_END, month.dt.offset_by("1mo")) - pl.max_horizontal(_START, month)
    return (
        table.explode("month", empty_as_null=False)
        .group_by("deployment", month.dt.strftime(MONTH))
        .agg(days=inside.dt.total_seconds().sum() / 86_400)
        .filter(pl.col("days") > 0)
    )


def deployment_of(asked: pl.DataFrame, rows: pl.DataFrame, problems: pl.DataFrame) -> pl.Series:
    """For each `name` and `time`, one of the name's `rows` that ran then; null where none did.

    With no time, it is the name's first deployment.
    """
    asked, inside = asked.with_row_index(), _TIME.is_between("first", "last")
    found = asked.lazy().join(rows.lazy(), "name").filter(inside | _TIME.is_null())
    broken = found.select("index", "deployment", "time").join(problems.lazy(), "deployment")
    found = found.join(broken.filter(inside), ["index", "deployment"], how="anti")
    # Where one ends on the day that the next begins, noon divides them.
    found = found.sort(~_TIME.is_between("start", "end"), "deployment")
    best = found.select("index", "deployment").unique("index", keep="first").collect()
    return asked.join(best, "index", how="left", maintain_order="left")["deployment"]


def _without(period: Period, holes: list[Period]) -> list[Period]:
    (start, end), left = period, []
    for opens, closes in sorted(holes):
        left.append((start, min(opens, end)))
        start = max(start, closes)
    return [(opens, closes) for opens, closes in (*left, (start, end)) if opens < closes]
