"""A large JSON file of scores as many small ones, each with a run of its entries.

A cut is guessed from the text around it, and proved when the piece before it is decoded: the first
piece begins at a true entry, and one that does can only decode if it also ends at one.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec import Raw

from burstcal.errors import InputError
from burstcal.reading.outline import outline
from burstcal.tabular.documents import Run
from burstcal.tabular.source import Source
from burstcal.workers import pool

PIECE_BYTES = 16 * 2**20
# What comes before the entries, or after them, is looked for within this many bytes.
_WIDEST_WINDOW = 2**23
_OPENING = re.compile(r'"(?:images|predictions)"\s*:\s*\[\s*(?=\{)')
_BETWEEN = re.compile(r"\}\s*,\s*(?=\{)")
_NEXT = re.compile(r"\s*,\s*")
_OUTCOMES = {"detections", "classifications", "failure", "failures"}
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Piece:
    path: Path
    start: int
    end: int
    head: int  # where the file's first entry starts
    tail: int  # where its last one ends

    def read(self) -> bytes:
        """As a file of its own."""
        head, entries, tail = self._parts()
        return b"".join([head, entries[1:-1], tail])

    def quick_source(self) -> Source:
        """With its entries as one `Run`, which may raise `BrokenRunError`."""
        head, entries, tail = self._parts()
        source = Source(head + tail, name=str(self.path))
        parts = outline(source)
        setattr(parts, "images" if parts.images == [] else "predictions", Run([Raw(entries)]))
        return source

    def _parts(self) -> tuple[bytes, memoryview, bytes]:
        """The entries are in brackets."""
        entries = np.empty(self.end - self.start + 2, np.uint8).data  # not filled with zeros first
        try:
            with self.path.open("rb") as file:
                file.seek(self.start - 1)
                file.readinto(entries)
                entries[0], entries[-1] = b"[]"
                return _bytes_at(file, 0, self.head), entries, _bytes_at(file, self.tail, -1)
        except OSError as error:
            raise InputError(f"{self.path} cannot be read ({error}). Copy it again.") from error


def in_pieces(source: Source) -> Iterator[Source]:
    """The source itself if it is small."""
    pieces = pieces_of(source.path)
    return (Source(each.read(), name=source.name) for each in pieces) if pieces else iter([source])


def pieces_of(given: object) -> list[Piece]:
    """There are none where the input is small or of another kind. They depend on the file alone."""
    if not isinstance(given, Path):
        return []
    with suppress(OSError):
        if (size := given.stat().st_size) >= pool.LARGE_FROM_BYTES:
            with given.open("rb") as file:
                return _cut(given, file, size)
    return []


def _cut(path: Path, file: BinaryIO, size: int) -> list[Piece]:
    start = _text_at(file, 0, _WIDEST_WINDOW)
    opening = _OPENING.search(start) if start.lstrip("\xef\xbb\xbf \t\r\n")[:1] == "{" else None
    if opening is None or _entry_end(start, opening.end()) is None:
        return []
    tail = _last_end(file, size)
    if tail is None:
        return []
    near = (_gap_after(file, at) for at in range(opening.end() + PIECE_BYTES, tail, PIECE_BYTES))
    gaps = sorted({gap for gap in near if gap and gap[1] < tail})
    return [
        Piece(path, before[1], after[0], opening.end(), tail)
        for before, after in pairwise([(0, opening.end()), *gaps, (tail, size)])
    ]


def _gap_after(file: BinaryIO, at: int) -> tuple[int, int] | None:
    """Where the first entry to end after `at` does so, and where the next one starts."""
    for width in (2**16, _WIDEST_WINDOW):
        text = _text_at(file, at, width)
        for gap in _BETWEEN.finditer(text):
            if _entry_end(text, gap.end()):
                return at + gap.start() + 1, at + gap.end()
    return None


def _last_end(file: BinaryIO, size: int) -> int | None:
    for width in (2**16, 2**20, _WIDEST_WINDOW):
        if gap := _gap_after(file, max(0, size - width)):
            text, at = _text_at(file, gap[1], -1), 0
            while (end := _entry_end(text, at)) and (comma := _NEXT.match(text, end)):
                at = comma.end()
            return end and gap[1] + end
    return None


def _entry_end(text: str, start: int) -> int | None:
    """Where the object that begins at `start` ends, if it is the entry of one image."""
    try:
        entry, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    keys = entry.keys() if isinstance(entry, dict) else set()
    return end if keys & {"file", "filepath"} and keys & _OUTCOMES else None


def _bytes_at(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)


def _text_at(file: BinaryIO, start: int, count: int) -> str:
    """One character for each byte, so that positions agree."""
    return _bytes_at(file, start, count).decode("latin-1")
