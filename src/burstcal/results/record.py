"""A result as a value."""

from dataclasses import dataclass

import polars as pl

from burstcal.fitting.model import Model
from burstcal.posterior.posterior import Posterior
from burstcal.results.summary import Summary
from burstcal.survey.fieldwork import Fieldwork


@dataclass(frozen=True)
class Record:
    """A result, in memory or on disk."""

    model: Model
    summary: Summary
    tables: dict[str, pl.LazyFrame]  # for people
    posterior: Posterior
    fieldwork: Fieldwork | None = None  # None in the result of an earlier release

    @property
    def commonest_classes(self) -> list[str]:
        # An estimate that is in doubt is blank.
        size = pl.coalesce("estimate", pl.max_horizontal("confirmed", "over_half"))
        ranked = self.tables["counts"].sort(size, "class", descending=[True, False])
        return ranked.collect()["class"].to_list()
