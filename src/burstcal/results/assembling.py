"""From a model and a survey to a whole result: every block's rows, the totals and the summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE, is_census
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin
from burstcal.errors import counted
from burstcal.fitting.beliefs import stated_pairs
from burstcal.fitting.fitting import CheckedSample
from burstcal.fitting.model import Model
from burstcal.fitting.training import weighed_answers
from burstcal.models.effects.model import WithEffects
from burstcal.notices import Notice
from burstcal.posterior.building import Known, class_spreads, has_one_site
from burstcal.posterior.posterior import LoadedPosterior, Posterior
from burstcal.results import result_tables
from burstcal.results.block_sums import Unknown
from burstcal.results.predicting import BlockResult, HeldOutRows, predict_block
from burstcal.results.record import Record
from burstcal.results.summary import (
    SUMMARY_VERSION,
    LabelCounts,
    Summary,
    SurveyFacts,
    Tables,
    Work,
)
from burstcal.results.withdrawing import without_promises, without_site_counts, without_totals
from burstcal.survey.block import Block
from burstcal.survey.inputs import Input
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers
from burstcal.workers.storage import Scratch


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
    labelled: Block | None,
    checked: CheckedSample | None,
    workers: Workers,
    notices: list[Notice],
) -> Assembled:
    """`labelled` holds the labelled sequences, if there are any."""
    notices = [*notices, *_unread(survey, ledger, labelled)]
    model, held = without_promises(model, notices), HeldOutRows.of(checked, len(survey.classes))
    unknown = _unknown(survey, ledger, labelled)
    weighed, left_out = None, checked.left_out if checked else None
    if labelled is not None:
        weighed = weighed_answers(survey, ledger, labelled, model.calibrator, left_out, workers)
    has_effects = job.command == "run" and isinstance(model.calibrator.pairs, WithEffects)
    spreads = None if has_effects else class_spreads(checked, len(survey.classes))
    known = Known(ledger, stated_pairs(ledger, weighed), spreads, has_one_site(survey))
    predict = partial(
        predict_block, model=model, known=known, held=held, unknown=unknown, folder=workers.folder
    )
    blocks = workers.map(predict, survey.blocks, "Predicting")
    sums, work = _added([b.by_class for b in blocks]), _added([b.counts for b in blocks])
    posterior = Posterior.joined([Posterior(*(t.scan() for t in b.posterior)) for b in blocks])
    level, seed = model.policy.targets.confidence, job.settings["seed"]
    counts = result_tables.counts(
        survey, ledger, checked, sums, LoadedPosterior(posterior), level, seed
    )
    small = {
        "counts": without_totals(counts, notices),
        "decisions": result_tables.decisions(ledger, model.policy, checked, sums),
    }
    tables = _joined(blocks)
    if not survey.sequences.select(pl.any("time_lapse")).collect().item():
        tables["sequences"] = tables["sequences"].drop("time_lapse")
    tables["site_counts"] = without_site_counts(tables["site_counts"], notices)
    tables |= {"counts": small["counts"].lazy(), "labels_used": ledger.as_table().lazy()}
    if checked is not None:
        small |= checked.assessment.tables
        small["losses"] = result_tables.losses(ledger, model.policy, checked)
        tables["held_out"] = result_tables.held_out(checked, survey.classes).lazy()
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
        labellers=weighed.people() if weighed else None,
        policy=model.policy,
        work=Work(**work, expected_lost=float(sums["expected_lost"].sum())),
        tables=msgspec.convert({name: each.to_dicts() for name, each in small.items()}, Tables),
        warnings=[],
    )
    summary.add(notices)
    queue = pl.concat(block.queue.scan() for block in blocks)
    return Assembled(
        Record(model, summary, tables, posterior, survey.fieldwork), queue, notices, workers.scratch
    )


def _unread(survey: Survey, ledger: Ledger, labelled: Block | None) -> Iterator[Notice]:
    """Sequences in which every image failed, and that nobody has labelled."""
    count = survey.profile.n_sequences - survey.profile.n_usable
    if labelled is not None:
        failed = labelled.sequences.filter(pl.col("n_failed") == pl.col("n_images"))
        count -= len(failed.join(ledger.answers.filter("complete"), "sequence"))
    if count:
        yield Notice(
            "failed-images",
            f"The totals leave out {counted(count, 'burst')} in which every image failed. They "
            "have no probability. Run the classifier on them again, label them in the review "
            "queue, or take them out of the scores.",
            ("totals",) if count > NEGLIGIBLE * survey.profile.n_sequences else (),
        )


def _unknown(survey: Survey, ledger: Ledger, labelled: Block | None) -> Unknown:
    if labelled is None:
        return Unknown(pl.DataFrame(schema={"sequence": str, "weight": float}), 0.0)
    population = survey.profile.n_usable
    weights = labelled.sequences.select(
        "sequence", weight=ledger.drawn_weights(labelled, population)
    )
    open_ = ledger.answers.filter(~pl.col("complete"))
    weights = weights.filter(pl.col("weight") > 0).join(open_, "sequence", how="semi")
    return Unknown(weights, float(is_census(len(ledger.answers), population)))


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
    """Of the classes for which the inputs give one."""
    found = {name: survey.catalogue.scientific_name(name) for name in survey.classes}
    return {name: latin for name, latin in found.items() if latin}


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
        aimed=ledger.count(Origin.AIMED),
        chosen=ledger.count(Origin.CHOSEN),
    )
