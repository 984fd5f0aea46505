"""The main job: group, fit, check on held-out labels, predict, decide and count."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import msgspec

from burstcal.answers.label_file import LabelFile
from burstcal.answers.ledger import Ledger
from burstcal.decisions.policy import Targets
from burstcal.errors import counted
from burstcal.fitting.auditing import bound_to, with_audit
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.fitting import CheckedSample, fit_model
from burstcal.fitting.freezing import Frozen, with_later_answers_marked
from burstcal.fitting.model import Model
from burstcal.fitting.training import Training
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.recipe import Recipe
from burstcal.notices import Notice
from burstcal.options import Holdout, Reading, TableSource
from burstcal.reading.loading import load_survey, score_sources
from burstcal.reading.matching.gathering import (
    labelled_block,
    ledger_of,
    read_label_files,
    require_sample,
)
from burstcal.results.assembling import Assembled, Job, assemble
from burstcal.survey.block import Block
from burstcal.survey.inputs import Input
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers, workers_for


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    targets: Targets
    holdout: Holdout
    seed: int

    @property
    def settings(self) -> dict[str, object]:
        targets = msgspec.structs.asdict(self.targets)
        return asdict(self.recipe) | targets | {"holdout": self.holdout, "seed": self.seed}


@dataclass(frozen=True)
class Labelled:
    """A survey's labels, matched to it and vetted."""

    ledger: Ledger
    block: Block  # the labelled sequences
    notices: list[Notice]
    files: Sequence[LabelFile]
    inputs: list[Input]


def calibrate(
    scores: TableSource, labels: TableSource, plan: Plan, reading: Reading, words: list[str]
) -> Assembled:
    """`words` are the command that repeats the call."""
    sources = score_sources(scores)
    files, inputs = read_label_files(labels, reading)
    with workers_for(reading, sources) as workers:
        survey = load_survey(sources, reading, workers)
        ledger, of_files = ledger_of(survey, files)
        block = labelled_block(survey, ledger, False, workers)
        ledger, of_labels = vetted(survey, ledger, block, reading, workers)
        labelled = Labelled(ledger, block, [*of_files, *of_labels], files, inputs)
        return calibrate_survey(survey, labelled, plan, words, workers)


def calibrate_survey(
    survey: Survey, labelled: Labelled, plan: Plan, words: list[str], workers: Workers
) -> Assembled:
    ledger, block = with_later_answers_marked(labelled.ledger, labelled.files), labelled.block
    sample = require_sample(ledger, block, survey, labelled.files)
    latest = Training.of(survey, plan.recipe, sample, ledger, block, ledger.queued)
    frozen = Frozen(survey, ledger, block, plan.recipe, workers)
    training = frozen.training(ledger) or latest
    model, checked = _fitted(survey, training, plan, workers)
    refit = partial(_refit, frozen, plan)
    model, of_audit = with_audit(model, survey, ledger, block, refit, workers)
    notices = [*survey.warnings, *labelled.notices, *of_audit, *_held_back(training, latest)]
    notices += [CONTEXT_WARNING] * model.calibrator.context
    settings = replace(plan, recipe=training.recipe).settings
    job = Job("run", settings, [*survey.inputs, *labelled.inputs], words)
    return assemble(job, survey, model, ledger, block, checked, workers, notices)


def _fitted(
    survey: Survey, training: Training, plan: Plan, workers: Workers
) -> tuple[Model, CheckedSample]:
    model, checked = fit_model(survey, training, plan.targets, plan.holdout, plan.seed, workers)
    return bound_to(model, survey), checked


def _refit(frozen: Frozen, plan: Plan, ledger: Ledger) -> Model | None:
    training = frozen.training(ledger)
    return _fitted(frozen.survey, training, plan, frozen.workers)[0] if training else None


def _held_back(training: Training, latest: Training) -> Iterator[Notice]:
    """What a model leaves unused so that it stays the one that was audited."""
    if latest.queue is None:
        return
    if training.queue is None:
        text = "The audit was drawn with an earlier burstcal, so this is that release's model."
    elif later := len(latest.queue.truth) - len(training.queue.truth):
        text = (
            f"The model stays as it was audited, so {counted(later, 'later queue answer')} "
            "settled only their own sequences."
        )
    else:
        return
    advice = "For the best probabilities, with a cross-validated precision, leave the audit out."
    yield Notice("frozen-model", f"{text} {advice}", harmless=True)
