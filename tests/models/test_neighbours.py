"""The second stage, on simulated surveys."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize

from benchmarks.replay import known_survey, public_survey
from burstcal.fitting.checks.validation import folds_of
from burstcal.fitting.training import train
from burstcal.models.evidence import evidence_of, scored_pairs
from burstcal.models.neighbours.model import WithNeighbours
from burstcal.models.neighbours.records import FirstStage
from burstcal.models.neighbours.shifts_fit import ShiftProblem, shift_variances, solve_shifts
from burstcal.models.neighbours.sums import HOURS, VISIT, NeighbourSums, PairsInTime
from burstcal.models.neighbours.timeline import WEEK
from burstcal.models.recipe import Recipe
from burstcal.options import Generator
from burstcal.stats import calibration_slope
from burstcal.stats.arrays import expit, logit
from burstcal.survey.block import store_block
from burstcal.survey.simulator import survey_tables
from burstcal.workers.pool import Workers

PLAIN = Generator(
    sequences=2000, length=2, species=4, sites=10, prevalence=0.8, signal=2.5, cutoff=0.15
)
CLUSTERED = replace(PLAIN, site_spread=1.0, visits=0.6, activity=1.0, decoys=0.1)
NUMBER = np.arange(PLAIN.sequences)
SAMPLED, QUEUED = NUMBER % 7 == 0, NUMBER % 35 == 3
BAND = 0.4  # unscored pairs whose logits are this close share their mean


def simulated(generator=CLUSTERED, **columns):
    tables = survey_tables(generator, 0)
    return known_survey(tables["scores"].with_columns(**columns), tables["labels"])


@pytest.fixture(scope="module")
def known():
    return simulated()


def trained(known, holdout="sequence"):
    sample = known.labelled(SAMPLED)
    folds = {holdout: folds_of(sample.block.sequences, holdout, 0)}
    return train(
        known.survey, known.training(sample, queue=known.labelled(QUEUED)), folds, Workers()
    )


def brier(known, chosen, recipe=None):
    errors = expit(known.logits(known.labelled(chosen), recipe)) - known.everything.truth
    return (errors[~chosen] ** 2).sum(axis=1).mean()


def against_no_context(known, chosen=SAMPLED):
    return brier(known, chosen) / brier(known, chosen, Recipe(context=False))


def test_the_sums_are_those_of_a_plain_loop():
    untimed = pl.col("sequence").str.ends_with("7")
    known = simulated(timestamp=pl.when(~untimed).then("timestamp"))
    model, evidence = trained(known).calibrator.pairs, known.evidence
    logits, truth = model.first.predict(evidence), known.everything.truth
    first, pairs = FirstStage.of(logits, evidence), PairsInTime(evidence, model.answers)
    visible = np.ones(len(model.answers.sequences), dtype=bool)
    found = NeighbourSums(pairs, NUMBER >= 0).of(
        first, pairs.presence(expit(first.scored), visible), visible
    )
    scored, sequences = scored_pairs(evidence), evidence.sequences
    presence = np.where((SAMPLED | QUEUED)[:, None], truth, expit(logits.dense()) * scored)
    assert (presence[~scored] == 1).any()
    site, second = sequences["site"].to_numpy(), sequences["start"].dt.epoch("s").to_numpy()
    for pair in range(0, len(found.scored.column), 7):
        own, column = found.scored.sequence[pair], found.scored.column[pair]
        windows = {"site": (site == site[own]) & (own != NUMBER)}
        for name, seconds in {"visit": VISIT, "hours": HOURS, "week": WEEK}.items():
            windows[name] = windows["site"] & (np.abs(second - second[own]) <= seconds)
        what = {"size": NUMBER >= 0, "presence": presence[:, column], "scored": scored[:, column]}
        what["right"] = what["presence"] * what["scored"]
        what["sure"] = what["presence"] ** 3
        for name in found.scored.values.keys() - {"hour", "logit"}:
            window, kind = name.split("_")
            expected = what[kind][windows[window]].sum()
            assert found.scored.values[name][pair] == pytest.approx(expected, abs=1e-9)
    lent = np.zeros(truth.shape)
    lent[found.unscored.sequence, found.unscored.column] = found.unscored.values["beside"]
    timed = np.flatnonzero(~np.isnan(second))
    for at, own in enumerate(timed):
        near = np.setdiff1d(timed[max(0, at - 3) : at + 4], own)
        near = near[(site[near] == site[own]) & (np.abs(second[near] - second[own]) <= VISIT)]
        expected = (presence[near] * (presence[near] >= 0.2)).sum(axis=0) / (len(near) + 1)
        np.testing.assert_allclose(lent[own], expected * ~scored[own])


def test_the_shifts_are_the_posterior_mode_of_the_dense_model():
    random, column = np.random.default_rng(0), np.array([0, 0, 0, 1, 1, 2])
    cell, design = np.arange(90) % 6, random.normal(size=(90, 2))
    outcome, weights = 1.0 * (random.random(90) < 0.15 * cell + 0.1), random.random(90) * 2
    mean, sd, offset = np.array([0.5, 0.0]), np.array([0.3, 1.0]), random.normal(size=90)
    problem = ShiftProblem(design, offset, outcome, weights, cell, column, 4, mean, sd, 0.5)
    dense = np.column_stack([design, np.eye(4)[column[cell]], np.eye(6)[cell]])
    mean, sd = np.append(mean, np.zeros(10)), np.array([*sd, *[0.5] * 4, *[1.2] * 6])

    def loss(point):
        logits, excess = offset + dense @ point, (point - mean) / sd
        return weights @ (np.logaddexp(0, logits) - outcome * logits) + excess @ excess / 2

    expected, found = minimize(loss, mean).x, solve_shifts(problem, 1.2)
    assert np.concatenate(list(vars(found).values())) == pytest.approx(expected, abs=1e-4)
    fitted = expit(offset + dense @ expected)
    curvature = ((dense.T * weights * fitted * (1 - fitted)) @ dense + np.diag(sd**-2))[2:, 2:]
    of_classes, of_cells = shift_variances(problem, found, 1.2)
    assert of_classes == pytest.approx(np.diag(np.linalg.inv(curvature))[:4], abs=1e-4)
    assert of_cells == pytest.approx(1 / np.diag(curvature)[4:], abs=1e-4)


@pytest.mark.parametrize("holdout", ["sequence", "site"])
def test_a_folds_labels_do_not_reach_its_logits(known, holdout):
    sequences = known.everything.block.sequences
    own = folds_of(sequences.filter(SAMPLED), holdout, 0) == 0
    hidden = np.isin(NUMBER, NUMBER[SAMPLED][own])
    if holdout == "site":
        hidden = np.isin(sequences["site"], sequences["site"].filter(hidden))
        assert (hidden & QUEUED).any()
    whole = known.everything
    flipped = replace(
        whole, truth=whole.truth ^ hidden[:, None], not_empty=whole.not_empty ^ hidden
    )
    before, after = (
        trained(replace(known, everything=each), holdout).held[holdout] for each in (whole, flipped)
    )
    np.testing.assert_allclose(after.logits[own], before.logits[own], atol=1e-5, rtol=0)
    np.testing.assert_allclose(after.not_empty[own], before.not_empty[own], atol=1e-5, rtol=0)
    assert np.abs(after.logits[~own] - before.logits[~own]).max() > 0.1


def test_a_fold_is_rated_as_if_its_labels_had_never_been_made(known):
    """Not to the digit: the first stage centres its evidence on all sampled sequences."""
    own = folds_of(known.everything.block.sequences.filter(SAMPLED), "sequence", 0) == 0
    rest = SAMPLED & ~np.isin(NUMBER, NUMBER[SAMPLED][own])
    logits = known.logits(known.labelled(rest), queue=known.labelled(QUEUED))[SAMPLED][own]
    change = np.abs(trained(known).held["sequence"].logits[own] - logits)
    assert change[scored_pairs(known.evidence)[SAMPLED][own]].max() < 0.05
    assert change.max() < BAND


def test_a_fold_knows_no_answer_of_a_later_batch_and_says_what_that_costs(known):
    batches = np.append(np.arange(SAMPLED.sum()) % 3, np.arange(QUEUED.sum()) % 3 + 1.0)
    training = replace(
        known.training(known.labelled(SAMPLED), queue=known.labelled(QUEUED)), batches=batches
    )
    folds, sums = training.folds("sequence", 0), []
    found = train(known.survey, training, {"sequence": folds}, Workers())
    for fold in range(5):
        own = folds == fold
        earlier = NUMBER[QUEUED][batches[len(own) :] <= batches[: len(own)][own].min()]
        queue = known.labelled(np.isin(NUMBER, earlier)) if len(earlier) else None
        logits = known.logits(known.labelled(np.isin(NUMBER, NUMBER[SAMPLED][~own])), queue=queue)
        change = np.abs(found.held["sequence"].logits - logits[SAMPLED])
        assert change[own[:, None] & scored_pairs(known.evidence)[SAMPLED]].max() < 0.05
        sums.append(expit(logits[~SAMPLED]).sum(axis=0))
    final = expit(found.calibrator.pairs.predict(known.evidence).dense(~SAMPLED)).sum(axis=0)
    assert np.abs(found.excess).max() > 3
    assert found.excess == pytest.approx(np.mean(sums, axis=0) - final, abs=0.5)


def test_an_answer_reaches_its_neighbours_but_not_itself(known):
    fitted = trained(known).calibrator.pairs
    model = WithNeighbours(fitted.first, fitted.second, fitted.answers)
    before, row = model.predict(known.evidence).dense(), NUMBER[SAMPLED][20]
    model.answers.found[:] = set(model.answers.found) ^ {(20, column) for column in range(4)}
    change = np.abs(model.predict(known.evidence).dense() - before)
    assert change[row, scored_pairs(known.evidence)[row]].max() < 1e-9
    assert change[row].max() < BAND < change[row + 1].max()


def test_blocks_change_nothing():
    """One block has no answer, and one has no score."""
    unscored = pl.when(pl.col("site") != "site10")
    known = simulated(
        score=unscored.then("score"),
        **{"class": unscored.then("class")},
    )
    block, site = known.everything.block, known.everything.block.sequences["site"].to_numpy()
    chosen = SAMPLED & (site != "site01")
    groups = [site == "site01", (site != "site01") & (site != "site10"), site == "site10"]
    blocks = [block.take(rows) for rows in groups]
    in_blocks = replace(known.survey, blocks=[store_block(each, None) for each in blocks])
    whole, split = (
        each.trained(known.labelled(chosen)) for each in (known, replace(known, survey=in_blocks))
    )
    np.testing.assert_allclose(*(t.held["sequence"].logits for t in (whole, split)), atol=1e-6)
    expected = whole.calibrator.pairs.predict(known.evidence)
    for rows, each in zip(groups, blocks, strict=True):
        found = split.calibrator.pairs.predict(evidence_of(each, 4, known.profile.floor))
        np.testing.assert_allclose(found.dense(), expected.dense(rows), atol=1e-6)


@pytest.mark.parametrize("change", [{"visits": 0.7}, {"site_spread": 1.5}, {"activity": 2.5}])
def test_each_pattern_helps(change):
    assert against_no_context(simulated(replace(PLAIN, **change))) < 0.95


def after_a_queue(known, size):
    """On the other sequences: the squared error against that before, and the slope."""
    chosen, truth = known.draw(size, 0), known.everything.truth
    before = known.logits(known.labelled(chosen))
    queued = (np.abs(before) < 1.5).any(axis=1) & ~chosen
    after = known.logits(known.labelled(chosen), queue=known.labelled(queued))
    rest = scored_pairs(known.evidence) & ~(chosen | queued)[:, None]
    errors = [((expit(each) - truth)[rest] ** 2).sum() for each in (before, after)]
    return errors[1] / errors[0], calibration_slope(truth[rest], after[rest], scale="logit").value


def test_queue_answers_help_the_other_sequences(known):
    assert after_a_queue(known, 200)[0] < 0.9


def test_a_queue_of_doubtful_pairs_does_not_flatten_the_rest(shared):
    error, slope = after_a_queue(public_survey("malawi-large", data=shared / "data"), 1000)
    assert error < 0.95
    assert 0.85 < slope < 1.15


def test_misses_that_were_sought_do_not_make_every_rare_class_likelier(shared):
    known = public_survey("malawi-large", data=shared / "data")
    chosen, truth = known.draw(300, 0), known.everything.truth
    missed = truth & ~scored_pairs(known.evidence) & (truth.sum(axis=0) < 200)
    fits = (
        known.trained(known.labelled(chosen), queue=queue, check=False).calibrator.pairs.second
        for queue in (None, known.labelled(missed.any(axis=1) & ~chosen))
    )
    before, after = (each.unscored.coefficients["rarity"] for each in fits)
    assert after == pytest.approx(before, abs=0.05)


@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.parametrize("signal", [2.5, 6.5])
def test_no_harm_where_neighbours_say_nothing(signal, size):
    known = simulated(replace(PLAIN, signal=signal))
    assert against_no_context(known, known.draw(size, 0)) < 1.02


def test_a_few_labels_overrule_a_pattern_that_only_the_classifier_has():
    tables = survey_tables(replace(PLAIN, signal=4.0, length=5, cutoff=0.0), 0)
    cell = tables["scores"].select(pl.struct("site", "class").rank("dense")).to_series().to_numpy()
    bias = np.random.default_rng(0).normal(0, 2, cell.max() + 1)[cell]
    scores = tables["scores"].with_columns(score=expit(logit(tables["scores"]["score"]) + bias))
    known = known_survey(scores, tables["labels"])
    assert np.mean([against_no_context(known, known.draw(50, draw)) for draw in range(5)]) < 1


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp": pl.lit(None, pl.Datetime)},
        {"timestamp": pl.col("timestamp").shuffle(0)},
        {"timestamp": pl.lit(datetime(2000, 1, 1))},
        {"timestamp": pl.col("timestamp").dt.truncate("1d")},
        {"site": pl.lit("one")},
    ],
    ids=["no times", "shuffled times", "stuck clock", "dates alone", "one site"],
)
@pytest.mark.parametrize("generator", [PLAIN, CLUSTERED], ids=["plain", "clustered"])
def test_no_harm_where_times_or_sites_are_wrong(generator, columns):
    assert against_no_context(simulated(generator, **columns)) < 1.02


def test_a_new_site_has_no_shift_of_its_own(known):
    model = trained(known).calibrator.pairs
    moved = known.evidence.sequences.with_columns(pl.col("site").replace("site01", "site00"))
    before, after = (
        model.predict(replace(known.evidence, sequences=each)).errors.own[0]
        for each in (known.evidence.sequences, moved)
    )
    usual = [model.effects.steepness * claims.own for claims, _ in model.effects.by_class]
    assert after[0].tolist() == usual
    assert (before[0] < after[0]).all(), "the site's answers narrow each of its shifts"
    assert (before[1:] == after[1:]).all()
