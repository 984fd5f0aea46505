"""What the tables need of one class, counted in each plausible survey."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from burstcal.estimates.activity import BINS, time_of_day
from burstcal.estimates.events import events_among
from burstcal.estimates.plausible import Records, Sequences
from burstcal.stats.arrays import Floats, Integers


@dataclass(frozen=True)
class Counting:
    """A unit is one deployment in one month, of which every group is made up."""

    sequences: Sequences
    unit: Integers  # of each sequence; -1 where it can be no event
    n_units: int
    minutes: float


@dataclass(frozen=True)
class Tally:
    """Each has a row for each survey."""

    sequences: Integers
    units: Integers  # those that have an event in any survey
    events: Integers  # by each of `units`
    times: Integers  # events by time of day

    def by_group(self, group: Integers, n_groups: int) -> Floats:
        """Events, for the group of each unit; -1 is none."""
        own = np.flatnonzero(group[self.units] >= 0)
        shape = len(self.units), n_groups
        members = sparse.csr_array((np.ones(len(own)), (own, group[self.units[own]])), shape)
        return np.asarray(self.events @ members)


def tally(blocks: Iterable[Records], counting: Counting) -> Tally:
    sequences, totals, by_unit, by_time = counting.sequences, [], [], []
    for records in blocks:
        totals.append(records.counts)
        events = records.take(counting.unit[records.row] >= 0)
        events = events_among(events, sequences, counting.minutes)
        by_unit.append(_counts(events, counting.unit[events.row], counting.n_units))
        events = events.take(sequences.timed[events.row])
        by_time.append(_counts(events, time_of_day(sequences.seconds[events.row]), BINS))
    table = np.vstack(by_unit)
    units = np.flatnonzero(table.any(axis=0))
    return Tally(np.concatenate(totals), units, table[:, units], np.vstack(by_time))


def _counts(records: Records, column: Integers, width: int) -> Integers:
    cells = np.bincount(records.survey * width + column, minlength=records.n_surveys * width)
    return cells.reshape(records.n_surveys, width)
