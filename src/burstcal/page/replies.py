"""An answer as the page sends it, and its checks."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from burstcal.errors import InputError
from burstcal.survey.names import CANNOT_TELL, EMPTY, SEPARATOR, name_key

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Classes = Annotated[list[Name], Meta(max_length=100)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Reply(Struct, forbid_unknown_fields=True):
    """No classes take an answer back."""

    classes: Classes
    revision: Count
    marked: list[int] = []  # the frames that show the animal
    undo: bool = False  # it puts back what stood before the last answer


def checked_classes(names: Iterable[str]) -> list[str]:
    parts = (part.strip() for name in names for part in name.split(SEPARATOR))
    classes = list({name_key(part): part for part in parts if part}.values())
    if (_stands_alone(classes) and len(classes) > 1) or not all(map(str.isprintable, classes)):
        raise InputError("`empty` and `cannot tell` stand alone, and a class is one line of text.")
    return classes


def frame_marks(reply: Reply, files: list[str], visible: Iterable[str]) -> dict[str, bool]:
    """Whether each image shows the animal. An unmarked one is empty only if it could be seen."""
    if not all(0 <= at < len(files) for at in reply.marked):
        raise InputError("A marked frame is not one of this sequence.")
    classes, marked = checked_classes(reply.classes), {files[at] for at in reply.marked}
    if not marked or not classes or _stands_alone(classes):
        return {}
    return {name: name in marked for name in visible}


def _stands_alone(classes: list[str]) -> bool:
    return bool({EMPTY, CANNOT_TELL} & set(map(name_key, classes)))
