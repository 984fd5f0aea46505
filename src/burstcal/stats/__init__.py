"""Statistics on arrays. Arguments run outcome, probability, sampling weights, then keywords."""

from burstcal.stats.bursts import estimate_pf, estimate_s, expected_slope, pool_sequences
from burstcal.stats.metrics import (
    Estimate,
    auc,
    brier,
    calibration_in_the_large,
    calibration_slope,
    log_loss,
)
from burstcal.stats.reliability import (
    CalibrationError,
    Corp,
    DecisionRow,
    Murphy,
    calibration_error,
    corp_decomposition,
    decision_table,
    equal_count_bins,
    murphy_decomposition,
)
from burstcal.stats.repair import Repair, fit_repair

__all__ = [
    "CalibrationError",
    "Corp",
    "DecisionRow",
    "Estimate",
    "Murphy",
    "Repair",
    "auc",
    "brier",
    "calibration_error",
    "calibration_in_the_large",
    "calibration_slope",
    "corp_decomposition",
    "decision_table",
    "equal_count_bins",
    "estimate_pf",
    "estimate_s",
    "expected_slope",
    "fit_repair",
    "log_loss",
    "murphy_decomposition",
    "pool_sequences",
]
