"""A survey cut into units, of which every group of the tables is made up.

A unit is one deployment in one month. What a site took while no camera should have run is a unit
too, with no days.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.notices import Notice
from burstcal.posterior.plausible import Sequences
from burstcal.results.estimate.groupings import MONTH, MOST_LOST, SURVEY, Grouping, groupings_of
from burstcal.results.estimate.period import Period
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Flags, Floats, Integers
from burstcal.survey.effort import Effort

_START, _END = pl.col("start"), pl.col("end")
_UNIT = ["site", "deployment", MONTH]


@dataclass(frozen=True)
class EstimateOptions:
    """What the tables are asked for."""

    by: Sequence[str]
    minutes: float  # between events
    period: Period
    occasion_days: int
    seed: int


@dataclass(frozen=True)
class Layout:
    asked: EstimateOptions
    effort: Effort
    sequences: Sequences
    rows: pl.DataFrame  # the survey's table, with each sequence's `unit`
    unit: Integers  # by sequence, as are the next two; -1 outside the period
    surveyed: Flags  # triggered within the period, while its camera ran
    countable: Flags  # so that it can be an event
    days: Floats  # by unit
    spells: pl.DataFrame  # the effort: unit, site, deployment, start, end
    groupings: list[Grouping]  # the survey's and the sites' come first
    is_dated: bool
    has_times: bool  # of day

    @cached_property
    def inside(self) -> Flags:
        return self.unit >= 0

    @property
    def is_effort_in_doubt(self) -> bool:
        return any(each.doubts for each in self.effort.notices)

    @property
    def by_site(self) -> Grouping:
        return self.groupings[1]

    @cached_property
    def dates(self) -> Floats:
        """The first and the last second of each unit's effort."""
        spans = self.spells.group_by("unit").agg(_START.min(), _END.max())
        dates = np.full((2, len(self.days)), np.nan)
        dates[:, spans["unit"]] = spans.select(pl.col("start", "end").dt.epoch("s")).to_numpy().T
        return dates

    @cached_property
    def groups(self) -> pl.DataFrame:
        """`by`, `group` and `trap_days`, for all groupings in turn."""
        return pl.concat(
            pl.DataFrame({"by": each.by, "group": each.names, "trap_days": each.days})
            for each in self.groupings
            if each.names
        ).fill_nan(None)

    @cached_property
    def sites(self) -> pl.DataFrame:
        """`site`, `trap_days`, `latitude` and `longitude`."""
        places = self.effort.deployments.select("site", "latitude", "longitude").drop_nulls()
        sites = pl.DataFrame({"site": self.by_site.names, "trap_days": self.by_site.days})
        places = places.unique("site", keep="first")
        return sites.fill_nan(None).join(places, "site", how="left", maintain_order="left")


def layout_of(survey: FittedSurvey, asked: EstimateOptions) -> Layout:
    effort, times = survey.fieldwork.effort, survey.table["start"].drop_nulls()
    # Dates with no time of day would make one event of each day, and every animal nocturnal.
    has_times = 2 * (times == times.dt.truncate("1d")).sum() < len(times)
    ran = pl.col("in_effort") | _START.is_null()
    rows = survey.table.with_columns(
        deployment=pl.when(ran).then("deployment"),
        month=pl.when(ran).then(_START.dt.strftime("%Y-%m")),
        inside=asked.period.holds(_START),
        surveyed=ran & ~pl.col("time_lapse"),
        # With no independence time, a survey that has no times at all needs none.
        untimed=_START.is_null() if has_times else pl.lit(asked.minutes > 0),
    )
    _require_some(rows, asked.period)
    spells = _by_month(asked.period.cut(effort.periods))
    units = _units(rows, spells)
    rows, spells = (
        each.join(
            units.select("unit", *_UNIT), _UNIT, "left", nulls_equal=True, maintain_order="left"
        )
        for each in (rows, spells)
    )
    surveyed = (rows["surveyed"] & rows["inside"]).to_numpy()
    return Layout(
        asked,
        effort,
        survey.sequences,
        rows,
        unit=np.where(rows["inside"], rows["unit"].fill_null(-1), -1),
        surveyed=surveyed,
        countable=surveyed & ~rows["untimed"].to_numpy(),
        days=units["days"].fill_null(0).to_numpy(),
        spells=spells.drop(MONTH),
        groupings=groupings_of(units, asked.by, effort, is_dated=len(times) > 0),
        is_dated=len(times) > 0,
        has_times=has_times,
    )


