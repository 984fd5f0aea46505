"""Answers as evidence, on simulated sequences whose probabilities are known."""

import numpy as np
import pytest
from labellers import ALIKE, NAMES, Campaign, table

from benchmarks.labeller import Person
from burstcal.fitting.labellers import Looks, weigh
from burstcal.fitting.labellers.habits import disagreements, mixed_up, only_confirms, rushed


def beside_others(rows, prior, names=NAMES):
    """The sequence `x`, after 200 answers of a labeller who errs now and then."""
    others = Campaign(200, 0).with_second_looks(Person("Ann", 0.05))
    own = [prior.get(name, 1e-4) for name in NAMES]
    looks = Looks.of(table(others.rows + rows), ["x", *others.ids], names)
    return weigh(looks, np.vstack([own, others.prior]))


@pytest.mark.parametrize("errs", [0.05, 0.2])
def test_probabilities_are_calibrated_and_beat_the_answers(errs):
    campaign = Campaign(3000, 1).with_second_looks(Person(errs=errs))
    found, truth = campaign.weighed(), campaign.truth
    doubtful = found.named & (found.probability < 0.95)
    expected = found.probability[doubtful]
    spread = np.sqrt((expected * (1 - expected)).sum())
    assert abs(expected.sum() - truth[doubtful].sum()) < 3 * spread
    assert ((found.probability > 0.5) != truth).sum() < 0.6 * (found.named != truth).sum()
    assert truth[found.confirmed].mean() > 0.99
    assert found.confirmed.sum() > 0.4 * truth.sum()


def test_the_interval_of_the_error_rate_holds_though_surprises_are_asked_again():
    held = []
    for seed in range(20):
        campaign = Campaign(250, seed).with_second_looks(Person(errs=(0, 0.05, 0.15)[seed % 3]))
        (found,) = campaign.weighed().people().people
        held.append(found.lower <= campaign.share_wrong("simulated") + 1e-6 <= found.upper)
        assert found.upper - found.lower < 0.2
    assert sum(held) >= 18


def test_each_person_has_their_own_rate_and_their_mix_ups_are_found():
    careful, careless = Person("Ann", 0.01), Person("Bo", 0.3)
    campaign = Campaign(600, 2).ask(careless, range(600)).ask(careful, range(400))
    found = campaign.ask(careful, range(300)).weighed().people()
    ann, bo = found.people
    assert (ann.answers, ann.second_looks, bo.answers, bo.second_looks) == (700, 700, 600, 0)
    assert ann.upper < bo.lower < campaign.share_wrong("Bo") < bo.upper
    assert found.confusions[0].taken_for == ALIKE[found.confusions[0].name]
    first, second = mixed_up(table(campaign.rows), "Bo")
    assert ALIKE[first] == second


@pytest.mark.parametrize("passes", [0.0, 0.3])
def test_a_grid_has_its_own_rate(passes):
    person = Person(errs=0.02, passes=passes)
    campaign = Campaign(2000, 3).ask(person, range(2000), grid=True).ask(person, range(1000))
    assert campaign.weighed().rates.passes[0] == pytest.approx(passes, abs=0.08)


def test_a_model_that_has_learnt_the_passes_does_not_hide_them():
    person = Person(passes=0.3)
    campaign = Campaign(3000, 3).ask(person, range(3000), grid=True).ask(person, range(300))
    guessed = np.array(campaign.guess)[:, None] == np.array(NAMES)
    campaign.prior = 0.7 * campaign.prior + 0.3 * guessed
    (found,) = campaign.weighed().people().people
    assert found.lower < campaign.share_wrong("simulated") < found.upper


def test_a_lone_surprise_confirms_nothing_until_it_is_seen_again():
    look, prior = ("x", ["class 3"]), {"class 8": 0.6}
    once, twice = beside_others([look], prior), beside_others([look] * 2, prior)
    assert once.named[0, 3]
    assert not once.confirmed[0, 3]
    assert once.probability[0, 3] < 0.3
    assert 0.8 < twice.probability[0, 3] < 0.95  # it may be one look-alike, taken twice
    assert beside_others([look] * 3, prior).confirmed[0, 3]
    assert beside_others([look, ("x", ["class 8"])], prior).probability[0, 3] < 0.05
    assert beside_others([look], {"class 3": 0.8}).confirmed[0, 3]


