"""What to aim the answers at, and what a look at each pair is worth to that aim."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from burstcal.errors import Cure, InputError
from burstcal.posterior.gains import Entries, Gains, in_turn
from burstcal.stats.arrays import Floats, Integers, run_starts

# A project begins with this many random answers. After them, this share of each batch is random.
FIRST_RANDOM = 100
RANDOM_SHARE = 0.2

Table = Literal["all", "species", "site-species", "rates", "detection-history"]

# How much each table counts: the survey's species, the sites' lists, the occasions, the rates.
WEIGHTS: dict[Table, tuple[float, float, float, float]] = {
    "all": (1, 10, 1, 5),
    "species": (10, 0.3, 0, 0.01),
    "site-species": (1, 3, 0, 0.01),
    "rates": (0, 0, 0.5, 1),
    "detection-history": (0.3, 0.3, 6, 0.01),
}
# Added to a class's events, so that the very rarest do not take every answer.
FEW_EVENTS = 50.0


@dataclass(frozen=True)
class Aim:
    species: tuple[str, ...] = ()  # those that matter; none for all
    table: Table = "all"
    occasion_days: int = 7

    def __post_init__(self) -> None:
        if self.table not in WEIGHTS:
            raise InputError(
                f"Cannot aim at {self.table!r}. Choose one of {', '.join(get_args(Table))}."
            )
        if self.occasion_days < 1:
            raise InputError(
                f"An occasion of {self.occasion_days} days is too short.",
                Cure("Give a number of days, such as 7", option="occasion_days"),
            )


def worth_of(gains: Gains, resolves: Floats, occasion: Floats, aim: Aim) -> Floats:
    """By pair. `resolves` is the share of a pair's variance that a look at it would remove.

    A gain counts as a share of the table that it corrects. So answers go where the tables are
    still worst, and one look may serve several tables.
    """
    *of_lists, of_rates = WEIGHTS[aim.table]
    tables: list[Callable[[], Entries]] = [
        lambda: gains.species,
        lambda: gains.lists,
        lambda: gains.occasions(occasion),
    ]
    gain, classes = of_events(gains, resolves), gains.events[1]
    # The fall in the standard deviation of a class's events, as a share of them.
    scale = 2 * np.sqrt(classes.variance + 1) * (classes.value + FEW_EVENTS)
    worth = of_rates * gain / scale[gains.column] / max(1, (classes.value >= 1).sum())
    for weight, table in zip(of_lists, tables, strict=True):
        if weight:
            entries = table()
            worth += weight * of_entries(gains, entries, resolves) / (entries.value.sum() + 1)
    return np.asarray(worth)


def of_entries(gains: Gains, entries: Entries, resolves: Floats) -> Floats:
    return in_turn(entries, _best_of_visit(entries.gain * resolves, gains.pairs.visit))


def of_events(gains: Gains, resolves: Floats) -> Floats:
    """Looks at one site tell much the same, and so in the end do those at one class."""
    cells, classes = gains.events
    kept = of_entries(gains, cells, resolves) / (cells.gain + 1e-12)
    return in_turn(classes, classes.gain * kept)


def _best_of_visit(gain: Floats, visit: Integers) -> Floats:
    best = np.lexsort((-gain, visit))[run_starts(visit)]
    kept = np.zeros(len(gain))
    kept[best] = gain[best]
    return kept
