"""Taking the numbers that are in doubt out of a result, so that no table looks sound."""

from collections.abc import Sequence

import msgspec
import polars as pl

from burstcal.decisions.policy import WITHDRAWN
from burstcal.fitting.model import Model
from burstcal.notices import Notice, Numbers, in_doubt


def without_promises(model: Model, notices: Sequence[Notice]) -> Model:
    void = [in_doubt(notices, "promises", name) for name in model.classes]
    return msgspec.structs.replace(model, policy=model.policy.withdrawn(void))


def without_totals(counts: pl.DataFrame, notices: Sequence[Notice]) -> pl.DataFrame:
    """A total with no interval is a sum of probabilities, and goes with them."""
    void = _rows_in_doubt(notices, "totals")
    void |= _rows_in_doubt(notices, "probabilities") & pl.col("lower").is_null()
    return counts.with_columns(
        pl.when(~void).then(pl.col("estimate", "lower", "upper", "design_lower", "design_upper")),
        basis=pl.when(void).then(pl.lit(WITHDRAWN)).otherwise("basis"),
    )


def without_site_counts(table: pl.LazyFrame, notices: Sequence[Notice]) -> pl.LazyFrame:
    void = _rows_in_doubt(notices, "totals") | _rows_in_doubt(notices, "probabilities")
    return table.with_columns(pl.when(~void).then("expected"))


def _rows_in_doubt(notices: Sequence[Notice], numbers: Numbers) -> pl.Expr:
    doubts = [each for each in notices if numbers in each.doubts]
    named = pl.Series([name for each in doubts for name in each.classes], dtype=pl.String)
    return pl.col("class").is_in(named.implode()) | any(not each.classes for each in doubts)
