"""Where to look next after a person found an animal that the classifier gave no score.

A class that is never scored has no model. So the chance of more is taken from the site's answers,
each counted by how like it a sequence is: in time, in the hour, and in what the classifier saw.
"""

import numpy as np
import polars as pl

from burstcal.stats.arrays import Floats

_DAY, _VISIT = 86_400.0, 900.0
# How much an answer counts: from the same visit, at the same hour of any day, and with the same
# best class as against another.
_SAME_VISIT, _SAME_HOUR, _OTHER_CLASS = 3.0, 1.0, 0.2
_HOUR_CONCENTRATION = 4.0  # half as much at a little over two hours away
_ANY_HOUR = 0.1
# As if so many like sequences had been seen without it.
_DOUBT = 2.0
LEAST_CHANCE = 0.2
_MOST_CELLS = 2_000_000


def follow_ups(sequences: pl.DataFrame, missed: pl.DataFrame) -> pl.DataFrame:
    """`row`, `column` and `gain`, the chance that the class is there.

    `sequences` has `row`, `site`, `second`, `best` (its best class), `open` and `answered`.
    `missed` has the `row`, `site` and `column` of each class that was found without a score.
    """
    parts = [pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "gain": pl.Float64})]
    sites = sequences.filter(pl.col("site").is_in(missed["site"].implode()))
    for (site,), there in sites.group_by("site", maintain_order=True):
        finds = missed.filter(site=site).group_by("column", maintain_order=True).agg("row")
        answers = there.filter("answered")
        holds = np.array([np.isin(answers["row"], rows) for rows in finds["row"]], np.float64).T
        for some in there.filter("open").iter_slices(_MOST_CELLS // max(1, len(answers))):
            likeness = _likeness(some, answers)
            chance = likeness @ holds / (likeness.sum(axis=1, keepdims=True) + _DOUBT)
            row, find = np.nonzero(chance >= LEAST_CHANCE)
            column = finds["column"].gather(find)
            parts.append(some[row].select("row", column=column, gain=chance[row, find]))
    return pl.concat(parts)


def _likeness(some: pl.DataFrame, answers: pl.DataFrame) -> Floats:
    apart = np.abs(some["second"].to_numpy()[:, None] - answers["second"].to_numpy())
    hour = np.exp(_HOUR_CONCENTRATION * (np.cos(2 * np.pi / _DAY * apart) - 1))
    timed = _SAME_VISIT * np.exp(-apart / _VISIT) + _SAME_HOUR * hour + _ANY_HOUR
    same = some["best"].to_numpy()[:, None] == answers["best"].to_numpy()
    return np.asarray(np.where(same, 1, _OTHER_CLASS) * np.nan_to_num(timed, nan=_SAME_HOUR))
