"""The random order stays random, however the other answers were chosen."""

import numpy as np
import polars as pl
import pytest

from burstcal.asking.fixed_order import arrears, next_in_order, random_sample


def order_of(*sizes):
    return pl.DataFrame({"stratum": np.repeat(np.arange(1, len(sizes) + 1), sizes)}).with_columns(
        sequence=pl.int_range(pl.len()).cast(pl.String),
        blind=False,
        called=False,
        out=False,
        weight=pl.lit(None, pl.Float64),
    )


def asked(order, n, *, answered):
    drawn = pl.col("sequence").is_in(next_in_order(order, n).implode())
    state = "blind" if answered else "out"
    return order.with_columns(pl.col("called", state) | drawn)


def test_weights_by_hand():
    order = asked(order_of(1000), 100, answered=True)
    order = pl.concat([order, order_of(1000, 600).tail(600)])
    assert (random_sample(order).unsampled, arrears(order)) == (600, 60)
    lagging = random_sample(asked(order, 30, answered=True))
    assert sorted(lagging.rows["weight"].value_counts().rows()) == [(10, 100), (20, 30)]
    level = random_sample(asked(order, 220, answered=True))
    assert (level.rows["weight"].unique().to_list(), level.unsampled) == ([5], 0)


def test_a_census_is_all_in_the_sample():
    order = order_of(50).with_columns(blind=pl.int_range(pl.len()) > 4)
    assert not len(random_sample(order).rows)
    assert random_sample(asked(order, 5, answered=True)).rows["weight"].to_list() == [1] * 50


def test_aimed_answers_and_an_abandoned_sheet_leave_the_total_unbiased():
    """Each stratum is a replay. Half of its positives, and nothing else, were aimed at."""
    replays, size, rng = 600, 400, np.random.default_rng(0)
    places = rng.permuted(np.tile(np.arange(size), (replays, 1)), axis=1).ravel()
    order = order_of(*[size] * replays).with_columns(present=places < 120, blind=places < 60)
    for answered in (True, False, True):
        order = asked(order, 30 * replays, answered=answered)
    rows = random_sample(order).rows.join(order, "sequence")
    found = rows.group_by("stratum").agg(share=pl.mean("present"), n=pl.len())
    error = (0.3 * 0.7 / found["n"] * (1 - found["n"] / size)).sqrt()
    assert found["share"].mean() == pytest.approx(0.3, abs=3 * error.mean() / replays**0.5)
    assert ((found["share"] - 0.3).abs() < 1.96 * error).mean() > 0.93
