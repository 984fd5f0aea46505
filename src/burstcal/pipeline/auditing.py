"""Turning the labels of an audit into exact precision promises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM, Policy
from burstcal.decisions.promises import Trial, audited
from burstcal.errors import InputError, counted
from burstcal.formats.stored.model import Model
from burstcal.labels.design import Design
from burstcal.labels.ledger import Ledger
from burstcal.labels.rounds import Origin
from burstcal.models.evidence import evidence_of, scored_pairs
from burstcal.notices import Notice
from burstcal.sampling.audit import equally_likely
from burstcal.stats.arrays import expit
from burstcal.survey.block import Block


def with_audit(model: Model, ledger: Ledger, block: Block) -> tuple[Model, list[Notice]]:
    """`block` holds the labelled sequences. Only the latest audit counts."""
    audits, ids = ledger.rounds_from(Origin.AUDIT), block.sequences["sequence"]
    if not audits:
        return model, []
    for each in audits:
        _refuse_overlap(model, block.sequences.filter(each.holds(ids)))
    designed = [each for each in audits if each.design is not None]
    audit = (designed or audits)[-1]
    reason = _unusable(audit.design, model)
    if reason or audit.design is None:
        text = f"The audit's labels correct their own sequences and prove nothing: {reason}"
        return model, [Notice("unusable-audit", text)]
    # "Cannot tell" confirms nothing, so it counts as an error.
    drawn, classes = ledger.as_sample(block.take(audit.holds(ids))), ledger.classes
    evidence = evidence_of(drawn.block, len(classes), model.calibrator.floor)
    probability = expit(model.calibrator.predict(evidence)[0].dense())
    trial = Trial(probability, scored_pairs(evidence), drawn.truth)
    sequences = drawn.block.sequences["sequence"]
    policy = audited_policy(model.policy, trial, sequences, audit.design, classes)
    warnings = list(_warnings(policy, audit.design, len(audit), len(designed)))
    return msgspec.structs.replace(model, policy=policy), warnings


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


def _refuse_overlap(model: Model, rows: pl.DataFrame) -> None:
    if seen := model.fitted_among(rows):
        raise InputError(
            f"The audit overlaps the labels that the model was fitted on, in "
            f"{counted(len(seen), 'sequence')} such as {seen[0]!r}. An audit must be fresh: "
            "draw one with `burstcal sample --audit`, and keep it in a file of its own."
        )


def _unusable(design: Design | None, model: Model) -> str | None:
    if design is None or design.audit is None:
        return "they lack the `design` column that `burstcal sample --audit` wrote."
    if design.audit.model != model.fingerprint:
        return (
            "it was drawn for another model. Pass the scores, labels and options of the run that "
            "it was drawn from, or draw a new audit."
        )
    if design.audit.rates and model.policy.targets.scope == "survey":
        return "it was drawn for promises by class. Pass --scope class."
    return None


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
            f"Only {n_filled:,} of the audit's {design.size:,} sequences are labelled. Its "
            "guarantee holds only if you fixed where to stop before seeing any result.",
        )
    if n_audits > 1:
        yield Notice(
            "several-audits",
            f"There are {n_audits} audits, and only the latest counts. Each try has its own "
            "chance of a false pass, so report how many you made.",
        )
