import polars as pl
import pytest
from polars.testing import assert_frame_equal
from surveys import SETTINGS, some

import burstcal


def assert_part_of(part, whole):
    rows = whole.probabilities.join(
        part.probabilities, "sequence", how="semi", maintain_order="left"
    )
    assert_frame_equal(part.probabilities, rows)


def test_with_no_context_a_sequence_gets_one_probability_whatever_the_batch(survey):
    alone = burstcal.run(survey.scores, survey.labels, context=False)
    whole = burstcal.apply(alone, survey.scores)
    for count in (1, 30):
        assert_part_of(burstcal.apply(alone, some(survey.scores, count)), whole)


def test_a_site_gets_the_same_probabilities_whatever_the_other_sites(result, survey):
    whole = burstcal.apply(survey.folder / "result/model.json", survey.scores)
    assert_part_of(burstcal.apply(result, survey.scores.filter(site=pl.min("site"))), whole)
    assert whole.warnings == ()
    assert whole.counts["lower"].is_null().all()
    assert "(at the fit; not promised here)" in " ".join(str(whole).split())


def test_a_batch_with_no_score_at_all(result):
    blank = pl.DataFrame({"image": ["a.jpg"], "sequence": "a", "class": None, "score": None})
    assert burstcal.apply(result, blank).sequences["decision"].item() == "reject"


def test_other_classes_and_other_scores_are_warned_of(result, survey):
    renamed = burstcal.apply(
        result, survey.scores.with_columns(pl.col("class").replace("deer", "elk"))
    )
    assert "not fitted with elk" in renamed.warnings[1]
    assert "scored for deer" in renamed.warnings[2]
    assert "accept" not in renamed.probabilities.filter(pl.col("class") == "elk")["decision"]
    weaker = burstcal.apply(result, survey.scores.with_columns(pl.col("score") * 0.6))
    assert any("scored unlike" in warning for warning in weaker.warnings)
    assert weaker.summary["work"]["accepted"] == 0


def test_the_model_remembers_its_gap_and_class_map(survey):
    timed = survey.scores.drop("sequence")
    labels = survey.labels.join(
        survey.scores.select("sequence", "image").unique(), "sequence"
    ).drop("sequence")
    fitted = burstcal.run(
        timed, labels, gap=30, class_map=pl.DataFrame({"from": ["fox"], "to": ["boar"]})
    )
    applied = burstcal.apply(fitted, timed)
    assert (applied.summary["survey"]["gap"], applied.counts["class"].to_list()) == (
        30,
        ["boar", "deer"],
    )
    with pytest.raises(burstcal.InputError, match="--gap 30"):
        burstcal.apply(fitted, timed, gap=60)


@pytest.mark.parametrize(
    ("change", "enough"), [({"prevalence": 0.15}, True), ({"signal_error": 3.0, "s": 0.9}, False)]
)
def test_an_update_shows_whether_a_shift_is_enough(survey, tmp_path, change, enough):
    # On every label, so that the model's own slope is right before the move.
    result = burstcal.run(survey.scores, survey.truth)
    region = burstcal.simulate(seed=5, **SETTINGS | {"sequences": 3000} | change)
    scores = region.scores.with_columns(image="new/" + pl.col("image"))
    if enough:  # the classifier of the fit, which does not know that animals are rarer here
        odds = pl.col("score") / (1 - pl.col("score")) * 6
        scores = scores.with_columns(score=odds / (1 + odds))
    moved = burstcal.apply(
        result, scores, tmp_path, labels=some(region.labels, 800), update="intercept"
    )
    assert (
        "not enough" not in " ".join(moved.summary["verdict"]["Can I use these numbers?"])
    ) == enough
    assert (moved.summary["metrics"]["calibration"] == "holds") == enough
    again = burstcal.apply(tmp_path, scores).probabilities
    expected = moved.probabilities.filter(pl.col("label").is_null())
    assert_frame_equal(
        again.join(expected, "sequence", how="semi", maintain_order="left"), expected
    )


def test_the_labels_of_the_fit_cannot_check_the_model(result, survey):
    assert "metrics" not in burstcal.apply(result, survey.scores, labels=survey.labels).summary
    with pytest.raises(burstcal.InputError, match="new labels only"):
        burstcal.apply(result, survey.scores, labels=survey.labels, update="platt")
