"""The files that a sheet or a survey lists, as they lie in the user's folder."""

import os
import threading
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.page import video
from burstcal.page.media import kind_of, plays_in_a_browser
from burstcal.reading.image_folder import find_files
from burstcal.survey.paths import file_of

# A runaway trigger takes thousands of photographs. The page notices a later one when it fails.
_LOOKED_FOR = 40
_SAMPLED = 200


class MediaFolder:
    """It is searched only once a file is not where its name says, since a million take a while."""

    def __init__(self, images: pl.Series, folder: Path | None) -> None:
        self._folder = folder.resolve() if folder and folder.is_dir() else None
        self._images, self._lock = images.drop_nulls(), threading.Lock()
        self._matches: pl.DataFrame | None = None

    @cached_property
    def tally(self) -> dict[str, int] | None:
        """The files that are `listed` and `found`. None where a sample of them are all there."""
        some = self._images.gather_every(1 + len(self._images) // _SAMPLED)
        if all(map(self.path, files_of(some))):
            return None
        matches = self._searched()
        return {"listed": len(matches), "found": matches["found"].count()}

    def path(self, file: str) -> Path | None:
        """Of a listed file, if it really lies inside the folder."""
        if path := self._inside(file):
            return path
        listed, found = self._searched()
        at = listed.search_sorted(file)
        return self._inside(found[at]) if at < len(listed) and listed[at] == file else None

    def kind(self, file: str) -> str:
        """BirdNET may name a recording without its ending, which only its file then has."""
        return kind_of((self.path(file) or Path(file)).name)

    def frames(self, files: list[str]) -> list[dict[str, Any]]:
        """What the page needs to know of each file."""
        frames = []
        for at, name in enumerate(files):
            if at >= _LOOKED_FOR and name.lower().endswith((".jpg", ".jpeg")):
                frames.append({"name": name, "kind": "image", "found": True})
                continue
            path = self.path(name)
            kind = kind_of(path.name if path else name)
            frames.append({"name": name, "kind": kind, "found": path is not None})
            if path and kind == "video":
                frames[-1] |= {
                    "plays": plays_in_a_browser(path.name),
                    "stills": video.stills_of(path),
                }
        return frames

    def visible(self, files: list[str]) -> list[str]:
        return [
            name for name in files if (path := self.path(name)) and kind_of(path.name) == "image"
        ]

    def _inside(self, name: str | None) -> Path | None:
        if name is None or self._folder is None:
            return None
        # By its spelling first, so that no other drive or network share is ever touched.
        path = Path(os.path.normpath(self._folder / name))
        if not (path.is_relative_to(self._folder) and os.path.isfile(path)):  # noqa: PTH113
            return None
        path = path.resolve()
        return path if path.is_relative_to(self._folder) else None

    def _searched(self) -> pl.DataFrame:
        with self._lock:
            if self._matches is None:
                listed = _files(self._images).sort()
                found = listed.clear(len(listed))
                if self._folder:
                    found = find_files(listed, self._folder)
                self._matches = pl.DataFrame({"listed": listed, "found": found})
            return self._matches


def files_of(images: pl.Series) -> list[str]:
    """The frames of a video, and the windows of a recording, are one file."""
    return _files(images).to_list()


def _files(images: pl.Series) -> pl.Series:
    files = images.to_frame("image").select(file_of(pl.col("image")))
    return files.to_series().unique(maintain_order=True)
