"""How far a model's logits may be off for a whole class, and for a class at one site."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from burstcal.diagnostics.records import Metrics
from burstcal.models.calibrator import Calibrator
from burstcal.stats.arrays import Floats

_CLASS_VARIANCE, _SITE_VARIANCE = 0.25, 1.44


@dataclass(frozen=True)
class SharedErrors:
    overall: float

    def of(self, column: int | None, n_sites: int) -> tuple[float, Floats]:
        return self.overall + _CLASS_VARIANCE, np.full(n_sites, _SITE_VARIANCE)


def shared_errors(
    calibrator: Calibrator, metrics: Metrics | None, sites: Mapping[str, int]
) -> SharedErrors:
    return SharedErrors((metrics.in_the_large or 0) ** 2 if metrics else 0)
