"""The small tables of a result: totals, decisions by class, losses, and the labels that it used."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from burstcal.decisions.policy import ACCEPT, REJECT, Policy
from burstcal.decisions.totals import totals
from burstcal.models.assessment import scored_pairs
from burstcal.stats.arrays import Counts, Floats, expit, sum_by
from burstcal.survey.labels import Labels
from burstcal.survey.names import CANNOT_TELL, EMPTY
from burstcal.workflows.fitting import Proof
from burstcal.workflows.loading import Survey
from burstcal.workflows.predicting import LISTED_FROM, Known

_NEW_CLASS = "the model was not fitted with this class"


def counts(
    survey: Survey, known: Known, proof: Proof | None, elsewhere: Floats, confidence: float
) -> pl.DataFrame:
    size, extra = len(known.names), (0, len(known.unscored))
    found = known.pairs.filter("present").join(known.sequences, "sequence")
    confirmed = sum_by(found["column"].to_numpy(), np.ones(len(found)), size)
    partly = sum_by(found["column"].to_numpy(), ~found["complete"].to_numpy(), size)
    possible = (
        confirmed - partly + survey.profile.n_sequences - int(known.sequences["complete"].sum())
    )
    elsewhere, blank = np.pad(elsewhere, extra), np.full(size, np.nan)
    estimate, lower, upper = elsewhere.clip(confirmed, possible), blank, blank
    bases = "the model's expectation", "confirmed only"
    if proof is not None:
        sampled, weights = found.drop_nulls("held_row"), proof.labelled.weights
        truth = np.zeros((len(weights), size), dtype=bool)
        truth[sampled["held_row"].to_numpy(), sampled["column"].to_numpy()] = True
        probability = np.pad(expit(proof.held.logits), ((0, 0), extra))
        total = totals(elsewhere, probability, truth, weights, confidence).within(
            confirmed, possible
        )
        estimate, lower, upper = total.estimate, total.lower, total.upper
        bases = "model and labels", "labels alone"
    return pl.DataFrame(
        {
            "class": known.names,
            "estimate": estimate,
            "lower": lower,
            "upper": upper,
            "confirmed": confirmed.astype(np.int64),
            "over_half": np.pad(survey.profile.over_half, extra),
            "basis": [bases[0]] * len(known.classes) + [bases[1]] * len(known.unscored),
        },
        nan_to_null=True,
    )


def decisions(
    known: Known, policy: Policy, proof: Proof | None, sums: dict[str, Floats]
) -> pl.DataFrame:
    """Each class's thresholds or the reason for none, and what they did."""
    size = len(known.classes)
    accept, review = policy.thresholds(size)
    copies, new = policy.n_classes // len(policy.accept), size - policy.n_classes
    table = pl.DataFrame(
        {
            "class": known.classes,
            "accept_from": np.where(np.isfinite(accept), accept, np.nan),
            "evidence": [each.evidence for each in policy.accept] * copies + [""] * new,
            "no_precision_promise": [each.reason for each in policy.accept] * copies
            + [_NEW_CLASS] * new,
            "review_from": review,
            "no_recall_promise": [each.reason for each in policy.review] * copies
            + [_NEW_CLASS] * new,
            "accepted": sums["accepted"].astype(np.int64),
            "to_review": sums["to_review"].astype(np.int64),
            "expected_lost": sums["expected_lost"],
        },
        nan_to_null=True,
    )
    if proof is None:
        return table
    sequence, column = np.nonzero(_held_out_decisions(policy, proof) == ACCEPT)
    weights, right = proof.labelled.weights[sequence], proof.labelled.truth[sequence, column]
    return table.with_columns(
        held_out_accepted=np.bincount(column, minlength=size),
        held_out_precision=(
            pl.Series(sum_by(column, weights * right, size))
            / pl.Series(sum_by(column, weights, size))
        ).fill_nan(None),
    )


def losses(labels: Labels, policy: Policy, proof: Proof) -> pl.DataFrame:
    """By labelled class, the sampled sequences that would have been skipped as empty."""
    rejected = (_held_out_decisions(policy, proof) == REJECT).all(axis=1)
    skipped = policy.skips(expit(proof.held.not_empty)) & rejected
    sample = proof.labelled.block.sequences.select("sequence", skipped=pl.Series(skipped))
    found = labels.pairs.filter("present").join(sample, "sequence")
    table = found.group_by("class").agg(labelled=pl.len(), lost=pl.sum("skipped"))
    return table.sort("lost", "labelled", "class", descending=[True, True, False])


def held_out(proof: Proof, classes: Sequence[str]) -> pl.DataFrame:
    """The rows behind the report's figures."""
    sequence, column = np.nonzero(scored_pairs(proof.evidence))
    return pl.DataFrame(
        {
            "sequence": proof.labelled.block.sequences["sequence"].gather(sequence),
            "class": pl.Series(classes).gather(column),
            "probability": expit(proof.held.logits[sequence, column]),
            "label": proof.labelled.truth[sequence, column].astype(np.int8),
            "weight": proof.labelled.weights[sequence],
        }
    )


def labels_used(labels: Labels) -> pl.DataFrame:
    """A plain label table. "Cannot tell" keeps a partly labelled sequence from reading as whole."""
    rows, complete = labels.sequences, pl.col("complete")
    name = pl.when(complete).then(pl.lit(EMPTY)).otherwise(pl.lit(CANNOT_TELL)).alias("class")
    others = rows.filter(~complete | ~pl.col("not_empty")).select("sequence", name, present=True)
    about = rows.select("sequence", "origin", "round", "weight", "design", "order")
    return pl.concat([labels.pairs, others]).join(about, "sequence").sort("sequence", "class")


def _held_out_decisions(policy: Policy, proof: Proof) -> Counts:
    scored, probability = scored_pairs(proof.evidence), expit(proof.held.logits)
    sequence, column = at = np.nonzero(scored | (probability >= LISTED_FROM))
    decided = np.full(scored.shape, REJECT)
    decided[at] = policy.decide(sequence, column, probability[at], scored[at])
    return decided
