"""From a table of reviewed candidates to the thresholds of each class."""

import polars as pl

from burstcal.progress import track
from burstcal.stats.arrays import uniform_keys
from burstcal.tools.thresholds.detections import ClassThresholds, Demands, class_thresholds


def thresholds_by_class(rows: pl.DataFrame, demands: Demands) -> dict[str, ClassThresholds]:
    parts = sorted(rows.partition_by("class", as_dict=True).items())
    return {
        str(name): class_thresholds(part["score"].to_numpy(), part["correct"].to_numpy(), demands)
        for (name,), part in track(parts, "Scanning thresholds", len(parts))
    }


def one_row_a_group(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Of each class. The pick depends on neither the verdicts nor the order of the rows."""
    groups = rows["group"].unique()
    keys = rows.join(
        groups.to_frame().with_columns(key=uniform_keys(groups, f"group {seed}")), "group"
    )
    place = pl.int_range(pl.len()) == (pl.col("key") * pl.len()).floor()
    return keys.sort("score", "correct").filter(place.over("class", "group"))
