"""The main job: group, fit, check on held-out labels, predict, decide, count, report."""

from dataclasses import asdict, dataclass, field
from typing import Unpack

import msgspec

from burstcal import options
from burstcal.decisions.policy import Targets
from burstcal.errors import InputError
from burstcal.formats.folder import require_folder
from burstcal.models.calibrator import Recipe
from burstcal.models.context import CONTEXT_WARNING
from burstcal.models.labelled import require_both_outcomes
from burstcal.options import (
    Holdout,
    ModelName,
    PathLike,
    Reading,
    ReadingKeywords,
    Rule,
    Scope,
    TableSource,
    require_choice,
    require_seed,
)
from burstcal.stats.arrays import require_share
from burstcal.workflows import loading
from burstcal.workflows.assembling import Job, assemble
from burstcal.workflows.auditing import with_audit
from burstcal.workflows.command_line import command_line, flags_of
from burstcal.workflows.fitting import fit_model
from burstcal.workflows.gathering import gather, names_of, require_sample
from burstcal.workflows.result import Result, saved
from burstcal.workflows.workers import workers_for

_DEFAULT_TARGETS = Targets(
    options.PRECISION, options.RECALL, options.EMPTY_RECALL, options.CONFIDENCE, "survey"
)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe = field(default_factory=Recipe)
    targets: Targets = _DEFAULT_TARGETS
    holdout: Holdout = "sequence"
    seed: int = options.SEED

    @property
    def settings(self) -> dict[str, object]:
        targets = msgspec.structs.asdict(self.targets)
        return asdict(self.recipe) | targets | {"holdout": self.holdout, "seed": self.seed}


def run(
    scores: TableSource,
    labels: TableSource,
    output: PathLike | None = None,
    *,
    model: ModelName = "pooled",
    rule: Rule = "mean_logit",
    image_prior: float | None = None,
    calibrate_images: bool = False,
    context: bool = False,
    holdout: Holdout = "sequence",
    precision: float = options.PRECISION,
    recall: float = options.RECALL,
    empty_recall: float = options.EMPTY_RECALL,
    confidence: float = options.CONFIDENCE,
    scope: Scope = "survey",
    seed: int = options.SEED,
    **reading: Unpack[ReadingKeywords],
) -> Result:
    """Calibrate a survey from a random sample of labelled sequences.

    `scores` and `labels` are each a path, a polars or pandas frame, or a list of these. For one
    class they can be an n-by-m array and n labels, with NaN for none. The keywords are the flags
    of `burstcal run`.
    """
    plan = Plan(
        Recipe(model, rule, image_prior, context, calibrate_images),
        Targets(precision, recall, empty_recall, confidence, scope),
        holdout,
        seed,
    )
    _check(plan)
    require_folder(output)
    return saved(calibrate(scores, labels, plan, loading.reading_from(reading)), output)


def calibrate(
    scores: TableSource,
    labels: TableSource,
    plan: Plan,
    reading: Reading,
    *,
    simulated: bool = False,
) -> Result:
    sources = loading.score_sources(scores)
    files, label_inputs = loading.read_label_files(labels, reading)
    with workers_for(reading, sources) as workers:
        survey = loading.load_survey(sources, reading, workers)
        gathered = gather(survey, files, plan.recipe.context, workers)
        labelled = require_sample(gathered, files)
        require_both_outcomes(labelled, names_of(files))
        model, proof = fit_model(
            survey, labelled, plan.recipe, plan.targets, plan.holdout, plan.seed
        )
        model, notes = with_audit(model, gathered.block, gathered.labels, survey.classes)
        warnings = [
            *survey.warnings,
            *gathered.warnings,
            *notes,
            *[CONTEXT_WARNING] * plan.recipe.context,
        ]
        flags = flags_of({"labels": labels, **plan.settings}, Plan().settings)
        words = command_line("run", [scores], flags, reading)
        job = Job("run", plan.settings, [*survey.inputs, *label_inputs], words, simulated)
        return assemble(job, survey, model, gathered, proof, workers, warnings)


def _check(plan: Plan) -> None:
    recipe, targets = plan.recipe, plan.targets
    require_choice("model", recipe.model, ModelName)
    require_choice("rule", recipe.rule, Rule)
    require_choice("holdout", plan.holdout, Holdout)
    require_choice("scope", targets.scope, Scope)
    require_seed(plan.seed)
    shares = ("precision", "recall", "empty_recall", "confidence")
    require_share(**{name: getattr(targets, name) for name in shares})
    if recipe.image_prior is not None:
        require_share(image_prior=recipe.image_prior)
    if recipe.context and recipe.model != "pooled":
        raise InputError(
            "--context needs the pooled model. Leave out one of --context and --model."
        )
    if recipe.calibrate_images and recipe.model == "pooled":
        raise InputError("--calibrate-images goes with a rule. Add a --model other than pooled.")
