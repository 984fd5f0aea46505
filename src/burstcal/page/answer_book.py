"""The answers of a project or a sheet as they stood at one moment, in the page's terms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from burstcal.answers.looks import IS_FINAL
from burstcal.fitting.labellers.habits import ANSWER, disagreements
from burstcal.page.bursts import Facts, ShownBursts
from burstcal.survey.names import CANNOT_TELL, EMPTY

_MOST_NAMED = 3


@dataclass(frozen=True)
class AnswerBook:
    """Its tables have the columns of an answer log, with the page's `number` for each burst."""

    bursts: ShownBursts
    step: int  # the log's last
    history: pl.DataFrame  # every row that counts, with the `name` and `who` of its step
    stored_looks: pl.DataFrame  # in the words that were given
    waiting: pl.DataFrame  # the questions with no answer yet, in their order

    @cached_property
    def looks(self) -> pl.DataFrame:
        """With each class under its present name."""
        named = pl.col("details").list.filter(pl.element().struct["present"])
        whole = pl.when(pl.col("classes").list.len() > 0).then("classes")
        words = whole.otherwise(named.list.eval(pl.element().struct["class"]))
        looks = self.stored_looks.with_columns(classes=words)
        given = looks["classes"].explode(empty_as_null=False).unique()
        names = {word: self.bursts.name_of(word) for word in given}
        classes = pl.col("classes").list.eval(pl.element().replace(names))
        classes = classes.list.unique(maintain_order=True)
        found = classes.list.filter(pl.element() != EMPTY)
        return looks.with_columns(
            classes=pl.when(found.list.len() > 0).then(found).otherwise(classes)
        )

    @cached_property
    def answers(self) -> pl.DataFrame:
        """Of each burst the final look, or else the commonest clear one, in the order first given.

        Its `revision` is the step that last changed it.
        """
        rank = (IS_FINAL, ANSWER != CANNOT_TELL, "votes", "id")
        looks = self.looks.with_columns(said=ANSWER).with_columns(
            votes=pl.len().over("number", "said"),
            revision=pl.max("step").over("number"),
            last_labeller=pl.col("labeller").sort_by("id").last().over("number"),
            last_look=pl.col("look").sort_by("step", "id").last().over("number"),
            earliest=pl.min("first").over("number"),
        )
        return looks.sort(*rank).unique("number", keep="last").sort("earliest", "number")

    @cached_property
    def disputed(self) -> pl.Series:
        """The numbers of the bursts whose looks disagree."""
        return disagreements(self.looks.with_columns(sequence="number"))["sequence"].unique()

    @cached_property
    def named(self) -> list[str]:
        """The classes that people have seen."""
        names = self.looks["classes"].explode(empty_as_null=False).unique(maintain_order=True)
        return list(filter(self.bursts.is_seen_class, names))

    @property
    def digest(self) -> str:
        """It changes with the answers, but not with a new batch of questions."""
        return f"{len(self.stored_looks)} {self.stored_looks['id'].sum()}"

    def answers_to(self, numbers: Iterable[int]) -> dict[int, Facts]:
        rows = self.answers.filter(pl.col("number").is_in(list(numbers)))
        return {row["number"]: row for row in rows.to_dicts()}

    def said(self, look: Facts) -> Facts:
        """An `Answer` of the page."""
        name_of, marked = self.bursts.name_of, []
        shows = {each["image"] for each in look["details"] if each["class"] != EMPTY}
        if shows and len(look["classes"]) == 1 and look["number"] in self.bursts:
            files = self.bursts.files(look["number"])
            marked = [at for at, name in enumerate(files) if name in shows]
        counts = {name_of(each["class"]): each["count"] for each in look["counts"]}
        return {"classes": look["classes"], "marked": marked, "counts": counts}

    def last_of(self, labeller: str) -> pl.DataFrame:
        """The rows that they last saved on the page."""
        own = self.history.filter(name="", who=labeller)
        return own.filter(pl.col("step") == pl.max("step"))


def in_words(rows: pl.DataFrame) -> str:
    """Such as `22 deer, 2 empty`."""
    said = Counter(" + ".join(classes) or "no answer" for classes in rows["classes"].to_list())
    if len(rows) == 1:
        return next(iter(said))
    words = [f"{count} {name}" for name, count in said.most_common(_MOST_NAMED)]
    return ", ".join([*words, "…"] if len(said) > _MOST_NAMED else words)
