"""How problems reach the user: one error type, and warnings through `logging`."""

import logging
from collections.abc import Iterable

logger = logging.getLogger("burstcal")


class InputError(ValueError):
    """Input that burstcal cannot use. The message names the cause and the next step."""


def announce(warnings: Iterable[str]) -> tuple[str, ...]:
    """Log each distinct warning, and return them for the result to keep."""
    distinct = tuple(dict.fromkeys(warnings))
    for message in distinct:
        logger.warning("%s", message)
    return distinct


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Spell a count for a message.

    >>> counted(1, "label"), counted(1200, "class", "classes")
    ('1 label', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
