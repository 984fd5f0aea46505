"""Sequences that are labelled empty because nobody looked at them.

A rock fools a classifier into one class, again and again at one site, and waving grass into several
with middling scores. Animals that nobody saw are of several classes, and have the highest scores.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from burstcal.errors import counted, listed
from burstcal.notices import ALL_NUMBERS, Notice

_CONFIDENT = 0.8
_BEYOND_CHANCE = 1e-4
_EMPTY = pl.col("empty")
_ADVICE = (
    "Pass only the rows that a person has looked at. If they were all looked at, pass "
    "--all-reviewed."
)


def unreviewed(rows: pl.DataFrame, is_whole_survey: bool, inferred: bool) -> Iterator[Notice]:
    """`rows` have traits and answers. `inferred` says that blank cells were taken as empty."""
    rows = rows.filter("complete").with_columns(empty=~pl.col("not_empty"))
    rows = rows.sort("site", "start", "sequence")
    rows = rows.with_columns(stretch=pl.struct("site", "empty").rle_id())
    confident = rows.filter(pl.col("score") >= _CONFIDENT)
    if not confident["empty"].any():
        return
    surest = confident.filter(pl.col("score") >= pl.col("score").median())
    if len(stretches := _unbroken(surest)):
        sites = stretches["site"].unique().sort().fill_null("the survey").to_list()
        yield Notice(
            "unreviewed",
            f"Long runs of bursts are labelled empty at {listed(sites, 5)}, though "
            f"{stretches['size'].sum():,} of them are among the survey's highest scores. {_ADVICE}",
            ALL_NUMBERS,
        )
    elif inferred and (sites := _blank_sites(rows)):
        yield Notice(
            "unreviewed",
            f"No row of {listed(sites, 5)} is filled in, though the classifier is confident of "
            f"several species there. {_ADVICE}",
            ALL_NUMBERS,
        )
    elif (is_whole_survey or inferred) and (text := _among_the_highest(confident, inferred)):
        yield Notice("unreviewed", f"{text} {_ADVICE}", ALL_NUMBERS)


def _unbroken(confident: pl.DataFrame) -> pl.DataFrame:
    """Runs of empties with more high scores than chance puts together. A rock counts once."""
    share = confident["empty"].to_numpy().mean()
    cells = confident.filter(_EMPTY).group_by("stretch", "site", "named").len()
    stretches = cells.group_by("stretch", "site").agg(size=pl.sum("len"), most=pl.max("len"))
    independent = (stretches["size"] - stretches["most"] + 1).to_numpy()
    chance = np.power(share, independent) * len(stretches)
    return stretches.filter((independent > 5) & (chance < _BEYOND_CHANCE))


def _blank_sites(rows: pl.DataFrame) -> list[str]:
    """A small card has few of the highest scores, but a card with no entry at all needs fewer."""
    confident = rows.with_columns(blank=_EMPTY.all().over("site")).filter(
        pl.col("score") >= _CONFIDENT
    )
    elsewhere = confident.filter(~pl.col("blank"))["empty"]
    share = (elsewhere.to_numpy().sum() + 1) / (len(elsewhere) + 2)
    cells = confident.filter("blank").group_by("site", "named").len()
    sites = cells.group_by("site").agg(independent=pl.sum("len") - pl.max("len") + 1)
    chance = np.power(share, sites["independent"].to_numpy()) * rows["site"].n_unique()
    return sites.filter(chance < _BEYOND_CHANCE)["site"].drop_nulls().sort().to_list()


def _among_the_highest(confident: pl.DataFrame, inferred: bool) -> str | None:
    """A classifier's false alarms thin out towards its highest scores. Unseen animals do not."""
    highest = confident.filter(pl.col("score") >= pl.col("score").quantile(0.75))
    missed = highest.filter(_EMPTY)
    rock = max(missed.group_by("site", "named").len()["len"], default=0)
    share, overall = (len(missed) - rock) / len(highest), confident["empty"].to_numpy().mean()
    if len(missed) - rock < 5 or share < max(0.04 if inferred else 0.15, 0.6 * overall):
        return None
    return (
        f"Of the {counted(len(highest), 'burst')} with the highest scores, {len(missed):,} are "
        "labelled empty, as if nobody had looked at them."
    )
