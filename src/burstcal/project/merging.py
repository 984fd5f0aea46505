"""Merging and renaming classes on the page, one step at a time, each of which can be undone."""

import msgspec
import polars as pl

from burstcal.errors import InputError
from burstcal.project.changing import changed, unused_input
from burstcal.project.folder import Project, locked
from burstcal.project.settings import Merges, as_stored
from burstcal.survey.names import EMPTY, name_key
from burstcal.tabular.csv_output import write_csv
from burstcal.tabular.publishing import publish_file


def merges_of(project: Project) -> list[tuple[str, str]]:
    """Each old name and what it was made, in the order of doing, a class map's lines first."""
    merges = _merges(project)
    return [pair for pair in (*merges.before.items(), *merges.steps) if pair != (EMPTY, EMPTY)]


def rename_class(project: Project, old: str, new: str) -> Project:
    """Or merge it with another. With `old` the same as `new`, that is a class of its own."""
    merges = _merges(project)
    return _with_merges(project, merges.before, [*merges.steps, (name_key(old), new)])


def restore_class(project: Project, old: str) -> Project:
    """Take back the renaming or merging of that name. What was merged into it stays with it."""
    merges, key = _merges(project), name_key(old)
    steps = [each for each in merges.steps if each[0] != key]
    before = {
        name: new for name, new in merges.before.items() if name != key or steps != merges.steps
    }
    if (before, steps) == (merges.before, merges.steps):
        raise InputError(f"{old!r} is not merged with any class.")
    return _with_merges(project, before, steps)


def _merges(project: Project) -> Merges:
    """A class map that is given later takes the place of all earlier merges."""
    merges = project.settings.own.merges
    if merges and merges.written_to == project.settings.reading.get("class_map"):
        return merges
    return Merges("", dict(project.survey.class_map), [])


def _with_merges(project: Project, before: dict[str, str], steps: list[tuple[str, str]]) -> Project:
    class_map = dict(before)
    for old, new in steps:
        class_map = {
            source: new if name_key(target) == old else target
            for source, target in class_map.items()
            if source != name_key(new)
        } | {old: new}
    rows = [*class_map.items()] or [(EMPTY, EMPTY)]  # a table needs a row
    with locked(project.folder):
        # A class map of the user's own is never written over.
        with publish_file(path := unused_input(project.folder, "class_map.csv")) as draft:
            write_csv(pl.DataFrame(rows, ["from", "to"], orient="row"), draft, for_excel=True)
        merges = Merges(as_stored(path, project.folder), before, steps)
        changes = {
            "class_map": merges.written_to,
            "merges": msgspec.json.decode(msgspec.json.encode(merges)),
        }
        try:
            return changed(project.folder, changes)
        except InputError:
            path.unlink()
            raise
