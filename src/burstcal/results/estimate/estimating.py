"""From a fitted survey to the ecologist's tables and their summary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from burstcal.notices import Notice, notes_in, texts
from burstcal.posterior.plausible import LEVEL, SURVEYS, Chances, Records, stream_of
from burstcal.results.estimate.events import require_independence
from burstcal.results.estimate.groupings import SITE
from burstcal.results.estimate.layout import EstimateOptions, Layout, layout_of, notices_of
from burstcal.results.estimate.summary import (
    EffortFacts,
    EstimateSettings,
    EstimateSummary,
    LabelledFacts,
)
from burstcal.results.estimate.tables import TABLES
from burstcal.results.estimate.tally import Found, Subject, TableTally, within
from burstcal.results.fitted import FittedSurvey
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION, Summary
from burstcal.workers.pool import Workers

# A class with fewer sequences in doubt than this has none in any interval.
_NEGLIGIBLE = 0.02
_ONLY_IN_FILES = ("site_species", "effort", "activity_sun", "activity_groups")


@dataclass(frozen=True)
class Estimated:
    tables: dict[str, pl.DataFrame]  # by the names of their files
    classes: pl.DataFrame  # the table `species`, with what each class's numbers rest on
    summary: EstimateSummary
    result: Summary  # of the fit
    class_map: dict[str, str]  # each name that counts as another
    notices: list[Notice]


def estimate_survey(survey: FittedSurvey, record: Record, asked: EstimateOptions) -> Estimated:
    result = record.summary
    require_independence(asked.minutes)
    layout = layout_of(survey, asked)
    tables = _tables(survey, layout)
    tables["effort"] = asked.period.cut(layout.effort.periods).sort("site", "start")
    classes = tables.pop("classes")
    notices = [*result.doubts, *layout.effort.notices, *notices_of(layout)]
    errors = classes["expected_errors"]
    summary = EstimateSummary(
        format_version=SUMMARY_VERSION,
        burstcal=version("burstcal"),
        settings=_settings(layout, result),
        inputs=list(dict.fromkeys([*result.inputs, *layout.effort.inputs])),
        simulated=result.simulated,
        survey=result.survey,
        labels=LabelledFacts(
            result.work.labelled,
            min(result.labels.sample, result.work.labelled),
            result.metrics.calibration if result.metrics else None,
        ),
        effort=_effort(layout),
        expected_list_errors=float(errors.sum()) if errors.count() else None,
        tables=_in_brief(tables, classes),
        warnings=list(dict.fromkeys([*texts(notices), *result.warnings])),
        doubts=[each for each in dict.fromkeys(notices) if each.doubts],
        notes=list(notes_in(notices)),
    )
    return Estimated(tables, classes, summary, result, record.model.class_map, notices)


def _tables(survey: FittedSurvey, layout: Layout) -> dict[str, pl.DataFrame]:
    tables = [kind(survey, layout) for kind in TABLES]
    counting = partial(_count_class, survey=survey, layout=layout, tables=tables)
    # The largest go first, so that no thread is left with one at the end.
    names = sorted(survey.totals, key=lambda name: -survey.totals[name].size)
    classes = Workers().map(counting, names, "Drawing plausible surveys")
    classes.sort(
        key=lambda each: (-each[0].events, -survey.totals[each[0].name].size, each[0].name)
    )
    frames: dict[str, pl.DataFrame] = {}
    for number, table in enumerate(tables):
        frames |= table.frames([(subject, parts[number]) for subject, parts in classes])
    return frames


def _count_class(
    name: str, survey: FittedSurvey, layout: Layout, tables: Sequence[TableTally[Any]]
) -> tuple[Subject, list[Any]]:
    chances, basis = survey.of(name), survey.basis(name)
    random, blocks, sizes = stream_of(name, "tables", layout.asked.seed), [], []
    for records in _surveys(survey, chances, layout.asked.seed):
        found = Found(chances, within(records, layout.inside), layout, random)
        blocks.append([table.count(found) for table in tables])
        sizes.append((records.n_surveys, len(records.row), len(found.firsts)))
    n_surveys, sequences, events = np.sum(sizes, axis=0)
    is_scaled = basis.is_drawn and n_surveys > 1 and sequences > 0
    scale = chances.expected * n_surveys / sequences if is_scaled else 1.0
    subject = Subject(chances, basis, scale, round(scale * events / n_surveys))
    return subject, [
        table.of_class(subject, [np.concatenate(each) for each in zip(*counts, strict=True)])
        for table, counts in zip(tables, zip(*blocks, strict=True), strict=True)
    ]


def _surveys(survey: FittedSurvey, chances: Chances, seed: int) -> Iterable[Records]:
    """One is enough where there is nothing to draw."""
    if not survey.basis(chances.name).is_drawn:
        return [Records.single(chances.row[chances.confirmed])]
    likely = chances.probability > 0.5
    in_doubt = chances.expected - 2 * chances.probability[likely].sum() + likely.sum()
    is_partly_counted = (chances.count > 0).any() and (chances.count[likely] <= 0).any()
    if in_doubt > _NEGLIGIBLE or is_partly_counted:
        return survey.surveys(chances, SURVEYS, seed)
    return [Records.single(chances.row[likely])]


def _settings(layout: Layout, result: Summary) -> EstimateSettings:
    asked, period = layout.asked, layout.asked.period
    return EstimateSettings(
        asked.minutes,
        [each.by for each in layout.groupings if each.contrasted],
        asked.seed,
        SURVEYS,
        LEVEL,
        result.policy.targets.confidence,
        asked.occasion_days,
        *(day.isoformat() if day else None for day in (period.first_day, period.last_day)),
    )


def _effort(layout: Layout) -> EffortFacts:
    # A spell that ends at midnight has none of the next day.
    last = pl.max("end") - pl.duration(seconds=1)
    days = layout.spells.select(pl.min("start"), last).cast(pl.Date).cast(pl.String).row(0)
    return EffortFacts(
        len(layout.sites),
        layout.groups["trap_days"][0],
        days[0],
        days[1],
        "images" if layout.effort.source is None else "deployments",
        layout.has_times,
        int(layout.inside.sum()),
    )


def _in_brief(tables: dict[str, pl.DataFrame], classes: pl.DataFrame) -> dict[str, Any]:
    """Without the long tables' rows of single sites, or of classes with no sign of them."""
    signs = pl.col("class").is_in(classes.filter("listed")["class"].implode())
    brief = {name: each for name, each in tables.items() if name not in _ONLY_IN_FILES}
    brief["species"] = classes
    brief["rates"] = tables["rates"].filter(pl.col("by") != SITE, signs)
    return {name: each.to_dicts() for name, each in brief.items()}
