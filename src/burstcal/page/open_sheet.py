"""One sheet being labelled: its rows, their files, and the answers so far."""

from itertools import chain
from pathlib import Path
from typing import Any

from burstcal.answers.rounds import Origin
from burstcal.page.media_folder import MediaFolder, files_of
from burstcal.page.preferences import Preferences
from burstcal.page.replies import Reply, checked_classes, frame_marks
from burstcal.page.sound import Window, window_of
from burstcal.stored import review_store
from burstcal.stored.review_store import Answer
from burstcal.stored.sheet import Sheet
from burstcal.survey.names import SEPARATOR


class OpenSheet:
    def __init__(self, sheet: Sheet, path: Path, folder: Path | None, command: str) -> None:
        self._rows, self._classes, self._command = sheet.rows, sheet.about.classes, command
        self._name, self._store = path.name, review_store.store_path(path)
        self._preferences = Preferences(self._store.with_suffix(".json"))
        self.media = MediaFolder(sheet.rows["images"].explode(empty_as_null=False), folder)
        self.overview()  # a store that cannot be used should stop the command, not the page

    def __contains__(self, index: int) -> bool:
        return index < len(self._rows)

    def overview(self) -> dict[str, Any]:
        answers = review_store.read_answers(self._store)
        rows = self._rows.select("sequence", "first_image", "class").iter_rows(named=True)
        given = [self._standing(row, answers).classes for row in rows]
        # To a question, `no` is an answer and no class.
        named = [] if self._rows["question"].count() else given
        files, found = self.media.counts()
        return {
            "name": self._name,
            "answered": [bool(classes) for classes in given],
            **self._preferences.choices(chain(self._classes, *named)),
            "files": files,
            "found": found,
            "command": self._command,
        }

    def row(self, index: int, *, hinted: bool = False) -> dict[str, Any]:
        """A sample or an audit is labelled blind, so its rows carry no hint."""
        row, files = self._rows.row(index, named=True), self.files(index)
        answer = self._standing(row, review_store.read_answers(self._store, row["sequence"]))
        hint = {"suggestion": row["suggestion"]} if row["origin"] == Origin.QUEUE else {}
        window = {"window": True} if self.window(index) else {}
        return {
            "sequence": row["sequence"],
            "frames": [each | window for each in self.media.frames(files)],
            "question": row["question"],
            "classes": answer.classes,
            "marked": [at for at, name in enumerate(files) if answer.frames.get(name)],
            "revision": answer.revision,
            **hint,
        }

    def save(self, index: int, reply: Reply, *, hinted: bool = False) -> bool:
        """False where another tab has answered in the meantime."""
        files = self.files(index)
        marks = frame_marks(reply, files, self.media.visible(files) if reply.marked else [])
        answer = Answer(checked_classes(reply.classes), marks, reply.revision)
        return review_store.save_answer(self._store, self._rows.row(index, named=True), answer)

    def files(self, index: int) -> list[str]:
        return files_of(self._rows["images"][index])

    def window(self, index: int) -> Window | None:
        """The part of a recording that a row asks about."""
        row = self._rows.row(index, named=True)
        asks = row["question"] and row["first_image"]
        return window_of(row["first_image"], row["seconds"]) if asks else None

    @staticmethod
    def _standing(row: dict[str, Any], answers: dict[tuple[str, str], Answer]) -> Answer:
        typed = [part.strip() for part in (row["class"] or "").split(SEPARATOR) if part.strip()]
        return answers.get((row["sequence"], row["first_image"] or ""), Answer(typed, {}, 0))
