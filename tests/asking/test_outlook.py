"""The advice on stopping, against what further answers then bring. The surveys are simulated."""

import numpy as np
import polars as pl
import pytest

from benchmarks.posterior import Replay
from benchmarks.replay import known_survey
from benchmarks.shared_errors import confused_survey


@pytest.fixture(scope="module")
def steps():
    """At 200 answers, the advice and the tables; and the tables after 100 more."""
    rows = []
    for seed in range(6):
        replay = Replay(known_survey(*confused_survey(seed, sites=40, species=8, cutoff=0.05)))
        (before, state), (after, _) = replay.campaign((200, 300), 0, seed)
        (lists, events), (later_lists, later) = map(replay.figures, (before, after))
        errors = [replay.row(each, events[0])["list errors"] for each in (lists, later_lists)]
        narrower = 1 - np.nanmean((later[2] - later[1]) / (events[2] - events[1]))
        rows.append(
            {
                "wrong": (state.entries_wrong, errors[0]),
                "put right": (state.entries_next, errors[0] - errors[1]),
                "narrower": (state.narrower_next, narrower),
            }
        )
    return pl.DataFrame(rows, strict=False)


@pytest.mark.parametrize("figure", ["wrong", "put right", "narrower"])
def test_what_is_expected_comes_about_within_a_factor_of_two(steps, figure):
    expected, found = np.mean(steps[figure].to_list(), axis=0)
    assert 0.5 < expected / found < 2
