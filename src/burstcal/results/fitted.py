"""The fitted survey: a posterior laid out for counting, and how far each class may be used."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from burstcal.notices import in_doubt
from burstcal.posterior.plausible import (
    SURVEYS,
    Chances,
    Records,
    Sequences,
    plausible_surveys,
    plausible_totals,
)
from burstcal.posterior.posterior import LoadedPosterior
from burstcal.results.record import Record
from burstcal.results.summary import Total
from burstcal.results.totals import BY_LABELS, MOSTLY_MISSED, with_posterior
from burstcal.stats.arrays import Floats, Integers
from burstcal.survey.fieldwork import Fieldwork

NO_SITE = "unknown"
CONFIRMED, LIKELY, DOUBTFUL = "confirmed", "likely", "doubtful"
LIKELY_FROM = 0.5


class Basis(StrEnum):
    """What a class's numbers rest on."""

    LABELS = "labels"  # every sequence has one
    MODEL = "model and labels"
    UNCHECKED = "unchecked model"  # no random labels, so no interval
    SEEN = "seen only"  # the classifier never scores it, or mostly misses it
    CONTRADICTED = "contradicted"  # by the random labels
    WITHHELD = "withheld"  # in doubt

    @property
    def is_drawn(self) -> bool:
        return self in (Basis.LABELS, Basis.MODEL, Basis.UNCHECKED)


@dataclass(frozen=True)
class Presence:
    """Where one class is. A probability is NaN where the basis allows none."""

    at_sites: Floats
    anywhere: float
    confirmed: Integers  # sequences by site
    waiting: Integers  # those in which a person named it, and that need a second look

    @property
    def expected_errors(self) -> float:
        """Of the sites' lists, if each takes the likelier side."""
        return float(np.minimum(self.at_sites, 1 - self.at_sites).sum())


def status() -> pl.Expr:
    """Of rows with a `probability` and a number of `confirmed` sequences."""
    return (
        pl.when(pl.col("confirmed") > 0)
        .then(pl.lit(CONFIRMED))
        .when(pl.col("probability") >= LIKELY_FROM)
        .then(pl.lit(LIKELY))
        .otherwise(pl.lit(DOUBTFUL))
    )


class FittedSurvey:
    """A row is one of `table`, which is in order of site and time."""

    def __init__(self, record: Record, fieldwork: Fieldwork) -> None:
        self.fieldwork = fieldwork
        self._record, self._posterior = record, LoadedPosterior(record.posterior)
        self._columns = {row.name: k for k, row in enumerate(record.summary.tables.counts)}
        # The fieldwork's sequences, with `failed` and `name`, the result's for their site.
        rows = _sequences(record, fieldwork)
        self.table = rows.drop("stored_row", "open")
        stored = rows["stored_row"].to_numpy()
        self._row = np.argsort(stored)
        self.sites = pl.concat([rows["site"], fieldwork.effort.deployments["site"]]).unique().sort()
        self.sequences = Sequences(
            site=self._numbered(self.table["site"]),
            seconds=self.table["start"].dt.epoch("s").fill_null(0).to_numpy(),
            timed=self.table["start"].is_not_null().to_numpy(),
            open=rows["open"].to_numpy(),
            n_sites=len(self.sites),
            place=self._posterior.place[stored],
        )
        self._site_of_place = np.zeros(len(self._posterior.size), dtype=np.int64)
        self._site_of_place[self.sequences.place] = self.sequences.site
        self.totals = {row.name: self._total(row) for row in record.summary.tables.counts}

    def of(self, name: str) -> Chances:
        return self._posterior.chances(name, self._columns[name], self._row)

    def presence(self, chances: Chances) -> Presence:
        site, n_sites = self.sequences.site[chances.row], self.sequences.n_sites
        confirmed, waiting = (
            np.bincount(site[each], minlength=n_sites)
            for each in (chances.confirmed, chances.waiting)
        )
        if not self.basis(chances.name).is_drawn:
            seen = np.where(confirmed > 0, 1, np.nan)
            return Presence(seen, 1 if confirmed.any() else np.nan, confirmed, waiting)
        none = np.ones(n_sites)
        np.multiply.at(none, self._site_of_place, 1 - chances.dependence.chance_in_cells())
        anywhere = 1 - none.min()
        if not confirmed.any():
            anywhere = max(anywhere, np.mean(plausible_totals(chances, SURVEYS, 0) > 0))
        return Presence(1 - none, float(anywhere), confirmed, waiting)

    def surveys(self, chances: Chances, count: int, seed: int) -> Iterator[Records]:
        return plausible_surveys(self.sequences, chances, count, seed)

    def basis(self, name: str) -> Basis:
        summary, total = self._record.summary, self.totals[name]
        if any(in_doubt(summary.doubts, each, name) for each in ("probabilities", "totals")):
            return Basis.WITHHELD
        if summary.work.labelled == summary.survey.sequences:
            return Basis.LABELS
        if name in summary.labels.never_scored or total.basis == MOSTLY_MISSED:
            return Basis.SEEN
        if total.lower is None or total.upper is None:
            return Basis.UNCHECKED
        return Basis.CONTRADICTED if total.basis == BY_LABELS else Basis.MODEL

    def _total(self, row: Total) -> Total:
        """The result of an earlier release has only the check."""
        if row.lower is None or row.design_lower is not None:
            return row
        summary = self._record.summary
        level, seed = summary.policy.targets.confidence, summary.asked.seed
        return with_posterior(row, self.of(row.name), level, seed)

    def _numbered(self, sites: pl.Series) -> Integers:
        return sites.cast(pl.Enum(self.sites)).to_physical().cast(pl.Int64).to_numpy()


def _sequences(record: Record, fieldwork: Fieldwork) -> pl.DataFrame:
    own = record.posterior.sequences.with_row_index("stored_row").select(
        "stored_row", "sequence", "failed", "open", name=pl.col("site").fill_null(NO_SITE)
    )
    table = fieldwork.sequences.join(own, "sequence").collect()
    return table.with_columns(pl.col("site").fill_null(NO_SITE)).sort("site", "start", "sequence")
