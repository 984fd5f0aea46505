"""Answers as the page sends them, and their checks."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from burstcal.errors import InputError
from burstcal.survey.names import CANNOT_TELL, EMPTY, SEPARATOR, name_key

_LONGEST_NAME = 200
Count = Annotated[int, Meta(ge=0, lt=2**31)]
GridSize = Annotated[int, Meta(ge=1, le=60)]
# Dealt in Label, a whole page of Look, picked by its picture, or settled for good.
How = Literal["asked", "whole", "picked", "final"]


class PageAnswer(Struct, forbid_unknown_fields=True):
    row: Count
    classes: Annotated[list[str], Meta(max_length=100)]
    revision: Count = 0  # of the burst, when it was shown
    marked: list[int] = []  # the frames that show the animal
    counts: dict[str, Annotated[int, Meta(ge=1, le=100_000)]] = {}
    corrects: bool = False  # it replaces the answer that was shown
    guess: str | None = None  # the class that its tile was shown as


class Saving(Struct, forbid_unknown_fields=True):
    how: How
    answers: Annotated[list[PageAnswer], Meta(min_length=1, max_length=1000)]


def checked_name(name: str) -> str:
    if not (name := name.strip()) or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InputError(f"A name is one line of text, of at most {_LONGEST_NAME} characters.")
    return name


def checked_classes(names: Iterable[str]) -> list[str]:
    parts = (checked_name(part) for name in names for part in name.split(SEPARATOR) if part.strip())
    classes = list({name_key(part): part for part in parts}.values())
    if not classes:
        raise InputError("An answer names a class, or says empty or cannot tell.")
    if _stands_alone(classes) and len(classes) > 1:
        raise InputError("Empty and cannot tell stand alone.")
    return classes


def frame_marks(answer: PageAnswer, files: list[str], visible: Iterable[str]) -> dict[str, bool]:
    """Whether each image shows the animal. An unmarked one is empty only if it could be seen."""
    if not all(0 <= at < len(files) for at in answer.marked):
        raise InputError("A marked frame is not one of this burst.")
    marked = {files[at] for at in answer.marked}
    return {} if _stands_alone(answer.classes) else {name: name in marked for name in visible}


def _stands_alone(classes: list[str]) -> bool:
    return bool({EMPTY, CANNOT_TELL} & set(map(name_key, classes)))
