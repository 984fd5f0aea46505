"""One sheet being labelled: its rows, their files, and the answers so far."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl
from msgspec import Meta

from burstcal.errors import InputError
from burstcal.formats.image_folder import find_files
from burstcal.formats.stored import review_store
from burstcal.formats.stored.review_store import Answer
from burstcal.formats.stored.sheet import Sheet
from burstcal.labelling.media import kind_of
from burstcal.labels.rounds import Origin
from burstcal.survey.names import CANNOT_TELL, EMPTY, SEPARATOR, name_key
from burstcal.survey.paths import file_of

Name = Annotated[str, Meta(min_length=1, max_length=200)]


class Reply(msgspec.Struct, forbid_unknown_fields=True):
    """What the page sends. No classes take an answer back."""

    classes: Annotated[list[Name], Meta(max_length=100)]
    revision: Annotated[int, Meta(ge=0, lt=2**31)]
    marked: list[int] = []  # the frames that show the animal


class OpenSheet:
    def __init__(self, sheet: Sheet, path: Path, folder: Path | None, command: str) -> None:
        self._rows, self._classes, self._command = sheet.rows, sheet.about.classes, command
        self._name, self._store = path.name, review_store.store_path(path)
        self._folder = folder.resolve() if folder else None
        names = sheet.rows["images"].explode(empty_as_null=False).drop_nulls().unique()
        files = names.to_frame("image").select(file_of(pl.col("image"))).to_series().unique()
        found = find_files(files, folder) if folder else files.clear(len(files))
        self._files = dict(zip(files, found, strict=True))
        self.n_files, self.n_found = len(files), found.count()
        self.overview()  # a store that cannot be used should stop the command, not the page

    def __len__(self) -> int:
        return len(self._rows)

    def overview(self) -> dict[str, Any]:
        answers = review_store.read_answers(self._store)
        rows = self._rows.select("sequence", "first_image", "class").iter_rows(named=True)
        given = [self._standing(row, answers).classes for row in rows]
        known: dict[str, str] = {}
        for name in (*self._classes, *sorted(set(chain.from_iterable(given)))):
            known.setdefault(name_key(name), name)
        return {
            "name": self._name,
            "answered": [bool(classes) for classes in given],
            "classes": [name for key, name in known.items() if key not in (EMPTY, CANNOT_TELL)],
            "files": self.n_files,
            "found": self.n_found,
            "command": self._command,
        }

    def row(self, index: int) -> dict[str, Any]:
        """A sample or an audit is labelled blind, so its rows carry no hint."""
        row = self._rows.row(index, named=True)
        answer = self._standing(row, review_store.read_answers(self._store, row["sequence"]))
        files = self._files_of(index)
        frames = [
            {"name": name, "kind": kind_of(name), "found": self._files[name] is not None}
            for name in files
        ]
        marked = [at for at, name in enumerate(files) if answer.frames.get(name)]
        hint = {"suggestion": row["suggestion"]} if row["origin"] == Origin.QUEUE else {}
        return {
            "sequence": row["sequence"],
            "frames": frames,
            "classes": answer.classes,
            "marked": marked,
            "revision": answer.revision,
            **hint,
        }

    def save(self, index: int, reply: Reply) -> bool:
        """False where another tab has answered in the meantime."""
        row, files = self._rows.row(index, named=True), self._files_of(index)
        parts = (part.strip() for name in reply.classes for part in name.split(SEPARATOR))
        classes = list({name_key(part): part for part in parts if part}.values())
        alone = {EMPTY, CANNOT_TELL} & set(map(name_key, classes))
        if (alone and len(classes) > 1) or not all(map(str.isprintable, classes)):
            raise InputError(
                "`empty` and `cannot tell` stand alone, and a class is one line of text."
            )
        if not all(0 <= at < len(files) for at in reply.marked):
            raise InputError("A marked frame is not one of this sequence.")
        frames = {}
        if reply.marked and classes and not alone:
            # An unmarked frame counts as empty only if it could have been seen.
            frames = {
                name: at in reply.marked
                for at, name in enumerate(files)
                if self._files[name] and kind_of(name) == "image"
            }
        answer = Answer(classes, frames, reply.revision)
        return review_store.save_answer(self._store, row, answer)

    def file(self, index: int, frame: int) -> Path | None:
        """A listed file, if it really lies inside the folder."""
        files = self._files_of(index)
        found = self._files[files[frame]] if frame < len(files) else None
        if found is None or self._folder is None:
            return None
        path = (self._folder / found).resolve()
        return path if path.is_relative_to(self._folder) and path.is_file() else None

    def _files_of(self, index: int) -> list[str]:
        """The frames of a video, and the windows of a recording, are one file."""
        images: pl.DataFrame = self._rows["images"][index].to_frame("image")
        return (
            images.select(file_of(pl.col("image")).unique(maintain_order=True))
            .to_series()
            .to_list()
        )

    @staticmethod
    def _standing(row: dict[str, Any], answers: dict[tuple[str, str], Answer]) -> Answer:
        typed = [part.strip() for part in (row["class"] or "").split(SEPARATOR) if part.strip()]
        return answers.get((row["sequence"], row["first_image"] or ""), Answer(typed, {}, 0))
