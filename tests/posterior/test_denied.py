"""A thing at one site that the classifier takes for a species. The survey is simulated."""

import polars as pl
import pytest
from surveys import some

import burstcal
from benchmarks.shared_errors import confused_survey

SITE, NAME = "site000", "species_02"


@pytest.fixture(scope="module")
def survey():
    """Scores, random labels, and the false bursts from the best-scored down."""
    scores, labels = confused_survey(3, cutoff=0.05)
    there = scores.filter(site=SITE).unique("image").sort("image")
    there = there.with_columns(
        pl.lit(NAME).alias("class"), score=0.99 - pl.int_range(pl.len()) / 500
    )
    scores = pl.concat([scores.filter(pl.col("site") != SITE), there], how="vertical_relaxed")
    false = there["sequence"].unique(maintain_order=True)
    labels = labels.with_columns(
        pl.when(pl.col("sequence").is_in(false.implode()))
        .then(pl.lit("empty"))
        .otherwise("class")
        .alias("class")
    )
    return scores, some(labels, 150), false


def denied(sequences):
    return pl.DataFrame({"sequence": sequences, "class": "empty", "origin": "aimed"})


def project_with(folder, survey, sequences):
    scores, random, _ = survey
    park = burstcal.start(scores, folder)
    burstcal.add(
        park,
        labels=[random, denied(sequences.filter(~sequences.is_in(random["sequence"].implode())))],
    )
    return park


def test_a_class_whose_five_best_bursts_were_denied_is_not_likely_there(survey, tmp_path):
    tables = burstcal.estimate(project_with(tmp_path / "park", survey, survey[2].head(5)))
    entry = tables.site_species.filter(pl.col("class") == NAME, site=SITE)
    assert set(entry["status"]) <= {"doubtful"}
    assert tables.rates.filter(pl.col("class") == NAME, by="site", group=SITE)["events"].item() <= 2


def test_better_scored_bursts_than_those_denied_are_asked_next(survey, tmp_path):
    park = project_with(tmp_path / "park", survey, survey[2].tail(5))
    asked = burstcal.sample(park, 100).sheet["sequence"]
    assert asked.is_in(survey[2].head(30).implode()).any()
