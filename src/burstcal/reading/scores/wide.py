"""Which columns of a wide table are classes. Coordinates, codes and counts lie among them."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np

from burstcal.stats.arrays import Flags, Floats
from burstcal.tabular.cells import Table, header_key

# Numbers that tools write beside the scores, and that may lie between 0 and 1 too.
_MEASURES = re.compile(
    r"b?box([xywh1-4]|left|top|right|bottom|area|conf(idence)?)?|[xywh]|c[xy]|left|top|right|bottom"
    r"|(b?box)?([xy](min|max|[0-2]|cent(er|re))|(min|max|cent(er|re))[xy])"
    r"|(b?box|image|img|file)?(width|height)|frame(num(ber)?|rate)?|count|index|area|id"
    r"|lat(itude)?|lon(g|gitude)?|easting|northing|elevation|altitude|temp(erature)?|moon(phase)?"
    r"|(max)?(detection|detector|md)(category|class|conf(idence)?|score|id|index)|maxconf(idence)?"
    r"|year|month|day|hour|minute|second|duration|fps|entropy|flash|(is)?night"
)
_ROWS_LOOKED_AT = 2000
_MOST_IN_A_SUM = 300  # columns
_ROUNDING = 0.03


def is_measure(title: str) -> bool:
    return bool(_MEASURES.fullmatch(header_key(title)))


def score_columns(table: Table, titles: list[str], *, logits: bool) -> list[str]:
    """Those of the columns whose name and values may be a class's scores."""
    titles = list(_with_numbers(table, [title for title in titles if not is_measure(title)]))
    if len(titles) < 2:
        return titles
    step = len(table) // _ROWS_LOOKED_AT + 1
    some = table.filter(table.rows.rank("ordinal") % step == 0) if step > 1 else table
    stacks = (stack.numbers(run[0], strict=False).to_numpy() for run, stack in some.stacks(titles))
    values = np.concatenate(list(stacks)).reshape(len(titles), -1)
    values = np.nan_to_num(values, posinf=0, neginf=0)
    wanted = _like_scores(values, logits=logits)
    if not logits:
        wanted[wanted] = ~_outside_the_sum(values[wanted])
    return list(compress(titles, wanted.tolist()))


def _with_numbers(table: Table, titles: list[str]) -> Iterator[str]:
    """Those of the columns that hold a number, or nothing at all."""
    for run, stack in table.stacks(titles):
        numbers = stack.numbers(run[0], strict=False).is_not_null()
        held = numbers.to_numpy().reshape(len(run), -1).any(axis=1)
        if not held.all():
            held |= stack.text(run[0]).is_null().to_numpy().reshape(len(run), -1).all(axis=1)
        yield from compress(run, np.asarray(held).tolist())


def _like_scores(values: Floats, *, logits: bool) -> Flags:
    """`values` has a row for each column. One bad cell makes no column odd: it is an error."""
    whole, outside = (values % 1 == 0).all(axis=1), (values < 0) | (values > 1)
    sure = ~whole if logits else ~whole & ~outside.any(axis=1)
    if not sure.any():
        return np.ones(len(values), dtype=bool)
    if logits:
        return np.asarray(sure | ~values.any(axis=1))
    # In a table of logits, a few columns may happen to lie between 0 and 1.
    measures = (outside.mean(axis=1) > 0.5) & (2 * sure.sum() >= (~whole).sum())
    # A class that scores exactly 1 leaves no room for another. A flag or a count does.
    beside = (values >= 1) & (values[sure].max(axis=0) > 0.5)
    codes = whole & ((beside.sum(axis=1) > 1) | (outside.sum(axis=1) > 1))
    return np.asarray(~(measures | codes))


def _outside_the_sum(values: Floats) -> Flags:
    """Where some columns sum to 1 in every row, the others are no part of the softmax."""
    none = np.zeros(len(values), dtype=bool)
    if not 2 < len(values) <= min(_MOST_IN_A_SUM, values.shape[1] // 3):
        return none
    weights = np.linalg.lstsq(values.T, np.ones(values.shape[1]))[0]
    extra = (np.abs(weights) < 0.1) & (values.mean(axis=1) > 2 * _ROUNDING)
    rest = values[~extra]
    return extra if len(rest) > 1 and (np.abs(rest.sum(axis=0) - 1) <= _ROUNDING).all() else none
