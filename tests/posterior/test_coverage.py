"""What the tables claim, against simulated surveys whose errors are shared by sites and visits."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from surveys import some, within_chance

import burstcal
from benchmarks.shared_errors import confused_survey
from burstcal.api.result import record_of
from burstcal.results.fitted import FittedSurvey

CELL = ["site", "class"]


@dataclass(frozen=True)
class Replay:
    result: object
    tables: object
    truth: pl.DataFrame  # site, class, true: the sequences

    @classmethod
    def of(cls, seed):
        scores, labels = confused_survey(seed, sites=25, cutoff=0.05 * (seed % 2), site_sd=1.0)
        result = burstcal.run(scores, some(labels, 200))
        truth = labels.join(scores.select("sequence", "site").unique(), "sequence")
        assert not record_of(result).summary.doubts
        tables = burstcal.estimate(result, independence_minutes=0)
        return cls(result, tables, truth.group_by(CELL).len("true"))

    def rates(self, by):
        truth = self.truth.with_columns(group="site" if by == "site" else pl.lit("all"))
        truth = truth.group_by("group", "class").agg(pl.sum("true"))
        rates = self.tables.rates.filter(by=by).join(truth, ["group", "class"], how="left")
        return rates.with_columns(pl.col("true").fill_null(0)).with_columns(
            missed=~pl.col("true").is_between("events_lower", "events_upper").fill_null(False)
        )


@pytest.fixture(scope="module")
def replays():
    return [Replay.of(seed) for seed in range(6)]


@pytest.mark.parametrize("by", ["survey", "site"])
def test_the_intervals_hold(replays, by):
    rates = pl.concat(each.rates(by) for each in replays)
    rates = rates.filter(pl.max_horizontal("true", "events") >= 10)
    assert len(rates) >= 30
    assert within_chance(rates["missed"].to_numpy())
    assert ((rates["events_upper"] - rates["events_lower"]) / rates["events"]).median() < 1.2


def test_a_site_holds_a_class_about_as_often_as_its_probability_says(replays):
    entries = pl.concat(
        each.tables.site_species.join(each.truth, CELL, how="left") for each in replays
    ).filter(pl.col("status") != "confirmed")
    for status, lowest, highest in [("likely", 0.7, 1), ("doubtful", 0, 0.35)]:
        rows = entries.filter(status=status)
        share = rows["true"].is_not_null().mean()
        assert len(rows) > 50
        assert lowest < share < highest
        assert share == pytest.approx(rows["probability"].mean(), abs=0.12)


def test_a_site_holds_a_class_in_as_many_draws_as_its_probability_says(replays):
    record, gaps = record_of(replays[1].result), []
    survey = FittedSurvey(record, record.fieldwork)
    for chances in map(survey.of, survey.totals):
        held = np.zeros((1000, survey.sequences.n_sites), dtype=bool)
        first = 0
        for records in survey.surveys(chances, 1000, 0):
            held[first + records.survey, survey.sequences.site[records.row]] = True
            first += records.n_surveys
        gaps.append(held.mean(axis=0) - survey.presence(chances).at_sites)
    assert np.abs(gaps).max() < 0.07


def test_the_check_does_not_correct_twice_what_aimed_answers_have_mended():
    """The folds lack the later answers, so their errors are not those of the final model."""
    scores, labels = confused_survey(0, sites=6, cutoff=0.05)
    first = some(labels, 300).with_columns(origin=pl.lit("sample"), batch=1)
    rest = labels.join(first, "sequence", how="anti").with_columns(origin=pl.lit("aimed"), batch=2)
    denied = rest.with_columns(pl.lit("empty").alias("class"))
    ends = [
        burstcal.run(scores, [first, later.gather_every(2)])
        .counts.filter(pl.col("class") == "species_01")
        .select("design_upper")
        .item()
        for later in (rest, denied)
    ]
    assert ends[0] == pytest.approx(ends[1], rel=0.02), "aimed answers do not steer it"
