"""Class names: when two spellings mean the same, and the names with a fixed meaning."""

import re
import unicodedata

EMPTY = "empty"
ANIMAL = "animal"
PERSON = "person"
VEHICLE = "vehicle"
CANNOT_TELL = "cannot tell"
# The class of a score column that names none.
UNNAMED = "target"
# Between several classes, or several images, in one cell.
SEPARATOR = "|"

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
    key = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFC", name)).strip().casefold()
    return _SYNONYMS.get(key, key)
