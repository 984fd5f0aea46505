"""From a result to the ecologist's tables and their summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import numpy as np
import polars as pl

from burstcal.errors import listed
from burstcal.notices import Notice, notes_in, texts
from burstcal.posterior.chances import Basis, SurveyChances
from burstcal.reading.deployments import Deployments
from burstcal.results.estimate import tables as estimate_tables
from burstcal.results.estimate.class_figures import ClassFigures, figures_of
from burstcal.results.estimate.events import require_independence
from burstcal.results.estimate.intervals import LEVEL, SURVEYS
from burstcal.results.estimate.summary import (
    Effort,
    EstimateSettings,
    EstimateSummary,
    EstimateTables,
    Labelling,
)
from burstcal.results.estimate.survey_layout import SITE, Layout, layout_of
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION
from burstcal.survey.inputs import Input
from burstcal.workers.pool import Workers


@dataclass(frozen=True)
class Estimated:
    tables: dict[str, pl.DataFrame]
    summary: EstimateSummary
    notices: list[Notice]


def estimate_survey(
    record: Record, deployments: Deployments | None, by: Sequence[str], minutes: float, seed: int
) -> Estimated:
    require_independence(minutes)
    survey, given = SurveyChances(record, deployments), record.summary
    layout = layout_of(survey, deployments, by, minutes)
    of_class = partial(figures_of, survey=survey, layout=layout, seed=seed)
    classes = sorted(
        Workers().map(of_class, list(survey.totals), "Drawing plausible surveys"), key=_rank
    )
    species = estimate_tables.species(classes, survey.totals)
    tables = {
        "species": species.select(estimate_tables.SPECIES_COLUMNS),
        "site_species": estimate_tables.site_species(classes, survey.sites),
        "rates": estimate_tables.rates(classes, layout),
        "contrasts": estimate_tables.contrasts(classes),
    }
    tables["activity"], tables["overlap"] = estimate_tables.activity(classes, seed)
    signs = species.filter("listed")["class"]
    shown = tables | {
        "species": species,
        "sites": estimate_tables.sites(layout, tables["site_species"]),
        "rates": tables["rates"].filter(
            pl.col("by") != SITE, pl.col("class").is_in(signs.implode())
        ),
    }
    notices = [*given.doubts, *layout.notices, *_of_classes(classes)]
    contrasted = [each.by for each in layout.groupings if each.contrasted]
    summary = EstimateSummary(
        format_version=SUMMARY_VERSION,
        burstcal=version("burstcal"),
        settings=EstimateSettings(
            minutes, contrasted, seed, SURVEYS, LEVEL, given.policy.targets.confidence
        ),
        inputs=[*given.inputs, *_inputs(deployments)],
        simulated=given.simulated,
        survey=given.survey,
        labels=Labelling(
            given.work.labelled,
            given.labels.sample,
            given.metrics.calibration if given.metrics else None,
        ),
        effort=_effort(layout),
        tables=EstimateTables(*(shown[n].to_dicts() for n in EstimateTables.__struct_fields__)),
        warnings=list(dict.fromkeys([*texts(notices), *given.warnings])),
        doubts=given.doubts,
        notes=list(notes_in(notices)),
    )
    return Estimated(tables, summary, notices)


def _rank(figures: ClassFigures) -> tuple[float, float, str]:
    """The commonest first."""
    size = np.nanmax([figures.events[0, 0], figures.events[1, 0], 0])
    return -size, -np.nanmax([figures.sequences[0], figures.confirmed.sum()]), figures.name


def _of_classes(classes: Sequence[ClassFigures]) -> Iterator[Notice]:
    if names := [each.name for each in classes if each.basis == Basis.CONTRADICTED]:
        yield Notice(
            "contradicted",
            f"The random labels contradict the model for {listed(names)}, so only what people "
            "saw is counted there. Label more of those classes, and run again.",
        )


def _effort(layout: Layout) -> Effort:
    first, last = layout.period or (None, None)
    days = float(layout.groupings[0].days[0])
    return Effort(
        len(layout.sites),
        None if np.isnan(days) else days,
        first,
        last,
        "deployments" if layout.from_table else "images",
        layout.has_times,
    )


def _inputs(deployments: Deployments | None) -> list[Input]:
    if deployments is None:
        return []
    path = deployments.table.source.path
    return [Input("deployments", str(path.resolve()) if path else None, "plain", None)]
