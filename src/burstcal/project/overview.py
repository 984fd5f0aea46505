"""What a project's survey holds, before any label: as data, and in words."""

from collections.abc import Iterator
from datetime import date, datetime

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import Cure, counted, listed
from burstcal.notices import Notice
from burstcal.project.folder import Project
from burstcal.reading.image_folder import find_files
from burstcal.survey.survey import Survey
from burstcal.survey.taxa import Kind

_KIND_WORDS: dict[Kind, str] = {
    "species": "Species",
    "group": "Groups of species",
    "person": "People",
    "vehicle": "Vehicles",
}


class CameraLine(msgspec.Struct):
    """One deployment's timeline. A site that the table lacks has one with no `deployment`."""

    site: str
    deployment: str | None
    start: datetime | None
    end: datetime | None
    first_image: datetime | None
    last_image: datetime | None
    sequences: int
    outside: int  # sequences from outside the effort
    weeks: list[tuple[date, int]]  # each Monday, with the sequences of its week if there are any
    problems: list[tuple[datetime, datetime]]


class Overview(msgspec.Struct):
    images: int
    failed_images: int
    sequences: int
    sites: int
    first: datetime | None
    last: datetime | None
    classes: list[str]  # the commonest first
    missing_images: int | None  # None without a folder of images
    simulated: bool
    site_names: list[str]
    cameras: list[CameraLine]
    trap_days: float
    dates_from: str | None  # the table's name; None where the effort rests on the images
    kinds: dict[Kind, list[str]]
    confident: dict[str, int]  # by class, the sequences that the cut keeps
    questions: list[Notice]  # all that the reading has to say, with the cure where there is one


def overview_of(project: Project) -> Overview:
    survey, folder = project.survey, project.reading.images
    first, last = survey.sequences.select(pl.min("start"), pl.max("end")).collect().row(0)
    missing = None if folder is None else survey.profile.n_images
    if folder is not None and folder.is_dir():
        missing = find_files(survey.images.select("image").collect()["image"], folder).null_count()
    cameras, classes = _cameras(survey), commonest_classes(project)
    sites = list(dict.fromkeys(each.site for each in cameras))
    kinds: dict[Kind, list[str]] = {}
    for name in classes:
        kinds.setdefault(survey.taxa.of(name).kind, []).append(name)
    return Overview(
        images=survey.profile.n_images,
        failed_images=survey.profile.n_failed_images,
        sequences=survey.profile.n_sequences,
        sites=len(sites),
        first=first,
        last=last,
        classes=classes,
        missing_images=missing,
        simulated=project.settings.own.simulated,
        site_names=sites,
        cameras=cameras,
        trap_days=round(survey.effort.trap_days, 2),
        dates_from=survey.effort.source,
        kinds=kinds,
        confident=dict(zip(survey.classes, survey.profile.from_cut.tolist(), strict=True)),
        questions=[*survey.warnings, *survey.effort.notices, *_missing(project, missing)],
    )


def commonest_classes(project: Project) -> list[str]:
    survey = project.survey
    return [survey.classes[k] for k in np.argsort(-survey.profile.confident, kind="stable")]


def overview_lines(overview: Overview) -> Iterator[str]:
    sizes = f"{counted(overview.images, 'image')} in {counted(overview.sequences, 'burst')}"
    sites = f"{counted(overview.sites, 'site')}: {listed(overview.site_names, 8)}"
    yield f"{'Simulated survey: ' if overview.simulated else ''}{sizes}, at {sites}."
    if overview.first and overview.last:
        yield f"Taken from {overview.first:%Y-%m-%d} to {overview.last:%Y-%m-%d}."
        yield _of_effort(overview)
    else:
        yield "They have no times, so there will be no rates and no activity patterns."
    yield f"The classifier scores {counted(len(overview.classes), 'class', 'classes')}."
    for kind, words in _KIND_WORDS.items():
        if names := overview.kinds.get(kind):
            yield f"  {words} ({len(names):,}): {listed(names)}."
    if overview.failed_images:
        yield f"It failed on {counted(overview.failed_images, 'image')}."
    if overview.missing_images:
        yield f"{overview.missing_images:,} of the pictures are missing."
    elif overview.missing_images is not None:
        yield "Every picture was found."


def _of_effort(overview: Overview) -> str:
    ran = [each for each in overview.cameras if each.deployment and each.start and each.end]
    days = f"{counted(len(ran), 'deployment')} with {overview.trap_days:,.0f} trap-days"
    if overview.dates_from is None:
        return f"{days}, from each site's first picture to its last, as there are no field dates."
    dates = [time for each in ran for time in (each.start, each.end) if time]
    idle = [each.deployment or "" for each in ran if not each.sequences]
    silent = f" No picture is from {listed(idle, 5)}." if idle else ""
    return (
        f"{days}, from {min(dates):%Y-%m-%d} to {max(dates):%Y-%m-%d}, by the field dates.{silent}"
    )


def _cameras(survey: Survey) -> list[CameraLine]:
    key, week = ["site", "deployment"], pl.col("start").dt.truncate("1w").dt.date().alias("week")
    weeks = survey.sequences.group_by(*key, week).agg(
        pl.len(), pl.min("start"), pl.max("end"), outside=(~pl.col("in_effort")).sum()
    )
    seen = (
        weeks.sort("week")
        .group_by(key)
        .agg(
            pl.sum("outside"),
            first_image=pl.min("start"),
            last_image=pl.max("end"),
            sequences=pl.sum("len"),
            weeks=pl.struct("week", "len").filter(pl.col("week").is_not_null()),
        )
    )
    rows = survey.effort.deployments.select(*key, "start", "end")
    rows = rows.join(seen.collect(), key, how="full", coalesce=True).sort(
        "site", "start", "deployment"
    )
    problems = survey.effort.problems.rows_by_key("deployment")
    return [
        CameraLine(
            weeks=[(each["week"], each["len"]) for each in row.pop("weeks") or ()],
            problems=problems.get(row["deployment"], []),
            **row,
        )
        for row in rows.with_columns(pl.col("sequences", "outside").fill_null(0)).to_dicts()
    ]


def _missing(project: Project, count: int | None) -> Iterator[Notice]:
    if count:
        yield Notice(
            "missing-images",
            f"{counted(count, 'picture')} of {project.survey.profile.n_images:,} cannot be found "
            f"under {project.reading.images}.",
            cure=Cure("If that is the wrong folder, give the right one", "images", command="add"),
        )
