"""Settling a survey's classes: which names of its sources are one, and which are out of range."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from burstcal.errors import Cure, InputError, counted, listed
from burstcal.notices import Notice
from burstcal.survey.classes import Catalogue, is_species, target_classes
from burstcal.survey.names import ANIMAL, EMPTY, UNNAMED, is_binomial, name_key
from burstcal.survey.taxa import Taxa


@dataclass(frozen=True)
class Naming:
    classes: tuple[str, ...]
    catalogue: Catalogue
    column: dict[str, int]  # by the key of each name; `empty` and `animal` follow the classes
    notices: list[Notice]


def settle(
    sources: Sequence[Catalogue],
    scored: Iterable[str],
    known: Sequence[str],
    region: Sequence[tuple[str, ...]],
    barred: Iterable[str] = (),
) -> Naming:
    """`known` are a model's classes, which come first. `region` has the names of each species.

    It overrules the classifier's own geofence, which has `barred` some classes.
    """
    catalogue = _with_names(Catalogue.merged([Catalogue(tuple(known), {}, {}), *sources]), region)
    same = _same_classes(catalogue, sources, known, region)
    catalogue, old = _united(catalogue, same), set(map(name_key, known))
    keys = {same.get(key, key) for key in map(name_key, scored)} | old
    targets = target_classes(name for name in catalogue.names if name_key(name) in keys)
    fenced = set() if region else set(map(name_key, barred)) - old
    absent = _out_of_range(targets, catalogue, region) | {
        n for n in targets if name_key(n) in fenced
    }
    classes = (*known, *(n for n in targets if name_key(n) not in old and n not in absent))
    if not classes:
        raise InputError("No image has a score for any class. Check the classifier's run.")
    column = {EMPTY: len(classes), ANIMAL: len(classes) + 1}
    column |= {name_key(name): position for position, name in enumerate(classes)}
    # The classifier saw something there, even if it cannot be that.
    column |= dict.fromkeys(map(name_key, absent), column[ANIMAL])
    column |= {key: column[ours] for key, ours in same.items() if ours in column}
    spelled = {name_key(name): name for name in classes}
    names = tuple(spelled.get(name_key(name), name) for name in catalogue.names)
    notices = list(_region_notices(absent, catalogue, region))
    return Naming(classes, replace(catalogue, names=names), column, notices)


def _with_names(catalogue: Catalogue, region: Sequence[tuple[str, ...]]) -> Catalogue:
    synonyms = dict(catalogue.synonyms)
    for names in region:
        for key in _keys_called(names, catalogue):
            synonyms[key] = tuple(sorted({*synonyms.get(key, ()), *names}))
    return replace(catalogue, synonyms=synonyms)


def _keys_called(names: Sequence[str], catalogue: Catalogue) -> set[str]:
    return {name_key(found) for name in names for found in catalogue.all_called(name)}


def _same_classes(
    catalogue: Catalogue,
    sources: Sequence[Catalogue],
    known: Sequence[str],
    region: Sequence[tuple[str, ...]],
) -> dict[str, str]:
    """From the key of a name to that of the class which it is another name for.

    Two classes of one classifier stay two, unless the list of species has them in one row.
    """
    apart = [set(each.positions) for each in (*sources, Catalogue(tuple(known), {}, {}))]
    # Each pair of keys, with the sets of classes that it may not join two of.
    pairs = [
        (pair, apart[-1:])
        for names in region
        for pair in combinations(sorted(set(map(name_key, names)) & set(catalogue.positions)), 2)
    ]
    for key, others in catalogue.synonyms.items() if len(sources) + bool(known) > 1 else ():
        taxon = catalogue.lineages.get(key, ())[-1:]
        scientific = [*filter(is_binomial, others), *taxon]
        called = {*map(name_key, others)} & set(catalogue.positions)
        found = sorted(called | _keys_called(scientific, catalogue))
        pairs += [((key, other), apart) for other in found if key in catalogue.positions]
    groups: dict[str, frozenset[str]] = {}
    for pair, barriers in pairs:
        one, other = (groups.get(key, frozenset([key])) for key in pair)
        if not any(one & own and other & own for own in barriers):
            groups |= dict.fromkeys(one | other, one | other)
    # A model's own name stays.
    first = {
        key: min(group, key=lambda k: (k not in apart[-1], k)) for key, group in groups.items()
    }
    return {key: ours for key, ours in first.items() if key != ours}


def _united(catalogue: Catalogue, same: dict[str, str]) -> Catalogue:
    synonyms, lineages = dict(catalogue.synonyms), dict(catalogue.lineages)
    for key, ours in same.items():
        others = (catalogue.names[catalogue.positions[key]], *synonyms.pop(key, ()))
        synonyms[ours] = tuple(sorted({*synonyms.get(ours, ()), *others}))
        if lineage := lineages.pop(key, ()):
            lineages[ours] = lineages.get(ours) or lineage
    names = tuple(name for name in catalogue.names if name_key(name) not in same)
    return Catalogue(names, synonyms, lineages)


def _out_of_range(
    targets: Sequence[str], catalogue: Catalogue, region: Sequence[tuple[str, ...]]
) -> set[str]:
    """A group above the species, such as `bird`, stays."""
    if not region:
        return set()
    species = [name for name in targets if is_species(name) and name != UNNAMED]
    present = {key for names in region for key in _keys_called(names, catalogue)}
    if not present & set(map(name_key, species)):
        raise InputError(
            f"The list of species names none of the scored classes: it has {region[0][0]!r}, and "
            f"they are called {listed(targets, 3)}. Add a column with the classifier's names."
        )
    groups = {name for name in species if Taxa(catalogue).of(name).kind == "group"}
    return {name for name in species if name_key(name) not in present} - groups


def _region_notices(
    absent: set[str], catalogue: Catalogue, region: Sequence[tuple[str, ...]]
) -> Iterator[Notice]:
    if absent and not region:
        yield Notice(
            "geofenced",
            "The classifier's own geofence bars these from the region, so they are scored only as "
            f"some animal: {listed(sorted(absent))}. A person's label of one still counts.",
            harmless=True,
            cure=Cure("To overrule the geofence, list the region's species", "species_list"),
        )
    elif absent:
        yield Notice(
            "out-of-range",
            f"Not in the list of species, so scored only as some animal: {listed(sorted(absent))}.",
            harmless=True,
        )
    unknown = [names[0] for names in region if not _keys_called(names, catalogue)]
    slips = [
        f"{name} (near: {near[0]})"
        for name in unknown[:200]
        if (near := [each for each in catalogue.suggestions(name) if each in absent])
    ]
    if unknown:
        yield Notice(
            "listed-not-scored",
            f"The scores have no class for {counted(len(unknown), 'name')} in the list of species: "
            f"{listed(slips or unknown)}. If one is spelled otherwise there, correct the list.",
            harmless=not slips,
        )
