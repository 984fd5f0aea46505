"""Class names: when two spellings mean the same, and the names with a fixed meaning."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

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
    # DeepFaune's, in the languages of its interface.
    **dict.fromkeys(["vide", "vuoto", "leer", "vacío"], EMPTY),
    **dict.fromkeys(["humain", "umano", "mensch", "humano"], PERSON),
    **dict.fromkeys(["vehicule", "véhicule", "veicolo", "fahrzeug", "vehículo"], VEHICLE),
    "unknown": CANNOT_TELL,
    "no cv result": CANNOT_TELL,
    "unsure": CANNOT_TELL,
    "can't tell": CANNOT_TELL,
    "?": CANNOT_TELL,
}
# A classifier may have several classes of these kinds, so they keep their own names.
_KINDS = {
    PERSON: re.compile(
        r"(humans?|persons?|people|persona|personne|pessoa|mens|homo)([ -].+)?|(hiker|hunter|ranger"
        r"|poacher|researcher|tourist|pedestrian|cyclist|walker|staff|camera trapper|jogger|runner"
        r"|skier|(horse ?(back )?)?rider|field ?worker|setup.?pickup)s?|menschen|homme|jäger"
    ),
    VEHICLE: re.compile(
        r"(vehicle|car|truck|tractor|bicycle|bike|motorbike|motorcycle|atv|quad|snowmobile|auto"
        r"|boat|van|bus|4x4)s?|vehicle[ -].+|voiture|voertuig|vehiculo|veículo"
    ),
    EMPTY: re.compile(
        r"false[ -](trigger|detection|positive)s?|nothing|none|(no|non)[ -]animal|misfire|ghost"
        r"|background|vegetation|vacio|vazio|leeg|calibration"
        # BirdNET's classes for other sounds.
        r"|noise|engine|environmental|fireworks|gun|power tools|siren"
    ),
    CANNOT_TELL: re.compile(
        r"undefined|indéfini|indeterminato|undefiniert|indefinido|unidentifiable"
    ),
}
_LATIN = re.compile(
    r"[a-z]+(a|us|um|is|es|ys|ix|ex|yx|nx|o|on|or|ps|er|as|os|e|u|i|al|an|ax|ur|en)"
    r"( [a-z]{2,}(a|us|um|is|es|ys|ix|ex|nx|o|on|or|ps|er|as|os|e|u|i|ns|al|ax|yx)){1,2}"
)
# Last words of common names that end as Latin ones do.
_VERNACULAR = re.compile(
    r"\b(deer|hare|badger|otter|beaver|duiker|tiger|jackal|mouse|moose|goose|grouse|horse|dove|crane"
    r"|cattle|lion|baboon|raccoon|hyena|hyaena|zebra|buffalo|mongoose|porcupine|antelope|gazelle"
    r"|giraffe|hippo|rhino|kudu|bison|hyrax|oryx|kangaroo|armadillo|anteater|opossum|possum|macaque"
    r"|eagle|pigeon|heron|magpie|partridge|warbler|woodpecker|vole|tortoise|turtle|snake|animal"
    r"|mammal|species|order|other|agouti|paca|coati|panda|rhinoceros|ibis|ibex|chamois|male|female"
    r"|vulture|falcon|gibbon|snipe|teal|cuckoo|dormouse|monitor|grebe|goral|[a-z]+(catcher|pecker))$"
    r"|^(little|white|blue|common|lesser|greater|european|eurasian|african|american|asian|iberian"
    r"|canada|alpine|other|large|medium|mule|roe|pine|stone|water|side|honey|cape|sable|plains"
    r"|house|tree|river|vogel|oiseau|uccello|ave|cane|gato|gatto|perro|cabra|ciervo|cervo) "
)


def name_key(name: str) -> str:
    """The form in which class names are compared. Outputs keep the original spelling.

    >>> name_key(" Red_Deer"), name_key("Blank")
    ('red deer', 'empty')
    """
    key = folded(name)
    return _SYNONYMS.get(key, key)


def meaning_of(name: str) -> str:
    """Its key, which for any kind of person, vehicle or nothing is just that.

    >>> meaning_of("Human-Camera Trapper"), meaning_of("truck"), meaning_of("Fox")
    ('person', 'vehicle', 'fox')
    """
    key = name_key(name)
    return next((kind for kind, words in _KINDS.items() if words.fullmatch(key)), key)


def looks_latin(name: str) -> bool:
    """Whether it has the form and the endings of a species' scientific name.

    >>> [looks_latin(each) for each in ("Sus scrofa", "Lynx lynx", "Red fox", "Roe deer")]
    [True, True, False, False]
    """
    words = name.lower().split(" ")
    if len(words) > 1 and len(set(words)) == 1:
        return True
    return bool(_LATIN.fullmatch(name.lower()) and not _VERNACULAR.search(name.lower()))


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


@lru_cache(maxsize=2**14)
def folded(name: str) -> str:
    """Without letter case and odd spacing."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
