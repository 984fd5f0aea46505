"""The figures of an assessment, with the names that `summary.json` gives them."""

from typing import Literal

import msgspec
from msgspec import Struct

from burstcal.options import RepairMethod, Update
from burstcal.stats.metrics import Estimate

Calibration = Literal["holds", "off", "unclear", "not enough labels"]


class Flat(Struct, kw_only=True, omit_defaults=True):
    """A figure `x` has its interval in `x_lower` and `x_upper`, and any reason in `x_note`."""

    def estimate(self, name: str) -> Estimate:
        value, lower, upper, note = (
            getattr(self, name + part) for part in ("", "_lower", "_upper", "_note")
        )
        return Estimate(value, lower, upper, note=note)


class Metrics(Flat, kw_only=True):
    """Of one set of held-out probabilities: a model's, a class's or a group's."""

    model: str | None = None
    name: str | None = msgspec.field(default=None, name="class")
    group: str | None = None
    n_sequences: int | None = None
    n: int
    positives: int
    mean_probability: float | None
    observed: float | None
    brier: float | None
    brier_lower: float | None
    brier_upper: float | None
    brier_note: str
    log_loss: float | None
    log_loss_lower: float | None
    log_loss_upper: float | None
    log_loss_note: str
    auc: float | None
    auc_lower: float | None
    auc_upper: float | None
    auc_note: str
    slope: float | None
    slope_lower: float | None
    slope_upper: float | None
    slope_note: str
    in_the_large: float | None
    in_the_large_lower: float | None
    in_the_large_upper: float | None
    in_the_large_note: str
    calibration: Calibration
    finding: str | None = None  # what a group needs
    # Of a survey's model, over all pairs.
    expected_pairs: float | None = None
    found_pairs: int | None = None
    unscored_positives: int | None = None
    # Where there are rows enough for bins.
    bins: int | None = None
    ece: float | None = None
    ece_null_median: float | None = None
    ece_null_95: float | None = None
    ece_percentile: float | None = None
    reliability: float | None = None
    resolution: float | None = None
    uncertainty: float | None = None
    binned_brier: float | None = None
    brier_per_row: float | None = None
    miscalibration: float | None = None
    discrimination: float | None = None


class BurstFigures(Struct):
    s: float | None
    s_note: str
    pf: float | None
    pf_note: str
    median_length: float
    mean_logit_slope: float | None = None
    product_slope: float | None = None


class UpdateGains(Flat):
    """What moving a model to a new region saves in Brier score."""

    method: Update | None
    gain_of_shift: float | None
    gain_of_shift_lower: float | None
    gain_of_shift_upper: float | None
    gain_of_shift_note: str
    gain_of_slope: float | None
    gain_of_slope_lower: float | None
    gain_of_slope_upper: float | None
    gain_of_slope_note: str


class RepairFigures(Flat, kw_only=True):
    method: RepairMethod
    column: str  # of the repaired table
    separated: bool
    levels: int | None = None
    intercept: float | None = None
    slope: float | None = None
    calibration_rows: int | None  # None where it was cross-validated
    gain: float | None
    gain_lower: float | None
    gain_upper: float | None
    gain_note: str
