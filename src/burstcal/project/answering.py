"""Writing answers into a project's ledger."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import polars as pl

from burstcal.answers.rounds import Origin
from burstcal.project.folder import Project
from burstcal.stored.ledger_file import ANSWERS
from burstcal.survey.names import EMPTY, name_key


class Wording(msgspec.Struct, omit_defaults=True):
    """What was known of the words in some answers when they were given."""

    synonyms: dict[str, tuple[str, ...]] = {}
    lineages: dict[str, tuple[str, ...]] = {}

    @classmethod
    def merged(cls, texts: Iterable[str]) -> "Wording":
        merged = cls()
        for each in (msgspec.json.decode(text, type=cls) for text in texts):
            merged.synonyms |= each.synonyms
            merged.lineages |= each.lineages
        return merged


@dataclass(frozen=True)
class Reply:
    """No classes take the sequence's answers back."""

    sequence: str
    classes: Sequence[str]
    frames: Mapping[str, bool] = field(default_factory=dict)  # whether each image shows the class


def record(
    project: Project,
    replies: Sequence[Reply],
    origin: Origin,
    who: str,
    known: pl.DataFrame | None = None,
) -> None:
    """`origin` is AIMED for a blind answer to a batch, and CHOSEN for any other.

    Which of a batch's answers are random follows from the ledger. `known` has the `number` and
    `images` of each reply, and saves a search of the survey.
    """
    rows = pl.DataFrame(
        [(each.sequence, list(each.classes), _details(each)) for each in replies],
        {name: ANSWERS[name] for name in ("sequence", "classes", "details")},
        orient="row",
    )
    rows = project.with_images(rows) if known is None else rows.hstack(known)
    rows = rows.with_columns(whole=True, origin=pl.lit(origin.value))
    words = {word for each in replies for word in each.classes}
    project.ledger.add_answers([("", rows, Wording(original_names(project, words)))], who)


def _details(reply: Reply) -> list[dict[str, object]]:
    """Marks cannot say which of several classes a frame shows."""
    return [
        {"image": image, "class": reply.classes[0] if shows else EMPTY}
        | {"present": True, "event": False}
        for image, shows in (reply.frames.items() if len(reply.classes) == 1 else ())
    ]


def original_names(project: Project, words: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The classifier's own name for each renamed class, by which a later name is found."""
    class_map = project.survey.class_map
    sources = Counter(map(name_key, class_map.values()))
    sole = {name_key(new): old for old, new in class_map.items() if sources[name_key(new)] == 1}
    return {word: (sole[name_key(word)],) for word in words if name_key(word) in sole}
