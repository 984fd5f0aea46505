import numpy as np
import polars as pl
from labellers import NAMES, Campaign, table

from benchmarks.labeller import Person
from burstcal.asking.again import MOST_LOOKS, checks, loose_ends, may_ask_again
from burstcal.fitting.labellers import Looks

NOBODY = pl.Series(dtype=pl.String)


def test_not_straight_after_the_first_nor_when_settled_nor_for_ever():
    rows = [("early", []), ("settled", []), ("settled", [], "Bo", "final"), ("blurred", [])]
    rows += [("blurred", ["cannot tell"])] * (MOST_LOOKS - 1)
    rows += [(f"other {k}", []) for k in range(20)] + [("latest", [])]
    looks = Looks.of(table(rows), ["early", "settled", "blurred", "latest"], NAMES)
    assert may_ask_again(looks).tolist() == [True, False, False, False]


def test_a_doubtful_answer_of_the_random_sample_is_checked_unless_it_is_out():
    campaign = Campaign(400, 0).with_second_looks(Person(errs=0.15))
    weighed, ids = campaign.weighed(), pl.Series(campaign.ids)
    worst = ids[int((weighed.doubt * may_ask_again(weighed.looks)).argmax())]
    assert checks(weighed, ids, NOBODY, 100)[0] == worst
    assert worst not in checks(weighed, ids, pl.Series([worst]), 100)
    assert worst in loose_ends(weighed)


def test_repeats_by_lot_grow_rarer_as_a_labeller_proves_reliable():
    counts = []
    for errs in (0.15, 0.0):
        campaign = Campaign(600, 1).with_second_looks(Person(errs=errs))
        weighed = campaign.ask(Person(errs=errs), np.arange(200)).weighed()
        counts.append(len(checks(weighed, NOBODY, NOBODY, 1000)))
    assert counts[0] > 5 * counts[1]
