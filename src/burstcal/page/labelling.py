"""What a project and a sheet share: dealing screens, saving their answers, and undoing them."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct

from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.asking.screens import TILES, Dealer, Question, Screen, compose
from burstcal.errors import InputError
from burstcal.fitting.labellers.habits import mixed_up, only_confirms
from burstcal.page.answer_book import AnswerBook, in_words
from burstcal.page.bursts import Facts, ShownBursts
from burstcal.page.number_keys import NumberKeys
from burstcal.page.replies import (
    Count,
    GridSize,
    How,
    PageAnswer,
    Saving,
    checked_classes,
    frame_marks,
)
from burstcal.stored.answer_log import AnswerLog
from burstcal.survey.names import CANNOT_TELL

# The one in front, and enough after it to prepare a grid's pictures behind a few single bursts.
HAND = 5
_MANNERS = {"whole": Manner.GRID, "picked": Manner.PICKED, "final": Manner.FINAL}
_RUSHED = (
    "You have confirmed several grids in a row with no exception, where some were to be expected. "
    "Those answers count for little. Please look at each picture: the next bursts come one at a "
    "time."
)


class Dealing(Struct, forbid_unknown_fields=True):
    size: GridSize = TILES
    passed: list[Count] = []  # the rows of a sheet that were left for later, in that order
    retry: bool = False


class LabellingDesk(ABC):
    bursts: ShownBursts

    def __init__(self, keys: NumberKeys) -> None:
        self._keys, self._dealer = keys, Dealer()
        self._writing, self._dealing = threading.RLock(), threading.Lock()
        self._book: AnswerBook | None = None
        self._undone: dict[str, list[int]] = {}

    @property
    @abstractmethod
    def log(self) -> AnswerLog: ...

    @abstractmethod
    def _read(self, step: int) -> AnswerBook: ...

    @abstractmethod
    def _record(self, replies: dict[int, Reply], manner: Manner, labeller: str) -> int: ...

    @abstractmethod
    def _questions(self, book: AnswerBook) -> list[Question]: ...

    @abstractmethod
    def _classes(self, book: AnswerBook) -> list[str]:
        """Those to offer, the commonest first."""

    @abstractmethod
    def close(self) -> None: ...

    def book(self) -> AnswerBook:
        """With whatever any tab or command has written."""
        with self._writing:
            step, book = self.log.last_step() if self.log.path.exists() else 0, self._book
            if book is None or book.step != step or book.bursts is not self.bursts:
                book = self._book = self._read(step)
            return book

    def state(self, labeller: str) -> Facts:
        book = self.book()
        names = book.looks["labeller"].drop_nulls().unique().sort()
        return {
            **self._keys.choices(self._classes(book)),
            "step": book.digest,
            "answered": len(book.answers),
            "labellers": list(filter(None, names)),
            "last": in_words(book.last_of(labeller)) if labeller else "",
            "pictures": self.bursts.media.tally,
        }

    def screens(self, labeller: str, asked: Dealing) -> Facts:
        with self._dealing:
            book = self.book()
            questions, rushed = self._questions(book), only_confirms(book.looks, labeller)
            screens = self._deal(labeller, questions, asked, grids=not rushed)
        return {
            "screens": [self._screen(book, each) for each in screens],
            "waiting": len(questions),
            "others": 0 if screens else len(questions),
            # Only then does the page ask unprompted, or an abandoned one would keep its screens.
            "ask_again": bool(questions) and not screens,
            "notes": list(_notes(book, labeller, rushed=rushed)),
        }

    def save(self, labeller: str, saving: Saving) -> Facts:
        """One whose burst has been answered since it was shown is left out, and the rest saved."""
        with self._writing:
            book = self.book()
            standing = book.answers_to(each.row for each in saving.answers)
            asks = book.waiting.filter(pl.col("number").is_in([a.row for a in saving.answers]))
            ask_of = {row["number"]: row for row in asks.to_dicts()}
            replies = {
                each.row: self._reply(
                    each, saving.how, standing.get(each.row), ask_of.get(each.row)
                )
                for each in saving.answers
                if each.row in book.bursts
                and _is_in_time(each, saving.how, labeller, standing.get(each.row), ask_of)
            }
            if not replies:
                return {"revisions": {}}
            step = self._record(replies, _manner(saving.how, list(replies.values())), labeller)
            return {"revisions": dict.fromkeys(replies, step)}

    def undo(self, labeller: str) -> Facts:
        with self._writing:
            book = self.book()
            if (rows := book.last_of(labeller)).is_empty():
                return {"answers": {}, "words": ""}
            self.log.undo(rows["step"][0], labeller)
            self._undone[labeller] = rows["number"].to_list()
        answers = {row["number"]: book.said(row) for row in rows.to_dicts()}
        return {"answers": answers, "words": in_words(rows)}

    def release(self, labeller: str) -> None:
        with self._dealing:
            self._dealer.release(labeller)

    def looks_at(self, number: int) -> Facts:
        """A tile, with every look that its burst has had."""
        book = self.book()
        looks = book.looks.filter(number=number).to_dicts()
        standing = book.answers_to([number]).get(number)
        # Otherwise a bare Enter would settle a disagreement by whichever answer came last.
        is_agreed = standing and number not in book.disputed
        return self.tile(number, standing) | {
            "given": book.said(standing) if standing and is_agreed else None,
            "looks": [book.said(each) | {"labeller": each["labeller"]} for each in looks],
            "is_final": bool(standing and standing["manner"] == Manner.FINAL),
        }

    def tile(self, number: int, standing: Facts | None) -> Facts:
        return {
            "row": number,
            "revision": standing["revision"] if standing else 0,
            "place": self.bursts.place(number),
            "count": self.bursts.most_boxes(number),
        }

    def _deal(
        self, labeller: str, questions: list[Question], asked: Dealing, *, grids: bool
    ) -> list[Screen]:
        """What was undone comes first, and what was left for later comes last."""
        of_number = {each.number: each for each in questions}
        undone = self._undone.get(labeller, [])
        undone = self._undone[labeller] = [number for number in undone if number in of_number]
        apart = {*asked.passed, *(n for numbers in self._undone.values() for n in numbers)}
        free = [each for each in questions if each.number not in apart]
        dealt = self._dealer.screens(labeller, free, time.monotonic(), HAND, asked.size, grids)
        again = compose((of_number[n] for n in undone if n not in asked.passed), asked.size, grids)
        later = [Screen(None, (of_number[n],)) for n in asked.passed if n in of_number]
        return [*again, *dealt, *later][:HAND]

    def _screen(self, book: AnswerBook, screen: Screen) -> Facts:
        """It never says which bursts are the random ones, or which have been seen before."""
        tiles = [self.tile(each.number, None) for each in screen.questions]
        if screen.guess is not None:
            for tile, picture in zip(tiles, self._pictures(screen), strict=True):
                tile |= picture | {"name": book.bursts.name_of(screen.guess)}
        guess = tiles[0].get("name")
        return {"tiles": tiles, "grid": guess is not None, "guess": guess, "how": "asked"}

    def _pictures(self, screen: Screen) -> list[Facts]:
        return [
            self.bursts.picture(each.number, [each.image] if each.image else [])
            | {"boxes": [each.box] if each.box else []}
            for each in screen.questions
        ]

    def _reply(
        self, answer: PageAnswer, how: How, standing: Facts | None, ask: Facts | None
    ) -> Reply:
        classes, frames = checked_classes(answer.classes), {}
        # A word that could mean two classes is refused here, before it is in the ledger.
        names = list(map(self.bursts.name_of, classes))
        if how == "final" and names == [CANNOT_TELL]:
            raise InputError("“Cannot tell” settles nothing. Go back to leave it as it is.")
        if answer.marked:
            files = self.bursts.files(answer.row)
            frames = frame_marks(answer, files, self.bursts.media.visible(files))
        about = self.bursts.about(answer.row, hinted=False)
        corrects = None
        if standing and answer.corrects and how != "final":
            # Label shows people their own answer again, which need not be the one that stands.
            corrects = standing["last_look" if how == "asked" else "look"]
        guess = answer.guess or about.get("suggestion") if how in ("asked", "whole") else None
        chance = ask.get("chance") if ask and guess and how == "asked" else None
        return Reply(about["sequence"], classes, frames, answer.counts, corrects, guess, chance)


def _is_in_time(
    answer: PageAnswer, how: How, labeller: str, standing: Facts | None, waiting: dict[int, Facts]
) -> bool:
    if how == "asked" and not answer.corrects:
        # Where another person has answered a burst that seemed abandoned, both answers count.
        return answer.row in waiting or standing is None or standing["last_labeller"] != labeller
    return answer.revision == (standing["revision"] if standing else 0)


def _manner(how: How, replies: Sequence[Reply]) -> Manner:
    if all(each.corrects is not None for each in replies):
        return Manner.PICKED  # a corrected look keeps its own
    if how == "asked":
        return Manner.GRID if any(each.guess for each in replies) else Manner.BLIND
    return _MANNERS[how]


def _notes(book: AnswerBook, labeller: str, *, rushed: bool) -> Iterator[Facts]:
    if rushed:
        yield {"kind": "rushed", "text": _RUSHED}
    if pair := mixed_up(book.looks, labeller):
        text = (
            f"{pair[0].capitalize()} and {pair[1]} are easily taken for each other, and second "
            "looks have differed from yours on a few. Give those two an extra moment."
        )
        yield {"kind": "mixed-up", "text": text}
