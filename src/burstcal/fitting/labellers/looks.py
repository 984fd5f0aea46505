"""The ledger's looks as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.fitting.labellers.habits import ANSWER, rushed
from burstcal.stats.arrays import Flags, Integers, sum_by
from burstcal.survey.names import EMPTY

NO_GUESS, GUESS_EMPTY = -2, -1
# A sequence's sets of classes are held as the bits of one integer. With more, the ledger's view
# stands.
MOST_NAMED = 50


@dataclass(frozen=True)
class Looks:
    """The looks that say clearly what a sequence holds, by sequence and then in order of time.

    Of a sequence's final looks only the last is kept, and it comes last.
    """

    sequences: pl.Series
    names: tuple[str, ...]  # of the classes
    people: tuple[str, ...]
    row: Integers  # for each look, of `sequences`
    person: Integers
    answer: Flags  # look by class
    guess: Integers  # the class that a grid asked about, GUESS_EMPTY or NO_GUESS
    as_guessed: Flags
    rushed: Flags
    picked: Flags  # chosen by someone who had seen it, so it says nothing of how often they err
    final: Flags
    tries: Integers  # for each sequence, its looks, with those that were not clear
    since: Integers  # and how many looks, at any sequence, were given after its last

    @classmethod
    def of(
        cls, looks: pl.DataFrame, sequences: Sequence[str] | pl.Series, names: Sequence[str]
    ) -> "Looks":
        ids = pl.Series("sequence", sequences, dtype=pl.String)
        columns = {name: column for column, name in enumerate(names)}
        looks = looks.with_columns(since=pl.int_range(pl.len()).reverse())
        rows = _clear(looks, ids, names)
        tried = looks.group_by("sequence").agg(pl.min("since"), tries=pl.len().cast(pl.Int64))
        tried = ids.to_frame().join(tried, "sequence", "left", maintain_order="left").fill_null(0)
        people = tuple(rows.filter(~pl.col("final"))["labeller"].unique().sort())
        found = rows.select("classes").with_row_index().explode("classes", empty_as_null=False)
        answer = np.zeros((len(rows), len(names)), dtype=bool)
        answer[found["index"].to_numpy(), _numbered(found["classes"], columns, 0)] = True
        return cls(
            ids,
            tuple(names),
            people,
            row=rows["row"].to_numpy().astype(np.int64),
            person=_numbered(rows["labeller"], {name: k for k, name in enumerate(people)}, 0),
            answer=answer,
            guess=_numbered(rows["guess"], columns | {EMPTY: GUESS_EMPTY}, NO_GUESS),
            as_guessed=rows.select(pl.col("guess") == ANSWER)["guess"].fill_null(False).to_numpy(),
            rushed=rows["rushed"].to_numpy(),
            picked=(rows["manner"] == Manner.PICKED.value).to_numpy(),
            final=rows["final"].to_numpy(),
            tries=tried["tries"].to_numpy(),
            since=tried["since"].to_numpy(),
        )

    @cached_property
    def count(self) -> Integers:
        """Of each sequence's looks."""
        return np.bincount(self.row, minlength=len(self.sequences))

    @cached_property
    def open_to_doubt(self) -> Flags:
        """The sequences that a person answered, and that nobody settled for good."""
        settled = sum_by(self.row, self.final, len(self.sequences)) > 0
        return np.asarray((self.count > 0) & ~settled)

    @property
    def fallible(self) -> bool:
        return bool(self.open_to_doubt.any())

    @cached_property
    def is_repeat(self) -> Flags:
        return np.asarray(np.diff(self.row, prepend=-1) == 0)

    @cached_property
    def votes(self) -> Integers:
        """Sequence by class: the looks that name it, and were not rushed."""
        return self._naming(self.answer & ~self.rushed[:, None])

    @cached_property
    def named(self) -> Flags:
        return self._naming(self.answer) > 0

    def _naming(self, answer: Flags) -> Integers:
        look, column = np.nonzero(answer)
        votes = np.zeros((len(self.sequences), len(self.names)), dtype=np.int64)
        np.add.at(votes, (self.row[look], column), 1)
        return votes


def _clear(looks: pl.DataFrame, ids: pl.Series, names: Sequence[str]) -> pl.DataFrame:
    classes, final = pl.col("classes"), pl.col("final")
    rows = looks.with_columns(
        classes.list.filter(pl.element() != EMPTY),
        pl.col("labeller").fill_null(""),
        guess=pl.when(manner=Manner.GRID.value).then(pl.col("guess").cast(pl.String)),
        rushed=rushed(looks),
        final=IS_FINAL,
    )
    # A sequence that only another tool labelled says nothing about anyone.
    rows = rows.filter((~final).any().over("sequence"))
    rows = rows.filter(~final | (pl.col("since") == pl.col("since").min().over("sequence", final)))
    is_clear = classes.list.eval(pl.element().is_in(list(names))).list.all()
    rows = rows.filter(is_clear, ~(final & ~is_clear).any().over("sequence"))
    rows = rows.filter(classes.list.len().sum().over("sequence") <= MOST_NAMED)
    rows = rows.join(ids.to_frame().with_row_index("row"), "sequence")
    return rows.sort("row", "final", -pl.col("since"))


def _numbered(values: pl.Series, numbers: dict[str, int], otherwise: int) -> Integers:
    return np.array([numbers.get(each, otherwise) for each in values], dtype=np.int64)
