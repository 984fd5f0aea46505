"""The formats that can be written, and what they need beyond the result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from burstcal.errors import Cure, InputError
from burstcal.options import ENCODING, MOST_SURVEYS, SEED, DateOrder, OccasionsFrom, settle_fields
from burstcal.results.estimate.period import Period

ExportFormat = Literal[
    "camtrap-dp",
    "timelapse",
    "megadetector",
    "camtrapr",
    "detection-history",
    "folders",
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
    """Class to export. Repeatable; the default is all but people."""
    keep_people: bool = False
    """Keep the bursts that may hold a person."""
    hide: tuple[str, ...] = ()
    """A sensitive species, which is left out as people are. Repeatable."""
    round_coordinates: float | None = None
    """Round latitude and longitude to this many degrees, such as 0.1."""
    from_: str | None = None
    """First day to export, such as 2023, 2023-04 or 2023-04-30."""
    until: str | None = None
    """Last day to export."""
    by: Literal["year"] | None = None
    """Write a folder for each year, or for camtrapr a column."""
    deployments: Path | None = None
    """When and where each camera ran: Camtrap DP's table or package, or camtrapR's table."""
    occasion_days: int = 7
    """Length of an occasion of a detection history."""
    occasions_from: OccasionsFrom = "survey"
    """Count occasions from the first day of the survey, or of each site."""
    independence_minutes: float = 0.0
    """Leave out a camtrapr record that comes sooner than this after the last one kept."""
    likely: bool = False
    """Take every record that is more likely than not. This is the default."""
    accepted: bool = False
    """Take only the confirmed and accepted records, which are too few to count."""
    surveys: int = 0
    """For camtrapr and detection-history: this many plausible surveys, to analyse and pool."""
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
    images: Path | None = None
    """For folders: where the pictures are, unless the project or the run knows."""
    link: bool = False
    """For folders: make hard links, which take no room, in place of copies."""
    encoding: str = ENCODING
    """Text encoding of the deployments table, such as cp1252."""
    date_order: DateOrder | None = None
    """Order of day, month and year in the deployments table."""

    def __post_init__(self) -> None:
        settle_fields(self)
        if self.surveys not in range(MOST_SURVEYS + 1):
            cure = Cure(f"Ask for 1 to {MOST_SURVEYS}, such as 20", option="surveys")
            raise InputError(f"There cannot be {self.surveys} plausible surveys.", cure)
        if sum(map(bool, (self.likely, self.accepted, self.surveys))) > 1:
            raise InputError("Give only one of --likely, --accepted and --surveys.")
        if self.round_coordinates is not None and not 1e-6 <= self.round_coordinates <= 10:
            cure = Cure("Give up to 10, such as 0.1 for about 11 km", option="round_coordinates")
            raise InputError(f"Places cannot be rounded to {self.round_coordinates} degrees.", cure)
        Period.of(self.from_, self.until)  # refuses a wrong date before any work

    @property
    def period(self) -> Period:
        return Period.of(self.from_, self.until)
