"""What the tables need of one class, counted in each plausible survey."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from burstcal.posterior.plausible import Records, Sequences
from burstcal.results.estimate.activity import BINS, time_of_day
from burstcal.results.estimate.events import events_among
from burstcal.stats.arrays import Floats, Integers, run_starts, sum_by


@dataclass(frozen=True)
class Counting:
    """A unit is one deployment in one month, of which every group is made up."""

    sequences: Sequences
    unit: Integers  # of each sequence; -1 where it can be no event
    minutes: float


@dataclass(frozen=True)
class Tally:
    sequences: Integers  # by survey
    times: Integers  # events, survey by time of day
    # The events of each survey and unit that has any.
    survey: Integers
    unit: Integers
    events: Integers

    def by_group(self, group: Integers, n_groups: int) -> Floats:
        """Events, survey by group. `group` is that of each unit; -1 is none."""
        cell, width = self.survey * (n_groups + 1) + group[self.unit] + 1, n_groups + 1
        return sum_by(cell, self.events, len(self.sequences) * width).reshape(-1, width)[:, 1:]


def tally(blocks: Iterable[Records], counting: Counting) -> Tally:
    sequences, parts, first = counting.sequences, [], 0
    for records in blocks:
        events = records.take(counting.unit[records.row] >= 0)
        events = events_among(events, sequences, counting.minutes)
        unit = counting.unit[events.row]
        # Rows are by site and time, so a unit's events mostly lie together.
        starts = run_starts(events.survey, unit)
        runs = first + events.survey[starts], unit[starts], np.diff(starts, append=len(unit))
        events = events.take(sequences.timed[events.row])
        cell = events.survey * BINS + time_of_day(sequences.seconds[events.row])
        times = np.bincount(cell, minlength=records.n_surveys * BINS).reshape(-1, BINS)
        parts.append((records.counts, times, *runs))
        first += records.n_surveys
    return Tally(*map(np.concatenate, zip(*parts, strict=True)))
