"""The posterior of a result folder from before it was stored, rebuilt from the folder's tables."""

from collections.abc import Mapping, Sequence

import polars as pl

from burstcal.models.effects import constants as given
from burstcal.models.effects.model import CLAIM, chance_of_living
from burstcal.posterior.cells import ANSWERED, SPREADS
from burstcal.posterior.posterior import Posterior


def posterior_from(tables: Mapping[str, pl.LazyFrame], names: Sequence[str]) -> Posterior:
    """Those releases took every answer as true."""
    column = pl.col("class").replace_strict(names, range(len(names)), return_dtype=pl.Int32)
    labelled = tables["labels_used"].select("sequence").collect()["sequence"]
    failed, stored = pl.col("p_not_empty").is_null(), tables["sequences"]
    sequences = stored.select(
        "sequence",
        "site",
        "start",
        "end",
        time_lapse="time_lapse" if "time_lapse" in stored.collect_schema() else False,
        failed=failed,
        open=~failed & ~pl.col("sequence").is_in(labelled.implode()),
    )
    chance, seen = pl.coalesce(pl.col("label").cast(float), "probability"), pl.col("label") == 1
    pairs = tables["probabilities"].filter(chance > 0)
    pairs = pairs.join(stored.select("sequence", "site").with_row_index("row"), "sequence").select(
        "row",
        "site",
        column=column,
        kind=pl.when(pl.col("label").is_null()).then(CLAIM).otherwise(ANSWERED).cast(pl.Int8),
        probability=chance,
        named=seen.fill_null(False),
        confirmed=seen.fill_null(False),
        score=pl.lit(None, pl.Float32),
        count=pl.lit(None, pl.Int32),
        boxes=pl.lit(None, pl.UInt16),
    )
    cubes = pairs.group_by("site", "column").agg(cubes=(pl.col("probability") ** 3).sum())
    cells = tables["site_counts"].select("site", column=column, expected="expected")
    cells = cells.join(
        cubes, ["site", "column"], how="left", nulls_equal=True, maintain_order="left"
    )
    lives = pl.map_batches(
        [pl.col("expected").fill_null(0), pl.col("cubes").fill_null(0)],
        lambda sums: pl.Series(chance_of_living(*(each.to_numpy() for each in sums))),
        return_dtype=pl.Float64,
    )
    spreads = dict(zip(SPREADS, (*given.CLASS_SD, *given.SITE_SD), strict=True))
    cells = cells.select("site", "column", pl.col("expected").fill_null(0), lives=lives, **spreads)
    return Posterior(sequences, pairs.drop("site").sort("row", "column"), cells)
