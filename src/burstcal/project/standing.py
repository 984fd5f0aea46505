"""What the ledger says now: the answer that stands for each sequence, and what is still out."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import polars as pl

from burstcal.answers.looks import IS_FINAL
from burstcal.answers.rounds import NOT_REACHED, Origin
from burstcal.asking.fixed_order import RandomSample, random_sample
from burstcal.project.carrying import carried_over
from burstcal.project.folder import Project
from burstcal.stored.ledger_file import Books
from burstcal.stored.logged_looks import PRECEDENCE, PROVENANCE, standing_looks

_IS_FINAL_OR_LATEST = (IS_FINAL & pl.col("whole"), "first")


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
    def looks(self) -> pl.DataFrame:
        """Every look that stands, as `standing_looks` gives them."""
        return standing_looks(self.history, "number")

    @cached_property
    def answers(self) -> pl.DataFrame:
        """Each sequence's final or else latest look, with the origin that takes precedence.

        `first` is the id of its earliest answer, and it is `blind` if any look was.
        """
        earliest = ("first", "first_step")
        return (
            self.looks.sort(*_IS_FINAL_OR_LATEST)
            .group_by("number")
            .agg(
                pl.exclude("number", "blind", *PROVENANCE, *earliest).last(),
                pl.col(PROVENANCE).sort_by(PRECEDENCE, "first").first(),
                pl.col(earliest).min(),
                pl.any("blind"),
            )
            .sort("first")
        )

    @cached_property
    def asked(self) -> pl.DataFrame:
        """The last time that each sequence was asked for, with the `kind` and `name` of its batch.

        It is `waiting` until it has an answer, which the random order needs blind and a second look
        needs new. It is `out` while that may still come.
        """
        rows = self._completed(self.books.asked).sort("step", "place")
        rows = rows.with_columns(called=pl.col("at_random").any().over("number"))
        rows = rows.filter(pl.col("number").is_last_distinct(), pl.col("now").is_not_null())
        given = self.looks.group_by("number").agg(pl.max("served"), pl.any("blind"))
        served = pl.col("served").fill_null(0) > pl.when("again").then("step").otherwise(0)
        waiting = ~pl.when("at_random").then(pl.col("blind").fill_null(False)).otherwise(served)
        days = (datetime.now(UTC) - pl.col("at")).dt.total_seconds() / 86_400
        rows = rows.join(given, "number", "left", maintain_order="left")
        rows = rows.with_columns(
            waiting=waiting, out=waiting & (days < self.project.settings.own.sheet_days)
        )
        return rows.drop("served", "blind")

    @cached_property
    def carried(self) -> pl.DataFrame:
        return carried_over(self.answers, self.project.survey)

    @cached_property
    def order(self) -> pl.DataFrame:
        """As `asking/fixed_order.py` takes it."""
        covered = self.carried.filter("covered")["sequence"]
        weight = pl.when(origin=Origin.SAMPLE.value).then("weight")
        answers = self.answers.select("number", "blind", weight=weight)
        return (
            self.project.register.filter("usable")
            .join(answers, "number", how="left", maintain_order="left")
            .join(self.asked["number", "called", "out"], "number", "left", maintain_order="left")
            .with_columns(pl.col("blind", "called", "out").fill_null(False))
            .with_columns(pl.col("blind") | pl.col("sequence").is_in(covered.implode()))
        )

    @cached_property
    def sample(self) -> RandomSample:
        return random_sample(self.order)

    @cached_property
    def passed_over(self) -> pl.DataFrame:
        """Rows of the random order that were left blank between answered ones."""
        waiting = pl.col("waiting")
        # The page serves aimed questions out of turn, in grids. A sheet is worked from the top.
        rows = self.asked.filter(pl.col("at_random") | (pl.col("kind") != "page"))
        rows = rows.with_columns(run=waiting.rle_id().over("step"))
        is_gap = (pl.col("run") < pl.col("run").max().over("step")) & waiting
        is_called = pl.col("called") & ~pl.col("again") | pl.col("at_random")
        return rows.filter(is_gap, pl.len().over("step", "run") < NOT_REACHED, is_called)

    def _completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        register = self.project.register.filter(pl.col("number").is_in(rows["number"].implode()))
        rows = rows.join(register.select("number", now="sequence"), "number", how="left")
        return rows.join(self.books.steps.drop("facts"), "step")


def standing_of(project: Project) -> Standing:
    return Standing(project, project.ledger.books())
