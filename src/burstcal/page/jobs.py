"""The long work that a project's page asks for. `api/` hands it over, since it lies above."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from burstcal.exports.options import ExportFormat, SamplingDesign
from burstcal.options import INDEPENDENCE_MINUTES
from burstcal.page.replies import Name

Minutes = Annotated[float, Meta(ge=0, le=1e6)]


class Estimating(Struct, frozen=True, forbid_unknown_fields=True):
    by: Name | None = None
    independence_minutes: Minutes = INDEPENDENCE_MINUTES


class Exporting(Struct, frozen=True, forbid_unknown_fields=True):
    """No option here is a path, so the page cannot name a file to read or to write."""

    to: ExportFormat
    records: Literal["surveys", "likely", "accepted"] = "accepted"
    occasion_days: Annotated[int, Meta(ge=1, le=10_000)] = 7
    independence_minutes: Minutes = 0
    utc_offset: Name | None = None
    sampling_design: SamplingDesign | None = None
    title: Name | None = None
    contributor: Name | None = None


@dataclass(frozen=True)
class Drawn:
    numbers: list[int]
    entries_in_doubt: int | None  # of the sites' species lists; None before there is a model
    advice: str  # on whether to go on


@dataclass(frozen=True)
class Published:
    facts: dict[str, Any]  # for the page, as they are
    files: dict[str, Path]  # by their place under /results/


@dataclass(frozen=True)
class Jobs:
    """Each takes the project's folder first, and runs in another process."""

    draw: Callable[[Path, int, bool], Drawn]  # how many, and whether all are to be random
    publish: Callable[[Path, Estimating], Published]
    export: Callable[[Path, Exporting], Published]
