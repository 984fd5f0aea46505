"""The one error that users see, and the wording that messages share."""

from collections.abc import Sequence


class InputError(ValueError):
    """Input that burstcal cannot use. The message names the cause and the next step."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Spell a count for a message.

    >>> counted(1, "label"), counted(1200, "class", "classes")
    ('1 label', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """Spell a list for a message.

    >>> listed(["deer", "fox", "hare"], most=2)
    'deer, fox and 1 more'
    """
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
