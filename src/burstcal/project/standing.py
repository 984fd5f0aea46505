"""What the ledger says now: the answer that stands for each sequence, and what is still out."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import polars as pl

from burstcal.answers.rounds import NOT_REACHED, Origin
from burstcal.asking.fixed_order import RandomSample, random_sample
from burstcal.project.folder import Project
from burstcal.stored.ledger_file import Books

PRECEDENCE = pl.col("origin").cast(pl.Enum(Origin)).to_physical()
_BLIND = [Origin.SAMPLE.value, Origin.AUDIT.value, Origin.AIMED.value]
_TAKES_BACK = (pl.col("classes").list.len() + pl.col("details").list.len()) == 0
_PROVENANCE = ("origin", "weight", "round", "design", "order")


@dataclass(frozen=True)
class Standing:
    """In its tables, `now` is the sequence's id in the survey, or null if it is no longer there."""

    project: Project
    books: Books

    @cached_property
    def history(self) -> pl.DataFrame:
        """The answers, oldest first, with the `name` of its source, `who` and `at`."""
        return self._completed(self.books.answers).sort("id")

    @cached_property
    def taken_back(self) -> pl.DataFrame:
        """In the same shape, the answers of files that were taken back."""
        return self._completed(self.books.taken_back)

    @cached_property
    def answers(self) -> pl.DataFrame:
        """The latest answer of each sequence, with the origin that takes precedence.

        A partial label does not replace a whole one. `first` is the id of the earliest.
        """
        taken_back = pl.col("id").filter(_TAKES_BACK).max().over("number").fill_null(0)
        rows = self.history.filter(pl.col("id") > taken_back)
        rows = rows.filter(pl.col("whole") | ~pl.col("whole").any().over("number"))
        latest = pl.exclude("number", *_PROVENANCE).last()
        return (
            rows.group_by("number")
            .agg(
                latest,
                pl.col(_PROVENANCE).sort_by(PRECEDENCE, "id").first(),
                first=pl.min("id"),
                first_step=pl.min("step"),
                blind=(pl.col("whole") & pl.col("origin").is_in(_BLIND)).any(),
            )
            .sort("first")
        )

    @cached_property
    def asked(self) -> pl.DataFrame:
        """The last time that each sequence was asked for, with the `kind` and `name` of its batch.

        It is `waiting` until it has a blind answer, and `out` while that may still come.
        """
        rows = self._completed(self.books.asked).sort("step", "place")
        rows = rows.with_columns(called=pl.col("at_random").any().over("number"))
        rows = rows.filter(pl.col("number").is_last_distinct(), pl.col("now").is_not_null())
        waiting = ~pl.col("number").is_in(self.answers.filter("blind")["number"].implode())
        since = datetime.now(UTC) - timedelta(days=self.project.settings.own.sheet_days)
        return rows.with_columns(waiting=waiting, out=waiting & (pl.col("at") > since))

    @cached_property
    def order(self) -> pl.DataFrame:
        """As `sampling/fixed_order.py` takes it."""
        weight = pl.when(origin=Origin.SAMPLE.value).then("weight")
        answers = self.answers.select("number", "blind", weight=weight)
        return (
            self.project.register.filter("usable")
            .join(answers, "number", how="left", maintain_order="left")
            .join(self.asked["number", "called", "out"], "number", "left", maintain_order="left")
            .with_columns(pl.col("blind", "called", "out").fill_null(False))
        )

    @cached_property
    def sample(self) -> RandomSample:
        return random_sample(self.order)

    @cached_property
    def passed_over(self) -> pl.DataFrame:
        """Rows of the random order that were left blank between answered ones."""
        waiting = pl.col("waiting")
        rows = self.asked.with_columns(run=waiting.rle_id().over("step"))
        is_gap = (pl.col("run") < pl.col("run").max().over("step")) & waiting
        return rows.filter(is_gap, pl.len().over("step", "run") < NOT_REACHED, "called")

    def _completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        register = self.project.register.filter(pl.col("number").is_in(rows["number"].implode()))
        rows = rows.join(register.select("number", now="sequence"), "number", how="left")
        return rows.join(self.books.steps.drop("facts"), "step")


def standing_of(project: Project) -> Standing:
    return Standing(project, project.ledger.read())
