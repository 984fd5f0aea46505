"""What was read into a project, and the changes that its page can make. They run in the background.

Each change takes the project's folder, and returns what it did, in words.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec
import polars as pl
from msgspec import UNSET, Meta, Struct, UnsetType

from burstcal.asking.aiming import Table
from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.options import DateOrder, LabelsFormat, ScoreScale, ScoresFormat
from burstcal.page.bursts import Facts
from burstcal.page.faults import fault_of
from burstcal.project.changing import unused_input, with_deployments, with_options
from burstcal.project.folder import Project, open_project
from burstcal.project.importing import add_labels
from burstcal.project.merging import merges_of, rename_class, restore_class
from burstcal.project.overview import overview_lines, overview_of
from burstcal.project.taking_back import take_back_file
from burstcal.results.estimate.period import Period
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.page_settings import PAGE_SETTINGS, change_page_settings
from burstcal.stored.project_files import INPUTS
from burstcal.tabular.publishing import publish_file


class Options(Struct, forbid_unknown_fields=True):
    """Those that a control of the page can set. None puts one back to its default."""

    by: list[str] | UnsetType | None = UNSET
    independence_minutes: Annotated[float, Meta(ge=0, le=1e6)] | UnsetType = UNSET
    from_: str | UnsetType | None = UNSET
    until: str | UnsetType | None = UNSET
    counting: bool | UnsetType = UNSET
    images: str | UnsetType = UNSET
    deployments: UnsetType | None = UNSET
    gap: float | UnsetType = UNSET
    utc_offset: str | UnsetType = UNSET
    encoding: str | UnsetType = UNSET
    date_order: DateOrder | UnsetType = UNSET
    score_scale: ScoreScale | UnsetType = UNSET
    scores_format: ScoresFormat | UnsetType = UNSET
    labels_format: LabelsFormat | UnsetType = UNSET
    species_column: str | UnsetType = UNSET
    unfilled_is_empty: bool | UnsetType = UNSET
    all_reviewed: bool | UnsetType = UNSET

    def given(self) -> dict[str, Any]:
        given: dict[str, Any] = msgspec.to_builtins(self)
        return given | ({"species_column": (self.species_column,)} if self.species_column else {})


class Setting(Struct, forbid_unknown_fields=True):
    options: Options
    scores: list[str] = []  # of new cards


class Upload(Struct, forbid_unknown_fields=True):
    role: Literal["deployments", "times", "species_list", "labels"]
    name: Annotated[str, Meta(max_length=255)]
    content: bytes
    options: Options
    labeller: Annotated[str, Meta(max_length=200)] = ""  # of a sheet that names none


class Aiming(Struct, forbid_unknown_fields=True):
    species: list[str]
    table: Table
    random: bool


def what_was_read(folder: Path) -> Facts:
    project = open_project(folder)
    overview, images = overview_of(project), project.reading.images
    figures = [
        (overview.images, "images"),
        (overview.sequences, "bursts"),
        (overview.sites, "sites"),
    ]
    figures += [(round(overview.trap_days), "trap-days")] if overview.trap_days else []
    added = project.ledger.read().of_kind("answers")["name"].unique(maintain_order=True)
    return {
        "figures": figures,
        # The figures and the kinds are shown by themselves.
        "lines": [line for line in overview_lines(overview) if not line.startswith(" ")][1:],
        "questions": [fault_of(each) for each in (*project.notices, *overview.questions)],
        "cameras": msgspec.to_builtins(overview.cameras),
        "kinds": overview.kinds,
        "dates_from": overview.dates_from and PureWindowsPath(overview.dates_from).name,
        "scores": [each.name for each in project.settings.scores],
        "images": images and str(images),
        "merges": merges_of(project),
        "added": list(filter(None, added)),
    }


def set_options(folder: Path, setting: Setting) -> list[str]:
    given = setting.options.given()
    period = {name: given.pop(name) for name in ("from_", "until") if name in given}
    if period:
        _require_bursts(folder, Period.of(period.get("from_"), period.get("until")))
    reset = [name for name, value in given.items() if value is None]
    before = open_project(folder).survey.profile.n_sequences if setting.scores else 0
    project, notices = with_options(folder, given, setting.scores or None, reset)
    _drop_lost_groups(project)
    if period:
        change_page_settings(folder / PAGE_SETTINGS, **period)
    now = project.survey.profile.n_sequences
    sizes = [f"The survey had {counted(before, 'burst')}, and now has {now:,}."] if before else []
    return [*sizes, *_texts(each for each in notices if each.kind != "kept-options")]


def take_table(folder: Path, upload: Upload) -> list[str]:
    name, options = PureWindowsPath(upload.name).name, upload.options.given()
    if not name.strip(". ") or not name.isprintable():
        raise InputError("That file has no name that can be used. Rename it.")
    if upload.role == "deployments":
        _drop_lost_groups(with_deployments(open_project(folder), upload.content, **options))
        return []
    # A sheet keeps its place, by which its next version is known as a correction.
    is_sheet = upload.role == "labels"
    path = folder / INPUTS / "labels" / name if is_sheet else unused_input(folder, name)
    with publish_file(path) as draft:
        draft.write_bytes(upload.content)
    try:
        if is_sheet:
            return _add_labels(folder, path, options, upload.labeller.strip())
        return _texts(with_options(folder, options | {upload.role: path})[1])
    except InputError as error:
        path.unlink()
        raise InputError(error.text.replace(str(path), name), error.cure, error.kind) from error


def merge(folder: Path, old: str, new: str) -> list[str]:
    rename_class(open_project(folder), old, new)
    return []


def unmerge(folder: Path, name: str) -> list[str]:
    restore_class(open_project(folder), name)
    return []


def take_back(folder: Path, name: str) -> list[str]:
    return [take_back_file(folder, name)]


def aim(folder: Path, aiming: Aiming) -> list[str]:
    kept = vars(open_project(folder).settings.own.aim)
    open_project(folder, {"aim": kept | {"species": aiming.species, "table": aiming.table}})
    return []


def _drop_lost_groups(project: Project) -> None:
    """A comparison by a column that the field dates lack would leave no results."""
    by, effort = project.settings.own.by, project.survey.effort
    if (left := [n for n in by if n in ("year", "month") or effort.title(n)]) != list(by):
        open_project(project.folder, {"by": left})


def _require_bursts(folder: Path, period: Period) -> None:
    starts = open_project(folder).survey.sequences.select(period.holds(pl.col("start")).any())
    if not starts.collect().item():
        raise InputError(f"The survey has no burst {period}.")


def _add_labels(folder: Path, path: Path, options: dict[str, Any], labeller: str) -> list[str]:
    project = open_project(folder)
    files = read_label_files(path, replace(project.reading, **options), labeller or None)[0]
    added = add_labels(project, files)
    said = [f"Added {counted(added.new, 'answer')}."]
    if added.corrections:
        said.append(f"Of those, {added.corrections:,} correct an earlier one.")
    if added.known:
        said.append(f"The project had {added.known:,} already.")
    return [" ".join(said), *_texts(added.notices)]


def _texts(notices: Iterable[Notice]) -> list[str]:
    return [each.text for each in notices]
