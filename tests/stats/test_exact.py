import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from burstcal.stats import exact

TARGETS = {"precision": 0.95, "confidence": 0.95}


@pytest.mark.parametrize(
    ("precision", "n_rows", "gamma", "worst_percent", "first_checkpoints"),
    [
        (0.95, 100, 0.03708, 3.565, [65]),
        (0.95, 300, 0.01597, 4.838, [81, 120, 154, 185, 215]),
        (0.95, 1000, 0.00819, 4.999, [94, 135, 170, 203, 234]),
        (0.95, 3000, 0.00524, 5.000, [103, 145, 181, 215, 247]),
        (0.95, 10000, 0.00358, 5.000, [110, 153, 190, 225, 257]),
        (0.98, 100, 0.05000, 0.000, []),
        (0.98, 300, 0.03245, 4.968, [170, 262]),
        (0.98, 1000, 0.01323, 5.000, [215, 314, 400, 480, 557]),
        (0.98, 3000, 0.00750, 4.998, [243, 346, 436, 519, 597]),
        (0.98, 10000, 0.00470, 5.000, [266, 372, 464, 549, 630]),
    ],
)
def test_exact_values(precision, n_rows, gamma, worst_percent, first_checkpoints):
    level = exact.scan_level(n_rows, precision=precision, confidence=0.95)
    worst = exact.false_pass_chance(n_rows, precision=precision, level=level)
    assert round(level, 5) == gamma
    assert round(100 * worst, 3) == worst_percent
    assert list(exact.checkpoints(n_rows, precision=precision, level=level)[:5]) == (
        first_checkpoints
    )


@pytest.mark.parametrize(("precision", "confidence"), [(0.5, 0.9), (0.7, 0.8), (0.6, 0.3)])
def test_false_pass_chance_is_that_of_every_outcome_enumerated(precision, confidence):
    n_rows = 10
    outcomes = (np.arange(2**n_rows)[:, None] >> np.arange(n_rows)) & 1
    chance = sum(
        precision ** right.sum() * (1 - precision) ** (n_rows - right.sum())
        for right in outcomes
        if exact.exact_scan(
            range(n_rows), right, precision=precision, confidence=confidence
        ).selected
    )
    level = exact.scan_level(n_rows, precision=precision, confidence=confidence)
    assert chance == pytest.approx(
        exact.false_pass_chance(n_rows, precision=precision, level=level)
    )
    assert 0 < chance <= 1 - confidence


def test_the_level_for_very_many_rows_is_still_valid():
    level = exact.scan_level(30_000, **TARGETS)
    assert 0 < exact.false_pass_chance(30_000, precision=0.95, level=level) <= 0.05


@given(st.lists(st.tuples(st.integers(0, 8), st.sampled_from([1, 1, 1, 0])), max_size=60))
def test_scan_equals_a_plain_loop_with_ties_kept_together(rows):
    scan = exact.exact_scan(
        [r[0] for r in rows], [r[1] for r in rows], precision=0.6, confidence=0.8
    )
    passing = []
    for threshold in {score for score, _ in rows}:
        kept = [right for score, right in rows if score >= threshold]
        if stats.binom.cdf(kept.count(0), len(kept), 0.4) <= scan.gamma:
            passing.append((threshold, len(kept), kept.count(0)))
    assert (scan.threshold, scan.selected, scan.errors) == min(passing, default=(None, 0, 0))
    assert (scan.lower_bound >= 0.6) == bool(passing)


def test_no_rows_and_a_target_of_one_give_no_threshold():
    assert exact.exact_scan([], [], **TARGETS).threshold is None
    assert exact.exact_scan([1] * 500, [1] * 500, precision=1, confidence=0.95).threshold is None


def test_lower_bound_matches_scipy():
    reference = stats.binomtest(47, 50, alternative="greater").proportion_ci(0.99).low
    assert exact.precision_lower_bound([47, 0], [50, 5], 0.01) == pytest.approx([reference, 0])


def test_recall_ranks():
    ranks = {0: 0, 58: 0, 59: 1, 92: 1, 93: 2, 100: 2, 300: 9, 1000: 39, 3000: 131}
    assert {m: exact.recall_rank(m, recall=0.95, confidence=0.95) for m in ranks} == ranks


@pytest.mark.parametrize(("recall", "confidence"), [(0.95, 0.95), (0.5, 0.75), (0.9, 0.19)])
def test_positives_needed_is_the_first_count_with_a_rank(recall, confidence):
    needed = exact.positives_needed(recall=recall, confidence=confidence)
    assert exact.recall_rank(needed, recall=recall, confidence=confidence) == 1
    assert exact.recall_rank(needed - 1, recall=recall, confidence=confidence) == 0


def test_rows_to_accept_is_where_copies_of_the_sample_begin_to_pass():
    scores, correct = [0.9] * 40 + [0.1] * 10, [1] * 39 + [0] * 11
    copies = exact.rows_to_accept(*exact.tally(scores, correct)[1:], **TARGETS, at_least=51) // 50
    assert (
        exact.exact_scan(scores * (copies + 1), correct * (copies + 1), **TARGETS).threshold == 0.9
    )
    assert (
        exact.exact_scan(scores * (copies - 1), correct * (copies - 1), **TARGETS).threshold is None
    )
    assert (
        exact.rows_to_accept(*exact.tally([0.9] * 40, [1, 0] * 20)[1:], **TARGETS, at_least=41)
        is None
    )
