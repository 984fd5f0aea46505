import numpy as np
import polars as pl
import pytest
from surveys import some, within_chance

import burstcal
from burstcal.decisions.policy import Targets
from burstcal.decisions.promises import Trial, equal_chances, policy_from

TARGETS = Targets(0.95, 0.9, 0.98, 0.95, "survey")


def test_labels_win_and_a_sequence_follows_its_pairs(result):
    pairs = result.probabilities
    assert set(pairs.drop_nulls("label").select("label", "decision").rows()) == {
        (1, "accept"),
        (0, "reject"),
    }
    worst = pairs.group_by("sequence").agg(
        expected=pl.col("decision").cast(pl.Enum(["reject", "accept", "review"])).max().cast(str)
    )
    rows = result.sequences.join(worst, "sequence", how="left")
    assert rows["decision"].equals(rows["expected"].fill_null("reject"))
    assert set(result.review_queue["sequence"]) == set(rows.filter(decision="review")["sequence"])
    skipped = result.images.filter(~pl.col("keep")).join(rows, "sequence")
    assert set(skipped["decision"]) == {"reject"}


def test_the_promises_hold_on_the_unlabelled(result, survey):
    rows = result.probabilities.join(
        survey.truth.with_columns(true=True), ["sequence", "class"], how="left"
    )
    rows = rows.filter(pl.col("label").is_null()).with_columns(pl.col("true").fill_null(False))
    accepted = rows.filter(decision="accept")
    assert len(accepted) > 300
    assert accepted["true"].mean() >= 0.95
    assert accepted["sequence"].is_unique().all()
    assert (rows.filter("true")["decision"] != "reject").mean() >= 0.9
    assert "No single class" in " ".join(str(result).split())


def test_without_a_recall_promise_pairs_from_a_hundredth_are_reviewed(survey):
    found = burstcal.run(survey.scores, some(survey.labels, 25))
    rows = found.probabilities.filter(pl.col("label").is_null())
    assert ((rows["probability"] >= 0.01) == (rows["decision"] == "review")).all()
    listed = rows.filter(decision="reject")["probability"].sum()
    assert found.summary["work"]["expected_lost"] >= listed * (1 - 1e-9) > 0  # sums round
    unlabelled = found.images.join(found.probabilities.drop_nulls("label"), "sequence", how="anti")
    assert unlabelled["keep"].mean() > 0.99


def test_class_scope_says_why_a_class_has_no_threshold(survey):
    rows = (
        burstcal.run(survey.scores, survey.labels, scope="class")
        .tables["decisions"]
        .rows_by_key("class", named=True, unique=True)
    )
    assert rows["deer"]["accept_from"] >= 0.5
    assert (rows["fox"]["accept_from"], rows["fox"]["accepted"]) == (None, 0)
    assert rows["fox"]["no_precision_promise"].startswith("not enough labels")


@pytest.mark.parametrize("context", [False, True])
def test_answers_typed_into_the_queue_are_kept_and_teach_only_the_second_stage(
    survey, tmp_path, context
):
    queue = tmp_path / "review_queue.csv"
    before = burstcal.run(survey.scores_path, survey.labels_path, tmp_path, context=context)
    survey.filled(queue).write_csv(queue)
    typed = queue.read_bytes()
    after = burstcal.run(survey.scores_path, [survey.labels_path, queue], tmp_path, context=context)
    assert after.summary["labels"]["sample"] == 400
    assert not set(after.review_queue["sequence"]) & set(before.review_queue["sequence"])
    assert len(after.review_queue) <= context * len(before.review_queue) / 10
    assert (after.summary["policy"] != before.summary["policy"]) == context
    assert (tmp_path / "review_answers.csv").read_bytes() == typed


@pytest.mark.parametrize("together", [1, 4])
def test_recall_holds_when_the_pairs_of_a_sequence_are_lost_together(together):
    random, misses = np.random.default_rng(together), []
    for _ in range(600):
        probability = np.repeat(random.random((120, 1)), together, axis=1)
        everywhere = np.ones(probability.shape, dtype=bool)
        policy = policy_from(
            Trial(probability, everywhere, everywhere), probability[:, 0], everywhere[:, 0], TARGETS
        )
        misses.append(policy.review[0].threshold > 0.1)
    assert within_chance(misses)
    assert any(misses)


def test_thinning_keeps_the_recall_under_weights():
    random, misses = np.random.default_rng(3), []
    for _ in range(600):
        p = random.random(4000)
        chance = np.where(p > 0.5, 0.3, 0.04)
        drawn = random.random(4000) < chance
        p = p[drawn][equal_chances(1 / chance[drawn], random.random(drawn.sum())), None]
        misses.append(
            policy_from(Trial(p, p > 0, p > 0), p[:, 0], p[:, 0] > 0, TARGETS).review[0].threshold
            > 0.1
        )
    assert within_chance(misses)


def test_a_bound_among_unscored_pairs_is_withdrawn():
    p = np.linspace(0.02, 0.9, 200)[:, None]
    promise = policy_from(Trial(p, p > 0.2, p > 0), p[:, 0], p[:, 0] > 0, TARGETS).review[0]
    assert promise.threshold is None
    assert "no score" in promise.reason


def test_errors_that_a_labeller_shares_do_not_buy_a_promise():
    """The true precision is 0.93, and two in five of the errors pass for right."""
    given = {0.0: 0, 0.4: 0}
    for seed in range(40):
        random, size = np.random.default_rng(seed), (4000, 1)
        answers = (random.random(size) < 0.93) | (random.random(size) < 0.4)
        trial = Trial(np.full(size, 0.9), np.ones(size, bool), answers)
        for unnoticed in given:
            policy = policy_from(trial, np.ones(size[0]), answers[:, 0], TARGETS, unnoticed)
            given[unnoticed] += policy.accept[0].threshold is not None
    assert given[0.0] > 10
    assert given[0.4] <= 2
