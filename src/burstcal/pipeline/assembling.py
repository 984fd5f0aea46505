"""From a model and a survey to a whole result: every block's rows, the totals and the summary."""

from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import counted
from burstcal.formats.stored.model import Model
from burstcal.formats.stored.result_folder import Record
from burstcal.formats.stored.summary import Input, LabelCounts, Summary, SurveyFacts, Tables, Work
from burstcal.formats.stored.versions import SUMMARY_VERSION
from burstcal.labels.ledger import Ledger
from burstcal.labels.rounds import Origin
from burstcal.notices import Notice
from burstcal.pipeline import result_tables
from burstcal.pipeline.fitting import CheckedSample
from burstcal.pipeline.loading import Survey
from burstcal.pipeline.predicting import BlockResult, HeldOutRows, predict_block
from burstcal.pipeline.storage import Scratch
from burstcal.pipeline.workers import Workers
from burstcal.survey.names import name_key


@dataclass(frozen=True)
class Job:
    """What was asked for, as the summary records it."""

    command: Literal["run", "apply"]
    settings: dict[str, Any]
    inputs: list[Input]
    command_line: list[str]


@dataclass(frozen=True)
class Assembled:
    record: Record
    queue: pl.LazyFrame
    notices: list[Notice]
    scratch: Scratch | None  # the tables of a large survey lie there


def assemble(
    job: Job,
    survey: Survey,
    model: Model,
    ledger: Ledger,
    checked: CheckedSample | None,
    workers: Workers,
    notices: list[Notice],
) -> Assembled:
    held = HeldOutRows.of(checked, len(survey.classes))
    predict = partial(predict_block, model=model, ledger=ledger, held=held, folder=workers.folder)
    blocks = workers.map(predict, survey.blocks, "Predicting")
    sums, work = _added([b.by_class for b in blocks]), _added([b.counts for b in blocks])
    confidence = model.policy.targets.confidence
    small = {
        "counts": result_tables.counts(survey, ledger, checked, sums["elsewhere"], confidence),
        "decisions": result_tables.decisions(ledger, model.policy, checked, sums),
    }
    tables = _joined(blocks)
    tables |= {"counts": small["counts"].lazy(), "labels_used": ledger.as_table().lazy()}
    if checked is not None:
        small |= checked.assessment.tables
        small["losses"] = result_tables.losses(ledger, model.policy, checked)
        tables["held_out"] = result_tables.held_out(checked, survey.classes).lazy()
    if work["failed"]:
        notices.append(
            Notice(
                "failed-images",
                f"Every image failed in {counted(work['failed'], 'sequence')}. They have no "
                "probability, go to review, and count in the totals only once labelled.",
            )
        )
    found = checked.assessment if checked else None
    summary = Summary(
        format_version=SUMMARY_VERSION,
        burstcal=version("burstcal"),
        **vars(job),
        simulated=False,
        survey=_about(survey, tables["site_counts"]),
        labels=_label_counts(ledger, held),
        metrics=found.metrics if found else None,
        not_empty=found.not_empty if found else None,
        bursts=found.bursts if found else None,
        update=found.update if found else None,
        policy=model.policy,
        work=Work(**work, expected_lost=float(sums["expected_lost"].sum())),
        tables=msgspec.convert({name: each.to_dicts() for name, each in small.items()}, Tables),
        warnings=[],
    )
    summary.add(notices)
    queue = pl.concat(block.queue.scan() for block in blocks)
    return Assembled(Record(model, summary, tables), queue, notices, workers.scratch)


def _added(parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: sum(part[name] for part in parts) for name in parts[0]}


def _joined(blocks: list[BlockResult]) -> dict[str, pl.LazyFrame]:
    names = ("probabilities", "sequences", "images", "site_counts")
    return {name: pl.concat(getattr(block, name).scan() for block in blocks) for name in names}


def _about(survey: Survey, site_counts: pl.LazyFrame) -> SurveyFacts:
    return SurveyFacts(
        images=survey.profile.n_images,
        failed_images=survey.profile.n_failed_images,
        sequences=survey.profile.n_sequences,
        sites=site_counts.select(pl.col("site").n_unique()).collect().item(),
        classes=len(survey.classes),
        classifier=survey.classifier,
        gap=survey.gap,
        scientific_names=_scientific_names(survey),
    )


def _scientific_names(survey: Survey) -> dict[str, str]:
    """Of the classes whose classifier gave a taxonomy."""
    catalogue, keys = survey.catalogue, {name: name_key(name) for name in survey.classes}
    known = {name: key for name, key in keys.items() if catalogue.lineages.get(key)}
    return {name: catalogue.lineages[key][-1].capitalize() for name, key in known.items()}


def _label_counts(ledger: Ledger, held: HeldOutRows) -> LabelCounts:
    answers, weights = ledger.answers, held.rows["weight"].to_numpy()
    return LabelCounts(
        sample=len(weights),
        weighted=bool(len(weights) and np.ptp(weights) > 1e-6),
        audit=ledger.count(Origin.AUDIT),
        queue=ledger.count(Origin.QUEUE),
        cannot_tell=int(answers["unsure"].sum()),
        partial=int((~answers["complete"] & ~answers["unsure"]).sum()),
        never_scored=ledger.unscored,
    )
