"""The small tables of a result: totals, decisions by class, losses and held-out rows."""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.decisions.policy import ACCEPT, NEW_CLASS, REJECT, Policy
from burstcal.fitting.fitting import CheckedSample
from burstcal.models.evidence import scored_pairs
from burstcal.models.predictions import LISTED_FROM
from burstcal.posterior.posterior import LoadedPosterior
from burstcal.results.predicting import HeldOutRows
from burstcal.results.summary import Total
from burstcal.results.totals import (
    BY_LABELS,
    CHECKED,
    CONFIRMED_ONLY,
    UNCHECKED,
    Totals,
    totals,
    with_posterior,
)
from burstcal.stats.arrays import Floats, Integers, expit, sum_by
from burstcal.survey.profile import CUT
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


def counts(
    survey: Survey,
    ledger: Ledger,
    checked: CheckedSample | None,
    sums: dict[str, Floats],
    posterior: LoadedPosterior,
    confidence: float,
    seed: int,
) -> pl.DataFrame:
    size, extra = len(ledger.names), (0, len(ledger.unscored))
    confirmed = np.bincount(posterior.pairs.filter("confirmed")["column"], minlength=size)
    figures, bases = [confirmed * 1.0, *np.full((2, size), np.nan)], (UNCHECKED, CONFIRMED_ONLY)
    if checked is not None:
        answered = posterior.pairs.filter(~pl.Series(posterior.open).gather(posterior.pairs["row"]))
        possible = np.bincount(answered.filter(pl.col("probability") > 0)["column"], minlength=size)
        possible += survey.profile.n_sequences - int(ledger.answers["complete"].sum())
        check = _check(ledger, checked, sums, confidence).within(confirmed, possible)
        figures, bases = [check.estimate, check.lower, check.upper], (CHECKED, BY_LABELS)
    table = pl.DataFrame(
        {
            "class": ledger.names,
            **dict(zip(("estimate", "lower", "upper"), figures, strict=True)),
            "confirmed": confirmed,
            "over_half": np.pad(survey.profile.over_half, extra),
            "basis": [bases[0]] * len(ledger.classes) + [bases[1]] * len(ledger.unscored),
            "from_0_8": np.pad(survey.profile.from_cut, extra),
        },
        nan_to_null=True,
    )
    off = checked.assessment.classes_off if checked else ()
    found = posterior.pairs.filter(pl.col("score") >= CUT)["probability"].sum()
    recall = float(found) / max(1.0, float(posterior.cells["expected"].sum()))
    checks = msgspec.convert(table.to_dicts(), list[Total])

    def settled(column: int) -> Total:
        row, chances = checks[column], posterior.chances(checks[column].name, column)
        is_off = row.name in off
        return with_posterior(row, chances, confidence, seed, is_off=is_off, usual_recall=recall)

    rows = Workers().map(settled, range(size), "Drawing the totals")
    ends = {"design_lower": pl.Float64(), "design_upper": pl.Float64()}
    return pl.DataFrame(msgspec.to_builtins(rows), dict(table.schema) | ends)


def _check(
    ledger: Ledger, checked: CheckedSample, sums: dict[str, Floats], confidence: float
) -> Totals:
    size, extra = len(ledger.names), (0, len(ledger.unscored))
    truth = np.pad(checked.believed, ((0, 0), extra))
    unscored = ledger.numbered_pairs.filter("present", pl.col("column") >= len(ledger.classes))
    sampled = unscored.join(HeldOutRows.of(checked, size).rows, "sequence")
    truth[sampled["held_row"].to_numpy(), sampled["column"].to_numpy()] = 1
    probability = np.pad(expit(checked.for_totals.logits), ((0, 0), extra))
    elsewhere = np.pad(sums["elsewhere"] + checked.excess, extra)
    total = totals(elsewhere, probability, truth, checked.sample.weights, confidence)
    return total.widened(*(sums[name] + ledger.unsampled for name in ("fall", "rise")))


def decisions(
    ledger: Ledger, policy: Policy, checked: CheckedSample | None, sums: dict[str, Floats]
) -> pl.DataFrame:
    """Each class's thresholds or the reason for none, and what they did."""
    size = len(ledger.classes)
    accept, review = policy.thresholds(size)
    copies, new = policy.n_classes // len(policy.accept), size - policy.n_classes
    table = pl.DataFrame(
        {
            "class": ledger.classes,
            "accept_from": np.where(np.isfinite(accept), accept, np.nan),
            "evidence": [each.evidence for each in policy.accept] * copies + [""] * new,
            "no_precision_promise": [each.reason for each in policy.accept] * copies
            + [NEW_CLASS] * new,
            "review_from": review,
            "no_recall_promise": [each.reason for each in policy.review] * copies
            + [NEW_CLASS] * new,
            "accepted": sums["accepted"].astype(np.int64),
            "to_review": sums["to_review"].astype(np.int64),
            "expected_lost": sums["expected_lost"],
        },
        nan_to_null=True,
    )
    if checked is None:
        return table
    sequence, column = np.nonzero(_held_out_decisions(policy, checked) == ACCEPT)
    weights, right = checked.sample.weights[sequence], checked.sample.truth[sequence, column]
    return table.with_columns(
        held_out_accepted=np.bincount(column, minlength=size),
        held_out_precision=(
            pl.Series(sum_by(column, weights * right, size))
            / pl.Series(sum_by(column, weights, size))
        ).fill_nan(None),
    )


def losses(ledger: Ledger, policy: Policy, checked: CheckedSample) -> pl.DataFrame:
    """By labelled class, the sampled sequences that would have been skipped as empty."""
    rejected = (_held_out_decisions(policy, checked) == REJECT).all(axis=1)
    skipped = policy.skips(expit(checked.held.not_empty)) & rejected
    sample = checked.sample.block.sequences.select("sequence", skipped=pl.Series(skipped))
    found = ledger.pairs.filter("present").join(sample, "sequence")
    table = found.group_by("class").agg(labelled=pl.len(), lost=pl.sum("skipped"))
    return table.sort("lost", "labelled", "class", descending=[True, True, False])


def held_out(checked: CheckedSample, classes: Sequence[str]) -> pl.DataFrame:
    """The rows behind the report's figures."""
    sequence, column = np.nonzero(scored_pairs(checked.evidence))
    return pl.DataFrame(
        {
            "sequence": checked.sample.block.sequences["sequence"].gather(sequence),
            "class": pl.Series(classes).gather(column),
            "probability": expit(checked.held.logits[sequence, column]),
            "label": checked.judged.truth[sequence, column].astype(np.int8),
            "weight": checked.sample.weights[sequence],
        }
    )


def _held_out_decisions(policy: Policy, checked: CheckedSample) -> Integers:
    scored, probability = scored_pairs(checked.evidence), expit(checked.held.logits)
    sequence, column = at = np.nonzero(scored | (probability >= LISTED_FROM))
    decided = np.full(scored.shape, REJECT)
    decided[at] = policy.decide(sequence, column, probability[at], scored[at])
    return decided
