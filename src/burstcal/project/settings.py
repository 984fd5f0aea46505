"""`burstcal.toml`: a project's inputs and options, which a person may edit."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec

from burstcal.asking.aiming import Aim
from burstcal.decisions.policy import Targets
from burstcal.errors import Cure, InputError
from burstcal.models.recipe import Recipe
from burstcal.options import (
    CONFIDENCE,
    EMPTY_RECALL,
    ENCODING,
    GAP,
    INDEPENDENCE_MINUTES,
    PRECISION,
    RECALL,
    SEED,
    Holdout,
    Reading,
)
from burstcal.results.calibrating import Plan
from burstcal.stored.project_files import SETTINGS
from burstcal.tabular.publishing import publish_file

FORMAT_VERSION = 1
# These are of one machine or one file of labels, so a project does not keep them.
OF_THE_MACHINE = ("jobs", "scheduler", "scratch")
OF_LABELS = ("labels_format", "species_column", "unfilled_is_empty", "all_reviewed")
FILES = tuple(
    each.name
    for each in fields(Reading)
    if Path in get_args(each.type) and each.name not in OF_THE_MACHINE
)
_TARGETS = msgspec.structs.asdict(Targets(PRECISION, RECALL, EMPTY_RECALL, CONFIDENCE, "survey"))
_OUR_RECORDS = ("format_version", "scores", "started_in", "simulated", "replaced", "merges")
_HEADING = """\
# A burstcal project. Paths start from this folder; write them with / on every system.
# Any option of `burstcal start` or `burstcal run` can stand here, such as precision = 0.9.
# Whatever you change, the answers are kept.
"""


class Merges(msgspec.Struct, forbid_unknown_fields=True):
    """How the page came to the class map that it wrote."""

    written_to: str
    before: dict[str, str]  # the class map that it began with
    steps: list[tuple[str, str]]


class _Own(msgspec.Struct, forbid_unknown_fields=True):
    format_version: int
    scores: list[str]
    started_in: str = ""  # paths that lead nowhere from a moved project are tried from here
    simulated: bool = False
    sheet_days: Annotated[float, msgspec.Meta(ge=0)] = (
        14  # after which a sheet's unanswered rows may be asked again
    )
    holdout: Holdout = "sequence"
    seed: Annotated[int, msgspec.Meta(ge=0)] = SEED
    aim: Aim = msgspec.field(default_factory=Aim)
    by: tuple[str, ...] = ()
    independence_minutes: Annotated[float, msgspec.Meta(ge=0)] = INDEPENDENCE_MINUTES
    counting: bool = False  # whether the page and the sheets ask how many animals there are
    replaced: dict[str, list[str]] = {}  # for an input, those that come back if it is taken back
    merges: Merges | None = None


# What a command or a person may set, and so put back to its default.
OPTIONS = tuple(
    name
    for group in (Reading, Recipe, Targets, _Own)
    for name in group.__annotations__
    if name not in (*OF_THE_MACHINE, *OF_LABELS, *_OUR_RECORDS)
)


@dataclass(frozen=True)
class Settings:
    folder: Path
    own: _Own
    reading: dict[str, Any]  # as typed, so with relative paths
    plan: Plan

    def found(self, typed: str) -> Path:
        """Where a path leads. It may not exist."""
        path = Path(typed.replace("\\", "/"))
        places = [self.folder.resolve() / path, Path(self.own.started_in) / path]
        places = [Path(os.path.normpath(each)) for each in places if each.is_absolute()]
        return next((each for each in places if os.path.exists(each)), places[0])  # noqa: PTH110

    @property
    def scores(self) -> list[Path]:
        return [self.found(each) for each in self.own.scores]

    def to_read(self, **for_now: Any) -> Reading:
        files: dict[str, Any] = {n: self.found(self.reading[n]) for n in FILES if n in self.reading}
        return Reading(**self.reading | files | for_now)


def settings_from(folder: Path, text: str) -> Settings:
    path = folder / SETTINGS
    try:
        given = tomllib.loads(text)
        if isinstance(version := given.get("format_version"), int) and version > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer burstcal. Upgrade burstcal.")
        reading, recipe, targets = (
            {name: given.pop(name) for name in group.__annotations__ if name in given}
            for group in (Reading, Recipe, Targets)
        )
        msgspec.convert(reading, Reading, dec_hook=lambda kind, value: Path(value))
        own = msgspec.convert(given, _Own)
        for name in given.get("aim", {}).keys() - Aim.__annotations__:
            raise msgspec.ValidationError(f"`{name}` is no option of [aim]")
        wanted = msgspec.convert(_TARGETS | targets, Targets)
        plan = Plan(msgspec.convert(recipe, Recipe), wanted, own.holdout, own.seed)
        return Settings(folder, own, reading, plan)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} has a mistake: {error}. Correct it in a text editor. Text stands in double "
            "quotes, and paths are written with /."
        ) from error


def first_text(folder: Path) -> str:
    start = {"format_version": FORMAT_VERSION, "started_in": folder.resolve().as_posix()}
    return edited(_HEADING, start | {"scores": [], "gap": GAP})


def write_settings(folder: Path, text: str) -> None:
    with publish_file(folder / SETTINGS) as draft:
        draft.write_text(text, encoding="utf-8")


def as_stored(path: Path, folder: Path) -> str:
    """Relative to the project, unless it lies on another drive."""
    path, folder = path.resolve(), folder.resolve()
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def edited(text: str, changes: Mapping[str, object]) -> str:
    """With the person's comments kept. None puts an option back to its default."""
    import tomlkit

    document = tomlkit.parse(text)
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        else:
            document[name] = value
    return tomlkit.dumps(document)


def text_of(folder: Path) -> str:
    try:
        text = (folder / SETTINGS).read_text(encoding=ENCODING)
    except FileNotFoundError as error:
        if not folder.exists():
            raise InputError(f"{folder} does not exist. Check its name and folder.") from error
        raise InputError(
            f"{folder} is no project: it has no {SETTINGS}.",
            Cure("Make one, which keeps any answers that are there", command="start"),
        ) from error
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"{folder / SETTINGS} cannot be read ({error}). Save it as UTF-8."
        ) from error
    settings_from(folder, text)  # a mistake is named before anything is changed
    return text