def test_two_animals_and_a_class_with_no_score_can_be_confirmed():
    both = beside_others([("x", ["class 3", "class 6"])], {"class 3": 0.9, "class 6": 0.8})
    assert np.flatnonzero(both.confirmed[0]).tolist() == [3, 6]
    rare = [beside_others([("x", ["lynx"])] * n, {}, [*NAMES, "lynx"]) for n in (1, 2)]
    assert [each.confirmed[0, -1] for each in rare] == [False, True]


def test_final_and_vague_answers_are_not_weighed():
    final = beside_others([("x", ["class 3"]), ("x", ["class 5"], "Bo", "final")], {})
    assert not final.weighed[0]
    assert np.flatnonzero(final.probability[0]).tolist() == [5]
    assert not beside_others([("x", ["cannot tell"])], {}).weighed[0]
    assert not Looks.of(table([("x", [], "", "final")]), ["x"], NAMES).fallible
    assert not Looks.of(table([]), [], NAMES).fallible


def test_the_order_of_the_sequences_does_not_matter():
    campaign = Campaign(200, 4).with_second_looks(Person(errs=0.1))
    backwards = Looks.of(table(campaign.rows), campaign.ids[::-1], NAMES)
    found = weigh(backwards, campaign.prior[::-1]).probability[::-1]
    np.testing.assert_allclose(found, campaign.weighed().probability, atol=1e-9)


def grids(count, exceptions, chance=0.7):
    return [
        (f"g{k}-{tile}", [NAMES[k]] if tile >= exceptions else [], "Ann", "grid", NAMES[k], chance)
        for k in range(count)
        for tile in range(24)
    ]


def test_someone_who_only_presses_enter_is_found_out_and_counts_for_nothing():
    assert only_confirms(table(grids(4, 0)), "Ann")
    assert not only_confirms(table(grids(4, 0)), "Bo")
    for honest in (grids(1, 0), grids(10, 3), grids(10, 0, chance=0.99), grids(10, 0, None)):
        assert not rushed(table(honest)).any()
    blind = [(f"b{k}", []) for k in range(20)]
    assert not only_confirms(table(grids(4, 0) + blind), "Ann")
    rows = table(grids(4, 0))
    prior = np.where(rows["guess"].to_numpy()[:, None] == np.array(NAMES), 0.7, 0.01)
    found = weigh(Looks.of(rows, rows["sequence"], NAMES), prior)
    assert not found.confirmed.any()
    np.testing.assert_allclose(found.probability[found.named], 0.7, atol=0.06)


def test_disagreements_last_until_someone_settles_them():
    rows = [("a", ["x", "y"]), ("a", ["y", "x"]), ("b", ["x"]), ("b", [], "Bo")]
    rows += [("c", ["x"]), ("c", ["cannot tell"])]
    assert disagreements(table(rows)).rows() == [("b", "Ann", ["x"]), ("b", "Bo", ["empty"])]
    assert disagreements(table([*rows, ("b", ["x"], "Cy", "final")])).is_empty()


def test_a_chorus_of_many_species_is_not_taken_for_missed_ones():
    """In a recording some unnamed bird is always likely, though no single one is."""
    random, names, ids = np.random.default_rng(0), [f"bird {k}" for k in range(150)], range(200)
    prior = random.beta(0.3, 9, (len(ids), len(names)))
    truth = random.random(prior.shape) < prior * random.gamma(1.5, 0.55, (len(ids), 1))
    rows = [(f"r{k}", np.array(names)[truth[k]].tolist()) for k in [*ids, *ids[:5]]]
    looks = Looks.of(table(rows), [f"r{k}" for k in ids], names)
    assert weigh(looks, prior).people().people[0].error_rate < 0.05
