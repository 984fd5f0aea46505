"""The bursts of a sheet or a survey, each known to the page by a number."""

import re
from abc import ABC, abstractmethod
from typing import Any

import polars as pl

from burstcal.page.media_folder import MediaFolder, files_of
from burstcal.page.sound import Window
from burstcal.survey.names import CANNOT_TELL, EMPTY, name_key

Facts = dict[str, Any]  # for the page, as JSON

_PART = re.compile(r"(.*?)(?:#frame=(\d+)|#t=[\d.]+)?", re.DOTALL)


class ShownBursts(ABC):
    media: MediaFolder
    table: pl.DataFrame  # number, sequence, site, start

    @abstractmethod
    def __contains__(self, number: int) -> bool: ...

    @abstractmethod
    def images(self, number: int) -> pl.Series: ...

    @abstractmethod
    def window(self, number: int) -> Window | None:
        """Of a burst that is a stretch of one recording."""

    @abstractmethod
    def about(self, number: int, *, hinted: bool) -> Facts:
        """Its `sequence`, and what else its view shows. Unless `hinted`, nothing of the scores."""

    def name_of(self, word: str) -> str:
        """The class that a person's word stands for now. A vague word stays as it is."""
        return word

    def is_seen_class(self, word: str) -> bool:
        """It names what is there: it is not `empty`, `cannot tell` or vague."""
        is_vague = " or " in word or word.endswith("?")
        return not is_vague and name_key(word) not in (EMPTY, CANNOT_TELL)

    def place(self, number: int) -> str:
        return ""

    def most_boxes(self, number: int) -> int | None:
        return None

    def pictures(self, shown: list[tuple[int, str]], *, to_count: bool = False) -> list[Facts]:
        """Of each burst, the one that best shows that class."""
        return [self.picture(number, self.images(number)[:1].to_list()) for number, _ in shown]

    def picture(self, number: int, images: list[str]) -> Facts:
        """The first of these, with no boxes."""
        parts = _PART.fullmatch(images[0]) if images else None
        if parts is None:
            return {"frame": 0, "still": None, "kind": "image", "boxes": []}
        file, kind = parts[1], self.media.kind(parts[1])
        still = int(parts[2] or 0) if kind == "video" else None
        return {"frame": self.files(number).index(file), "still": still, "kind": kind, "boxes": []}

    def files(self, number: int) -> list[str]:
        return files_of(self.images(number))

    def view(self, number: int, *, hinted: bool) -> Facts:
        window = {"window": True} if self.window(number) else {}
        frames = [each | window for each in self.media.frames(self.files(number))]
        return self.about(number, hinted=hinted) | {"frames": frames}
