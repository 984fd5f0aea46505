"""Holding the field dates against the images."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from burstcal.errors import Cure, counted, listed
from burstcal.notices import Notice, Numbers
from burstcal.survey.effort import Effort

_CORRECT = Cure("Correct the table of deployments", "deployments")
# A silence is odd from this many days, if the camera's usual pace promised this many sequences.
_ODD_SILENCE, _FEWEST_EXPECTED = 45, 12
# It is a doubt from the length of a wrong year, or from this share of all the effort.
_WRONG_YEAR, _SHARE_OF_EFFORT = 300, 0.1
# Pictures that go on past a date contradict it from this number, and these shares.
_FEWEST_BEYOND, _SHARE_OF_ROW, _SHARE_OF_SURVEY = 3, 0.2, 0.02
_GOING_ON = timedelta(days=60)
_START, _END, _INSIDE = pl.col("start"), pl.col("end"), pl.col("in_effort")


def with_doubts(effort: Effort, sequences: pl.LazyFrame, *, offset_given: bool) -> Effort:
    """The effort, with all that the sequences have to say of it."""
    notices = [] if offset_given else list(_in_utc(sequences))
    if effort.source is not None:
        rows = _beside_images(effort, sequences)
        notices += [
            *_contradicted(rows, effort.trap_days, lists_all=_lists_all(sequences)),
            *_left_out(effort, sequences),
            *_of_one_day(rows),
            *_of_coordinates(effort),
        ]
    return replace(effort, notices=tuple(notices))


def _beside_images(effort: Effort, sequences: pl.LazyFrame) -> pl.DataFrame:
    """Each deployment, with its site's sequences that lie within its dates, and around them."""
    rows, time = effort.deployments, pl.col("time")
    timed = sequences.select("site", "in_effort", time="start").drop_nulls("time")
    days = timed.group_by("site", "in_effort", time.dt.truncate("1d")).agg(pl.len()).collect()
    within = time.is_between(pl.col("first").dt.truncate("1d"), "last") & _INSIDE
    near = time.is_between(pl.col("first") - _GOING_ON, pl.col("last") + _GOING_ON)
    beyond = ~_INSIDE & ~time.is_between(pl.col("first").dt.truncate("1d"), "last", "left")
    found = (
        rows.select("deployment", "site", "first", "last")
        .join(days, "site")
        .group_by("deployment")
        .agg(
            first_image=time.filter(within).min(),
            last_image=time.filter(within).max(),
            held=pl.col("len").filter(within).sum(),
            around=pl.col("len").filter(beyond & near).sum(),
            outside=pl.col("len").filter(beyond).sum(),
            example=time.filter(beyond).max(),
        )
    )
    rows = rows.join(found, "deployment", how="left", maintain_order="left")
    return rows.with_columns(
        pl.col("held", "around", "outside").fill_null(0),
        before=_days_running(effort, rows, "start", "first_image"),
        after=_days_running(effort, rows, "last_image", "end"),
        all=days["len"].sum(),
    )


def _days_running(effort: Effort, rows: pl.DataFrame, opens: str, closes: str) -> pl.Series:
    """Between two of each row's times. A camera is rightly silent during a problem."""
    spans = rows.select("deployment", opens=opens, closes=closes).drop_nulls()
    shared = pl.min_horizontal("closes", _END) - pl.max_horizontal("opens", _START)
    days = effort.running.join(spans, "deployment").group_by("deployment")
    found = days.agg(days=shared.dt.total_days().clip(0).sum())
    return rows["deployment"].replace_strict(*found, default=0, return_dtype=pl.Int64)


def _lists_all(sequences: pl.LazyFrame) -> bool:
    return not sequences.select(pl.col("deployment").has_nulls()).collect().item()


