"""The main job: group, fit, check on held-out labels, predict, decide and count."""

from dataclasses import asdict, dataclass

import msgspec

from burstcal.decisions.policy import Targets
from burstcal.diagnostics.representativeness import sample_warnings
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.recipe import Recipe
from burstcal.options import Holdout, Reading, TableSource
from burstcal.pipeline.assembling import Assembled, Job, assemble
from burstcal.pipeline.auditing import with_audit
from burstcal.pipeline.fitting import fit_model
from burstcal.pipeline.gathering import labelled_block, ledger_of, read_label_files, require_sample
from burstcal.pipeline.loading import load_survey, score_sources
from burstcal.pipeline.workers import workers_for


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
        ledger, notices = ledger_of(survey, files)
        block = labelled_block(survey, ledger, plan.recipe.context, workers)
        sample = require_sample(ledger.random_sample(block, survey.profile.n_usable), ledger, files)
        model, checked = fit_model(
            survey, sample, plan.recipe, plan.targets, plan.holdout, plan.seed
        )
        model, of_audit = with_audit(model, ledger, block)
        notices = [
            *survey.warnings,
            *notices,
            *sample_warnings(ledger, block, survey.profile),
            *of_audit,
            *[CONTEXT_WARNING] * plan.recipe.context,
        ]
        job = Job("run", plan.settings, [*survey.inputs, *label_inputs], words)
        return assemble(job, survey, model, ledger, checked, workers, notices)
