"""Aimed labels, on a simulated survey with two surprises.

At site02 the classifier gives no score to a lynx that comes every night, and at site05 there is
an otter, which it scores nowhere.
"""

from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest

import burstcal
from benchmarks.replay import known_survey
from burstcal.asking.aimed import next_batch
from burstcal.asking.aiming import WEIGHTS, Aim
from burstcal.errors import InputError
from burstcal.fitting.labelled_block import labelled_block
from burstcal.models.recipe import Recipe
from burstcal.options import Generator, Reading
from burstcal.reading.matching.gathering import ledger_of
from burstcal.stored.label_sources import read_label_files
from burstcal.survey.block import store_block
from burstcal.survey.simulator import survey_tables
from burstcal.workers.pool import Workers

SURVEY = Generator(
    sequences=2400,
    length=2,
    species=7,
    sites=8,
    prevalence=0.6,
    signal=3.5,
    cutoff=0.1,
    site_spread=1.5,
)
SITE, HOUR = pl.col("site"), pl.col("start").dt.hour()
WEEK = (pl.col("start") - datetime(2024, 5, 1)).dt.total_days() // 7


class Campaign:
    def __init__(self, faint=None, **columns):
        tables = survey_tables(SURVEY, 0)
        rows = (
            tables["scores"].group_by("sequence").agg(pl.first("site"), start=pl.min("timestamp"))
        )
        surprise = pl.when(SITE == "site02", HOUR < 6).then(pl.lit("lynx"))
        surprise = surprise.when(SITE == "site05", HOUR >= 18).then(pl.lit("otter"))
        self.rows, kept = rows.sort("sequence"), (SITE != "site02") | (pl.col("class") != "lynx")
        added = self.rows.select("sequence", surprise.alias("class")).drop_nulls()
        self.truth = pl.concat([tables["labels"].join(added, "sequence", how="anti"), added])
        self.scores = tables["scores"].with_columns(
            pl.when(kept | (faint is not None)).then("class"),
            pl.when(kept).then("score").when(pl.col("class") == "lynx").then(faint),
            **columns,
        )
        self.known = known_survey(self.scores, self.truth)
        self.random = self.answers(self.rows["sequence"].gather_every(16), "sample", 1)

    def answers(self, sequences, origin, batch):
        rows = self.truth.filter(pl.col("sequence").is_in(list(sequences)))
        return rows.with_columns(origin=pl.lit(origin), batch=batch)

    def ask(self, n, *more, aim=None, without=(), survey=None, recipe=None):
        survey, labels = survey or self.known.survey, pl.concat([self.random, *more])
        ledger = ledger_of(survey, read_label_files(labels, Reading())[0])[0]
        block = labelled_block(survey, ledger, False, Workers())
        return next_batch(
            survey, ledger, block, recipe or Recipe(), aim or Aim(), n, without, Workers()
        )

    def found(self, sequences, name):
        return (self.answers(sequences, "aimed", 2)["class"] == name).sum()


@pytest.fixture(scope="module")
def campaign():
    return Campaign()


@pytest.fixture(scope="module")
def first(campaign):
    return campaign.ask(100)


def wrong_cells(campaign, labels):
    result = burstcal.run(campaign.scores, labels)
    likely = result.probabilities.filter(pl.coalesce("label", "probability") > 0.5)
    ours, true = (
        set(each.join(campaign.rows, "sequence").select("site", WEEK, "class").rows())
        for each in (likely, campaign.truth.filter(pl.col("class") != "empty"))
    )
    return len(ours ^ true)


def test_aimed_labels_mend_a_history_sooner_than_random_ones(campaign):
    aimed = campaign.answers(
        campaign.ask(200, aim=Aim(table="detection-history")).sequences, "aimed", 2
    )
    random = campaign.answers(campaign.rows["sequence"].gather_every(12, 1), "sample", 2)
    ours, theirs = (wrong_cells(campaign, [campaign.random, each]) for each in (aimed, random))
    assert ours < 0.85 * theirs


def test_aimed_labels_confirm_entries_and_leave_fewer_wrong(campaign, first):
    aimed = campaign.answers(first.sequences, "aimed", 2)
    before, after = first.state, campaign.ask(10, aimed).state
    assert after.entries_confirmed > before.entries_confirmed
    assert after.entries_wrong < before.entries_wrong
    assert after.species_confirmed == 8


