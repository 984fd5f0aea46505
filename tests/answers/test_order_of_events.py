"""Sample, audit, queue, further round and new cards, in any order. The survey is simulated."""

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import burstcal

EVENTS = st.lists(st.sampled_from(["round", "audit", "queue", "cards"]), min_size=2, max_size=4)


def sheet_for(event, survey, scores, result, files):
    if event == "audit":
        return burstcal.sample(n=80, audit=result, labels=files).sheet
    if event == "queue":
        return result.review_queue.head(40)
    return burstcal.sample(scores, 80, labels=files).sheet


@settings(max_examples=5)
@given(events=EVENTS)
@example(events=["audit", "queue", "queue"])
@example(events=["queue", "audit", "queue", "round"])
@example(events=["audit", "cards", "audit"])
def test_no_order_loses_an_answer_asks_twice_or_ends_in_a_refusal(survey, events):
    sites = survey.scores["site"].unique().sort()
    scores = survey.scores.filter(pl.col("site").is_in(sites[:4].implode()))
    files = [survey.filled(burstcal.sample(scores, 300).sheet)]
    result, is_audited = burstcal.run(scores, files), False
    for event in events:
        scores = survey.scores if event == "cards" else scores
        sheet = sheet_for(event, survey, scores, result, files)
        asked = {name for file in files for name in file["sequence"]}
        assert not asked & set(sheet["sequence"])
        files.append(survey.filled(sheet))
        result = burstcal.run(scores, files)
        assert not result.summary.get("doubts")
        assert result.summary["work"]["labelled"] == len(asked) + len(sheet)
        is_audited = event == "audit" or (is_audited and event == "queue")
        assert (result.summary["policy"]["accept"][0]["evidence"] == "audited") == is_audited
        assert "prove nothing" not in " ".join(result.warnings) or "cards" in events
    again = burstcal.run(scores, files[::-1])
    assert again.counts["estimate"].to_list() == pytest.approx(result.counts["estimate"].to_list())
    assert again.probabilities["decision"].equals(result.probabilities["decision"])


def test_labels_used_gives_the_same_result_again(survey, tmp_path):
    first, second = (
        survey.filled(burstcal.sample(survey.scores, 300, seed=s).sheet) for s in (1, 2)
    )
    unsure = pl.col("class").replace({"fox": "fox or boar"})
    first = first.with_columns(pl.when(pl.col("order") < 30).then(unsure).otherwise("class"))
    result = burstcal.run(survey.scores, [first, second], tmp_path)
    again = burstcal.run(survey.scores, tmp_path / "labels_used.csv")
    assert again.counts.equals(result.counts)
    assert again.warnings == result.warnings == ()


@pytest.mark.parametrize("split", ["site", "timestamp"])
def test_new_cards_get_the_weight_of_the_round_that_could_draw_them(survey, tmp_path, split):
    start = pl.min(split).over("sequence")
    is_old = start.rank("dense") <= start.n_unique() / 2
    old = survey.scores.filter(is_old)
    first = survey.filled(burstcal.sample(old, 300).sheet)
    second = survey.filled(burstcal.sample(survey.scores, 150, labels=first).sheet)
    burstcal.run(survey.scores, [first, second], tmp_path)
    weights = pl.read_csv(tmp_path / "held_out.csv").unique("sequence")
    medians = weights.group_by(old=pl.col("sequence").is_in(old["sequence"].implode())).agg(
        pl.median("weight")
    )
    first_chance, second_chance = 300 / old["sequence"].n_unique(), 150 / 1200
    either = 1 - (1 - first_chance) * (1 - second_chance)
    found = dict(medians.rows())
    assert found[False] / found[True] == pytest.approx(either / second_chance)
