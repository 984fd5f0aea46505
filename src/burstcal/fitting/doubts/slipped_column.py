"""A sheet whose column of answers was moved or sorted without the others.

Each row's answer is scored by the classifier: the score of its class in that row's sequence.
The sum is set against what it would be with the answers in any other order.
"""

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.stats.arrays import Floats, expit
from burstcal.survey.block import Block

_FEWEST_ROWS, _MOST_ROWS, _FARTHEST = 30, 3_000, 10
# In standard deviations: what chance gives in one sheet of many thousands, and what it often does.
_PLAINLY, _BARELY = 5.0, 2.5


def slip_in(rows: pl.DataFrame, ledger: Ledger, block: Block) -> str | None:
    """What seems to have happened, in words. `rows` have `sequence` and `order`, as in the file."""
    rows = rows.join(ledger.answers.filter("closed"), "sequence", "semi", maintain_order="left")
    rows = rows.unique("sequence", maintain_order=True).head(_MOST_ROWS)
    if len(rows) < _FEWEST_ROWS:
        return None
    scores, answers = _scores_and_answers(rows["sequence"], ledger, block)
    fit = agreement(scores, answers)
    # As drawn, a row says nothing of the next. Sorted by site or time, it does.
    bar = _PLAINLY if rows["order"].is_sorted() else max(_PLAINLY, fit + _PLAINLY)
    shifts = [by for by in range(-_FARTHEST, _FARTHEST + 1) if by]
    shifted, by = max((agreement(scores, np.roll(answers, -by, axis=0)), by) for by in shifts)
    if shifted > bar:
        way = "above" if by > 0 else "below"
        return f"many answers fit the pictures {abs(by)} {'row' if abs(by) == 1 else 'rows'} {way}"
    kinds = len(np.unique(answers, axis=0))
    changes = int((answers[1:] != answers[:-1]).any(axis=1).sum())
    mixed = len(answers) * (1 - (answers.mean(axis=0) ** 2).sum())
    if fit < _BARELY and changes < 2 * kinds and mixed > 2 * changes + _FARTHEST:
        return "its answers are sorted, and do not fit the scores of their rows"
    return None


def agreement(scores: Floats, answers: Floats) -> float:
    """The sum of `scores * answers`, in standard deviations above its mean over all row orders.

    >>> round(agreement(np.eye(4), np.eye(4)), 2)  # 4 fit, where 1 is usual, give or take 1
    3.0
    """
    scores, answers = scores - scores.mean(axis=0), answers - answers.mean(axis=0)
    variance = ((scores.T @ scores) * (answers.T @ answers)).sum() / (len(scores) - 1)
    return float((scores * answers).sum() / np.sqrt(variance)) if variance > 1e-12 else 0.0


def _scores_and_answers(ids: pl.Series, ledger: Ledger, block: Block) -> tuple[Floats, Floats]:
    """By row, for each class that is answered and, last, for nothing."""
    sample = ledger.as_sample(
        block.take(block.sequences["sequence"].is_in(ids.implode()).to_numpy())
    )
    pairs = sample.block.scores.filter(pl.col("class_index") < len(ledger.classes))
    scores = np.zeros(sample.truth.shape)
    cells = pairs["sequence_index"].to_numpy(), pairs["class_index"].to_numpy()
    np.maximum.at(scores, cells, expit(pairs["logit"].to_numpy()))
    named = sample.truth.any(axis=0)
    at = ids.replace_strict(sample.block.sequences["sequence"], range(len(ids))).to_numpy()
    return (
        np.column_stack([scores[:, named], 1 - scores.max(axis=1)])[at],
        np.column_stack([sample.truth[:, named], ~sample.not_empty])[at].astype(float),
    )
