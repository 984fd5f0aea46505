"""What a person's word means in a survey's classes: one class, nothing, or one of several.

A vague label says that something is there, and leaves open which of its classes it is.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from burstcal.answers.label_file import Worded
from burstcal.survey.classes import Catalogue, ClassMap, is_species, mapped
from burstcal.survey.names import (
    ANIMAL,
    CANNOT_TELL,
    EMPTY,
    SEPARATOR,
    UNNAMED,
    name_key,
    names_within,
)

UNIDENTIFIED = "unidentified"
_OR = " or "
_AND = re.compile(r"[,;+&]| and ", re.IGNORECASE)
_NOTHING = re.compile(
    r"none|nothing( here)?|no (animals?|species|wildlife|detection)|false (trigger|positive)"
    r"|ghost|misfire|blanks"
)
_ANY_ANIMAL = (ANIMAL, "mammal")
_UNSURE = re.compile(
    r"\?|\b(unid|unidentifi(ed|able)|unknown|unsure|uncertain|indeterminate|maybe|probably"
    r"|possibly|cf)\b"
)
# A longer list of classes would swamp labels_used.csv, which then calls it unidentified.
_LONGEST_NAME = 2_000


@dataclass
class Vocabulary:
    """It grows as the label files are read, so that one class gets one spelling in them all."""

    catalogue: Catalogue
    classes: Sequence[str]
    class_map: ClassMap
    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of the vague names
    _spellings: dict[str, str] = field(default_factory=dict)
    _groups: dict[str, set[tuple[str, ...]]] = field(default_factory=dict)  # of synonyms

    def learn(self, files: Sequence[Worded]) -> None:
        """Names that one file gives for a class mean that class in the others too."""
        for file in files:
            for name, others in file.synonyms.items():
                for each in (name, *others):
                    self._groups.setdefault(name_key(each), set()).add((name, *others))

    def names_in(self, file: Worded, words: Sequence[str]) -> dict[str, list[str]]:
        """A word that names a scored group, such as `mammal`, is that class and a vague name."""
        firm = {word: self._firm(word, file.synonyms.get(word, ())) for word in words}
        if not self._has_species:
            return {word: [name] for word, name in firm.items()}
        taxa = {name: self.catalogue.lineages.get(name_key(name), ()) for name in self.classes}
        taxa |= {firm[w]: file.lineages[w] for w in words if file.lineages.get(w)}
        below: dict[str, list[str]] = {}
        for name in self.classes:
            for taxon in set(map(name_key, taxa[name])):
                below.setdefault(taxon, []).append(name)
        unplaced = [name for name in self._species if not taxa[name]]
        names = {}
        for word, name in firm.items():
            is_scored, lineage = name in self._scored, taxa.get(name, ())
            members = below.get(name_key(lineage[-1] if lineage else name), [])
            if not is_scored and _is_above_species(lineage):
                members = [*members, *unplaced]
            if not is_scored and (several := self._several(name)):
                names[word] = several
            elif not is_scored and (vague := self._vague_by_its_words(name)):
                names[word] = [vague]
            elif members := [m for m in members if m != name and not self.is_confirmed(name)]:
                names[word] = [name] * is_scored + [self._one_of(members, name)]
            else:
                names[word] = [name]
        return names

    def is_confirmed(self, name: str) -> bool:
        """A name on the `to` side of the class map is meant as a class of its own."""
        return name_key(name) in self._targets

    def _firm(self, word: str, synonyms: Sequence[str]) -> str:
        groups = self._groups.get(name_key(word), set())
        # A common name that two species share means neither.
        if not synonyms and len({name_key(group[0]) for group in groups}) == 1:
            synonyms = min(groups)
        synonyms = (*synonyms, *names_within(word))
        new = mapped(word, synonyms, self.class_map)
        found = self.catalogue.find(new, synonyms if new == word else ())
        found = found or self._by_letters.get(_letters(new))
        key = name_key(found or new)
        if key in (EMPTY, CANNOT_TELL, ANIMAL):
            return key
        if not found and not self.is_confirmed(new) and _NOTHING.fullmatch(key.replace("-", " ")):
            return EMPTY
        if not found and new == word and len(groups) == 1:
            key = name_key(min(groups)[0])
        return self._spellings.setdefault(key, found or new)

    def _several(self, name: str) -> list[str]:
        """`deer, fox` is two animals where both are classes. `Deer, mule` stays one name."""
        parts = [self._firm(part.strip(), ()) for part in _AND.split(name) if part.strip()]
        is_list = len(parts) > 1 and self._scored.issuperset(parts) and not self.is_confirmed(name)
        return parts if is_list else []

    def _vague_by_its_words(self, name: str) -> str | None:
        key = name_key(name)
        parts = [self._firm(part, ()) for part in re.split(f"(?i){_OR}|[{SEPARATOR}]", name)]
        if len(parts) > 1 and not _UNSURE.search(key):
            members = [part for part in parts if part in self._scored]
            others = [part for part in parts if part not in self._scored]
            return self._one_of(members, *others) if members else None
        if key == ANIMAL or (key in _ANY_ANIMAL and not self.is_confirmed(name)):
            self.meanings[ANIMAL] = self._species
            return ANIMAL
        if key != CANNOT_TELL and _UNSURE.search(key):
            self.meanings[UNIDENTIFIED] = tuple(self.classes)
            return UNIDENTIFIED
        return None

    def _one_of(self, members: Sequence[str], *others: str) -> str:
        """A name that reads back as the same classes. `others` are those with no score."""
        members = sorted(set(members))
        name = _OR.join([*members, "other"] if others or len(members) == 1 else members)
        if len(name) > _LONGEST_NAME:
            name = f"{UNIDENTIFIED} {(*others, members[0])[0]}"
        self.meanings[name] = tuple(members)
        return name

    @cached_property
    def _scored(self) -> set[str]:
        return set(self.classes)

    @cached_property
    def _species(self) -> tuple[str, ...]:
        return tuple(filter(is_species, self.classes))

    @cached_property
    def _has_species(self) -> bool:
        """A detector's `animal`, or a column of scores with no name, leaves nothing open."""
        return bool(self._species) and tuple(self.classes) != (UNNAMED,)

    @cached_property
    def _targets(self) -> set[str]:
        return set(map(name_key, self.class_map.values()))

    @cached_property
    def _by_letters(self) -> dict[str, str]:
        """`bush pig` and `bush-pig` are `bushpig`, unless two classes differ only so."""
        seen = Counter(map(_letters, self.classes))
        return {_letters(name): name for name in self.classes if seen[_letters(name)] == 1}


def _letters(name: str) -> str:
    return re.sub(r"[ '’-]", "", name_key(name))


def _is_above_species(lineage: Sequence[str]) -> bool:
    """Only a species has a name of two words."""
    return 0 < len(lineage) < 5 and " " not in lineage[-1]
