"""The posterior of a result folder from before it was stored, rebuilt from the folder's tables."""

from collections.abc import Mapping, Sequence

import polars as pl

from burstcal.posterior.posterior import UNKNOWN_FACTS, Posterior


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
    pairs = pairs.join(stored.select("sequence").with_row_index("row"), "sequence").select(
        "row",
        column=column,
        probability=chance,
        named=seen.fill_null(False),
        confirmed=seen.fill_null(False),
        **UNKNOWN_FACTS,
    )
    cells = tables["site_counts"].select("site", column=column, expected="expected")
    return Posterior(sequences, pairs, cells)