def _require_some(rows: pl.DataFrame, period: Period) -> None:
    if not rows["inside"].any():
        first, last = rows.select(first=_START.min(), last=_START.max()).cast(pl.Date).row(0)
        known = f"They are from {first} to {last}." if first else "They have no dates."
        raise InputError(
            f"No burst was taken {period}. {known}", Cure("Choose other dates", option="from")
        )
    if not rows["deployment"].count():
        raise InputError(
            "No burst falls within the dates of its deployment.",
            Cure("Check those dates, and the order of their day and month", option="date_order"),
        )


def _by_month(periods: pl.DataFrame) -> pl.DataFrame:
    month = pl.col(MONTH)
    months = pl.datetime_ranges(_START.dt.truncate("1mo"), _END, "1mo")
    spells = periods.drop_nulls("start").with_columns(month=months)
    return (
        spells.explode(MONTH, empty_as_null=False)
        .select(
            "site",
            "deployment",
            month.dt.strftime("%Y-%m"),
            start=pl.max_horizontal(_START, month),
            end=pl.min_horizontal(_END, month.dt.offset_by("1mo")),
        )
        .filter(_START < _END)
    )


def _units(rows: pl.DataFrame, spells: pl.DataFrame) -> pl.DataFrame:
    """With their `days`, their `sound` sequences, and their share of the site's `lost` ones."""
    lost, inside = pl.col("surveyed") & (pl.col("untimed") | pl.col("failed")), pl.col("inside")
    found = rows.filter(inside).group_by(_UNIT).agg(sound=(pl.col("surveyed") & ~lost).sum())
    ran = spells.group_by(_UNIT).agg(days=(_END - _START).dt.total_seconds().sum() / 86_400)
    units = ran.join(found, _UNIT, "full", coalesce=True, nulls_equal=True).sort(_UNIT)
    # A sequence with no time may be of the period, though it cannot be put there.
    unplaced = (lost & ~inside & _START.is_null()).sum() * inside.mean()
    at_sites = rows.group_by("site").agg(lost=(lost & inside).sum() + unplaced)
    weight = pl.col("days").fill_null(0) + 1e-9
    return units.join(at_sites, "site", "left", maintain_order="left").with_columns(
        pl.col("sound").fill_null(0),
        unit=pl.int_range(pl.len()),
        lost=pl.col("lost").fill_null(0) * weight / weight.sum().over("site"),
    )


def notices_of(layout: Layout) -> Iterator[Notice]:
    """What the tables leave out, and why."""
    yield from _of_times(layout)
    if lapses := int(layout.rows["time_lapse"].sum()):
        text = f"Time-lapse pictures are no events: {counted(lapses, 'burst')}."
        yield Notice("time-lapse", text, harmless=True)
    for each in layout.groupings:
        if each.contrasted and (layout.days[each.group < 0] > 0).any():
            yield Notice("no-group", f"Deployments with no `{each.by}` are in none of its groups.")
    gone = [
        "the whole survey" if each.by == SURVEY else f"{each.by} {name}"
        for each in layout.groupings
        for name, lost in zip(each.names, each.lost, strict=True)
        if lost
    ]
    if gone and layout.has_times:
        yield Notice(
            "uncounted",
            f"Events are withheld for {listed(gone)}, where over {MOST_LOST:.0%} of the bursts "
            "failed or have no time.",
        )


def _of_times(layout: Layout) -> Iterator[Notice]:
    if not layout.has_times:
        lacking = "events, rates or activity" if layout.asked.minutes else "activity curves"
        text = f"The bursts have no time of day, so there are no {lacking}."
        if layout.asked.minutes:
            text += " With an independence time of 0, each burst counts as an event."
        yield Notice("no-times", text, cure=Cure("Read the times from the pictures", "images"))
        return
    if untimed := int(layout.rows["untimed"].sum()):
        yield Notice("untimed", f"The events leave out {counted(untimed, 'burst')} with no time.")
    placed = layout.sites["latitude"].is_not_null()
    if placed.any() and not placed.all():
        names = listed(layout.sites["site"].filter(~placed).to_list(), 5)
        text = f"The maps and sun time leave out the sites with no coordinates: {names}."
        yield Notice("unplaced", text, harmless=True)
    if placed.any() and layout.rows.filter(~pl.col("untimed"))["offset"].has_nulls():
        yield Notice(
            "no-offset",
            "Activity by sun time leaves out the cameras whose clocks' offset from UTC is unknown.",
            harmless=True,
            cure=Cure("Give it, such as +02:00", option="utc_offset"),
        )
