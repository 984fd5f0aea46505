"""Class names: when two spellings mean the same, and the names with a fixed meaning."""

import re
import unicodedata
from collections.abc import Iterable

from burstcal.notices import Notice

EMPTY = "empty"
ANIMAL = "animal"
PERSON = "person"
VEHICLE = "vehicle"
CANNOT_TELL = "cannot tell"
# The class of a score column that names none.
UNNAMED = "target"
# Between several classes, or several images, in one cell.
SEPARATOR = "|"

_BINOMIAL = r"[A-Z][a-z]+ [a-z]{3,}"
_NO_TAXON = re.compile(r"(?i)\b(adult|juvenile|young|male|female|unknown|other)\b")

_SYNONYMS = {
    "blank": EMPTY,
    "human": PERSON,
    "homo sapiens": PERSON,
    "unknown": CANNOT_TELL,
    "no cv result": CANNOT_TELL,
    "unsure": CANNOT_TELL,
    "can't tell": CANNOT_TELL,
    "?": CANNOT_TELL,
}


def name_key(name: str) -> str:
    """The form in which class names are compared. Outputs keep the original spelling.

    >>> name_key(" Red_Deer"), name_key("Blank")
    ('red deer', 'empty')
    """
    key = folded(name)
    return _SYNONYMS.get(key, key)


def is_binomial(name: str) -> bool:
    """Whether it is written as a species' scientific name is."""
    return bool(re.fullmatch(_BINOMIAL, name))


def names_within(name: str) -> tuple[str, ...]:
    """The two names in one that holds a scientific name beside a common one.

    >>> names_within("red fox (Vulpes vulpes)"), names_within("deer (Adult male)")
    (('red fox', 'Vulpes vulpes'), ())
    """
    for pattern in (rf"(.+?) ?\(({_BINOMIAL})\)", rf"({_BINOMIAL})(?:_| ?\()([^()]+)\)?"):
        if (found := re.fullmatch(pattern, name.strip())) and not _NO_TAXON.search(name):
            return found[1], found[2]
    return ()


def lookalike_warnings(names: Iterable[str], kind: str) -> list[Notice]:
    """For names that count as distinct, though only letter case or spacing tells them apart."""
    seen: dict[str, str] = {}
    for name in sorted(set(names)):
        if (first := seen.setdefault(folded(name), name)) != name:
            return [
                Notice(
                    "two-spellings",
                    f"{first!r} and {name!r} count as two {kind}. If they are one, spell it one "
                    "way.",
                )
            ]
    return []


def folded(name: str) -> str:
    """Without letter case and odd spacing."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
