"""A fitted model with its policy: all that `apply` needs."""

import polars as pl
from msgspec import Struct

from burstcal.decisions.policy import Policy
from burstcal.fitting.checks.drift import ScoreMix
from burstcal.models.calibrator import Calibrator


class Model(Struct, frozen=True, kw_only=True):
    classes: tuple[str, ...]
    classifier: str | None
    gap: float | None  # None where the sequences had ids
    class_map: dict[str, str]
    score_mix: ScoreMix
    calibrator: Calibrator
    policy: Policy
    fitted_on: list[tuple[str, str]]  # sequence and first image
    fingerprint: str

    def fitted_among(self, sequences: pl.DataFrame) -> list[str]:
        """Those of the sequences whose labels the model has seen."""
        seen = set(self.fitted_on) & set(sequences.select("sequence", "first_image").rows())
        return sorted(sequence for sequence, _ in seen)
