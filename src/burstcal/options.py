"""Choices, defaults and groups of options that several commands share.

An option of one command is a keyword of its function in `api/`.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import wraps
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar, cast, get_args, get_origin

from burstcal.errors import Cure, InputError

Options = ParamSpec("Options")
Outcome = TypeVar("Outcome")

PathLike = str | os.PathLike[str]
# A path, or a polars or pandas frame. pandas is no dependency, so its type cannot be named.
TableSource = Any

Rule = Literal["mean_prob", "mean_logit", "max_prob", "noisy_or", "product"]
ModelName = Literal["pooled", "platt", "isotonic", "intercept", "none"]
RepairMethod = Literal["none", "intercept", "platt", "isotonic"]
RepairChoice = Literal["auto", RepairMethod]
Holdout = Literal["sequence", "site"]
Scope = Literal["survey", "class"]
Update = Literal["intercept", "platt"]
ScoreScale = Literal["probability", "logit"]
DateOrder = Literal["dmy", "mdy", "ymd"]
ScoresFormat = Literal[
    "plain", "megadetector", "speciesnet", "addaxai", "deepfaune", "camtrap-dp", "birdnet", "animl"
]
LabelsFormat = Literal["plain", "camtrap-dp", "coco", "timelapse", "wildlife-insights", "raven"]

Aiming = Literal["all", "random", "species", "site-species", "rates", "detection-history"]
OccasionsFrom = Literal["survey", "site"]
ThresholdMethod = Literal["wilson", "exact"]

ENCODING = "utf-8-sig"
GAP = 60.0
INDEPENDENCE_MINUTES = 30.0
MOST_SURVEYS = 500
PRECISION = 0.95
RECALL = 0.90
EMPTY_RECALL = 0.98
CONFIDENCE = 0.95
BINS = 10
SEED = 0
SHEET_SIZE = 300


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a survey."""

    gap: float | None = None
    """Longest pause within a burst, in seconds. The default is 60, or that of the model."""
    times: Path | None = None
    """Table of `image` with `timestamp`, `site` or `sequence`, for scores that lack them."""
    images: Path | None = None
    """Folder of the images and videos, to read missing capture times from them."""
    deployments: Path | None = None
    """When and where each camera ran. It joins the cameras of a site, and corrects their clocks."""
    utc_offset: str | None = None
    """Offset of the cameras' clocks from UTC, such as +02:00. Times with a zone are moved to it."""
    species_list: Path | None = None
    """Table of the species that occur in the region. A score for any other is of some animal."""
    class_map: Path | None = None
    """Table of `from` and `to` that renames or merges classes."""
    score_scale: ScoreScale = "probability"
    """Whether the scores in a plain table are probabilities or logits."""
    encoding: str = ENCODING
    """Text encoding of the tables, such as cp1252."""
    date_order: DateOrder | None = None
    """Order of day, month and year, for dates such as 01/02/2024."""
    scores_format: ScoresFormat | None = None
    """Format of the scores, where it is not recognised from the content."""
    labels_format: LabelsFormat | None = None
    """Format of the labels, where it is not recognised from the content."""
    species_column: tuple[str, ...] = ()
    """Timelapse or Raven column that names the species, or counts or flags one. Repeatable."""
    unfilled_is_empty: bool = False
    """Take Timelapse rows with no species as empty. Otherwise they are unknown."""
    all_reviewed: bool = False
    """Vouch that a person saw every burst labelled empty, however high it scores."""
    jobs: int = 1
    """Local processes that share the work on files and sites."""
    scheduler: str | None = None
    """Address of a running Dask scheduler that shares the work instead."""
    scratch: Path | None = None
    """Folder for intermediate files. Every Dask worker must be able to reach it."""

    def __post_init__(self) -> None:
        settle_fields(self)
        if self.gap is not None and not 0 <= self.gap < math.inf:
            raise InputError(
                f"The longest pause is {self.gap}.",
                Cure("Give a number of seconds", "gap", ("60",)),
            )
        parse_offset(self.utc_offset)
        if self.jobs < 1:
            raise InputError(f"--jobs is {self.jobs}. Give 1 or more.")


