"""What burstcal has to say beside a result: a doubt, a warning or a harmless note.

A doubt names numbers that cannot be trusted. The verdict and the tables follow from it.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from burstcal.errors import Cure, with_cure

logger = logging.getLogger("burstcal")

Numbers = Literal["probabilities", "totals", "promises"]
ALL_NUMBERS: tuple[Numbers, ...] = get_args(Numbers)


@dataclass(frozen=True)
class Notice:
    kind: str  # for programs; the text may change from release to release
    text: str  # what was seen; it names no flag or command, since the page shows it too
    doubts: tuple[Numbers, ...] = ()
    classes: tuple[str, ...] = ()  # those that the doubt is about; none for all
    harmless: bool = False  # nothing is wrong, and there is nothing to do
    cure: Cure | None = None

    def __str__(self) -> str:
        return with_cure(self.text, self.cure)


def in_doubt(notices: Iterable[Notice], numbers: Numbers, name: str) -> bool:
    """Whether those numbers of one class are."""
    return any(numbers in n.doubts and name in (n.classes or (name,)) for n in notices)


def texts(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Of the doubts and then the other warnings, each once."""
    ordered = sorted(notices, key=lambda each: not each.doubts)
    return tuple(dict.fromkeys(str(each) for each in ordered if not each.harmless))


def notes_in(notices: Iterable[Notice]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(each) for each in notices if each.harmless))


def announce(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Log them, and return the warnings' texts for the result to keep."""
    notices = list(notices)
    for text in notes_in(notices):
        logger.info("%s", text)
    for text in texts(notices):
        logger.warning("%s", text)
    return texts(notices)
