"""The formats that can be written, and what they need beyond the result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from burstcal.errors import InputError
from burstcal.options import ENCODING, MOST_SURVEYS, SEED, DateOrder, OccasionsFrom, settle_fields

ExportFormat = Literal[
    "camtrap-dp",
    "timelapse",
    "megadetector",
    "camtrapr",
    "detection-history",
    "parquet",
    "deployments-template",
    "occupancy-queue",
    "answers",
]
SamplingDesign = Literal[
    "simpleRandom",
    "systematicRandom",
    "clusteredRandom",
    "experimental",
    "targeted",
    "opportunistic",
]


@dataclass(frozen=True, kw_only=True)
class Exporting:
    """What some formats need beyond the result."""

    species: tuple[str, ...] = ()
    """Class to export, for camtrapr and detection histories. Repeatable; the default is all."""
    deployments: Path | None = None
    """When and where each camera ran: Camtrap DP's table or package, or camtrapR's table."""
    occasion_days: int = 7
    """Length of an occasion of a detection history."""
    occasions_from: OccasionsFrom = "survey"
    """Count occasions from the first day of the survey, or of each site."""
    independence_minutes: float = 0.0
    """Leave out a camtrapr record that comes sooner than this after the last one kept."""
    likely: bool = False
    """For camtrapr and detection-history: take every pair that is more likely than not."""
    surveys: int = 0
    """For those two: write this many plausible surveys, to analyse one by one and pool."""
    seed: int = SEED
    """For the plausible surveys."""
    utc_offset: str | None = None
    """Of the cameras' clocks, such as +02:00, where the deployments give none."""
    sampling_design: SamplingDesign | None = None
    """How the sites were chosen, which Camtrap DP requires."""
    title: str | None = None
    """Of the Camtrap DP project."""
    contributor: tuple[str, ...] = ()
    """Person or organisation behind the Camtrap DP package. Repeatable."""
    license: str | None = None
    """Of the Camtrap DP package, such as CC0-1.0 or CC-BY-4.0."""
    media_license: str | None = None
    """Of its images, where that is another."""
    scientific_names: Path | None = None
    """Table of `class` and `scientificName`, for Camtrap DP."""
    root: str | None = None
    """Folder to cut off the front of image paths, such as that of the Timelapse template."""
    encoding: str = ENCODING
    """Text encoding of the deployments table, such as cp1252."""
    date_order: DateOrder | None = None
    """Order of day, month and year in the deployments table."""

    def __post_init__(self) -> None:
        settle_fields(self)
        if self.surveys not in range(MOST_SURVEYS + 1):
            raise InputError(f"--surveys is {self.surveys}. Give 1 to {MOST_SURVEYS}, such as 20.")
        if self.likely and self.surveys:
            raise InputError("--likely writes one survey, and --surveys several. Give one of them.")
