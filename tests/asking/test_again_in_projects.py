"""Second looks from end to end, on sheets."""

import polars as pl
import pytest
from projects import filled, label, standing
from surveys import simulated_survey

import burstcal
from burstcal.project.batches import next_for_the_page
from burstcal.project.folder import open_project


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return simulated_survey(tmp_path_factory.mktemp("survey"), seed=5)


@pytest.fixture
def slipped(survey, tmp_path):
    """A project in which an empty sequence was answered as a lynx, which nothing scores."""
    burstcal.start(survey.scores_path, output=tmp_path / "project", seed=1)
    sheet = filled(survey, burstcal.sample(tmp_path / "project", 150).sheet)
    slip = sheet.filter(pl.col("class") == "empty")["sequence"][0]
    lynx = pl.when(sequence=slip).then(pl.lit("lynx")).otherwise("class").alias("class")
    burstcal.add(tmp_path / "project", labels=sheet.with_columns(lynx))
    return tmp_path / "project", slip


def lynx_in(project):
    rows = burstcal.estimate(burstcal.run(project)).site_species
    return set(rows.filter(pl.col("class") == "lynx")["status"])


def test_a_slip_confirms_nothing_and_its_second_look_undoes_it(slipped, survey):
    project, slip = slipped
    assert "confirmed" not in lynx_in(project)
    assert slip in label(project, survey, 50)["sequence"]
    label(project, survey, 50)
    assert standing(project).looks.filter(now=slip)["classes"].to_list()[:2] == [
        ["lynx"],
        ["empty"],
    ]
    assert lynx_in(project) <= {"doubtful"}


def test_random_questions_and_second_looks_get_no_guess_and_are_not_asked_twice(slipped):
    folder, slip = slipped
    project = open_project(folder)
    first, second = (next_for_the_page(project, 60, project.settings.own.aim) for _ in range(2))
    assert first.filter(sequence=slip).select("again", "guess").rows() == [(True, None)]
    assert not set(first["sequence"]) & set(second["sequence"])
    asked = standing(folder).asked
    assert asked.filter(pl.col("again") | pl.col("at_random"))["guess"].is_null().all()
    assert first["guess"].count() > 20
