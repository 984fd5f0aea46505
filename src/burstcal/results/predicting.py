"""One block's share of a result: its probabilities and decisions, and sums that add up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.decisions.policy import ACCEPT, DECISIONS, REJECT, REVIEW, WITHDRAWN
from burstcal.fitting.checks.validation import HeldOut
from burstcal.fitting.fitting import CheckedSample
from burstcal.fitting.model import Model
from burstcal.models.context import with_context
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.predictions import LISTED_FROM, Predictions
from burstcal.posterior.building import Known, posterior_of
from burstcal.results.block_sums import Unknown, class_sums, site_counts, slack
from burstcal.stats.arrays import Flags, Floats, expit, logit
from burstcal.survey.block import Block, StoredBlock
from burstcal.workers.storage import Stored, store

_DECISION = pl.Series(DECISIONS)


@dataclass(frozen=True)
class HeldOutRows:
    """The out-of-fold logits of the sampled sequences, which take the place of the model's."""

    rows: pl.DataFrame  # sequence, held_row, weight
    values: HeldOut

    @classmethod
    def of(cls, checked: CheckedSample | None, n_classes: int) -> "HeldOutRows":
        if checked is None:
            rows = pl.DataFrame(schema={"sequence": pl.String, "weight": pl.Float64})
            values = HeldOut(np.empty((0, n_classes)), np.empty(0))
        else:
            rows = checked.sample.block.sequences.select("sequence", weight=checked.sample.weights)
            values = checked.held
        return cls(rows.with_row_index("held_row"), values)


@dataclass(frozen=True)
class BlockResult:
    probabilities: Stored
    sequences: Stored
    images: Stored
    queue: Stored
    site_counts: Stored
    posterior: list[Stored]
    by_class: dict[str, Floats]
    counts: dict[str, int]


def predict_block(
    stored: StoredBlock,
    *,
    model: Model,
    known: Known,
    held: HeldOutRows,
    unknown: Unknown,
    folder: Path | None,
) -> BlockResult:
    ledger = known.ledger
    block = with_context(stored.load()) if model.calibrator.context else stored.load()
    evidence = evidence_of(block, len(ledger.classes), model.calibrator.floor)
    rows = _with_labels(block.sequences, ledger, held)
    logits, not_empty = model.calibrator.predict(evidence)
    posterior = posterior_of(block, evidence, logits, known)
    sample = rows.drop_nulls("held_row")
    own, at = sample["row"].to_numpy(), sample["held_row"].to_numpy()
    logits = logits.with_rows(own, held.values.logits[at])
    not_empty[own] = held.values.not_empty[at]
    pairs = _decided(_listed(logits, evidence, rows, ledger, held), rows, model, ledger)
    pairs = _with_doubts(pairs, rows, known)
    rows = _with_decisions(rows, pairs, logits, expit(not_empty), model, ledger)
    names, ids = pl.Series(ledger.names), rows["sequence"]
    probabilities = pairs.select(
        ids.gather(pairs["row"]),
        names.gather(pairs["column"]).alias("class"),
        "probability",
        label=pl.col("present").cast(pl.Int8),
        decision=_DECISION.gather(pairs["decision"]),
    ).hstack(pairs.select(pl.col("^given_answers$")))
    columns = ["sequence", "site", "start", "end", "n_images"]
    sequences = rows.select(
        *columns,
        "top_class",
        "top_probability",
        "p_not_empty",
        decision=_DECISION.gather(rows["decision"]),
        time_lapse="time_lapse",
    )
    keep = rows["keep"].gather(block.sequence_of_images())
    images = block.images.select("image", "sequence", "site", "timestamp", keep=keep)
    chances = logits.mapped(expit)
    counts = site_counts(posterior.cells.collect(), rows, ledger)
    return BlockResult(
        probabilities=store(probabilities, folder),
        sequences=store(sequences, folder),
        images=store(images, folder),
        queue=store(_queue(rows, pairs, block, names), folder),
        site_counts=store(counts, folder),
        posterior=[store(each.collect(), folder) for each in posterior.tables.values()],
        by_class=class_sums(chances, rows, pairs) | slack(pairs, ledger, unknown),
        counts=_counts(rows),
    )


