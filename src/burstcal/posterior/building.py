"""One block's share of the posterior, from a model's predictions and the answers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.fitting.fitting import CheckedSample
from burstcal.models.effects import constants as given
from burstcal.models.effects.model import CLAIM, MISS, chance_of_living
from burstcal.models.evidence import Evidence, scored_pairs
from burstcal.models.neighbours.timeline import sites_of
from burstcal.models.predictions import LISTED_FROM, CellErrors, Predictions
from burstcal.posterior.cells import ANSWERED, SPREADS
from burstcal.posterior.posterior import Posterior
from burstcal.stats.arrays import Flags, Floats, expit, logit, sum_by
from burstcal.survey.block import Block
from burstcal.survey.boxes import most_in_a_frame
from burstcal.survey.survey import Survey

# Such a score is listed whatever its probability, for the classifier's own precision.
_HIGH_SCORE = 0.5
_ANSWERS_IN_A_PRIOR = 25


@dataclass(frozen=True)
class Known:
    """What every block is told beside the model."""

    ledger: Ledger
    stated: pl.DataFrame  # see `stated_pairs`
    # Kind by class: the spread of a class's shift, unless the effects were fitted to this survey.
    class_sd: Floats | None
    one_site: bool
    listed_from: float = LISTED_FROM


def has_one_site(survey: Survey) -> bool:
    return bool(survey.sequences.select(pl.col("site").n_unique() == 1).collect().item())


def class_spreads(checked: CheckedSample | None, n_classes: int) -> Floats:
    """For a model with no effects from this survey: what its held-out errors leave possible."""
    prior = np.repeat(np.array(given.CLASS_SD)[:, None], n_classes, axis=1)
    if checked is None:
        return prior
    chance, scored = expit(checked.held.logits), scored_pairs(checked.evidence)
    kinds, residual = np.array([scored, ~scored]), checked.believed[:, :n_classes] - chance
    variance = 1 / (prior**-2 + given.PROBIT**2 * (kinds * chance * (1 - chance)).sum(axis=1))
    shift = (given.PROBIT * (kinds * residual).sum(axis=1) * variance).clip(-2, 2)
    return np.asarray(np.sqrt(np.maximum(variance, shift**2)))


def posterior_of(block: Block, evidence: Evidence, logits: Predictions, known: Known) -> Posterior:
    ids, answers = block.sequences["sequence"], known.ledger.answers
    complete = ids.is_in(answers.filter("complete")["sequence"].implode())
    unread = block.sequences["n_failed"] == block.sequences["n_images"]
    has_word = ids.is_in(answers.drop_nulls("not_empty")["sequence"].implode())
    open_ = (~unread & ~complete).to_numpy()
    sequences = block.sequences.select(
        "sequence", "site", "start", "end", "time_lapse", failed=unread & ~has_word, open=open_
    )
    pairs, removed = _pairs(ids, evidence, logits, open_, known)
    sites, site = sites_of(block.sequences)
    expected = logits.mapped(expit).sum_by_group(site, len(sites), open_.astype(np.float64))
    answered = pairs.filter(pl.col("column") < evidence.n_classes, kind=ANSWERED)
    expected += _by_cell(answered, site, expected) - _by_cell(removed, site, expected)
    errors = logits.errors or _usual_errors(pairs, site, expected.clip(0), known)
    shared = (
        errors.shared
        if known.class_sd is None
        else np.maximum(errors.shared, known.class_sd[:, None])
    )
    wider = np.array([given.WIDER, 1])[:, None, None]
    unlearnt = given.COEFFICIENTS_SD / np.sqrt(len(answers) + _ANSWERS_IN_A_PRIOR)
    shared = np.sqrt((shared * wider) ** 2 + given.MISFIT_SD**2 + unlearnt**2)
    spreads = np.vstack([shared, errors.own * wider]).astype(np.float32)
    place, column = np.indices(expected.shape).reshape(2, -1)
    cells = pl.DataFrame(
        {
            "site": sites.replace("", None)[place],
            "column": column.astype(np.int32),
            "expected": expected.ravel().clip(0),
            "lives": errors.lives.ravel(),
            **{name: each.ravel() for name, each in zip(SPREADS, spreads, strict=True)},
        }
    )
    return Posterior(sequences.lazy(), _with_boxes(pairs, block).lazy(), cells.lazy())


def _pairs(
    ids: pl.Series, evidence: Evidence, logits: Predictions, open_: Flags, known: Known
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Those that are listed, and the model's own where an answer has taken their place."""
    ledger, size = known.ledger, len(known.ledger.names)
    stated = known.stated.join(ids.to_frame().with_row_index("row"), "sequence")
    of_stated = stated["row"].to_numpy().astype(np.int64) * size + stated["column"].to_numpy()
    own, scored = logits.sequence * size + logits.column, evidence.sequence * size + evidence.column
    least = float(logit(known.listed_from))
    row, column = logits.unlisted_from(least)
    wanted = np.append(own[logits.logits >= least], row * size + column)
    high = scored[evidence.largest_score >= _HIGH_SCORE - 1e-6]
    keys = np.concatenate([wanted[open_[wanted // size]], high, of_stated])
    keys = pl.Series(keys).unique().sort().to_numpy()
    row, column = np.divmod(keys, size)
    unlisted = logits.unlisted[logits.level[row], np.minimum(column, evidence.n_classes - 1)]
    chance = expit(_at(keys, own, logits.logits, unlisted)) * (column < evidence.n_classes)
    pairs = pl.DataFrame(
        {
            "row": row.astype(np.uint32),
            "column": column,
            "expected": chance * open_[row],
            "score": _at(keys, scored, evidence.largest_score, 0).astype(np.float32),
            "scored": _at(keys, scored, evidence.scored, 0) > 0,
            "shut": ~open_[row],
        }
    )
    if len(ledger.vague):  # such an answer rules out the classes that it cannot mean
        named = pairs.with_columns(ids.gather(row))
        closed = named["sequence"].is_in(ledger.answers.filter("closed")["sequence"].implode())
        pairs = pairs.with_columns(pl.col("shut") | closed & ~ledger.may_hold(named))
    pairs = pairs.join(
        stated.drop("sequence"), ["row", "column"], how="left", maintain_order="left"
    )
    is_answered = pl.col("shut") | pl.col("probability").is_not_null()
    removed = pairs.filter(is_answered, pl.col("expected") > 0).with_columns(probability="expected")
    kind = pl.when(is_answered).then(ANSWERED).when("scored").then(CLAIM).otherwise(MISS)
    return pairs.select(
        "row",
        pl.col("column").cast(pl.Int32),
        kind.cast(pl.Int8).alias("kind"),
        pl.col("probability").fill_null(pl.col("expected") * ~pl.col("shut")),
        pl.col("named", "confirmed").fill_null(False),
        "score",
        "count",
    ), removed


def _at(keys: np.ndarray, own: np.ndarray, values: np.ndarray, otherwise: Floats | float) -> Floats:
    """`values` follow the sorted keys `own`."""
    at = own.searchsorted(keys)
    return np.where(np.append(own, -1)[at] == keys, np.append(values, 0)[at], otherwise)


def _by_cell(pairs: pl.DataFrame, site: np.ndarray, like: Floats, power: int = 1) -> Floats:
    cell = site[pairs["row"].to_numpy()] * like.shape[1] + pairs["column"].to_numpy()
    return sum_by(cell, pairs["probability"].to_numpy() ** power, like.size).reshape(like.shape)


def _usual_errors(
    pairs: pl.DataFrame, site: np.ndarray, expected: Floats, known: Known
) -> CellErrors:
    cubes = _by_cell(pairs.filter(pl.col("column") < expected.shape[1]), site, expected, 3)
    # The shift of a survey's only site is that of the class.
    own = np.multiply.outer(given.SITE_SD, np.full(expected.shape, float(not known.one_site)))
    return CellErrors(chance_of_living(expected, cubes), np.zeros(own.shape), own)


def _with_boxes(pairs: pl.DataFrame, block: Block) -> pl.DataFrame:
    if not len(block.boxes):
        return pairs.with_columns(boxes=pl.lit(None, pl.UInt16))
    row = block.sequence_of_images()[block.boxes["image_index"].to_numpy()].astype(np.uint32)
    boxes = block.boxes.with_columns(row=row, column=pl.col("class_index").cast(pl.Int32))
    most = most_in_a_frame(boxes, "row", "column").select("row", "column", boxes="most_boxes")
    pairs = pairs.join(most, ["row", "column"], how="left", maintain_order="left")
    return pairs.with_columns(pl.col("boxes").fill_null(0))