def test_nothing_answered_or_out_is_asked(campaign, first):
    again = campaign.ask(100, without=first.sequences)
    everything = [*first.sequences, *again.sequences, *campaign.random["sequence"].unique()]
    assert len(set(everything)) == len(everything) == 350


@pytest.mark.parametrize(("name", "site"), [("lynx", "site02"), ("otter", "site05")])
def test_a_surprise_is_followed_up_at_its_site_and_hour(campaign, first, name, site):
    """Each is in a quarter of its site's sequences, and in 3% of the survey's."""
    assert campaign.found(first.sequences, name) >= 3
    leads = campaign.ask(50, aim=Aim((name,))).sequences[:4]  # they come first in a batch
    assert set(leads) <= set(campaign.rows.filter(site=site)["sequence"])
    assert campaign.found(leads, name) == 4


def test_a_class_with_only_faint_scores_at_a_site_is_followed_up_too():
    campaign = Campaign(faint=0.01)
    assert campaign.found(campaign.ask(100).sequences, "lynx") >= 3


def test_follow_ups_do_not_give_a_held_out_surprise_away(campaign):
    asked = campaign.ask(100, aim=Aim(("lynx",), "rates")).sequences
    aimed = campaign.answers(asked, "aimed", 2)
    denied = aimed.with_columns(pl.lit("empty").alias("class"))
    surprises = campaign.random.filter(pl.col("class") == "lynx").select("sequence", "class")

    def held_out(labels):
        result = burstcal.run(campaign.scores, [campaign.random, labels])
        return result.probabilities.join(surprises, surprises.columns).sort("sequence")[
            "probability"
        ]

    honest = held_out(aimed)
    assert (honest - held_out(denied)).abs().max() < 1e-5
    # Without their batch they would pass for answers that the surprise had no part in.
    leaked = held_out(aimed.with_columns(origin=pl.lit("queue"), batch=None))
    assert (leaked - honest).abs().max() > 0.02


@pytest.mark.parametrize("table", WEIGHTS)
def test_named_species_get_the_labels(campaign, table):
    sequences = campaign.ask(15, aim=Aim(("Badger",), table)).sequences
    scored = campaign.scores.filter(pl.col("class") == "badger")["sequence"]
    assert len(sequences) == 15
    assert len(set(sequences) & set(scored)) >= 13


def test_a_detection_history_is_asked_about_occasions_that_nobody_has_confirmed(campaign):
    cells = campaign.rows.select("sequence", cell=pl.struct("site", WEEK))
    seen = cells.join(campaign.random.filter(pl.col("class") == "boar"), "sequence")["cell"]
    sequences = campaign.ask(20, aim=Aim(("boar",), "detection-history")).sequences
    asked = cells.filter(pl.col("sequence").is_in(sequences))["cell"]
    assert asked.n_unique() >= 17
    assert not asked.is_in(seen.implode()).any()


def test_each_aim_asks_about_its_own_table(campaign):
    cells = campaign.rows.join(campaign.truth, "sequence")
    seen = cells.join(campaign.random, ["sequence", "class"])

    def new_entries(table):
        asked = campaign.ask(30, aim=Aim(table=table)).sequences
        found = cells.filter(pl.col("sequence").is_in(asked), pl.col("class") != "empty")
        return found.join(seen, ["site", "class"], how="anti").select("site", "class").n_unique()

    assert new_entries("site-species") >= 1.25 * new_entries("rates")


def test_blocks_do_not_change_the_batch(campaign, first):
    block = campaign.known.everything.block
    early = (block.sequences["site"] < "site04").to_numpy()
    blocks = [store_block(block.take(rows), None) for rows in (early, ~early)]
    split = campaign.ask(100, survey=replace(campaign.known.survey, blocks=blocks))
    assert split.sequences == first.sequences
    assert split.state.entries_wrong == pytest.approx(first.state.entries_wrong)


@pytest.mark.parametrize("recipe", [Recipe(), Recipe("platt")], ids=["pooled", "platt"])
def test_a_survey_without_sites_or_times_can_be_aimed_at(recipe):
    bare = Campaign(site=pl.lit(None, pl.String), timestamp=pl.lit(None, pl.Datetime))
    assert len(bare.ask(30, recipe=recipe).sequences) == 30


def test_a_wrong_aim_is_refused(campaign):
    with pytest.raises(InputError, match=r"no class 'badgr'.*badger"):
        campaign.ask(5, aim=Aim(("badgr",)))
    with pytest.raises(InputError, match="site-species"):
        Aim(table="lists")