def _with_doubts(pairs: pl.DataFrame, rows: pl.DataFrame, known: Known) -> pl.DataFrame:
    """Add the probabilities given the answers. An answer that is likely wrong goes to review."""
    if not known.stated["probability"].is_between(0, 1, "none").any():
        return pairs
    stated = known.stated.join(rows.select("sequence", pl.col("row").cast(pl.Int64)), "sequence")
    stated = stated.select("row", "column", given_answers="probability")
    given, present = pl.col("given_answers"), pl.col("present")
    return pairs.join(stated, ["row", "column"], how="left", maintain_order="left").with_columns(
        given.fill_null(present.cast(float)),
        decision=pl.when((given >= 0.5) != present).then(REVIEW).otherwise("decision"),
    )


def _with_labels(sequences: pl.DataFrame, ledger: Ledger, held: HeldOutRows) -> pl.DataFrame:
    known = ledger.answers.join(held.rows.drop("weight"), "sequence", how="left")
    rows = sequences.join(known, "sequence", how="left", maintain_order="left")
    return rows.with_row_index("row").with_columns(
        pl.col("complete", "unsure", "closed").fill_null(False),
        failed=pl.col("n_failed") == pl.col("n_images"),
    )


def _listed(
    logits: Predictions, evidence: Evidence, rows: pl.DataFrame, ledger: Ledger, held: HeldOutRows
) -> pl.DataFrame:
    """The pairs with a score, a label of their own or a probability worth listing."""
    n_classes, size = evidence.n_classes, len(ledger.names)
    labels = _with_base_rates(ledger.numbered_pairs, held)
    labels = labels.join(rows.select("sequence", "row"), "sequence").drop("sequence")
    labels = labels.filter(pl.col("present") | (pl.col("column") < n_classes))
    sequence, column = logits.unlisted_from(float(logit(LISTED_FROM)))
    own = logits.sequence * size + logits.column
    labelled = labels["row"].cast(pl.Int64).to_numpy() * size + labels["column"].to_numpy()
    keys = np.concatenate([own, sequence * size + column, labelled])
    keys = pl.Series(keys).unique().sort().to_numpy()
    sequence, column = np.divmod(keys, size)
    values = logits.unlisted[logits.level[sequence], np.minimum(column, n_classes - 1)]
    scored, at = np.zeros(len(keys), dtype=bool), np.searchsorted(keys, own)
    values[at] = logits.logits
    if len(own) > len(evidence.column):  # the neighbours single out some pairs with no score
        at = np.searchsorted(keys, evidence.sequence * size + evidence.column)
    scored[at] = evidence.scored
    present = pl.repeat(None, len(keys), dtype=pl.Boolean, eager=True)
    probability, at = expit(values), np.searchsorted(keys, labelled)
    probability[at] = np.where(labels["column"] < n_classes, probability[at], labels["base_rate"])
    present = present.scatter(at, labels["present"]) if len(at) else present
    return pl.DataFrame(
        {
            "row": sequence,
            "column": column,
            "probability": probability,
            "scored": scored,
            "present": present,
        }
    )


def _with_base_rates(pairs: pl.DataFrame, held: HeldOutRows) -> pl.DataFrame:
    """A class that is never scored has its smoothed share of the other sampled sequences."""
    if not len(held.rows):
        return pairs.with_columns(base_rate=np.nan)
    weights = held.rows.select("sequence", pl.col("weight") / pl.mean("weight"))
    own = pl.col("weight").fill_null(0.0)
    found = (own * pl.col("present")).sum().over("column")
    pairs = pairs.join(weights, "sequence", how="left", maintain_order="left")
    return pairs.with_columns(base_rate=(found - own + 0.5) / (len(weights) - own + 1))


def _decided(pairs: pl.DataFrame, rows: pl.DataFrame, model: Model, ledger: Ledger) -> pl.DataFrame:
    """A person's label always wins. A sequence that nobody could read has no probability."""
    sequence, present = pairs["row"].to_numpy(), pl.col("present")
    decision = model.policy.decide(
        sequence, *(pairs[n].to_numpy() for n in ("column", "probability", "scored"))
    )
    pairs = pairs.hstack(
        rows.select("sequence", "complete", "closed", "unsure", "failed")[sequence]
    )
    pairs = pairs.with_columns(meant=ledger.may_hold(pairs) if len(ledger.vague) else False)
    absent = pl.col("closed") & ~pl.col("meant")
    return (
        pairs.with_columns(
            decision=decision, present=pl.coalesce(present, pl.when(absent).then(False))
        )
        .filter(~pl.col("failed") | present.fill_null(False))
        .with_columns(
            probability=pl.when(~pl.col("failed")).then(pl.col("probability").fill_nan(None)),
            decision=pl.when(present)
            .then(ACCEPT)
            .when(~present)
            .then(REJECT)
            .when(
                pl.col("unsure")
                & ((pl.col("decision") == ACCEPT) | pl.col("meant") & pl.col("scored"))
            )
            .then(REVIEW)
            .otherwise("decision"),
        )
    )


