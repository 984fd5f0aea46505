"""Where and when a survey ran: its effort, and the groups that rates are given for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted, listed
from burstcal.notices import Notice
from burstcal.posterior.chances import SurveyChances
from burstcal.reading.deployments import Deployments
from burstcal.results.estimate.tally import Counting
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by
from burstcal.survey import effort
from burstcal.survey.names import folded

SURVEY, SITE, MONTH = "survey", "site", "month"
WHOLE_SURVEY = "all"
# Where more of a group's sequences failed or have no time, nothing can be said of its events.
_MOST_LOST = 0.05
_COORDINATES = {
    "latitude": (("latitude", "lat"), 90),
    "longitude": (("longitude", "lon", "long"), 180),
}


@dataclass(frozen=True)
class Grouping:
    by: str
    names: list[str]
    group: Integers  # of each unit; -1 for none
    days: Floats  # by group, as is the next; NaN where the effort is not known
    withheld: Flags
    contrasted: bool


@dataclass(frozen=True)
class Layout:
    counting: Counting
    site: Integers  # of each unit, as is the next
    days: Floats
    groupings: list[Grouping]  # the survey's and the sites' come first
    sites: pl.DataFrame  # site, trap_days, latitude, longitude
    period: tuple[str, str] | None
    from_table: bool
    has_times: bool
    notices: list[Notice]


def layout_of(
    survey: SurveyChances, deployments: Deployments | None, by: Sequence[str], minutes: float
) -> Layout:
    sequences, has_times = _with_true_times(survey.table)
    rows, problems = _periods(sequences, deployments)
    sequences = sequences.with_columns(
        deployment=effort.deployment_of(sequences.select("name", time="start"), rows, problems),
        month=pl.col("start").dt.strftime(effort.MONTH),
        # With no independence time, a survey that has no times at all needs none.
        untimed=pl.col("start").is_null() & (has_times or minutes > 0),
    )
    if not sequences["deployment"].count():
        raise InputError(
            "No sequence falls within the dates of its deployment. Check them, and --date-order."
        )
    rows = rows.drop("name").unique() if deployments is None else deployments.rows
    units = _units(sequences, rows, problems)
    counts = ~(pl.col("untimed") | pl.col("time_lapse"))
    unit = sequences.join(
        units, ["deployment", "month"], how="left", nulls_equal=True, maintain_order="left"
    )
    numbers = unit.select(pl.when(counts).then("unit").cast(pl.Int64).fill_null(-1)).to_series()
    keys = {SURVEY: pl.Series([WHOLE_SURVEY] * len(units)), SITE: units["site"]}
    keys |= {MONTH: units["month"]} if has_times else {}
    asked = dict(_asked(by, deployments, units, has_times))
    groupings = [
        _grouping(name, values, units, name in asked) for name, values in (keys | asked).items()
    ]
    sites = pl.DataFrame({"site": groupings[1].names, "trap_days": groupings[1].days}).fill_nan(
        None
    )
    sites = sites.join(_coordinates(deployments), "site", how="left", maintain_order="left")
    dates = rows.select(pl.min("start"), pl.max("end")).cast(pl.Date).cast(pl.String).row(0)
    return Layout(
        Counting(survey.sequences, numbers.to_numpy(), minutes),
        groupings[1].group,
        units["days"].fill_null(0).to_numpy(),
        groupings,
        sites,
        dates if all(dates) else None,
        deployments is not None,
        has_times,
        [
            *_of_times(sequences, rows, deployments, has_times, minutes),
            *_of_groups(groupings, has_times),
            *_of_coordinates(deployments, sites),
        ],
    )


def _with_true_times(sequences: pl.DataFrame) -> tuple[pl.DataFrame, bool]:
    """Dates with no time of day would make one event of each day, and every animal nocturnal."""
    start = sequences["start"].drop_nulls()
    if 2 * (start == start.dt.truncate("1d")).sum() < len(start):
        return sequences, True
    return sequences.with_columns(pl.when(False).then(pl.col("start", "end"))), False


def _periods(
    sequences: pl.DataFrame, deployments: Deployments | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The deployments, once for each `name` that may mean them, and their problems."""
    if deployments is not None:
        rows = deployments.candidates(sequences["name"]).join(deployments.rows, "deployment")
        return rows, deployments.problems
    rows = effort.from_images(sequences)
    return rows.with_columns(name="site"), rows.drop("site").clear()


