"""The main job: group, fit, check on held-out labels, predict, decide and count."""

from dataclasses import asdict, dataclass
from functools import partial

import msgspec

from burstcal.decisions.policy import Targets
from burstcal.formats.stored.model import Model
from burstcal.labels.ledger import Ledger
from burstcal.labels.sample import Sample, has_both_outcomes
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.recipe import Recipe
from burstcal.options import Holdout, Reading, TableSource
from burstcal.pipeline.assembling import Assembled, Job, assemble
from burstcal.pipeline.auditing import bound_to, with_audit
from burstcal.pipeline.fitting import CheckedSample, fit_model
from burstcal.pipeline.gathering import labelled_block, ledger_of, read_label_files, require_sample
from burstcal.pipeline.loading import Survey, load_survey, score_sources
from burstcal.pipeline.vetting import vetted
from burstcal.pipeline.workers import workers_for
from burstcal.survey.block import Block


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


def calibrate(
    scores: TableSource, labels: TableSource, plan: Plan, reading: Reading, words: list[str]
) -> Assembled:
    """`words` are the command that repeats the call."""
    sources = score_sources(scores)
    files, label_inputs = read_label_files(labels, reading)
    with workers_for(reading, sources) as workers:
        survey = load_survey(sources, reading, workers)
        ledger, of_files = ledger_of(survey, files)
        block = labelled_block(survey, ledger, plan.recipe.context, workers)
        ledger, of_labels = vetted(survey, ledger, block, reading, workers)
        sample = require_sample(ledger, block, survey, files)
        model, checked = _fitted(survey, sample, plan)
        model, of_audit = with_audit(model, ledger, block, partial(_refit, survey, block, plan))
        notices = [
            *survey.warnings,
            *of_files,
            *of_labels,
            *of_audit,
            *[CONTEXT_WARNING] * plan.recipe.context,
        ]
        job = Job("run", plan.settings, [*survey.inputs, *label_inputs], words)
        return assemble(job, survey, model, ledger, block, checked, workers, notices)


def _fitted(survey: Survey, sample: Sample, plan: Plan) -> tuple[Model, CheckedSample]:
    model, checked = fit_model(survey, sample, plan.recipe, plan.targets, plan.holdout, plan.seed)
    return bound_to(model, survey), checked


def _refit(survey: Survey, block: Block, plan: Plan, ledger: Ledger) -> Model | None:
    sample = ledger.random_sample(block, survey.profile.n_usable)
    return _fitted(survey, sample, plan)[0] if sample and has_both_outcomes(sample) else None
