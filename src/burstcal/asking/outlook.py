"""Where a survey stands, and what the next answers are expected to buy."""

import msgspec
import numpy as np

from burstcal.asking.aiming import FEW_EVENTS, of_entries, of_events
from burstcal.posterior.gains import Gains
from burstcal.stats.arrays import Floats, sum_by

NEXT_ANSWERS = 100
# An entry of a site's list is unsettled while both sides have at least this chance.
_UNSETTLED_FROM = 0.1


class SurveyState(msgspec.Struct, frozen=True):
    """Under one posterior, for the classes that are aimed at."""

    species_confirmed: int
    species_unsettled: int  # not confirmed, and it may well be there
    entries_confirmed: int  # of the sites' species lists
    entries_unsettled: int
    entries_wrong: float  # expected, if the likelier side of each is taken
    # Expected of the next answers: the entries that they put right, and the share by which they
    # narrow the intervals of the classes' events. Earlier releases did not say.
    entries_next: float | None = None
    narrower_next: float | None = None


def state_of(gains: Gains, resolves: Floats) -> SurveyState:
    """`resolves` is by pair, and 0 unless its sequence is among the next answers."""
    species, lists, classes = gains.species, gains.lists, gains.events[1]
    seen, confirmed = gains.is_confirmed(species), gains.is_confirmed(lists)
    doubt = np.minimum(lists.value, 1 - lists.value)
    settled = sum_by(lists.entry, of_entries(gains, lists, resolves), len(doubt))
    removed = sum_by(classes.entry, of_events(gains, resolves), len(classes.value))
    common = classes.value >= min(FEW_EVENTS, classes.value.max())
    left = np.sqrt((1 - removed / (classes.variance + 1e-9)).clip(0))
    return SurveyState(
        species_confirmed=int(seen.sum()),
        species_unsettled=int((~seen & (species.value >= _UNSETTLED_FROM)).sum()),
        entries_confirmed=int(confirmed.sum()),
        entries_unsettled=int((doubt[~confirmed] >= _UNSETTLED_FROM).sum()),
        entries_wrong=float(doubt.sum()) + gains.overlooked,
        entries_next=float(doubt @ (settled / (lists.variance + 1e-9))),
        narrower_next=float(1 - left[common].mean()),
    )
