"""Which answers to review queues a model had when an audit was drawn from it.

A queue has no design, and an audit's sheet has no room for a list. So the sheet holds the number
and a checksum of those sequences, and they are found again among the label files.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, islice

import numpy as np
import polars as pl

from burstcal.answers.label_file import LabelFile
from burstcal.answers.rounds import TEACHING
from burstcal.stats.arrays import uniform_keys

Tally = tuple[int, int]
_MOST_TRIES = 2000


def tally_of(sequences: Iterable[str]) -> Tally:
    """Their number and a checksum, whatever their order."""
    keys = (uniform_keys(list(set(sequences)), "queue") * 2**32).astype(np.int64)
    return len(keys), int(keys.sum() % 2**32)


def queues_in(files: Sequence[LabelFile]) -> list[list[str]]:
    """The answered sequences of each queue, in the order of its rows."""
    answered = pl.col("class").is_not_null() & pl.col("sequence").is_not_null()
    answered &= pl.col("origin").is_in(TEACHING)
    return [
        part["sequence"].to_list()
        for file in files
        for part in file.rows.filter(answered).partition_by("round")
    ]


def answers_with(tally: Tally, queues: Sequence[list[str]], among: set[str]) -> set[str] | None:
    """Some whole queues and the first rows of one more, which is how people work through them."""
    if tally[0] in (0, len(among)):
        tries: Iterable[set[str]] = [among if tally[0] else set()]
    else:
        tries = _beginnings([[name for name in each if name in among] for each in queues], tally[0])
    return next((each for each in tries if tally_of(each) == tally), None)


def _beginnings(queues: list[list[str]], size: int) -> Iterator[set[str]]:
    choices = chain.from_iterable(combinations(queues, n) for n in range(len(queues)))
    for whole in islice(choices, _MOST_TRIES):
        before = dict.fromkeys(chain.from_iterable(whole))
        for begun in queues if len(before) < size else ():
            if len(found := before | dict.fromkeys(begun)) >= size:
                yield set(islice(found, size))
