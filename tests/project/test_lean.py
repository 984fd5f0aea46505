"""A large project aims without its hopeless pairs. Here a small one is made to."""

import polars as pl

import burstcal
from burstcal.options import Generator
from burstcal.project import lean_survey
from burstcal.project.folder import open_project
from burstcal.survey.simulator import survey_tables

SURVEY = Generator(sequences=2000, length=2, species=12, sites=10, prevalence=0.6, signal=3.5)


def test_the_batch_is_mostly_the_same_and_the_result_wholly(tmp_path, monkeypatch):
    tables, found = survey_tables(SURVEY, 0), []
    tables["scores"].write_csv(tmp_path / "scores.csv")
    for large_from in (10**9, 0):
        monkeypatch.setattr(lean_survey, "_LARGE_FROM", large_from)
        park = burstcal.start(tmp_path / "scores.csv", tmp_path / str(large_from)).output
        sheet = burstcal.sample(park, n=200, aim="random").sheet.drop("class")
        burstcal.add(park, labels=sheet.join(tables["labels"], "sequence"))
        scores = open_project(park).for_aiming.blocks[0].scores.load()
        batch = set(burstcal.sample(park, n=100).sheet["sequence"])
        found.append((scores, batch, burstcal.run(park).counts))
    (whole, usual, counts), (lean, batch, lean_counts) = found
    assert len(lean) < len(whole) / 4
    assert lean["class_index"].n_unique() == 12
    assert lean.filter(pl.col("logit") > 0).equals(whole.filter(pl.col("logit") > 0))
    assert len(batch & usual) >= 60
    assert lean_counts.equals(counts)
