"""The fitted survey: a posterior laid out for counting, and how far each class may be used."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from burstcal.notices import in_doubt
from burstcal.posterior.plausible import (
    FAINT,
    SURVEYS,
    Chances,
    Records,
    Sequences,
    interval,
    plausible_surveys,
)
from burstcal.posterior.presence import chance_anywhere, chance_at_sites
from burstcal.posterior.shared_errors import class_variances
from burstcal.progress import track
from burstcal.results.record import Record
from burstcal.stats.arrays import Floats, Integers, sum_by
from burstcal.survey.fieldwork import Fieldwork

NO_SITE = "unknown"
_ROUNDING = 1e-6
CONFIRMED, LIKELY, DOUBTFUL = "confirmed", "likely", "doubtful"
LIKELY_FROM = 0.5


class Basis(StrEnum):
    """What a class's numbers rest on."""

    LABELS = "labels"  # every sequence has one
    MODEL = "model and labels"
    UNCHECKED = "unchecked model"  # no random labels, so no interval
    SEEN = "seen only"  # the classifier never scores it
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
        self._record, self.fieldwork, summary = record, fieldwork, record.summary
        self.totals = {row.name: row for row in summary.tables.counts}
        # The fieldwork's sequences, with `failed` and `name`, the result's for their site.
        rows = _sequences(record, fieldwork)
        self.table = rows.drop("stored_row", "open")
        self._row = np.argsort(rows["stored_row"].to_numpy()).astype(np.uint32)
        self.sites = pl.concat([rows["site"], fieldwork.effort.deployments["site"]]).unique().sort()
        self.sequences = Sequences(
            site=self._numbered(self.table["site"]),
            seconds=self.table["start"].dt.epoch("s").fill_null(0).to_numpy(),
            timed=self.table["start"].is_not_null().to_numpy(),
            open=rows["open"].to_numpy(),
            n_sites=len(self.sites),
        )
        names = self.table.select("name", number=pl.Series(self.sequences.site)).unique()
        self._site_of: dict[str, int] = dict(names.sort("name").iter_rows())
        model, fitted_here = record.model, summary.command == "run"
        variances = class_variances(
            model.calibrator, summary.metrics, len(model.classes), fitted_here=fitted_here
        )
        self._variances = dict(zip(model.classes, variances, strict=True))
        self._columns = {name: column for column, name in enumerate(self.totals)}
        readers = track([self._read_pairs, self._read_site_counts], "Reading the result", 2)
        self._pairs, self._site_counts = (read() for read in readers)
        self._usual_misses = self._faint_total() / len(model.classes)

    def of(self, name: str) -> Chances:
        column, n_sites = self._columns[name], self.sequences.n_sites
        pairs = self._pairs.slice(*self._extent(self._pairs, column))
        row, chance = pairs["row"].to_numpy().astype(np.int64), pairs["probability"].to_numpy()
        counts = self._site_counts.slice(*self._extent(self._site_counts, column))
        unlisted = sum_by(counts["site"].to_numpy(), counts["expected"].to_numpy(), n_sites)
        unlisted -= sum_by(self.sequences.site[row], chance, n_sites)
        variance = self._variances.get(name, max(self._variances.values()))
        unlisted[unlisted < _ROUNDING] = 0
        return Chances(
            name,
            row,
            chance,
            pairs["confirmed"].to_numpy(),
            unlisted,
            variance,
            self._usual_misses,
            waiting=(pairs["named"] & ~pairs["confirmed"]).to_numpy(),
            score=pairs["score"].cast(pl.Float64).round(6).to_numpy(),
            boxes=pairs["boxes"].fill_null(-1).cast(pl.Int64).to_numpy(),
            count=pairs["count"].fill_null(-1).cast(pl.Int64).to_numpy(),
        )

    def presence(self, chances: Chances) -> Presence:
        site, n_sites = self.sequences.site[chances.row], self.sequences.n_sites
        confirmed, waiting = (
            np.bincount(site[each], minlength=n_sites)
            for each in (chances.confirmed, chances.waiting)
        )
        if not self.basis(chances.name).is_drawn:
            seen = np.where(confirmed > 0, 1, np.nan)
            return Presence(seen, 1 if confirmed.any() else np.nan, confirmed, waiting)
        at_sites = chance_at_sites(site, chances.probability, chances.unlisted)
        return Presence(at_sites, chance_anywhere(at_sites), confirmed, waiting)

    def surveys(self, chances: Chances, count: int, seed: int) -> Iterator[Records]:
        return plausible_surveys(self.sequences, chances, count, seed)

    def basis(self, name: str, drawn: Integers | None = None) -> Basis:
        """`drawn` counts its sequences in each plausible survey. Without it, none contradicts."""
        summary, total = self._record.summary, self.totals[name]
        if any(in_doubt(summary.doubts, each, name) for each in ("probabilities", "totals")):
            return Basis.WITHHELD
        if summary.work.labelled == summary.survey.sequences:
            return Basis.LABELS
        if name in summary.labels.never_scored:
            return Basis.SEEN
        if total.lower is None or total.upper is None:
            return Basis.UNCHECKED
        if drawn is not None:
            _, lower, upper = interval(drawn)
            if lower > total.upper + 0.5 or upper < total.lower - 0.5:
                return Basis.CONTRADICTED
        return Basis.MODEL

    def checked_basis(self, name: str, seed: int) -> Basis:
        if (basis := self.basis(name)) != Basis.MODEL:
            return basis
        blocks = self.surveys(self.of(name), SURVEYS, seed)
        return self.basis(name, np.concatenate([each.counts for each in blocks]))

    def _read_pairs(self) -> pl.DataFrame:
        pairs = self._record.posterior.pairs.collect()
        pairs = pairs.with_columns(row=self._row[pairs["row"].to_numpy()])
        return pairs.sort("column", "row").rechunk()

    def _read_site_counts(self) -> pl.DataFrame:
        site = pl.col("site").fill_null(NO_SITE).replace_strict(self._site_of)
        counts = self._record.posterior.cells.drop_nulls("expected")
        counts = counts.with_columns(site=site.cast(pl.Int64))
        return counts.collect().sort("column", "site", "expected").rechunk()

    def _faint_total(self) -> float:
        """Over the classes that are not in doubt, since the others have no site counts."""
        counted = pl.col("column").is_in(self._site_counts["column"].unique().implode())
        clear = (
            self._pairs.filter(counted, pl.col("probability") >= FAINT)["probability"]
            .to_numpy()
            .sum()
        )
        return max(0.0, float(self._site_counts["expected"].to_numpy().sum() - clear))

    def _numbered(self, sites: pl.Series) -> Integers:
        return sites.cast(pl.Enum(self.sites)).to_physical().cast(pl.Int64).to_numpy()

    @staticmethod
    def _extent(table: pl.DataFrame, column: int) -> tuple[int, int]:
        # With keys of another type, numpy would convert the whole column for each class.
        keys = np.array([column, column + 1], dtype=np.int32)
        first, after = table["column"].to_numpy().searchsorted(keys).tolist()
        return first, after - first


def _sequences(record: Record, fieldwork: Fieldwork) -> pl.DataFrame:
    own = record.posterior.sequences.with_row_index("stored_row").select(
        "stored_row", "sequence", "failed", "open", name=pl.col("site").fill_null(NO_SITE)
    )
    table = fieldwork.sequences.join(own, "sequence").collect()
    return table.with_columns(pl.col("site").fill_null(NO_SITE)).sort("site", "start", "sequence")
