"""The `[id, score]` lists of many boxes at once. As Python objects they take most of a reading."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Annotated

import msgspec
import numpy as np
import polars as pl
from msgspec import Meta, Raw, Struct

from burstcal.stats.arrays import Floats, Integers

# Single-precision softmax can round a hair above 1.
_HIGHEST = 1.0001
Share = Annotated[float, Meta(ge=0, le=_HIGHEST)]
Id = Annotated[int, Meta(ge=0, lt=2**53)]
NO_LIST = Raw(b"null")
_LINES, _ROWS = bytes.maketrans(b",", b"\n"), bytes.maketrans(b";", b"\n")


class _Pair(Struct, array_like=True, gc=False):
    category: Id
    score: Share


_DECODER = msgspec.json.Decoder(tuple[_Pair, ...] | None, strict=False)
_NUMBERS = msgspec.json.Decoder(list[float], strict=False)


def pairs_in(lists: Sequence[Raw]) -> tuple[Integers, Integers, Floats]:
    """For each pair, which list it is in, its id and its score. Raises msgspec's errors."""
    return _as_numbers(lists) or _as_objects(lists)


def shapes_of(lists: Sequence[Raw]) -> Floats:
    """A row of four numbers for each `bbox`, which are NaN where it is missing or is no such."""
    lines = b";".join([b"0,0,0,0", *lists]).translate(_ROWS, b"[] \t\r\n")
    with suppress(pl.exceptions.PolarsError):
        table = pl.read_csv(lines, has_header=False, schema=dict.fromkeys("xywh", pl.Float64))
        if len(table) == len(lists) + 1:
            return table[1:].to_numpy()
    return np.array(list(map(_shape, lists)), dtype=np.float64).reshape(-1, 4)


def _shape(listed: Raw) -> list[float]:
    with suppress(msgspec.MsgspecError):
        if len(numbers := _NUMBERS.decode(listed)) == 4:
            return numbers
    return [np.nan] * 4


def decoded(listed: Raw) -> tuple[_Pair, ...]:
    return _DECODER.decode(listed) or ()


def _as_numbers(lists: Sequence[Raw]) -> tuple[Integers, Integers, Floats] | None:
    """With the brackets gone, all is one column of numbers. None if anything in it is unusual."""
    text = b",-1,".join([b"0,0", *lists, b"0,0"]).translate(None, b'" \t\r\n')
    # What is left of a list's own brackets shows that each of its items is a pair.
    shape = text.translate(None, b"0123456789.eE+-nul")
    if shape.replace(b"[,]", b"").translate(None, b",") != b"[]" * (
        len(lists) - (text.count(b"null") if b"n" in text else 0)
    ):
        return None
    lines = text.translate(_LINES, b"[]nul")
    try:
        column = pl.read_csv(lines, has_header=False, schema={"n": pl.Float64}).to_series()
    except pl.exceptions.PolarsError:
        return None
    numbers = column.drop_nulls().to_numpy()[2:-2]
    ends = numbers == -1
    sizes, pairs = np.diff(np.flatnonzero(ends)) - 1, numbers[~ends]
    if len(sizes) != len(lists) or len(pairs) != 2 * shape.count(b"[,]") or (sizes % 2).any():
        return None
    ids, scores = pairs[::2], pairs[1::2]
    if not ((ids >= 0) & (ids < 2**53) & (scores >= 0) & (scores <= _HIGHEST)).all():
        return None
    whole = ids.astype(np.int64)
    owners = np.repeat(np.arange(len(lists), dtype=np.int64), sizes // 2)
    return (owners, whole, scores) if (whole == ids).all() else None


def _as_objects(lists: Sequence[Raw]) -> tuple[Integers, Integers, Floats]:
    groups = list(map(decoded, lists))
    pairs = list(chain.from_iterable(groups))
    return (
        np.repeat(np.arange(len(groups), dtype=np.int64), list(map(len, groups))),
        np.array([each.category for each in pairs], dtype=np.int64),
        np.array([each.score for each in pairs], dtype=np.float64),
    )
