"""Turning the labels of an audit into exact precision promises.

An audit speaks of one model on one survey. It is judged against the model that it was drawn from.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.design import Audit, Design
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin, Round
from burstcal.decisions.audit import equally_likely
from burstcal.decisions.policy import CANDIDATE_FROM, Policy
from burstcal.decisions.promises import Trial, audited
from burstcal.errors import counted
from burstcal.fitting.fingerprint import digest_of, is_same, on_survey
from burstcal.fitting.model import Model
from burstcal.fitting.training import fixed_for
from burstcal.models.evidence import evidence_of, scored_pairs
from burstcal.models.neighbours.model import WithNeighbours
from burstcal.notices import Notice
from burstcal.stats.arrays import expit
from burstcal.survey.block import Block
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

# The model that the labels of an earlier day gave, if they give one.
Refit = Callable[[Ledger], Model | None]
_MOST_PASSED_OVER = 0.02
_ANOTHER_MODEL = (
    "it was drawn for another model, or for other scores. Pass the scores, labels and options of "
    "the run that it was drawn from, or draw a new audit."
)


def bound_to(model: Model, survey: Survey) -> Model:
    """With the survey in its fingerprint."""
    digest = digest_for(survey, isinstance(model.calibrator.pairs, WithNeighbours))
    return msgspec.structs.replace(model, fingerprint=on_survey(model.fingerprint, digest))


def digest_for(survey: Survey, uses_neighbours: bool) -> str:
    """Sites and times count only for a model that depends on them."""
    ends = survey.sequences.select(first=pl.min("sequence"), last=pl.max("sequence")).collect()
    facts: list[object] = list(ends.row(0))
    if uses_neighbours:
        seconds = pl.col("start").dt.epoch("s").sum()
        facts += (
            survey.sequences.group_by("site").agg(pl.len(), seconds).sort("site").collect().rows()
        )
    return digest_of(survey.profile, facts)


def latest_audit(ledger: Ledger) -> tuple[Round, Design, Audit] | None:
    return next(reversed(_audits(ledger)), None)


def _audits(ledger: Ledger) -> list[tuple[Round, Design, Audit]]:
    return [
        (each, each.design, each.design.audit)
        for each in ledger.rounds_from(Origin.AUDIT)
        if each.design and each.design.audit
    ]


def with_audit(
    model: Model, survey: Survey, ledger: Ledger, block: Block, refit: Refit, workers: Workers
) -> tuple[Model, list[Notice]]:
    """`block` holds the labelled sequences. Only the latest audit counts."""
    audits = _audits(ledger)
    if not ledger.rounds_from(Origin.AUDIT):
        return model, []
    if not audits:
        return model, [_unusable("they lack the `design` column that their sheet had.")]
    audit, design, drawn_for = audits[-1]
    is_current = is_same(drawn_for.model, model.fingerprint)
    frozen = model if is_current else refit(ledger.before(design.round, drawn_for.answers))
    if frozen is None or not is_same(drawn_for.model, frozen.fingerprint):
        return model, [_unusable(_ANOTHER_MODEL)]
    # "Cannot tell" confirms nothing, so it counts as an error.
    drawn = ledger.as_sample(block.take(audit.holds(block.sequences["sequence"])))
    if reason := _flaw(audit, bool(drawn_for.rates), frozen, drawn.block):
        return model, [_unusable(reason)]
    evidence = evidence_of(drawn.block, len(ledger.classes), frozen.calibrator.floor)
    calibrator = fixed_for(drawn.block, frozen.calibrator, survey, workers)
    probability = expit(calibrator.predict(evidence)[0].dense())
    trial = Trial(probability, scored_pairs(evidence), drawn.truth)
    sequences = drawn.block.sequences["sequence"]
    policy = audited_policy(frozen.policy, trial, sequences, design, ledger.classes)
    warnings = list(_warnings(policy, design, len(audit), len(audits)))
    if is_current:
        return msgspec.structs.replace(model, policy=policy), warnings
    return model, [*warnings, _of_an_earlier_model(policy)]


def audited_policy(
    policy: Policy, trial: Trial, sequences: pl.Series, design: Design, classes: Sequence[str]
) -> Policy:
    if design.audit is None or not design.audit.rates:
        return audited(policy, trial, None)
    rates = [design.audit.rates.get(name, 0.0) for name in classes]
    fair = equally_likely(design, sequences, trial.probability >= CANDIDATE_FROM, rates)
    return audited(
        policy, replace(trial, scored=trial.scored & fair), np.flatnonzero(rates).tolist()
    )


def _flaw(audit: Round, by_class: bool, frozen: Model, block: Block) -> str | None:
    if by_class and frozen.policy.targets.scope == "survey":
        return "it was drawn for promises by class. Pass --scope class."
    if seen := frozen.fitted_among(block.sequences):
        return f"the model was fitted on {len(seen):,} of its bursts. Draw a new audit."
    if audit.passed_over > _MOST_PASSED_OVER * len(audit):
        return (
            f"{counted(audit.passed_over, 'row')} of it were passed over. Fill them in, with "
            "`empty` or `cannot tell` where need be."
        )
    return None


def _unusable(reason: str) -> Notice:
    text = f"The audit's labels correct their own bursts and prove nothing: {reason}"
    return Notice("unusable-audit", text)


def _of_an_earlier_model(policy: Policy) -> Notice:
    passed = any(p.evidence == "audited" and p.threshold is not None for p in policy.accept)
    return Notice(
        "earlier-audit",
        f"The audit was for the earlier model, which {'passed' if passed else 'failed'} it. Later "
        "labels have changed the model, so its precision here is cross-validated. For an exact "
        "one, draw a new audit from this result, or leave the later sheets out.",
        harmless=True,
    )


def _warnings(policy: Policy, design: Design, n_filled: int, n_audits: int) -> Iterator[Notice]:
    if failed := sum(p.evidence == "audited" and p.threshold is None for p in policy.accept):
        yield Notice(
            "failed-audit",
            f"The audit did not support {counted(failed, 'precision promise')}. To try again, "
            "draw a new sample: topping up an audit until it passes voids the guarantee.",
        )
    if n_filled < design.size:
        yield Notice(
            "unfinished-audit",
            f"Only {n_filled:,} of the audit's {design.size:,} bursts are labelled. Its "
            "guarantee holds only if you fixed where to stop before seeing any result.",
        )
    if n_audits > 1:
        yield Notice(
            "several-audits",
            f"There are {n_audits} audits, and only the latest counts. Each try has its own "
            "chance of a false pass, so report how many you made.",
        )
