"""Whether two sets of sequences have scores of one kind. It needs no labels."""

from collections.abc import Sequence

import msgspec
import numpy as np

from burstcal.survey.profile import SCORE_EDGES, Profile

# A difference must be beyond chance, and large enough to matter.
_STANDARD_ERRORS, _SMALLEST_DIFFERENCE = 3.7, 0.1


class ScoreMix(msgspec.Struct, frozen=True):
    by_largest: list[int]  # sequences in each bin of their largest score
    over_half: list[int]  # by class: sequences with a score over 0.5


def mix_of(profile: Profile) -> ScoreMix:
    return ScoreMix(profile.by_largest.tolist(), profile.over_half.tolist())


def difference(mix: ScoreMix, reference: ScoreMix, classes: Sequence[str]) -> str | None:
    """The starkest difference in words, or None where there is none to speak of."""
    shared = min(len(mix.over_half), len(reference.over_half))
    names = [f"no score of {edge:g} or more" for edge in SCORE_EDGES]
    names += [f"a score over 0.5 for {name}" for name in classes[:shared]]
    sizes = np.array([sum(each.by_largest) for each in (mix, reference)])
    if not sizes.all():
        return None
    counts = np.array(
        [[*np.cumsum(each.by_largest)[:-1], *each.over_half[:shared]] for each in (mix, reference)]
    )
    here, there = counts / sizes[:, None]
    pooled = counts.sum(axis=0) / sizes.sum()
    error = np.sqrt(pooled * (1 - pooled) * (1 / sizes).sum())
    gaps = np.abs(here - there)
    gaps[gaps < np.maximum(_STANDARD_ERRORS * error, _SMALLEST_DIFFERENCE)] = 0
    worst = int(gaps.argmax())
    if not gaps[worst]:
        return None
    return f"{here[worst]:.0%} of them have {names[worst]}, against {there[worst]:.0%}"
