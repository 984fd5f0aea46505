"""What the page can ask for. Each route takes the launch, the labeller's name and its own input."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct

from burstcal.errors import InputError
from burstcal.page import changes, folders
from burstcal.page.answer_list import Search, answer_list
from burstcal.page.bursts import Facts
from burstcal.page.downloads import ExportForm, field_dates_of, sheet_of
from burstcal.page.gallery import Gallery, Wanted
from burstcal.page.labelling import Dealing
from burstcal.page.launch import Launch, NewProject
from burstcal.page.open_project import OpenProject
from burstcal.page.replies import Saving, checked_classes, checked_name
from burstcal.project.labels import as_used
from burstcal.project.standing import standing_of
from burstcal.survey.names import ANIMAL

Act = Callable[[Launch, str, Any], Facts | None]


class _Nothing(Struct, forbid_unknown_fields=True):
    pass


class _Named(Struct, forbid_unknown_fields=True):
    name: str


class _Place(Struct, forbid_unknown_fields=True):
    path: str


class _Opening(_Place):
    restore: bool = False  # the newest copy of its answers


class _Merge(Struct, forbid_unknown_fields=True):
    old: str
    new: str


class _SheetSize(Struct, forbid_unknown_fields=True):
    rows: Annotated[int, Meta(ge=1, le=5000)]


def _rename(launch: Launch, who: str, given: _Named) -> Facts:
    if (name := checked_name(given.name)) != who:
        launch.work.release(who)
    return {"labeller": name}


def _look(launch: Launch, who: str, wanted: Wanted) -> Facts:
    launch.project.follow()
    ranking = launch.project.ranking()
    return Gallery(launch.project, ranking).look(wanted) if ranking else {"preparing": True}


def _answers(launch: Launch, who: str, search: Search) -> Facts:
    origins = None
    if isinstance(work := launch.work, OpenProject):
        origins = as_used(standing_of(work.project)).select("number", "origin").unique("number")
    return answer_list(work.book(), search, origins)


def _merge(launch: Launch, who: str, given: _Merge) -> Facts:
    page = launch.project
    old, new = map(page.bursts.name_of, (given.old, given.new))
    if checked_classes([new]) != [new] or old not in [ANIMAL, *page.state(who)["classes"]]:
        raise InputError(f"{old!r} is no class that can be merged with {new!r}.")
    return {"said": page.change(changes.merge, old, new)}


def _aim(launch: Launch, who: str, aiming: changes.Aiming) -> Facts:
    page = launch.project
    for name in set(aiming.species) - set(page.state(who)["classes"]):
        raise InputError(f"There is no class {name!r}.")
    page.supply.random_only = aiming.random
    return {"said": page.change(changes.aim, aiming)}


def _change(work: Callable[..., list[str]]) -> Act:
    return lambda launch, who, given: {"said": launch.project.change(work, given)}


def _by_name(work: Callable[..., list[str]]) -> Act:
    return lambda launch, who, given: {"said": launch.project.change(work, given.name)}


def _download(launch: Launch, work: Callable[..., Any], *arguments: object) -> Facts:
    made = launch.project.change(work, launch.commands, *arguments)
    return launch.publishing.offer(made, made.path.name)


READS: dict[str, tuple[type, Act]] = {
    "state": (_Nothing, lambda launch, who, _: launch.state(who)),
    "answers": (Search, _answers),
    "look": (Wanted, _look),
    "survey": (_Nothing, lambda launch, *_: launch.project.change(changes.what_was_read)),
    "results": (_Nothing, lambda launch, *_: launch.publishing.state()),
}
WRITES: dict[str, tuple[type, Act]] = {
    "labeller": (_Named, _rename),
    "screens": (Dealing, lambda launch, who, asked: launch.work.screens(checked_name(who), asked)),
    "answers": (Saving, lambda launch, who, given: launch.work.save(checked_name(who), given)),
    "undo": (_Nothing, lambda launch, who, _: launch.work.undo(checked_name(who))),
    "aim": (changes.Aiming, _aim),
    "options": (changes.Setting, _change(changes.set_options)),
    "tables": (changes.Upload, _change(changes.take_table)),
    "merge": (_Merge, _merge),
    "unmerge": (_Named, _by_name(changes.unmerge)),
    "take-back": (_Named, _by_name(changes.take_back)),
    "results": (_Nothing, lambda launch, *_: launch.publishing.update()),
    "exports": (ExportForm, lambda launch, _, form: launch.publishing.export(form)),
    "sheets": (_SheetSize, lambda launch, _, given: _download(launch, sheet_of, given.rows)),
    "field-dates": (_Nothing, lambda launch, *_: _download(launch, field_dates_of)),
    "folders": (_Place, lambda launch, _, given: folders.listing(given.path)),
    "score-files": (_Place, lambda launch, _, given: folders.score_files(given.path)),
    "open": (_Opening, lambda launch, _, given: launch.open(given.path, restores=given.restore)),
    "new": (NewProject, lambda launch, _, given: launch.create(given)),
    "demo": (_Nothing, lambda launch, *_: launch.demo()),
}