def _units(sequences: pl.DataFrame, rows: pl.DataFrame, problems: pl.DataFrame) -> pl.DataFrame:
    """unit, deployment, month, site, days, sequences, and its share of the site's `lost` ones."""
    keys, lost = ["deployment", "month"], pl.col("untimed") | pl.col("failed")
    triggered = sequences.drop_nulls("deployment").filter(~pl.col("time_lapse"))
    found = triggered.group_by(keys).agg(sequences=(~lost).sum())
    units = effort.trap_days(rows.drop_nulls("start"), problems).join(
        found, keys, how="full", coalesce=True
    )
    units = rows.select("deployment", "site", "start").join(units, "deployment", how="left")
    units = units.join(triggered.group_by("site").agg(lost=lost.sum()), "site", how="left")
    weight = pl.col("days").fill_null(0) + 1e-9
    return (
        units.sort(keys)
        .with_row_index("unit")
        .with_columns(
            pl.col("sequences").fill_null(0),
            days=pl.when(pl.col("start").is_not_null()).then(pl.col("days").fill_null(0)),
            lost=pl.col("lost").fill_null(0) * weight / weight.sum().over("site"),
        )
        .drop("start")
    )


def _asked(
    by: Sequence[str], deployments: Deployments | None, units: pl.DataFrame, has_times: bool
) -> Iterator[tuple[str, pl.Series]]:
    """Each --by column, with its value for each unit."""
    for name in by:
        title = deployments.table.find(name) if deployments else None
        if (word := name.strip().lower()) in (SURVEY, SITE, MONTH):
            if word != SITE and title is not None:
                raise InputError(f"--by {name} is one of burstcal's own. Rename that column.")
            if word == MONTH and has_times:
                yield MONTH, units["month"]
        elif deployments is None:
            raise InputError(f"--by {name} needs --deployments, a table that has that column.")
        elif title is None:
            raise InputError(
                f"{deployments.table.source.name} has no column `{name}` for --by. It has "
                f"{listed(deployments.table.header, 30)}."
            )
        else:
            yield title.strip(), _values(deployments, title, has_times).gather(units["deployment"])


def _values(deployments: Deployments, title: str, has_times: bool) -> pl.Series:
    """By deployment. Spellings that differ only in case or spacing are one, as first written."""
    value = pl.col("value")
    rows = deployments.rows.with_columns(value=deployments.table.text(title))
    spelling = pl.Series([text and folded(text) for text in rows["value"]], dtype=pl.String)
    rows = rows.with_columns(value.first().over(spelling))
    both = rows.join(rows, "site").filter(value != pl.col("value_right"))
    if has_times:
        shared = pl.min_horizontal("end", "end_right") - pl.max_horizontal("start", "start_right")
        both = both.filter(shared > pl.duration(days=1))
    if len(both):
        site, one, other = both.sort("site", value).select("site", value, "value_right").row(0)
        raise InputError(
            f"--by {title} cannot divide the events of {site!r}, which is both {one!r} and "
            f"{other!r} {'at the same time' if has_times else 'and has no capture times'}. Give "
            "each of its deployments a site of its own, or the same value."
        )
    return rows["value"]


def _grouping(by: str, values: pl.Series, units: pl.DataFrame, contrasted: bool) -> Grouping:
    names = values.drop_nulls().unique().sort()
    group = values.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    days, lost, sound = (
        sum_by(group + 1, units[name].fill_null(0).to_numpy(), len(names) + 1)[1:]
        for name in ("days", "lost", "sequences")
    )
    if not units["days"].count():
        days[:] = np.nan
    withheld = lost > _MOST_LOST * (lost + sound)
    return Grouping(by, names.to_list(), group, np.round(days, 6), withheld, contrasted)


