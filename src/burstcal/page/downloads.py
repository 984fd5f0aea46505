"""Exports, sheets and field dates as single files to download. Each is made in the background."""

import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import polars as pl
from msgspec import Meta, Struct, structs

from burstcal.exports import FORMATS
from burstcal.exports.options import ExportFormat, SamplingDesign
from burstcal.notices import Notice
from burstcal.page.commands import Commands
from burstcal.project.folder import Project, open_project
from burstcal.stored.page_settings import PAGE_SETTINGS, read_page_settings
from burstcal.tabular.csv_output import write_csv

_PLAUSIBLE_SURVEYS = 20
Words = Annotated[str, Meta(max_length=1000)]


class ExportForm(Struct, frozen=True, forbid_unknown_fields=True):
    """No option here is a path, so the page cannot name a file to read or to write."""

    to: ExportFormat
    results: str = ""  # those that its tab shows
    records: Literal["likely", "surveys", "accepted"] = "likely"
    occasion_days: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    independence_minutes: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    keep_people: bool = False
    hide: tuple[Words, ...] = ()
    round_coordinates: float | None = None
    utc_offset: Words | None = None
    sampling_design: SamplingDesign | None = None
    title: Words | None = None
    contributor: Words | None = None
    license: Words | None = None
    scientific_names: dict[Words, Words] = {}


@dataclass
class Download:
    path: Path
    advice: str = ""
    notices: list[Notice] = field(default_factory=list)
    is_of_the_period: bool = False
    name: str = ""


def exported(folder: Path, commands: Commands, form: ExportForm) -> Download:
    """A folder is zipped, but pictures are too many for that, and stay in the project."""
    project, kind = open_project(folder), FORMATS[form.to]
    place = _new_place(project)
    options = _options(form, project, place)
    options = {name: value for name, value in options.items() if name in kind.options and value}
    if form.to == "folders":
        path = _unused_folder(folder)
        done = commands.export(folder, path, to=form.to, **options)
        return Download(path, f"The pictures are in {path}. {done.advice}", list(done._notices))
    (place / "made").mkdir()
    path = place / "made" / f"{form.to}{kind.suffix}"
    done = commands.export(folder, path, to=form.to, **options)
    if path.is_dir() or list(path.parent.glob("[!.]*")) != [path]:
        root = path if path.is_dir() else path.parent
        path = Path(shutil.make_archive(str(place / form.to), "zip", root))
        shutil.rmtree(place / "made")
    return Download(path, done.advice, list(done._notices), "until" in kind.options)


def sheet_of(folder: Path, commands: Commands, rows: int) -> Download:
    project = open_project(folder)
    earlier = len(project.ledger.read().of_kind("sheet"))
    path = _new_place(project) / f"{folder.resolve().name}_sheet-{earlier + 1}.csv"
    commands.sample(folder, rows, path)
    return Download(path)


def field_dates_of(folder: Path, commands: Commands) -> Download:
    """The table in use, or else one to fill in."""
    project = open_project(folder)
    if (table := project.reading.deployments) and table.is_file():
        return Download(table)
    path = _new_place(project) / "field-dates.csv"
    commands.export(folder, path, to="deployments-template")
    return Download(path)


def _options(form: ExportForm, project: Project, place: Path) -> dict[str, Any]:
    kept, names = read_page_settings(project.folder / PAGE_SETTINGS), None
    if form.scientific_names:
        table = [*form.scientific_names.items()]
        names = place / "scientific-names.csv"
        write_csv(pl.DataFrame(table, ["class", "scientificName"], orient="row"), names)
    return structs.asdict(form) | {
        "surveys": _PLAUSIBLE_SURVEYS if form.records == "surveys" else 0,
        "accepted": form.records == "accepted",
        "contributor": (form.contributor,) if form.contributor else (),
        "scientific_names": names,
        "from_": kept.from_,
        "until": kept.until,
    }


def _unused_folder(project: Path) -> Path:
    places = (project.resolve() / f"pictures-by-species-{number}" for number in count(1))
    return next(each for each in places if not each.exists())


def _new_place(project: Project) -> Path:
    """In the cache, which keeps the last few."""
    (folder := project.cache / "downloads").mkdir(exist_ok=True)
    for old in sorted(folder.iterdir(), key=lambda each: each.stat().st_mtime)[:-3]:
        shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(dir=folder))