def _contradicted(rows: pl.DataFrame, trap_days: float, *, lists_all: bool) -> Iterator[Notice]:
    silence, held = pl.max_horizontal("before", "after"), pl.col("held")
    pace = held / ((pl.col("last_image") - pl.col("first_image")).dt.total_days() + 1)
    odd = (silence >= _ODD_SILENCE) & (silence * pace >= _FEWEST_EXPECTED) & (held > 2)
    grave = (silence >= _WRONG_YEAR) | (silence.filter(odd).sum() >= _SHARE_OF_EFFORT * trap_days)
    goes_on = (pl.col("around") >= _FEWEST_BEYOND) & (pl.col("around") >= _SHARE_OF_ROW * held)
    goes_on &= pl.col("around").filter(goes_on).sum() >= _SHARE_OF_SURVEY * pl.col("all")
    # A table of one season leaves out the others' pictures on purpose, at many of its sites.
    goes_on &= (goes_on.sum() <= max(2, len(rows) // 2)) & lists_all
    ends = "ends on {end:%F}, but its last picture is of {last_image:%F}"
    starts = "starts on {start:%F}, but its first picture is of {first_image:%F}"
    span = "runs from {start:%F} to {end:%F}, "
    faults = [
        (datetime.now() + timedelta(days=2) < _END, "ends in the future, on {end:%F}", True),
        (
            (held == 0) & (pl.col("outside") >= _FEWEST_BEYOND),
            span + "which holds none of its site's pictures, such as that of {example:%F}",
            True,
        ),
        (goes_on, span + "but {around:,} of its site's bursts lie just outside that", True),
        (odd & grave & (pl.col("after") == silence), ends, True),
        (odd & grave, starts, True),
        (odd & (pl.col("after") == silence), ends, False),
        (odd, starts, False),
    ]
    fault = pl.coalesce(pl.when(test).then(at) for at, (test, _, _) in enumerate(faults))
    found = rows.with_columns(fault=fault).drop_nulls("fault").sort("fault", "table", "row")
    for is_doubt in (True, False):
        texts = [
            ("{table}, row {row} ({deployment}) " + faults[row["fault"]][1]).format(**row)
            for row in found.to_dicts()
            if faults[row["fault"]][2] == is_doubt
        ]
        if texts:
            yield _dates_notice(texts, ("totals",) if is_doubt else ())


def _dates_notice(texts: list[str], doubts: tuple[Numbers, ...]) -> Notice:
    more = f"; and so for {counted(len(texts) - 5, 'more row')}" if len(texts) > 5 else ""
    return Notice(
        "contradicted-dates" if doubts else "silent-camera",
        f"The pictures do not fit the field dates: {'; '.join(texts[:5])}{more}. Rates rest on "
        "these dates. Check them and the camera's clock. If a camera had stopped, end its row at "
        "its last picture.",
        doubts,
        cure=_CORRECT,
    )


def _left_out(effort: Effort, sequences: pl.LazyFrame) -> Iterator[Notice]:
    unlisted = pl.col("deployment").is_null()
    sites = sequences.group_by("site").agg(
        unlisted=unlisted.any(), outside=(~_INSIDE & ~unlisted).sum(), all=pl.len()
    )
    found = sites.sort("site").collect()
    if lost := found.filter("unlisted")["site"].to_list():
        idle = sorted(set(effort.deployments["site"]) - set(found["site"]))
        hint = f" No picture is from its {listed(idle, 3)}." if idle else ""
        yield Notice(
            "unlisted-sites",
            f"{effort.source} has no row for {counted(len(lost), 'site')} of the scores: "
            f"{listed(lost, 3)}. Their bursts are no events.{hint}",
            # A misspelt name would leave a site with all its effort and none of its animals.
            ("totals",) if idle else (),
            cure=Cure("Add the rows, or spell the names as the scores do", "deployments"),
        )
    if outside := int(found["outside"].sum()):
        names = found.filter(pl.col("outside") > 0)["site"].to_list()
        yield Notice(
            "outside-deployment",
            f"The events leave out {outside:,} of {counted(int(found['all'].sum()), 'burst')}, "
            f"from outside a deployment's dates or inside a problem period, at {listed(names, 5)}. "
            "If a date or a camera's clock was wrong, the rates there are too low.",
        )


def _of_one_day(rows: pl.DataFrame) -> Iterator[Notice]:
    bare = (pl.col("first") < _START) & (pl.col("last") - pl.col("first") == timedelta(days=1))
    if names := rows.filter(bare)["site"].unique().sort().to_list():
        yield Notice(
            "one-day-deployment",
            f"A deployment starts and ends on one date at {listed(names, 5)}. With no time of "
            "day, it counts as half a trap-day.",
            harmless=True,
        )


def _of_coordinates(effort: Effort) -> Iterator[Notice]:
    given = effort.column("latitude", "lat")
    lost = effort.deployments.filter(
        False if given is None else given.is_not_null(), pl.col("latitude").is_null()
    )
    for row in lost.head(1).to_dicts():
        yield Notice(
            "no-coordinates",
            f"{row['table']}, row {row['row']}: the coordinates cannot be read, so maps leave out "
            f"{listed(lost['site'].unique().sort().to_list(), 5)}. Write latitude and longitude in "
            "decimal degrees, such as -12.91.",
        )


def _in_utc(sequences: pl.LazyFrame) -> Iterator[Notice]:
    in_utc = (pl.col("zoned") & (pl.col("offset") == timedelta(0))).all()
    sites = sequences.drop_nulls("start").group_by("site").agg(in_utc=in_utc).filter("in_utc")
    if names := sites.sort("site").collect()["site"].to_list():
        yield Notice(
            "times-in-utc",
            f"The capture times are stated in UTC at {listed(names, 3)}. Unless the cameras' "
            "clocks were on UTC too, hours of activity and the days of records are wrong.",
            cure=Cure("Give the clocks' offset from UTC, such as +10:00 or +00:00", "utc_offset"),
        )
