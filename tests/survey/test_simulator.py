"""The simulator's patterns in space and time."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from burstcal.options import Generator
from burstcal.survey.simulator import survey_tables

PLAIN = Generator(sequences=8000, length=2, sites=20, signal=5.0)


def sequences(**changes):
    tables = survey_tables(replace(PLAIN, **changes), 0)
    rows = tables["scores"].group_by("sequence", maintain_order=True)
    rows = rows.agg(pl.first("site", "timestamp"), pl.max("score"))
    return rows.with_columns(present=tables["truth"]["class"] != "empty")


def test_a_seed_keeps_its_survey():
    scores = survey_tables(Generator(species=2, sites=3, site_spread=1.0), 5)["scores"]
    assert scores["score"].sum() == pytest.approx(3054.552763950972, rel=1e-12)
    assert str(scores["timestamp"].max()) == "2024-07-05 06:11:19"


def test_a_visit_keeps_its_animals_for_a_few_minutes():
    rows = sequences(visits=0.6)
    pause = rows.select(pl.col("timestamp").diff().over("site").dt.total_seconds()).to_series()
    same = rows["present"] == rows["present"].shift()
    assert (pause < 1200).mean() == pytest.approx(0.6, abs=0.04)
    assert same.filter(pause < 300).all()
    assert same.filter(pause > 3600).mean() == pytest.approx(0.3**2 + 0.7**2, abs=0.04)
    assert pause.min() > 60


@pytest.mark.parametrize("activity", [0.0, 1.5])
def test_the_logit_of_prevalence_follows_the_clock(activity):
    rows = sequences(activity=activity)
    share = rows.group_by(hour=pl.col("timestamp").dt.hour()).agg(pl.mean("present")).sort("hour")
    logits = np.log(share["present"] / (1 - share["present"])).to_numpy()
    assert abs(np.fft.rfft(logits)[1]) / 12 == pytest.approx(activity, abs=0.15)


def test_a_decoy_fools_the_classifier_at_some_sites():
    empty = sequences(decoys=0.4).filter(~pl.col("present"))
    fooled = empty.group_by("site").agg((pl.col("score") > 0.9).mean())["score"]
    assert 4 <= (fooled > 0.2).sum() <= 12
    assert not fooled.is_between(0.06, 0.2).any()
