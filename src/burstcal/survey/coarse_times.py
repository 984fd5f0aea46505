"""Times that lost their seconds, or their time of day, and what that does to the sequences."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from burstcal.errors import Cure, counted, listed
from burstcal.notices import Notice
from burstcal.survey.paths import file_of

_MINUTE, _DAY = 60, 86_400
# Whole seconds put this many times on the minute once in ten million sites.
_FEWEST_TIMES = 4
# Sequences wrongly joined or split matter from this many, and from this share of all.
_FEWEST_WRONG, _SHARE_WRONG = 5, 0.02


@dataclass(frozen=True)
class CoarseSite:
    site: str
    unit: int  # seconds
    sequences: int
    wrong: float  # the pauses expected to fall on the wrong side of the gap


def coarse_sites(images: pl.DataFrame, gap: float) -> list[CoarseSite]:
    """Among the images that are yet to be grouped by time."""
    time = pl.col("timestamp").dt.epoch("us") / 1e6
    timed = images.filter(pl.col("sequence").is_null(), pl.col("timestamp").is_not_null())
    timed = timed.filter(~pl.col("time_lapse")).select("site", "image", time=time)
    time, unit, pause = pl.col("time"), pl.col("unit"), pl.col("pause")
    dates = (time % _DAY == 0).all().over("site")
    pauses = (
        timed.filter((time % _MINUTE == 0).all().over("site"))
        .with_columns(file_of(pl.col("image")))
        .unique()
        .filter(time.n_unique().over("site") >= pl.when(dates).then(2).otherwise(_FEWEST_TIMES))
        .sort("site", "time")
        .with_columns(
            pause=time.diff().over("site"),
            unit=pl.when(dates).then(_DAY).otherwise(_MINUTE),
        )
    )
    # The true pause is within one unit of that seen, in a triangle. That of 0 has only one side.
    tail = (1 - (pause - gap).abs() / unit).clip(0) ** 2
    sites = pauses.group_by("site", maintain_order=True).agg(
        unit.first(),
        sequences=(pause > gap).sum() + 1,
        wrong=pl.when(pause == 0).then(tail).otherwise(tail / 2).sum(),
    )
    return [CoarseSite(*row) for row in sites.iter_rows()]


def coarse_warnings(sites: Sequence[CoarseSite], n_sequences: int, gap: float) -> list[Notice]:
    """A doubt where the survey's totals move, and a warning where only those of some sites do."""
    sites = [each for each in sites if each.wrong > 0]
    wrong = sum(each.wrong for each in sites)
    dates = any(each.unit == _DAY for each in sites)
    if not dates and wrong < max(_FEWEST_WRONG, _SHARE_WRONG * sum(e.sequences for e in sites)):
        return []
    seen = "The time of day was dropped? Every time is midnight"
    longer = None
    if not dates:
        seen = "The seconds were dropped? Every time ends in :00"
        longer = Cure("Or allow longer pauses, or none for time-lapse", "gap", ("1800", "0"))
    return [
        Notice(
            "coarse-times",
            f"{seen} at {counted(len(sites), 'site')} ({listed([s.site for s in sites], 3)}), as "
            f"after saving from Excel, so pauses of {gap:g} seconds cannot be told. Use the "
            "original file. If the cameras kept no more, add a `sequence` column.",
            cure=Cure("Or give the full times", "times", otherwise=longer),
            doubts=("totals",) if wrong >= _SHARE_WRONG * n_sequences else (),
        )
    ]
