"""The answers that stand in a project, kept in memory so that a key never waits for a reading."""

import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from burstcal.answers.rounds import Origin
from burstcal.page.survey_index import SurveyIndex
from burstcal.project.answering import Reply, record
from burstcal.project.headway import LATEST
from burstcal.project.standing import Standing, standing_of
from burstcal.survey.names import EMPTY


@dataclass(frozen=True)
class Given:
    classes: list[str]  # none where there is no answer
    frames: Mapping[str, bool]
    blind: bool = False  # it was given without a hint, so it may count as random

    def marked(self, files: list[str]) -> list[int]:
        return [at for at, name in enumerate(files) if self.frames.get(name)]


NOTHING = Given([], {})


class AnswerBook:
    def __init__(self, index: SurveyIndex) -> None:
        self._index, self._lock = index, threading.RLock()
        self._replaced: dict[int, list[Given]] = defaultdict(list)
        self.read()

    def read(self) -> Standing:
        with self._lock:
            standing = standing_of(self._index.project)
            rows = standing.answers.drop_nulls("now").iter_rows(named=True)
            self._given = {row["number"]: self._from(row) for row in rows}
            self._revisions = Counter(standing.books.answers["number"])
            return standing

    def catch_up(self) -> None:
        """With what another command, or a second launch, has written."""
        with self._lock:
            if self._index.project.ledger.n_answers() != self._revisions.total():
                self.read()

    def all(self) -> dict[int, Given]:
        """In the order in which they were first answered."""
        with self._lock:
            return dict(self._given)

    def given(self, number: int) -> Given:
        return self._given.get(number, NOTHING)

    def revision(self, number: int) -> int:
        return self._revisions[number]

    def save(self, answers: Mapping[int, Given], revisions: Mapping[int, int], who: str) -> bool:
        """All or none. False where another answer has come in between."""
        with self._lock:
            self.catch_up()
            if any(self.revision(number) != seen for number, seen in revisions.items()):
                return False
            before = {number: self.given(number) for number in answers}
            self._write(answers, who)
            for number, given in before.items():
                self._replaced[number].append(given)
            return True

    def undo(self, revisions: Mapping[int, int], who: str) -> bool:
        with self._lock:
            self.catch_up()
            if any(self.revision(n) != r or not self._replaced[n] for n, r in revisions.items()):
                return False
            earlier = {number: self._replaced[number][-1] for number in revisions}
            # Only by taking it back does a blind answer stop counting as one.
            gone = [n for n, old in earlier.items() if self.given(n).blind and not old.blind]
            self._write({n: NOTHING for n in gone if earlier[n].classes}, who)
            self._write(earlier, who)
            for number in earlier:
                self._replaced[number].pop()
            return True

    def gains(self) -> dict[str, int]:
        """As `headway_of` counts them, but at once."""
        given, first = self.all(), dict[tuple[str, str], int]()
        sites = self._index.sites(list(given))
        for place, (answer, site) in enumerate(zip(given.values(), sites, strict=True)):
            for name in filter(self._index.is_a_species, answer.classes):
                first.setdefault((site, name), place)
        earlier = [name for (_, name), place in first.items() if place < len(given) - LATEST]
        species = len({name for _, name in first})
        return {
            "answers": len(given),
            "species": species,
            "entries": len(first),
            "latest": min(LATEST, len(given)),
            "new_species": species - len(set(earlier)),
            "new_entries": len(first) - len(earlier),
        }

    def _write(self, answers: Mapping[int, Given], who: str) -> None:
        index = self._index
        # A word that could mean two classes is refused here, before it is in the ledger.
        named = {n: self._named(each.classes) for n, each in answers.items()}
        for blind in {each.blind for each in answers.values()}:
            part = {n: each for n, each in answers.items() if each.blind == blind}
            replies = [Reply(index.sequence(n), a.classes, a.frames) for n, a in part.items()]
            images = [index.images(number) for number in part]
            known = pl.DataFrame({"number": list(part), "images": images})
            record(index.project, replies, Origin.AIMED if blind else Origin.CHOSEN, who, known)
            for number, each in part.items():
                self._revisions[number] += 1
                self._given[number] = Given(
                    named[number], each.frames, blind or self.given(number).blind
                )
                if not each.classes:
                    del self._given[number]

    def _from(self, row: dict[str, Any]) -> Given:
        seen = [each for each in row["details"] if each["present"]]
        names = self._named(row["classes"] or [each["class"] for each in seen])
        frames = {each["image"]: each["class"] != EMPTY for each in seen if each["image"]}
        found = [name for name in names if name != EMPTY]
        return Given(found or names, frames if len(found) == 1 else {}, row["blind"])

    def _named(self, words: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(map(self._index.name_of, words)))