def _with_decisions(
    rows: pl.DataFrame,
    pairs: pl.DataFrame,
    logits: Predictions,
    p_not_empty: Floats,
    model: Model,
    ledger: Ledger,
) -> pl.DataFrame:
    decision = np.full(len(rows), REJECT)
    np.maximum.at(decision, pairs["row"].to_numpy(), pairs["decision"].to_numpy())
    unknown = ((rows["failed"] | rows["unsure"]) & ~rows["complete"]).to_numpy()
    decision[unknown] = REVIEW
    # An image that failed, or that nobody could read, may hold an animal.
    skip = (
        model.policy.skips(p_not_empty) & (decision == REJECT) & (rows["n_failed"] == 0).to_numpy()
    )
    keeps_all = model.policy.keep.reason == WITHDRAWN
    top = _top_classes(rows, pairs, logits)
    readable = pl.when(~pl.col("failed"))
    return rows.with_columns(
        top_class=pl.Series([*ledger.names, None]).gather(top["column"]),
        top_probability=top["probability"],
        p_not_empty=pl.col("not_empty")
        .cast(pl.Float64)
        .fill_null(readable.then(pl.Series(p_not_empty))),
        decision=decision,
        # Labels that are in doubt must not cost an image either.
        keep=pl.col("not_empty").fill_null(pl.Series(~skip)) | keeps_all,
    )


def _top_classes(rows: pl.DataFrame, pairs: pl.DataFrame, logits: Predictions) -> pl.DataFrame:
    """What a person found, else the most probable class that no label rules out."""
    column, best = logits.top()
    row, present = pl.col("row").cast(pl.UInt32), pl.col("present")
    has_label = row.is_in(pairs.drop_nulls("present").select(row).to_series().implode())
    by_model = pl.when(~(pl.col("failed") | pl.col("complete") | has_label))
    top = rows.select(
        row,
        column=by_model.then(pl.Series(column)),
        probability=by_model.then(pl.Series(expit(best))).when("complete").then(0.0),
    )
    left = pairs.filter(has_label, present.fill_null(True))
    left = left.sort("present", "probability", "column", descending=True, nulls_last=True)
    certain = pl.when(present).then(1.0).otherwise("probability")
    left = left.unique("row", keep="first").select(row, "column", probability=certain)
    return top.update(left, on="row")


def _queue(rows: pl.DataFrame, pairs: pl.DataFrame, block: Block, names: pl.Series) -> pl.DataFrame:
    """`worth` is the number of true pairs that a look at the sequence can be expected to settle."""
    wanted: Flags = (rows["decision"] == REVIEW).to_numpy()
    row, probability = pl.col("row"), pl.col("probability")
    open_pairs = pairs.filter(pl.col("decision") != REJECT, pl.Series(wanted).gather(pairs["row"]))
    hints = open_pairs.group_by(row.cast(pl.UInt32)).agg(
        pl.col("column").get(probability.fill_null(1).arg_max()),
        probability.max(),
        worth=probability.filter(pl.col("decision") == REVIEW).sum(),
    )
    images = block.images.filter(wanted[block.sequence_of_images()])
    images = images.group_by("sequence").agg(images="image")
    queue = rows.filter(wanted).join(hints, "row", how="left").join(images, "sequence")
    return queue.select(
        "sequence",
        names.gather(queue["column"]).alias("suggestion"),
        "probability",
        "site",
        "start",
        "n_images",
        "images",
        worth=pl.when("unsure").then(-1.0).otherwise(pl.col("worth").fill_null(0.0)),
    )


def _counts(rows: pl.DataFrame) -> dict[str, int]:
    unlabelled, decision = ~pl.col("complete"), pl.col("decision")
    return rows.select(
        labelled=pl.col("complete").sum(),
        accepted=(unlabelled & (decision == ACCEPT)).sum(),
        rejected=(unlabelled & (decision == REJECT)).sum(),
        to_review=(decision == REVIEW).sum(),
        failed=pl.col("failed").sum(),
        unread=(pl.col("failed") & unlabelled).sum(),
        skipped_sequences=(~pl.col("keep")).sum(),
        skipped_images=pl.col("n_images").filter(~pl.col("keep")).sum(),
    ).row(0, named=True)