def _coordinates(deployments: Deployments | None) -> pl.DataFrame:
    """Those in degrees. A map is not worth refusing a table for."""
    if deployments is None:
        return pl.DataFrame(schema={"site": str, **dict.fromkeys(_COORDINATES, float)})
    rows = deployments.rows.select("site")
    for name, (titles, limit) in _COORDINATES.items():
        rows = rows.with_columns(deployments.table.numbers(*titles, strict=False).alias(name))
        rows = rows.with_columns(pl.when(pl.col(name).abs() <= limit).then(name))
    return rows.drop_nulls().unique("site", keep="first")


def _of_coordinates(deployments: Deployments | None, sites: pl.DataFrame) -> Iterator[Notice]:
    if deployments is not None:
        stated = deployments.table.text(*_COORDINATES["latitude"][0]).is_not_null()
        given = pl.col("site").is_in(deployments.rows["site"].filter(stated).implode())
        if lost := sites.filter(given, pl.col("latitude").is_null())["site"].to_list():
            text = (
                f"The map leaves out {listed(lost, 5)}. Write latitude and longitude in decimal "
                "degrees, such as -12.91."
            )
            yield Notice("no-coordinates", text, harmless=True)


def _of_times(
    sequences: pl.DataFrame,
    rows: pl.DataFrame,
    deployments: Deployments | None,
    has_times: bool,
    minutes: float,
) -> Iterator[Notice]:
    if not has_times:
        lacking = "events, rates or activity" if minutes else "months or activity"
        way = " With --independence-minutes 0, each sequence counts as an event." * bool(minutes)
        yield Notice(
            "no-times",
            f"The sequences have no time of day, so there are no {lacking}. Run again with "
            f"--times or --images.{way}",
        )
    elif untimed := int(sequences["untimed"].sum()):
        yield Notice(
            "untimed", f"The events leave out {counted(untimed, 'sequence')} with no time."
        )
    if deployments is None and has_times:
        split = rows.filter(pl.col("site").is_duplicated())["site"].unique().sort().to_list()
        pauses = (
            f" Pauses of over {effort.LONGEST_SILENCE.days} days are left out: {listed(split)}."
        )
        yield Notice(
            "effort-from-images",
            "The rates rest on each site's first and last image, so they are too high if a "
            "camera ran for longer or a site took no image. True trap-days need a table "
            f"of deployments.{pauses * bool(split)}",
        )
    if outside := sequences["deployment"].null_count():
        sites = sequences.filter(pl.col("deployment").is_null())["site"].unique().sort().to_list()
        yield Notice(
            "outside-deployment",
            f"The events leave out {outside:,} of {counted(len(sequences), 'sequence')}, from "
            f"outside a deployment's dates or inside a problem period, at {listed(sites, 5)}. If "
            "a camera's clock was wrong, its rates are too low.",
        )
    if lapses := int(sequences["time_lapse"].sum()):
        text = f"Time-lapse pictures are no events: {counted(lapses, 'sequence')}."
        yield Notice("time-lapse", text, harmless=True)


def _of_groups(groupings: list[Grouping], has_times: bool) -> Iterator[Notice]:
    for each in groupings:
        if each.contrasted and each.by != MONTH and (each.group < 0).any():
            text = f"Deployments with no `{each.by}` are in none of its groups."
            yield Notice("no-group", text)
    gone = [
        "the whole survey" if each.by == SURVEY else f"{each.by} {name}"
        for each in groupings
        for name, withheld in zip(each.names, each.withheld, strict=True)
        if withheld
    ]
    if gone and has_times:
        yield Notice(
            "uncounted",
            f"Events are withheld for {listed(gone)}, where over {_MOST_LOST:.0%} of the "
            "sequences failed or have no time.",
        )
