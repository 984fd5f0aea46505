"""What a project's survey holds, before any label."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import counted
from burstcal.notices import Notice
from burstcal.project.folder import Project
from burstcal.reading.image_folder import find_files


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


def overview_of(project: Project) -> Overview:
    survey, folder = project.survey, project.reading.images
    facts = survey.sequences.select(pl.col("site").n_unique(), pl.min("start"), pl.max("end"))
    sites, first, last = facts.collect().row(0)
    missing = None if folder is None else survey.profile.n_images
    if folder is not None and folder.is_dir():
        missing = find_files(survey.images.select("image").collect()["image"], folder).null_count()
    return Overview(
        survey.profile.n_images,
        survey.profile.n_failed_images,
        survey.profile.n_sequences,
        sites,
        first,
        last,
        commonest_classes(project),
        missing,
        project.settings.own.simulated,
    )


def commonest_classes(project: Project) -> list[str]:
    survey = project.survey
    return [survey.classes[k] for k in np.argsort(-survey.profile.confident, kind="stable")]


def missing_images(project: Project, overview: Overview) -> Iterator[Notice]:
    if overview.missing_images:
        yield Notice(
            "missing-images",
            f"{counted(overview.missing_images, 'picture')} of {overview.images:,} cannot be found "
            f"under {project.reading.images}. If that is the wrong folder, give the right one "
            "to `burstcal add` as --images.",
        )
