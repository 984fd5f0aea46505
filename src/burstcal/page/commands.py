"""The commands that the page runs for its user. `api/` hands them over, since it lies above."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from burstcal.results.estimate.estimating import Estimated


@dataclass(frozen=True)
class Commands:
    estimate_of: Callable[..., Estimated]
    write_estimate: Callable[..., None]
    export: Callable[..., Any]
    sample: Callable[..., Any]
    demo_project: Callable[[Path], Path]
