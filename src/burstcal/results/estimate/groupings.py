"""The groups that figures are given for: the survey, sites, months, years, or a column's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from burstcal.errors import Cure, InputError, listed
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by
from burstcal.survey.effort import Effort
from burstcal.survey.names import folded

SURVEY, SITE, MONTH, YEAR = "survey", "site", "month", "year"
WHOLE_SURVEY = "all"
# Where more of a group's sequences failed or have no time, nothing can be said of its events.
MOST_LOST = 0.05


@dataclass(frozen=True)
class Grouping:
    by: str
    names: list[str]
    group: Integers  # of each unit; -1 for none
    days: Floats  # by group, as are the next two; NaN where the effort is not known
    lost: Flags
    withheld: Flags  # nothing is said of its events
    contrasted: bool

    @property
    def is_calendar(self) -> bool:
        return self.by.lower() in (MONTH, YEAR)


def groupings_of(
    units: pl.DataFrame, by: Sequence[str], effort: Effort, *, is_dated: bool
) -> list[Grouping]:
    keys = {SURVEY: pl.Series([WHOLE_SURVEY] * len(units)), SITE: units["site"]}
    keys |= {MONTH: units[MONTH]} if is_dated else {}
    found = (_asked(name, units, effort, is_dated) for name in by)
    asked = {each.name: each for each in found if each is not None}
    groupings = [_grouping(by, each, units, by in asked) for by, each in (keys | asked).items()]
    if any(each.doubts for each in effort.notices):
        return [replace(each, withheld=np.ones_like(each.withheld)) for each in groupings]
    return groupings


def _asked(name: str, units: pl.DataFrame, effort: Effort, is_dated: bool) -> pl.Series | None:
    """Each unit's value, under the grouping's name. A column `year` is the user's own year."""
    word, column = name.strip().lower(), effort.column(name)
    if word in (SURVEY, MONTH) and column is not None:
        raise InputError(f"Grouping by `{name}` is burstcal's own. Rename that column.")
    if word in (SURVEY, SITE):
        return None
    if column is not None:
        values = _values(effort, column, is_dated)
        own = units["deployment"].replace_strict(effort.deployments["deployment"], values)
        return own.cast(pl.String).alias(column.name.strip())
    if word in (MONTH, YEAR):
        if not is_dated:
            raise InputError(f"The bursts have no dates, so they cannot be grouped by {word}.")
        return units[MONTH].str.head(4 if word == YEAR else 7).alias(word)
    if effort.source is None:
        raise InputError(
            f"Grouping by `{name}` needs a table of deployments that has that column.",
            Cure("Give one", option="deployments"),
        )
    columns = [each for each in effort.columns.columns if each]
    raise InputError(
        f"{effort.source} has no column `{name}` to group by. It has {listed(columns, 30)}.",
        Cure("Name one of those, or `month` or `year`", option="by"),
    )


def _values(effort: Effort, column: pl.Series, is_dated: bool) -> pl.Series:
    """By deployment. Spellings that differ only in case or spacing are one, as first written."""
    value = pl.col("value")
    spelling = pl.Series([text and folded(text) for text in column], dtype=pl.String)
    rows = effort.deployments.select("site", "start", "end", value=column)
    rows = rows.with_columns(value.first().over(spelling))
    both = rows.join(rows, "site").filter(value != pl.col("value_right"))
    if is_dated:
        shared = pl.min_horizontal("end", "end_right") - pl.max_horizontal("start", "start_right")
        both = both.filter(shared > pl.duration(days=1))
    if len(both):
        site, one, other = both.sort("site", value).select("site", value, "value_right").row(0)
        raise InputError(
            f"`{column.name}` cannot divide the events of {site!r}, which is both {one!r} and "
            f"{other!r} {'at the same time' if is_dated else 'and has no capture times'}. Give "
            "each of its deployments a site of its own, or the same value."
        )
    return rows["value"]


def _grouping(by: str, values: pl.Series, units: pl.DataFrame, contrasted: bool) -> Grouping:
    names = values.drop_nulls().unique().sort()
    group = values.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    days, lost, sound = (
        sum_by(group + 1, units[name].fill_null(0).to_numpy(), len(names) + 1)[1:]
        for name in ("days", "lost", "sound")
    )
    if not units["days"].count():
        days[:] = np.nan
    is_lost, is_idle = lost > MOST_LOST * (lost + sound), (days == 0) & (sound == 0)
    return Grouping(
        by, names.to_list(), group, days.round(6), is_lost, is_lost | is_idle, contrasted
    )
