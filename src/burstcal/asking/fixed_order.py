"""A project's random sample: the beginning of each stratum's fixed random order.

Every function takes the usable sequences in that order, with these columns: `stratum`; `blind`,
for an answer that was given with no suggestion; `called`, if the order has asked for it; `out`,
if a batch waits for its answer; and `weight`, if it is in a random sample from outside.
"""

from dataclasses import dataclass

import polars as pl

# A stratum with fewer answers than this is unknown, if each would stand for so many times the
# usual number of sequences.
_FEWEST_ANSWERS, _THIN = 20, 3
# Strata that are within this many answers of their share are level, and get one weight.
_LEVEL = 2

_BLIND, _CALLED, _OUT = pl.col("blind"), pl.col("called"), pl.col("out")


@dataclass(frozen=True)
class RandomSample:
    rows: pl.DataFrame  # sequence, and the `weight`: how many sequences it stands for
    unsampled: int  # sequences of the strata that it cannot stand for yet
    overlooked: int  # sequences that the order has passed, and never asked for


def random_sample(order: pl.DataFrame) -> RandomSample:
    order = order.with_columns(reached=_reached())
    sampled = pl.col("reached") | pl.col("weight").is_not_null()
    strata = _strata(order.group_by("stratum").agg(size=pl.len(), answers=sampled.sum()))
    rows = order.filter(sampled).join(strata.filter(~pl.col("thin")), "stratum")
    relative = pl.col("weight").fill_null(1.0)
    weight = pl.col("stands_for") * relative / relative.sum().over("pool")
    passed = pl.col("reached").cum_max(reverse=True).over("stratum")
    return RandomSample(
        rows.select("sequence", weight=weight).sort("sequence"),
        int(strata.filter("thin")["size"].sum()),
        len(order.filter(passed & ~_BLIND & ~_CALLED & ~_OUT)),
    )


def next_in_order(order: pl.DataFrame, n: int) -> pl.Series:
    """The next sequences to ask for. The stratum that lags comes first."""
    free = ~_BLIND & ~_OUT
    share = (pl.col("ahead").sum() + free.cum_sum() - 0.5) / pl.len()
    rows = order.with_columns(ahead=_ahead()).with_columns(share=share.over("stratum"))
    return rows.filter(free).sort("share", "stratum").head(n)["sequence"]


def arrears(order: pl.DataFrame) -> int:
    """How many more it takes to bring every stratum level with the one that leads."""
    strata = order.with_columns(ahead=_ahead()).group_by("stratum").agg(pl.len(), pl.sum("ahead"))
    rate = (pl.col("ahead") / pl.col("len")).sort_by("ahead", "stratum").last()
    return int(strata.select((rate * pl.col("len") - pl.col("ahead")).clip(0).sum()).item())


def n_ahead(order: pl.DataFrame) -> int:
    return int(order.select(_ahead().sum()).item())


def _ahead() -> pl.Expr:
    """In the sample, or on its way there."""
    return _reached() | pl.col("weight").is_not_null() | (_CALLED & _OUT)


def _reached() -> pl.Expr:
    """Whether an answer counts as one of the order's.

    The order steps over what is answered already, so such an answer shares the fate of the next
    sequence that is asked for. A sheet that never comes back thus takes a random stretch out of
    the sample, and holds up nothing.
    """
    is_stop = _CALLED | (~_BLIND & ~_OUT)
    answered = pl.when(is_stop).then(_BLIND).backward_fill().fill_null(_BLIND.all())
    return _BLIND & answered.over("stratum")


def _strata(strata: pl.DataFrame) -> pl.DataFrame:
    size, answers = pl.col("size").cast(pl.Float64), pl.col("answers").cast(pl.Float64)
    rate = answers.sum() / size.sum()
    of_largest = (answers / size).sort_by("size", "stratum").last()
    is_level = (answers - of_largest * size).abs() <= _LEVEL
    is_thin = (answers < _FEWEST_ANSWERS) & (size * rate > _THIN * answers.clip(1))
    strata = strata.with_columns(pool=pl.when(is_level).then(0).otherwise("stratum"), thin=is_thin)
    return strata.with_columns(stands_for=(size * ~pl.col("thin")).sum().over("pool"))
