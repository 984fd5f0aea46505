"""One sheet being labelled."""

from pathlib import Path

import polars as pl

from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.answers.rounds import Origin
from burstcal.asking.screens import Question
from burstcal.page.answer_book import AnswerBook
from burstcal.page.bursts import Facts, ShownBursts
from burstcal.page.labelling import LabellingDesk
from burstcal.page.media_folder import MediaFolder
from burstcal.page.number_keys import NumberKeys
from burstcal.page.sound import Window, window_of
from burstcal.stored import review_store
from burstcal.stored.answer_log import ANSWERS, AnswerLog
from burstcal.stored.sheet import Sheet
from burstcal.survey.names import SEPARATOR

_KEY = ("sequence", "first_image")


class SheetRows(ShownBursts):
    def __init__(self, sheet: Sheet, folder: Path | None) -> None:
        self.rows, self._classes = sheet.rows, sheet.about.classes
        self.table = sheet.rows.select(
            *_KEY,
            number=pl.int_range(pl.len()),
            site=pl.lit(""),
            start=pl.lit(None, pl.Datetime),
        )
        self.media = MediaFolder(sheet.rows["images"].explode(empty_as_null=False), folder)

    def __contains__(self, number: int) -> bool:
        return 0 <= number < len(self.rows)

    def images(self, number: int) -> pl.Series:
        images: pl.Series = self.rows["images"][number]
        return images

    def window(self, number: int) -> Window | None:
        row = self.rows.row(number, named=True)
        asks = row["question"] and row["first_image"]
        return window_of(row["first_image"], row["seconds"]) if asks else None

    def about(self, number: int, *, hinted: bool) -> Facts:
        """Only a queue has a suggestion: a sample or an audit is labelled blind."""
        row = self.rows.row(number, named=True)
        hint = {"suggestion": row["suggestion"]} if row["origin"] == Origin.QUEUE else {}
        return {"sequence": row["sequence"], "question": row["question"], **hint}

    def is_seen_class(self, word: str) -> bool:
        return word in self._classes or super().is_seen_class(word)


class OpenSheet(LabellingDesk):
    bursts: SheetRows

    def __init__(self, sheet: Sheet, path: Path, folder: Path | None) -> None:
        self._sheet, self._name, self._store = sheet, path.name, review_store.store_path(path)
        super().__init__(NumberKeys(self._store.with_suffix(".json")))
        self.bursts = SheetRows(sheet, folder)
        self.book()  # a store that cannot be used should stop the command, not the page

    @property
    def log(self) -> AnswerLog:
        return review_store.log_of(self._store)

    def state(self, labeller: str) -> Facts:
        own = {"kind": "sheet", "name": self._name, "rows": len(self._sheet.rows)}
        return super().state(labeller) | own

    def close(self) -> None:
        """Nothing runs in the background."""

    def _read(self, step: int) -> AnswerBook:
        steps = pl.DataFrame(schema={"step": int, "at": pl.Datetime, "name": str, "who": str})
        history = ANSWERS.to_frame()
        if step:
            entries = self.log.read()
            steps, history = entries.steps.select(steps.columns), entries.answers
        history = history.with_columns(first_image=pl.col("images").list.first())
        history, looks = (
            rows.drop("number")
            .join(steps, "step", maintain_order="left")
            .join(self.bursts.table.select(*_KEY, "number"), _KEY, nulls_equal=True)
            .sort("id")
            for rows in (history, review_store.looks_in(self._store))
        )
        typed = self._typed().join(looks, "number", "anti")
        looks = pl.concat([looks.clear(), typed, looks], how="diagonal_relaxed")
        waiting = self.bursts.table.select("number").join(looks, "number", "anti").sort("number")
        return AnswerBook(self.bursts, step, history, looks, waiting)

    def _typed(self) -> pl.DataFrame:
        """What stands in the sheet itself, as looks."""
        words = pl.col("class").str.split(SEPARATOR).list.eval(pl.element().str.strip_chars())
        rows = self._sheet.rows.select(
            *("sequence", "images", "origin"),
            number=pl.int_range(pl.len()),
            classes=words.list.filter(pl.element() != ""),
        )
        return rows.filter(pl.col("classes").list.len() > 0).with_columns(
            **{name: pl.lit([], ANSWERS[name]) for name in ("details", "counts")},
            id=0,
            step=0,
            first=0,
            labeller=pl.lit(""),
            manner=pl.lit(Manner.BLIND.value),
        )

    def _record(self, replies: dict[int, Reply], manner: Manner, labeller: str) -> int:
        rows = self._sheet.rows[list(replies)]
        return review_store.record(self._store, rows, list(replies.values()), manner, labeller)

    def _questions(self, book: AnswerBook) -> list[Question]:
        return [Question(number) for number in book.waiting["number"]]

    def _classes(self, book: AnswerBook) -> list[str]:
        # To a question, `no` is an answer and no class.
        asks = self._sheet.rows["question"].count()
        return [*self._sheet.about.classes, *([] if asks else book.named)]
