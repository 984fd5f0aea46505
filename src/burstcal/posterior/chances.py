"""A result as the chances from which plausible surveys are drawn, and how far each may be used."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np
import polars as pl

from burstcal.notices import in_doubt
from burstcal.posterior.plausible import FAINT, Chances, Records, Sequences, plausible_surveys
from burstcal.posterior.shared_errors import class_variances
from burstcal.progress import track
from burstcal.reading.deployments import Deployments
from burstcal.results.estimate.intervals import SURVEYS, interval
from burstcal.results.record import Record
from burstcal.stats.arrays import Integers, sum_by

NO_SITE = "unknown"
_ROUNDING = 1e-6
_CHANCE = pl.coalesce(pl.col("label").cast(pl.Float64), "probability")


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


class SurveyChances:
    """Only numbers are held for the pairs, which are read in batches."""

    def __init__(self, record: Record, deployments: Deployments | None) -> None:
        self._record, summary = record, record.summary
        self.totals = {row.name: row for row in summary.tables.counts}
        # sequence, name (the result's for its site), site, start, end, time_lapse, failed
        self.table = _sequences(record, deployments)
        self.sites = self.table["site"].unique(maintain_order=True)
        if deployments is not None:
            self.sites = self.sites.append(deployments.rows["site"]).unique().sort()
        labelled = record.tables["labels_used"].select("sequence").collect()["sequence"]
        self.sequences = Sequences(
            site=self._numbered(self.table["site"]),
            seconds=self.table["start"].dt.epoch("s").fill_null(0).to_numpy(),
            timed=self.table["start"].is_not_null().to_numpy(),
            open=(
                ~self.table["failed"] & ~self.table["sequence"].is_in(labelled.implode())
            ).to_numpy(),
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
        row, chance = pairs["row"].to_numpy().astype(np.int64), pairs["chance"].to_numpy()
        counts = self._site_counts.slice(*self._extent(self._site_counts, column))
        unlisted = sum_by(counts["site"].to_numpy(), counts["expected"].to_numpy(), n_sites)
        unlisted -= sum_by(self.sequences.site[row], chance, n_sites)
        variance = self._variances.get(name, max(self._variances.values()))
        unlisted[unlisted < _ROUNDING] = 0
        confirmed = pairs["confirmed"].to_numpy()
        return Chances(name, row, chance, confirmed, unlisted, variance, self._usual_misses)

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
        rows = self.table.lazy().select("sequence").with_row_index("row")
        pairs = self._record.tables["probabilities"].filter(_CHANCE > 0).join(rows, "sequence")
        pairs = pairs.select(
            "row", column=self._column(), chance=_CHANCE, confirmed=pl.col("label").is_not_null()
        )
        return pairs.collect(engine="streaming").sort("column", "row").rechunk()

    def _read_site_counts(self) -> pl.DataFrame:
        site = pl.col("site").fill_null(NO_SITE).replace_strict(self._site_of)
        counts = self._record.tables["site_counts"].drop_nulls("expected")
        counts = counts.select("expected", site=site.cast(pl.Int64), column=self._column())
        return counts.collect(engine="streaming").sort("column", "site", "expected").rechunk()

    def _faint_total(self) -> float:
        """Over the classes that are not in doubt, since the others have no site counts."""
        counted = pl.col("column").is_in(self._site_counts["column"].unique().implode())
        clear = self._pairs.filter(counted, pl.col("chance") >= FAINT)["chance"].to_numpy().sum()
        return max(0.0, float(self._site_counts["expected"].to_numpy().sum() - clear))

    def _column(self) -> pl.Expr:
        return pl.col("class").replace_strict(self._columns, return_dtype=pl.Int32)

    def _numbered(self, sites: pl.Series) -> Integers:
        return sites.cast(pl.Enum(self.sites)).to_physical().cast(pl.Int64).to_numpy()

    @staticmethod
    def _extent(table: pl.DataFrame, column: int) -> tuple[int, int]:
        # With keys of another type, numpy would convert the whole column for each class.
        keys = np.array([column, column + 1], dtype=np.int32)
        first, after = table["column"].to_numpy().searchsorted(keys).tolist()
        return first, after - first


def _sequences(record: Record, deployments: Deployments | None) -> pl.DataFrame:
    stored = record.tables["sequences"]
    table = stored.select(
        "sequence",
        "start",
        "end",
        name=pl.col("site").fill_null(NO_SITE),
        time_lapse="time_lapse" if "time_lapse" in stored.collect_schema() else False,
        failed=pl.col("p_not_empty").is_null(),
    ).collect()
    site = table["name"] if deployments is None else deployments.sites_of(table["name"])
    return table.with_columns(site=site).sort("site", "start", "sequence")
