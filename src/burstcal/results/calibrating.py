"""The main job: group, fit, check on held-out labels, predict, decide and count."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial

import msgspec

from burstcal.answers.labelled import Labelled
from burstcal.answers.ledger import Ledger
from burstcal.decisions.policy import Targets
from burstcal.errors import counted
from burstcal.fitting.auditing import bound_to, with_audit
from burstcal.fitting.fitting import CheckedSample, fit_model
from burstcal.fitting.freezing import Frozen
from burstcal.fitting.model import Model
from burstcal.fitting.training import Training
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.recipe import Recipe
from burstcal.notices import Notice
from burstcal.options import Holdout
from burstcal.results.assembling import Assembled, Job, assemble
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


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


def calibrate_survey(
    survey: Survey, labelled: Labelled, plan: Plan, words: list[str], workers: Workers
) -> Assembled:
    """`words` are the command that repeats the call."""
    ledger, block = labelled.ledger, labelled.block
    sample = labelled.required_sample(survey.profile.n_usable)
    latest = Training.of(survey, plan.recipe, sample, ledger, block, ledger.queued)
    frozen = Frozen(survey, ledger, block, plan.recipe, workers)
    training = frozen.training(ledger) or latest
    model, checked = _fitted(survey, training, plan, workers)
    refit = partial(_refit, frozen, plan)
    model, of_audit = with_audit(model, survey, ledger, block, refit, workers)
    notices = [*survey.warnings, *labelled.notices, *of_audit, *_held_back(training, latest)]
    if model.calibrator.context:
        notices.append(CONTEXT_WARNING)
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
            "settled only their own bursts."
        )
    else:
        return
    advice = "For the best probabilities, with a cross-validated precision, leave the audit out."
    yield Notice("frozen-model", f"{text} {advice}", harmless=True)
