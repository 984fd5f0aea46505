"""What burstcal has to say beside a result, and which of its numbers that puts in doubt."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

logger = logging.getLogger("burstcal")

Numbers = Literal["probabilities", "totals", "promises"]
ALL_NUMBERS: tuple[Numbers, ...] = get_args(Numbers)


@dataclass(frozen=True)
class Notice:
    kind: str  # for programs; the text may change from release to release
    text: str
    doubts: tuple[Numbers, ...] = ()


def texts(notices: Iterable[Notice]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.text for each in notices))


def announce(notices: Iterable[Notice]) -> tuple[str, ...]:
    """Log each distinct warning, and return their texts for the result to keep."""
    distinct = texts(notices)
    for text in distinct:
        logger.warning("%s", text)
    return distinct
