"""The files that a sheet or a survey lists, as they lie in the user's folder."""

from pathlib import Path
from typing import Any

import polars as pl

from burstcal.formats.image_folder import find_files
from burstcal.labelling import video
from burstcal.labelling.media import kind_of, plays_in_a_browser
from burstcal.survey.paths import file_of


class MediaFolder:
    def __init__(self, images: pl.Series, folder: Path | None) -> None:
        self._folder = folder.resolve() if folder and folder.is_dir() else None
        self._listed = _files(images.drop_nulls()).sort()
        self._found = self._listed.clear(len(self._listed))
        if self._folder:
            self._found = find_files(self._listed, self._folder)
        self.n_files, self.n_found = len(self._listed), self._found.count()

    def path(self, file: str) -> Path | None:
        """Of a listed file, if it really lies inside the folder."""
        at = self._listed.search_sorted(file)
        listed = at < len(self._listed) and self._listed[at] == file
        if not listed or self._folder is None or (found := self._found[at]) is None:
            return None
        path: Path = (self._folder / found).resolve()
        return path if path.is_relative_to(self._folder) and path.is_file() else None

    def frames(self, files: list[str]) -> list[dict[str, Any]]:
        """What the page needs to know of each file."""
        frames = []
        for name in files:
            path, kind = self.path(name), kind_of(name)
            frames.append({"name": name, "kind": kind, "found": path is not None})
            if path and kind == "video":
                frames[-1] |= {"plays": plays_in_a_browser(name), "stills": video.stills_of(path)}
        return frames

    def visible(self, files: list[str]) -> list[str]:
        return [name for name in files if kind_of(name) == "image" and self.path(name)]


def files_of(images: pl.Series) -> list[str]:
    """The frames of a video, and the windows of a recording, are one file."""
    return _files(images).to_list()


def _files(images: pl.Series) -> pl.Series:
    return (
        images.to_frame("image")
        .select(file_of(pl.col("image")))
        .to_series()
        .unique(maintain_order=True)
    )
