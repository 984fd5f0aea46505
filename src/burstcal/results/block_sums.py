"""A block's sums by class and by site. `rows` are its sequences, and `pairs` its decided pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.decisions.policy import ACCEPT, REJECT, REVIEW
from burstcal.models.predictions import Predictions
from burstcal.stats.arrays import Floats, sum_by

# Where more of a site's sequences could not be read, nothing can be said of its counts.
_MOST_FAILED = 0.1


@dataclass(frozen=True)
class Unknown:
    """The sequences whose truth the intervals may not take from the others."""

    weights: pl.DataFrame  # sequence, weight: those of the random sample that are not settled
    unlabelled: float  # the weight of every other open sequence: 1 in a census, else 0


def site_counts(cells: pl.DataFrame, rows: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """The posterior's means."""
    unread = (pl.col("failed") & ~pl.col("complete")).mean()
    sites = rows.group_by("site").agg(readable=unread <= _MOST_FAILED)
    cells = cells.join(sites, "site", nulls_equal=True).sort("site", "column", nulls_last=True)
    names = pl.Series("class", ledger.classes).gather(cells["column"])
    return cells.select("site", names, pl.when("readable").then("expected"))


def class_sums(chances: Predictions, rows: pl.DataFrame, pairs: pl.DataFrame) -> dict[str, Floats]:
    """`elsewhere` is expected outside the sample."""
    n_classes = chances.unlisted.shape[1]
    groups = {
        "elsewhere": rows["held_row"].is_null() & ~rows["failed"],
        "unlabelled": ~rows["complete"] & ~rows["failed"],
    }
    whole = np.zeros(len(rows), dtype=np.int64)
    sums = {
        name: chances.sum_by_group(whole, 1, flags.cast(pl.Float64).to_numpy())[0].clip(0)
        for name, flags in groups.items()
    }
    pairs = pairs.filter(pl.col("column") < n_classes)
    on_failed = sum_by(pairs["column"].to_numpy(), pairs["failed"].to_numpy(), n_classes)
    pairs = pairs.filter(~pl.col("complete"), ~pl.col("failed"))
    column, decision = pairs["column"].to_numpy(), pairs["decision"].to_numpy()
    probability, stated = pairs["probability"].to_numpy(), pairs["present"].is_not_null().to_numpy()
    kept = sum_by(column, probability * ((decision != REJECT) | stated), n_classes)
    return {
        "elsewhere": sums["elsewhere"] + on_failed,
        "expected_lost": (sums["unlabelled"] - kept).clip(0),
        "accepted": sum_by(column, decision == ACCEPT, n_classes),
        "to_review": sum_by(column, decision == REVIEW, n_classes),
    }


def slack(pairs: pl.DataFrame, ledger: Ledger, unknown: Unknown) -> dict[str, Floats]:
    """How far each total falls or rises if the unknown pairs all go one way.

    A pair can be true where it is scored, or a person found it.
    """
    pairs = pairs.filter(~pl.col("complete"), ~pl.col("failed"))
    if not unknown.unlabelled:
        pairs = pairs.filter(pl.col("sequence").is_in(unknown.weights["sequence"].implode()))
    pairs = pairs.join(unknown.weights, "sequence", how="left")
    weight, present = pl.col("weight").fill_null(unknown.unlabelled), pl.col("present")
    probability = pl.col("probability").fill_null(0)
    pairs = pairs.select(
        "column",
        fall=weight * probability * ~present.fill_null(False),
        rise=weight * (1 - probability) * present.fill_null(pl.col("scored")),
    )
    column, size = pairs["column"].to_numpy(), len(ledger.names)
    return {name: sum_by(column, pairs[name].to_numpy(), size) for name in ("fall", "rise")}