@dataclass(frozen=True, kw_only=True)
class Generator:
    """The burst model. What follows `noise` is off by default."""

    sequences: int = 2000
    """Sequences in the survey."""
    length: int = 5
    """Images in a burst; their mean, with --vary-length."""
    prevalence: float = 0.3
    """Share of the bursts that hold an animal, divided among the species."""
    pf: float = 1.0
    """Chance that an image catches an animal that is present."""
    s: float = 0.5
    """Share of the noise's variance that the images of a burst have in common."""
    signal: float = 2.0
    """What an animal adds to an image's raw score."""
    noise: float = 1.5
    """Standard deviation of the noise in a raw score."""
    consecutive: bool = False
    """Put the images that show the animal in one run."""
    signal_error: float = 0.0
    """Standard deviation of an error in the signal that a burst has in common."""
    vary_length: bool = False
    """Draw each length from a geometric distribution."""
    heavy_tails: bool = False
    """Draw the noise from Student's t with 3 degrees of freedom."""
    cutoff: float = 0.0
    """Leave out scores below this."""
    miss: float = 0.0
    """Chance that the labeller misses an animal that is present."""
    species: int = 1
    """Number of species."""
    sites: int = 1
    """Number of sites."""
    site_spread: float = 0.0
    """Standard deviation between sites of the logit of each species' prevalence."""
    activity: float = 0.0
    """What a species' own best hour of the day adds to that logit, and its worst takes away."""
    visits: float = 0.0
    """Chance that a burst shows the same animals as the one before, a few minutes later."""
    decoys: float = 0.0
    """Chance that a site has a thing that is taken for a species in a third of its bursts."""


def parse_offset(text: str | None) -> timedelta | None:
    """
    >>> parse_offset("-03:30").total_seconds() / 3600
    -3.5
    """
    if text is None:
        return None
    found = re.fullmatch(r"(?i)(?:z|utc)?(?:([+-]?)(1[0-4]|0?\d)(?::?([0-5]\d))?)?", text.strip())
    if not found or not text.strip():
        raise InputError(
            f"{text!r} is no offset from UTC.", Cure("Write it as +02:00 or -05:00", "utc_offset")
        )
    size = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
    return -size if found[1] == "-" else size


def names_from(given: str | Sequence[str]) -> tuple[str, ...]:
    """In Python, a repeatable flag is one name or several."""
    return (given,) if isinstance(given, str) else tuple(given)


def require_choice(name: str, value: object, kind: Any) -> None:
    """Python does not enforce a `Literal`, or an optional one, as the command line does."""
    literals = [each for each in (kind, *get_args(kind)) if get_origin(each) is Literal]
    choices = [choice for each in literals for choice in get_args(each)]
    if choices and value is not None and value not in choices:
        raise InputError(f"{name} is {value!r}. Choose from {', '.join(choices)}.")


def settle_fields(group: Any) -> None:
    """Check a group's choices, and give each repeatable option its one form."""
    for each in fields(group):
        value = getattr(group, each.name)
        require_choice(each.name, value, each.type)
        if each.type == tuple[str, ...]:
            object.__setattr__(group, each.name, names_from(value or ()))


def checks_options(function: Callable[Options, Outcome]) -> Callable[Options, Outcome]:
    """Refuse a wrong choice or seed before a public function starts its work."""

    @wraps(function)
    def checking(*arguments: Options.args, **keywords: Options.kwargs) -> Outcome:
        for name, value in keywords.items():
            require_choice(name, value, function.__annotations__.get(name))
        seed = cast(int, keywords.get("seed") or SEED)
        if not 0 <= seed < 2**63:
            raise InputError(f"--seed is {seed}. Give a whole number from 0 up.")
        return function(*arguments, **keywords)

    return checking
