"""Every figure for one set of held-out probabilities, as flat rows of a table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from burstcal import stats
from burstcal.fitting.checks.records import Calibration
from burstcal.stats.arrays import Flags, Floats, Integers, cluster_quantile, expit, logit
from burstcal.stats.metrics import Estimate

Row = dict[str, Any]

# With fewer of either outcome, the Wald intervals fall well short of their coverage.
FEWEST_OF_EACH = 10
HOLDS: Calibration = "holds"
OFF: Calibration = "off"
UNCLEAR: Calibration = "unclear"
TOO_FEW: Calibration = "not enough labels"
# A miss must be both beyond chance and this large before calibration is called off.
_SLOPE_MARGIN, _SHIFT_MARGIN = 0.15, 0.2
# 99%, since a report makes this test for many classes.
_SURE = 0.99
_WIDEST_SLOPE_INTERVAL = 1.0


@dataclass(frozen=True)
class ProbabilityRows:
    """Probabilities beside the outcomes that they predict."""

    outcome: Floats
    probability: Floats
    logits: Floats
    weights: Floats
    clusters: Integers | None = None

    @classmethod
    def of_logits(
        cls,
        outcome: Flags | Floats,
        logits: Floats,
        weights: Floats,
        clusters: Integers | None = None,
    ) -> "ProbabilityRows":
        return cls(outcome.astype(np.float64), expit(logits), logits, weights, clusters)

    def with_probability(self, probability: Floats) -> "ProbabilityRows":
        return ProbabilityRows(
            self.outcome, probability, logit(probability), self.weights, self.clusters
        )

    def take(self, rows: Flags | Integers) -> "ProbabilityRows":
        arrays = (self.outcome, self.probability, self.logits, self.weights)
        outcome, probability, logits, weights = (each[rows] for each in arrays)
        clusters = None if self.clusters is None else self.clusters[rows]
        return ProbabilityRows(outcome, probability, logits, weights, clusters)

    @property
    def enough(self) -> bool:
        return bool(min(self.outcome.sum(), (1 - self.outcome).sum()) >= FEWEST_OF_EACH)


def flat(name: str, estimate: Estimate) -> Row:
    return {
        name: estimate.value,
        f"{name}_lower": estimate.lower,
        f"{name}_upper": estimate.upper,
        f"{name}_note": estimate.note,
    }


def table_of(rows: Sequence[Row]) -> pl.DataFrame:
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.with_columns(pl.col(pl.Null).cast(pl.Float64))


def metrics_of(rows: ProbabilityRows, *, even_if_few: bool = False) -> Row:
    """Brier, log loss, AUC, slope and calibration in the large, each with its interval."""
    y, w = rows.outcome, rows.weights
    row: Row = {"n": len(y), "positives": int(y.sum())}
    row["mean_probability"] = float(w @ rows.probability / w.sum()) if len(y) else None
    row["observed"] = float(w @ y / w.sum()) if len(y) else None
    found = dict.fromkeys(
        ("brier", "log_loss", "auc", "slope", "in_the_large"), Estimate(None, note=TOO_FEW)
    )
    if rows.enough or (even_if_few and len(y)):
        options: Row = {"clusters": rows.clusters, "scale": "logit"}
        found = {
            "brier": stats.brier(y, rows.probability, w, clusters=rows.clusters),
            "log_loss": stats.log_loss(y, rows.logits, w, **options),
            "auc": stats.auc(y, rows.logits, w, **options),
            "slope": stats.calibration_slope(y, rows.logits, w, **options),
            "in_the_large": stats.calibration_in_the_large(y, rows.logits, w, **options),
        }
    for name, estimate in found.items():
        row |= flat(name, estimate)
    verdict = (
        _judge(found["slope"], found["in_the_large"], rows.clusters) if rows.enough else TOO_FEW
    )
    return row | {"calibration": verdict}


def reliability_of(rows: ProbabilityRows, bins: int, seed: int) -> tuple[Row, pl.DataFrame]:
    """ECE with its null and both decompositions, and the bins behind them."""
    arrays = rows.outcome, rows.probability, rows.weights
    error = stats.calibration_error(*arrays, clusters=rows.clusters, bins=bins, seed=seed)
    murphy, corp = stats.murphy_decomposition(*arrays, bins=bins), stats.corp_decomposition(*arrays)
    row = {
        "bins": error.bins,
        "ece": error.ece,
        "ece_null_median": error.null_median,
        "ece_null_95": error.null_95,
        "ece_percentile": error.percentile,
        "reliability": murphy.reliability,
        "resolution": murphy.resolution,
        "uncertainty": murphy.uncertainty,
        "binned_brier": murphy.binned_brier,
        "brier_per_row": murphy.brier,
        "miscalibration": corp.miscalibration,
        "discrimination": corp.discrimination,
    }
    names = ("count", "predicted", "observed", "null_lower", "null_upper")
    return row, pl.DataFrame({name: getattr(error, name) for name in names})


def decisions_of(rows: ProbabilityRows, thresholds: Sequence[float]) -> pl.DataFrame:
    arrays = rows.outcome, rows.probability, rows.weights
    return table_of([asdict(row) for row in stats.decision_table(*arrays, thresholds=thresholds)])


def stacked(tables: dict[str, pl.DataFrame], by: str = "model") -> pl.DataFrame:
    """Tables of one shape, told apart by a first column."""
    return pl.concat(rows.select(pl.lit(name).alias(by), pl.all()) for name, rows in tables.items())


def _judge(slope: Estimate, shift: Estimate, clusters: Integers | None) -> str:
    misses = [
        abs(estimate.value - target) / estimate.standard_error
        for estimate, target, margin in ((slope, 1, _SLOPE_MARGIN), (shift, 0, _SHIFT_MARGIN))
        if estimate.value is not None and estimate.standard_error
        if abs(estimate.value - target) > margin and not estimate.covers(target)
    ]
    if misses:
        return OFF if max(misses) > cluster_quantile(_SURE, clusters) else UNCLEAR
    if slope.lower is None or slope.upper is None:
        return UNCLEAR
    return HOLDS if slope.upper - slope.lower <= _WIDEST_SLOPE_INTERVAL else UNCLEAR
