"""The thresholds that turn probabilities into decisions, and what each one promises."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from burstcal.options import Scope
from burstcal.stats.arrays import Flags, Floats, Integers, require_share
from burstcal.stats.exact import positives_needed

DECISIONS = ("reject", "accept", "review")  # a sequence takes the last that any of its pairs has
REJECT, ACCEPT, REVIEW = range(3)
# A threshold that is carried over was set on another survey, and promises nothing of this one.
Strength = Literal["cross-validated", "audited", "carried over"]

# Scanning less likely pairs would spend the confidence on rows that cannot pass.
CANDIDATE_FROM = 0.5
REVIEW_WITHOUT_PROMISE = 0.01

FEW_LABELS, MANY_ERRORS = "not enough labels", "too many errors for this many labels"
WITHDRAWN = "withdrawn: see the warnings"
NEW_CLASS = "the model was not fitted with this class"


class Targets(msgspec.Struct, frozen=True):
    precision: float
    recall: float
    empty_recall: float
    confidence: float
    scope: Scope

    def __post_init__(self) -> None:
        shares = ("precision", "recall", "empty_recall", "confidence")
        require_share(**{name: getattr(self, name) for name in shares})

    def allowing_for(self, unnoticed: float) -> "Targets":
        """What the answers must show, where they hide this share of the errors."""
        shares = {name: getattr(self, name) for name in ("precision", "recall", "empty_recall")}
        return replace(self, **{name: s + (1 - s) * unnoticed for name, s in shares.items()})

    @property
    def fewest_candidates(self) -> int:
        """With fewer likely pairs, not even a faultless sample proves the precision."""
        return positives_needed(recall=self.precision, confidence=self.confidence)


class PrecisionPromise(msgspec.Struct, frozen=True):
    threshold: float | None
    evidence: Strength
    candidates: int  # labelled rows that were scanned
    selected: int = 0
    errors: int = 0
    lower_bound: float | None = None
    reason: str = ""  # why there is no threshold


class RecallPromise(msgspec.Struct, frozen=True):
    threshold: float | None
    positives: int
    reason: str = ""


class Policy(msgspec.Struct, frozen=True, omit_defaults=True):
    """The lists hold one promise under survey scope, and one for each class under class scope."""

    targets: Targets
    n_classes: int  # later classes are new since the fit, and nothing is promised of them
    accept: list[PrecisionPromise]
    review: list[RecallPromise]
    keep: RecallPromise
    unnoticed: float = 0.0  # the share of errors that wrong answers hide, which was allowed for

    def decide(
        self, sequence: Integers, column: Integers, probability: Floats, scored: Flags
    ) -> Integers:
        accept, review = self.thresholds(int(column.max(initial=0)) + 1)
        eligible = candidates(sequence, np.where(scored, probability, 0), self.targets.scope)
        lowest = np.maximum(review[column], np.where(scored, 0, REVIEW_WITHOUT_PROMISE))
        decisions = np.where(probability >= lowest, REVIEW, REJECT)
        return np.where(eligible & (probability >= accept[column]), ACCEPT, decisions)

    def thresholds(self, n_classes: int) -> tuple[Floats, Floats]:
        """By class, the probabilities from which pairs are accepted, and reviewed."""
        size = max(n_classes, self.n_classes)
        accept, review = np.full(size, np.inf), np.full(size, REVIEW_WITHOUT_PROMISE)
        accept[: self.n_classes] = [_or(each.threshold, np.inf) for each in self.accept]
        review[: self.n_classes] = [
            _or(each.threshold, REVIEW_WITHOUT_PROMISE) for each in self.review
        ]
        return accept, review

    def shortfall(self, column: int) -> str:
        """In a few words, why a class has no accept threshold."""
        if column >= self.n_classes:
            return NEW_CLASS
        promise = self.accept[column if self.targets.scope == "class" else 0]
        if promise.reason == WITHDRAWN:
            return WITHDRAWN
        needed = self.targets.allowing_for(self.unnoticed).fewest_candidates
        return FEW_LABELS if promise.candidates < needed else MANY_ERRORS

    def withdrawn(self, in_doubt: Sequence[bool]) -> "Policy":
        """Without the promises that cover a class in doubt. Their pairs go to review."""
        if not any(in_doubt):
            return self
        void = in_doubt if self.targets.scope == "class" else [True]
        return replace(
            self,
            accept=[
                PrecisionPromise(None, each.evidence, each.candidates, reason=WITHDRAWN)
                if gone
                else each
                for each, gone in zip(self.accept, void, strict=False)
            ],
            review=[
                RecallPromise(None, each.positives, WITHDRAWN) if gone else each
                for each, gone in zip(self.review, void, strict=False)
            ],
            keep=RecallPromise(None, self.keep.positives, WITHDRAWN),
        )

    def carried_over(self) -> "Policy":
        accept = [replace(each, evidence="carried over", lower_bound=None) for each in self.accept]
        return replace(self, accept=accept)

    def skips(self, p_not_empty: Floats) -> Flags:
        return p_not_empty < _or(self.keep.threshold, 0.0)


def candidates(sequence: Integers, probability: Floats, scope: Scope) -> Flags:
    """The pairs that may be accepted. One promise never covers two pairs of a sequence."""
    likely = probability >= CANDIDATE_FROM
    if scope == "class":
        return likely
    rows = np.flatnonzero(likely)
    rows = rows[np.lexsort((-probability[rows], sequence[rows]))]
    top = np.zeros(len(sequence), dtype=bool)
    top[rows[np.diff(sequence[rows], prepend=-1) > 0]] = True
    return top


def _or(threshold: float | None, otherwise: float) -> float:
    return otherwise if threshold is None else threshold
