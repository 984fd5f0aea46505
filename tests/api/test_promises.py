"""A promise names the survey, the scores and the model that it covers. The survey is simulated."""

import polars as pl
import pytest
from surveys import some

import burstcal

CLASS = pl.col("class")


def printed(result):
    return " ".join(str(result).split())


def elsewhere(table):
    return table.with_columns(pl.col("^(image|sequence|site)$").str.replace("^", "N"))


@pytest.fixture(scope="module")
def sheets(survey):
    first = survey.filled(burstcal.sample(survey.scores, 400, seed=1).sheet)
    return [
        first,
        survey.filled(burstcal.sample(n=200, audit=burstcal.run(survey.scores, first)).sheet),
    ]


@pytest.fixture(scope="module")
def audited(survey, sheets):
    return burstcal.run(survey.scores, sheets)


def test_an_audit_is_exact_on_its_own_survey_alone(survey, audited, tmp_path):
    audited.save(tmp_path / "here")
    assert "audited, so exact" in printed(burstcal.apply(tmp_path / "here", survey.scores))
    other = burstcal.apply(audited, elsewhere(survey.scores), tmp_path / "there")
    again = burstcal.apply(tmp_path / "there", elsewhere(survey.scores))
    for each in (other, again):
        assert "so exact" not in printed(each)
        assert "promised only of the survey of the fit" in printed(each)
        assert set(each.tables["decisions"]["evidence"]) == {"carried over"}


def test_labels_that_refute_a_model_withdraw_its_promises_and_get_one_piece_of_advice(
    survey, audited
):
    labels = elsewhere(some(survey.truth, 300, 1)).with_columns(CLASS.replace("boar", "warthog"))
    own_class = pl.DataFrame({"from": "warthog", "to": "warthog"})
    result = burstcal.apply(audited, elsewhere(survey.scores), labels=labels, class_map=own_class)
    assert "- Not as they are." in printed(result)
    assert result.summary["work"]["accepted"] == 0
    assert result.counts["lower"].count() == len(result.counts)
    assert (
        sum(words in printed(result) for words in ("update intercept", "update platt", "refit it."))
        == 1
    )


def test_an_audit_does_not_survive_other_scores(survey, sheets):
    smoothed = survey.scores.with_columns(pl.max("score").over("sequence", "class"))
    result = burstcal.run(smoothed, sheets)
    assert "so exact" not in printed(result)
    assert "another model" in result.warnings[0]


def test_a_round_after_an_audit_gives_a_result_and_a_note(survey, sheets):
    later = survey.filled(burstcal.sample(survey.scores, 200, labels=sheets).sheet)
    result = burstcal.run(survey.scores, [*sheets, later])
    assert result.warnings == ()
    assert "for the earlier model, which passed it" in result.summary["notes"][-1]
    assert "so exact" not in printed(result)
    without_audit = burstcal.run(survey.scores, [sheets[0], later])
    assert "left out" in without_audit.summary["doubts"][0]["text"]


def test_an_audit_with_rows_passed_over_proves_nothing(survey, sheets):
    holes = sheets[1].with_columns(pl.when(pl.col("order") % 10 > 0).then(CLASS))
    assert "passed over" in burstcal.run(survey.scores, [sheets[0], holes]).warnings[0]


def test_a_sheet_that_repeats_its_neighbour_says_so(survey, result, tmp_path):
    for kind in ({"scores": survey.scores}, {"audit": result}):
        first, second, third = (tmp_path / f"{next(iter(kind))}{n}.csv" for n in range(3))
        assert burstcal.sample(n=100, output=first, **kind).warnings == ()
        assert f"--labels {first.name}" in burstcal.sample(n=60, output=second, **kind).warnings[0]
        assert burstcal.sample(n=60, output=third, labels=first, **kind).warnings == ()


def test_after_an_update_a_new_class_is_not_called_never_accepted(survey):
    blank = pl.when(CLASS != "boar").then(pl.col("class", "score"))
    own_class = pl.DataFrame({"from": "boar", "to": "boar"})
    fitted = burstcal.run(survey.scores.with_columns(blank), survey.labels, class_map=own_class)
    new = {"scores": elsewhere(survey.scores), "labels": elsewhere(survey.labels)}
    assert "never accepted" in " ".join(burstcal.apply(fitted, **new).warnings)
    assert "never accepted" not in " ".join(burstcal.apply(fitted, **new, update="platt").warnings)
