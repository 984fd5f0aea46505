"""What was known of the words in some answers when they were given, and where they came from."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from burstcal.project.folder import Project
from burstcal.survey.names import name_key
from burstcal.survey.survey import Survey


class Wording(msgspec.Struct, omit_defaults=True):
    """The facts of a step of answers."""

    synonyms: dict[str, tuple[str, ...]] = {}
    lineages: dict[str, tuple[str, ...]] = {}
    path: str = ""  # of its file, from the project's folder


def wording_in(facts: str) -> Wording:
    return msgspec.json.decode(facts, type=Wording)


def merged_wording(texts: Iterable[str], survey: Survey) -> Wording:
    """Two of the classifier's own classes are never one, even if they were merged at the time."""
    targets = set(map(name_key, survey.class_map.values()))
    own = {*survey.class_map, *(set(map(name_key, survey.classes)) - targets)}
    merged = Wording()
    for each in map(wording_in, dict.fromkeys(texts)):
        merged.lineages |= each.lineages
        merged.synonyms |= {
            word: others
            for word, others in each.synonyms.items()
            if name_key(word) not in own or len(own & set(map(name_key, (word, *others)))) < 2
        }
    return merged


def original_names(project: Project, words: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The classifier's own name for each renamed class, by which a later name is found."""
    class_map = project.survey.class_map
    sources = Counter(map(name_key, class_map.values()))
    sole = {name_key(new): old for old, new in class_map.items() if sources[name_key(new)] == 1}
    return {word: (sole[name_key(word)],) for word in words if name_key(word) in sole}
