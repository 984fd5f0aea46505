"""species.csv, site_species.csv and sites.csv: what was there, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.results.estimate.layout import Layout
from burstcal.results.estimate.tally import Counts, Found, Subject, TableTally
from burstcal.results.fitted import CONFIRMED, LIKELY, LIKELY_FROM, FittedSurvey, status
from burstcal.stats.arrays import Floats, Integers, sum_by

LISTED_FROM = 0.05


@dataclass(frozen=True)
class ClassAtSites:
    probability: Floats  # by site, as are the next two; NaN where it is not known
    confirmed: Integers  # sequences
    waiting: Integers  # named by a person, and not yet confirmed
    anywhere: float


class ListsTally(TableTally[ClassAtSites]):
    def __init__(self, survey: FittedSurvey, layout: Layout) -> None:
        super().__init__(survey, layout)
        self._sites = layout.sites["site"].cast(pl.Enum(survey.sites)).to_physical().to_numpy()

    def count(self, found: Found) -> Counts:
        """The posterior has the whole survey's probabilities. Those of a period are counted."""
        if self.layout.asked.period.is_whole:
            return []
        return [found.records_by_unit.by(self.layout.by_site) > 0]

    def of_class(self, subject: Subject, counts: Counts) -> ClassAtSites:
        chances, layout = subject.chances, self.layout
        inside, sites = layout.inside[chances.row], layout.by_site
        site = sites.group[layout.unit[chances.row[inside]]]
        confirmed, waiting = (
            sum_by(site, flags[inside], len(sites.names)).astype(np.int64)
            for flags in (chances.confirmed, chances.waiting)
        )
        if not subject.basis.is_drawn:
            seen = np.where(confirmed > 0, 1, np.nan)
            return ClassAtSites(seen, confirmed, waiting, 1 if confirmed.any() else np.nan)
        if counts:
            at_sites, anywhere = counts[0].mean(axis=0), counts[0].any(axis=1).mean()
        else:
            presence = self.survey.presence(chances)
            at_sites, anywhere = presence.at_sites[self._sites], presence.anywhere
        return ClassAtSites(at_sites, confirmed, waiting, float(anywhere))

    def frames(self, parts: Sequence[tuple[Subject, ClassAtSites]]) -> dict[str, pl.DataFrame]:
        """`classes` is species.csv with what the report needs besides."""
        entries, classes = self._entries(parts), self._classes(parts)
        shown = "class", "status", "confirmed", "sites_confirmed", "sites_likely", "waiting", "kind"
        return {
            "species": classes.select(shown),
            "site_species": entries,
            "sites": self._with_species(entries),
            "classes": classes,
        }

    def _with_species(self, entries: pl.DataFrame) -> pl.DataFrame:
        """The sites, with their confirmed `species`, and those that are only likely."""
        among, names = self.survey.fieldwork.taxa.species_among, self.layout.by_site.names
        counts = []
        for statuses in ([CONFIRMED], [CONFIRMED, LIKELY]):
            lists = entries.filter(pl.col("status").is_in(statuses)).group_by("site").agg("class")
            sizes = {site: len(among(classes)) for site, classes in lists.iter_rows()}
            counts.append(pl.Series([sizes.get(name, 0) for name in names]))
        seen, listed = counts
        return self.layout.sites.with_columns(confirmed=seen, likely=listed - seen, species=listed)

    def _entries(self, parts: Sequence[tuple[Subject, ClassAtSites]]) -> pl.DataFrame:
        columns = {
            name: np.column_stack([getattr(part, name) for _, part in parts])
            for name in ("probability", "confirmed", "waiting")
        }
        site, column = at = np.nonzero((columns["probability"] >= LISTED_FROM) | columns["waiting"])
        names = {
            "site": self.layout.sites["site"][site],
            "class": pl.Series([subject.name for subject, _ in parts])[column],
        }
        table = pl.DataFrame(names | {name: each[at] for name, each in columns.items()})
        return table.fill_nan(None).select(
            *names, status().alias("status"), "probability", "waiting"
        )

    def _classes(self, parts: Sequence[tuple[Subject, ClassAtSites]]) -> pl.DataFrame:
        rows = []
        for subject, part in parts:
            total, is_drawn = self.survey.totals[subject.name], subject.basis.is_drawn
            likely = (part.probability >= LIKELY_FROM) & (part.confirmed == 0)
            sequences = np.array([total.estimate, total.lower, total.upper], dtype=float)
            figures = {
                "sites_likely": likely.sum() if is_drawn else np.nan,
                "probability": part.anywhere,
                "expected_errors": np.minimum(part.probability, 1 - part.probability).sum(),
                **dict(
                    zip(("sequences", "sequences_lower", "sequences_upper"), sequences, strict=True)
                ),
                "design_lower": total.design_lower,
                "design_upper": total.design_upper,
            }
            rows.append(
                {
                    "class": subject.name,
                    "kind": self.survey.fieldwork.taxa.of(subject.name).kind,
                    "confirmed": int(part.confirmed.sum()),
                    "sites_confirmed": int(np.count_nonzero(part.confirmed)),
                    "waiting": int(part.waiting.sum()),
                    "basis": subject.basis.value,
                    "listed": bool(part.anywhere >= LISTED_FROM or part.waiting.any()),
                    **{name: np.nan if v is None else float(v) for name, v in figures.items()},
                }
            )
        table = pl.DataFrame(rows).fill_nan(None)
        return table.with_columns(pl.col("sites_likely").cast(pl.Int64), status=status())
