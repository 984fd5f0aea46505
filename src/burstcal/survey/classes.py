"""The classes of a survey: renaming and merging them, and matching other spellings to them."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.stats.arrays import logit
from burstcal.survey.names import (
    ANIMAL,
    CANNOT_TELL,
    EMPTY,
    PERSON,
    VEHICLE,
    is_binomial,
    looks_latin,
    meaning_of,
    name_key,
    names_within,
)
from burstcal.survey.scores import Scores

# From the key of an old name to the new name.
ClassMap = Mapping[str, str]
Names = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Catalogue:
    """Every class that a survey's classifier names, spelled as the scores spell it."""

    names: tuple[str, ...]
    synonyms: Names  # both by the key of the name
    lineages: Names

    @classmethod
    def merged(cls, catalogues: Iterable["Catalogue"]) -> "Catalogue":
        spellings: dict[str, str] = {}
        synonyms: dict[str, tuple[str, ...]] = {}
        lineages: dict[str, tuple[str, ...]] = {}
        for catalogue in catalogues:
            for name in catalogue.names:
                spellings[name_key(name)] = min(name, spellings.get(name_key(name), name))
            for key, others in catalogue.synonyms.items():
                synonyms[key] = tuple(sorted({*synonyms.get(key, ()), *others}))
            lineages |= catalogue.lineages
        return cls(tuple(spellings[key] for key in sorted(spellings)), synonyms, lineages)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name_key(name): position for position, name in enumerate(self.names)}

    def find(self, name: str, synonyms: Iterable[str] = ()) -> str | None:
        """The class that a name, or failing that one of its synonyms, stands for."""
        for each in (name, *synonyms):
            found = self.all_called(each)
            if len(found) > 1:
                raise InputError(
                    f"The class {name!r} could mean {' or '.join(found)}. Use one of those names.",
                    Cure("Or merge them", "class_map", tuple(found), name=name),
                )
            if found:
                return found[0]
        return None

    def all_called(self, name: str) -> list[str]:
        """The class of that name, or else those that have it as a synonym."""
        key = name_key(name)
        own = [self.names[self.positions[key]]] if key in self.positions else []
        return own or self._by_synonym.get(key, [])

    def scientific_name(self, name: str) -> str | None:
        """From its taxonomy, or else the one of its other names that is written like one."""
        if lineage := self.lineages.get(name_key(name)):
            return lineage[-1].capitalize()
        others = {each for each in self.synonyms.get(name_key(name), ()) if is_binomial(each)}
        others -= {each for each in others if name_key(each) == name_key(name)}
        # `Red fox` is written like one too, so among such names the Latin endings decide.
        if len(others) > 1 or is_binomial(name):
            others = set() if looks_latin(name) else set(filter(looks_latin, others))
        return others.pop() if len(others) == 1 else None

    def suggestions(self, name: str, lineage: tuple[str, ...] = ()) -> list[str]:
        """Near names and related taxa, to offer and never to act on."""
        key = name_key(name)
        near = difflib.get_close_matches(key, [*self.positions, *self._by_synonym], 3, 0.8)
        taxa = {key, key.split(" ")[0], *map(name_key, lineage[-3:])}
        related = [
            other
            for other in self.positions
            if other in taxa
            or key in other.split(" ")
            or taxa & set(map(name_key, self.lineages.get(other, ())))
        ]
        found = (
            self.names[self.positions[each]]
            if each in self.positions
            else self._by_synonym[each][0]
            for each in [*near, *related]
        )
        return list(dict.fromkeys(found))[:4]

    @cached_property
    def _by_synonym(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key, position in self.positions.items():
            for other in set(map(name_key, self.synonyms.get(key, ()))):
                found.setdefault(other, []).append(self.names[position])
        return found


def catalogue_of(scores: Scores) -> Catalogue:
    synonyms, lineages = (
        {name_key(name): others for name, others in names.items()}
        for names in (scores.synonyms, scores.lineages)
    )
    for name in scores.classes:
        if within := names_within(name):
            synonyms[name_key(name)] = (*synonyms.get(name_key(name), ()), *within)
    return Catalogue(scores.classes, synonyms, lineages)


def mapped(name: str, synonyms: Iterable[str], class_map: ClassMap) -> str:
    keys = map(name_key, (name, *synonyms))
    return next((class_map[key] for key in keys if key in class_map), name)


def with_class_map(scores: Scores, class_map: ClassMap) -> Scores:
    """Rename classes. Those that merge within one softmax add up; otherwise the largest stands."""
    if not class_map:
        return scores
    names = [mapped(name, scores.synonyms.get(name, ()), class_map) for name in scores.classes]
    classes = {name_key(name): name for name in names}
    positions = {key: position for position, key in enumerate(classes)}
    synonyms: dict[str, tuple[str, ...]] = {}
    for old, new in zip(scores.classes, names, strict=True):
        new = classes[name_key(new)]
        synonyms[new] = (*synonyms.get(new, ()), old, *scores.synonyms.get(old, ()))
    lookup = np.array([positions[name_key(name)] for name in names], dtype=np.uint32)
    rows = scores.scores.with_columns(
        old="class_index", class_index=lookup[scores.scores["class_index"].to_numpy()]
    )
    if len(classes) < len(names):
        rows = added_up(rows, scores.exclusive)
    boxes = scores.boxes.with_columns(class_index=lookup[scores.boxes["class_index"].to_numpy()])
    # A class that is only renamed keeps its taxonomy and its range.
    kept = {
        old: new for old, new in zip(scores.classes, names, strict=True) if names.count(new) < 2
    }
    lineages = {new: scores.lineages[old] for old, new in kept.items() if old in scores.lineages}
    return replace(
        scores,
        scores=rows.drop("old"),
        boxes=boxes,
        classes=tuple(classes.values()),
        synonyms=synonyms,
        lineages=scores.lineages | lineages,
        in_range={new: scores.in_range[old] for old, new in kept.items() if old in scores.in_range},
    )


def added_up(rows: pl.DataFrame, exclusive: bool | None) -> pl.DataFrame:
    """Where several `old` classes of one softmax have become one, each gets their sum."""
    output = [pl.col("image_index"), pl.col("box_index"), pl.col("box").is_null()]
    # A class that is listed twice for one output is one box seen twice, or two boxes.
    rows = rows.sort("score").filter(pl.struct(*output, "old").is_last_distinct())
    if exclusive is None:
        # Rounding lets a softmax sum to a little over 1.
        exclusive = (rows.select(pl.col("score").sum().over(output).max()).item() or 0) <= 1.011
    if not exclusive:
        return rows
    total = rows.select(pl.col("score").sum().over(*output, "class_index").clip(0, 1)).to_series()
    if "logit" in rows.columns:
        rows = rows.with_columns(
            logit=rows["logit"].zip_with(total == rows["score"], pl.Series(logit(total.to_numpy())))
        )
    return rows.with_columns(score=total)


def is_species(name: str) -> bool:
    """Whether it is an animal's class. `Taxa` tells species from groups."""
    return meaning_of(name) not in (EMPTY, ANIMAL, PERSON, VEHICLE, CANNOT_TELL)


def target_classes(scored: Iterable[str]) -> tuple[str, ...]:
    """The classes that get a probability. `empty`, and `animal` beside species, are evidence."""
    scored = tuple(scored)
    evidence = {EMPTY, CANNOT_TELL, *([ANIMAL] if any(map(is_species, scored)) else [])}
    return tuple(name for name in scored if name_key(name) not in evidence)


def spelled_as(name: str, classes: Sequence[str]) -> str:
    """The class that a user's flag names."""
    catalogue = Catalogue(tuple(classes), {}, {})
    if found := catalogue.find(name):
        return found
    near = catalogue.suggestions(name) or classes[:10]
    raise InputError(f"There is no class {name!r}. Choose one such as {', '.join(near)}.")
