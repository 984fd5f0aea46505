"""What kind of thing each class is, and how many species a list of classes holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from burstcal.survey.classes import Catalogue
from burstcal.survey.names import (
    ANIMAL,
    CANNOT_TELL,
    EMPTY,
    PERSON,
    VEHICLE,
    looks_latin,
    meaning_of,
    name_key,
    names_within,
)

Kind = Literal["species", "group", "person", "vehicle", "nothing"]
_FIXED: dict[str, Kind] = {
    PERSON: "person",
    VEHICLE: "vehicle",
    EMPTY: "nothing",
    CANNOT_TELL: "nothing",
    ANIMAL: "group",
}
_HIGHER_TAXON = r"[a-z]{2,}(idae|inae|formes)|mammalia|aves|reptilia|amphibia|rodentia|carnivora"
_HIGHER_TAXON += "|artiodactyla|chiroptera|primates"
# Where no taxonomy says. A word that is one species in some regions, such as `deer`, is not here.
_GROUP = re.compile(
    rf"({_HIGHER_TAXON})|.+ (spp?\.?|species|family|order|genus|other|unknown|undefined)"
    r"|(other|unknown|unidentified|unid|misc) .+|other|(small|medium|large) (antelope|carnivore)"
    r"|((small|medium|large) )?(animal|mammal|bird|reptile|rodent)s?"
    r"|(amphibian|insect|bat|raptor|primate|carnivore|ungulate|lagomorph|micromammal)s?"
    r"|antelopes?|snakes?|lizards?|frogs?|fish|bird ?(other|spec)"
    r"|(mustel|equ|can|fel|cerv|bov|corv)ide?s?|livestock"
    # DeepFaune's, in its other languages.
    r"|(oiseau|uccello|vogel|ave|pájaro)( .+)?|lagomorphe|lagomorf[oi]|lagomorpha|(mustél|équ)ido"
    r"|micromamm?[ií]f[eè]r[eoi]|kleinsäuger|hasenartige|equiden?|marder"
)


@dataclass(frozen=True)
class Taxon:
    kind: Kind  # a group is a higher taxon or a catch-all
    scientific_name: str | None = None
    lineage: tuple[str, ...] = ()  # its taxa, from the highest down
    vouched: bool = True  # false where only its own Latin form speaks for the scientific name

    @property
    def is_animal(self) -> bool:
        return self.kind in ("species", "group")


@dataclass(frozen=True)
class Taxa:
    """It answers for any name, as people also label classes that were never scored.

    >>> taxa = Taxa(Catalogue((), {}, {}))
    >>> [taxa.of(name).kind for name in ("renard", "Mensch", "other_animal", "false_trigger")]
    ['species', 'person', 'group', 'nothing']
    """

    catalogue: Catalogue
    _known: dict[str, Taxon] = field(default_factory=dict, init=False, repr=False, compare=False)

    def of(self, name: str) -> Taxon:
        if name not in self._known:
            self._known[name] = self._looked_up(name)
        return self._known[name]

    def _looked_up(self, name: str) -> Taxon:
        key = name_key(name)
        if kind := _FIXED.get(meaning_of(name)):
            return Taxon(kind)
        lineage = self.catalogue.lineages.get(key, ())
        if lineage and name_key(lineage[-1]) == PERSON:
            return Taxon("person")
        if lineage:
            kind = "species" if " " in lineage[-1] else "group"
            return Taxon(kind, lineage[-1].capitalize(), lineage)
        stated = self.catalogue.scientific_name(name)
        scientific = stated or _own_latin(name)
        is_group = _GROUP.fullmatch(key) or (scientific and " " not in scientific)
        return Taxon("group" if is_group else "species", scientific, vouched=scientific == stated)

    def members(self, names: Iterable[str]) -> dict[str, list[str]]:
        """For each group among the names, the others that may be of it."""
        taxa = {name: taxon for name in names if (taxon := self.of(name)).is_animal}
        return {
            name: [other for other in taxa if other != name and _may_hold(name, other, taxa)]
            for name, taxon in taxa.items()
            if taxon.kind == "group"
        }

    def species_among(self, names: Iterable[str]) -> list[str]:
        """Those that count as species. A group does only where none of the others may be of it."""
        animals = [name for name in dict.fromkeys(names) if self.of(name).is_animal]
        members = self.members(animals)
        return [name for name in animals if not members.get(name)]


def _own_latin(name: str) -> str | None:
    spelled = (each.replace("_", " ").strip() for each in (name, *names_within(name)))
    found = (each for each in spelled if _is_species_name(each) or _is_higher_taxon(each))
    return next((each.capitalize() for each in found), None)


def _is_species_name(name: str) -> bool:
    return looks_latin(name) and name == name.capitalize()


def _is_higher_taxon(name: str) -> bool:
    return bool(re.fullmatch(_HIGHER_TAXON, name.lower()))


def _may_hold(group: str, other: str, taxa: dict[str, Taxon]) -> bool:
    above, below = taxa[group].lineage, taxa[other].lineage
    if len(below) == 1 and taxa[other].kind == "species":  # a name alone is no taxonomy
        below = ()
    if above and below:
        return below[: len(above)] == above or (above[-1] in below and len(below) > len(above))
    if below and (scientific := taxa[group].scientific_name):
        return scientific.lower() in map(str.lower, below)
    # With no taxonomy, any species may be of it. Of two such groups, one must be left to count.
    return taxa[other].kind == "species" or bool(below) or (not above and other < group)
