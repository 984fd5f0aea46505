"""Setting a policy's thresholds by the exact rules, on held-out or audited probabilities."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
from scipy import special

from burstcal.decisions.policy import (
    ACCEPT,
    CANDIDATE_FROM,
    FEW_LABELS,
    MANY_ERRORS,
    REJECT,
    Policy,
    PrecisionPromise,
    RecallPromise,
    Strength,
    Targets,
    candidates,
)
from burstcal.errors import counted
from burstcal.stats.arrays import Flags, Floats, Integers, sum_by
from burstcal.stats.exact import exact_scan, positives_needed, recall_rank

# A class gets a recall promise mostly when its sample was lucky, with few unscored positives, so
# its bound spends only this share of the risk.
_CLASS_RISK_SHARE = 0.6
_REFUTED_BELOW = 0.05


@dataclass(frozen=True)
class Trial:
    """Sequences drawn with equal chances, as a model that never saw their labels rates them."""

    probability: Floats  # sequence by class
    scored: Flags
    truth: Flags

    def candidates(self, targets: Targets) -> tuple[Integers, Floats, Flags]:
        """The class, probability and outcome of each pair that might be accepted."""
        sequence, column = np.nonzero(self.scored)
        probability = self.probability[sequence, column]
        rows = candidates(sequence, probability, targets.scope)
        return column[rows], probability[rows], self.truth[sequence, column][rows]


def equal_chances(weights: Floats, keys: Floats) -> Flags:
    """Thin a sample so that every sequence had the smallest chance, as the exact rules need."""
    return np.asarray(keys < weights / weights.max() + 1e-9)


def policy_from(
    trial: Trial, p_not_empty: Floats, not_empty: Flags, targets: Targets, unnoticed: float = 0.0
) -> Policy:
    """`unnoticed` is the share of the model's errors that the answers share, and so hide."""
    n_classes, asked, targets = trial.truth.shape[1], targets, targets.allowing_for(unnoticed)
    sequence, column = np.nonzero(trial.truth)
    # To find the animal of an unscored pair takes nearly the whole survey, so it counts as lost.
    reach = np.where(trial.scored[sequence, column], trial.probability[sequence, column], -np.inf)
    risk = (1 - targets.confidence) * (_CLASS_RISK_SHARE if targets.scope == "class" else 1)
    review = [
        _recall_promise(reach[rows], sequence[rows], targets.recall, 1 - risk)
        for rows in _promised(column, n_classes, targets)
    ]
    animals = np.flatnonzero(not_empty)
    keep = _recall_promise(p_not_empty[animals], animals, targets.empty_recall, targets.confidence)
    accept = _precision_promises(trial, asked, "cross-validated", unnoticed)
    return Policy(asked, n_classes, accept, review, keep, unnoticed)


def audited(policy: Policy, trial: Trial, covered: Collection[int] | None) -> Policy:
    """Replace the precision promises of the classes that an audit covered; None for all."""
    fresh = _precision_promises(trial, policy.targets, "audited", policy.unnoticed)
    accept = [
        fresh[k] if covered is None or k in covered else promise
        for k, promise in enumerate(policy.accept)
    ]
    return msgspec.structs.replace(policy, accept=accept)


def shortfalls(
    policy: Policy, trial: Trial, p_not_empty: Floats, not_empty: Flags
) -> Iterator[str]:
    """In words, the promises that fresh labels fall short of by more than chance."""
    targets, n_classes = policy.targets, trial.truth.shape[1]
    sequence, column = np.nonzero(trial.scored | trial.truth)
    truth, scored = trial.truth[sequence, column], trial.scored[sequence, column]
    decided = policy.decide(sequence, column, trial.probability[sequence, column], scored)
    outcomes = []
    for rows, review in zip(_promised(column, n_classes, targets), policy.review, strict=False):
        outcomes.append(
            (truth[rows & (decided == ACCEPT)], targets.precision, "accepted pairs are right")
        )
        if review.threshold is not None:
            outcomes.append(
                (decided[rows & truth] != REJECT, targets.recall, "true pairs are kept")
            )
    kept = ~policy.skips(p_not_empty) | (sum_by(sequence, decided != REJECT, len(not_empty)) > 0)
    outcomes.append((kept[not_empty], targets.empty_recall, "bursts that are not empty are kept"))
    tested = [each for each in outcomes if len(each[0])]
    for passed, target, words in tested:
        if special.bdtr(passed.sum(), len(passed), target) < _REFUTED_BELOW / len(tested):
            found = f"{passed.sum():,} of {len(passed):,}"
            yield f"In the labels, only {found} {words}, not {target:.0%}."


def _promised(column: Integers, n_classes: int, targets: Targets) -> list[Flags]:
    if targets.scope == "survey":
        return [np.ones(len(column), dtype=bool)]
    return [column == k for k in range(n_classes)]


def _precision_promises(
    trial: Trial, targets: Targets, evidence: Strength, unnoticed: float
) -> list[PrecisionPromise]:
    column, probability, correct = trial.candidates(targets)
    return [
        _precision_promise(probability[rows], correct[rows], targets, evidence, unnoticed)
        for rows in _promised(column, trial.truth.shape[1], targets)
    ]


def _precision_promise(
    probability: Floats, correct: Flags, targets: Targets, evidence: Strength, unnoticed: float
) -> PrecisionPromise:
    strict = targets.allowing_for(unnoticed)
    count, needed = len(correct), strict.fewest_candidates
    if count < needed:
        reason = f"{FEW_LABELS}: {count:,} likely pairs, and at least {needed:,} are needed"
        return PrecisionPromise(None, evidence, count, reason=reason)
    scan = exact_scan(
        probability, correct, precision=strict.precision, confidence=targets.confidence
    )
    if scan.threshold is None:
        reason = (
            f"{MANY_ERRORS}: {int((~correct).sum()):,} of {count:,} likely "
            f"pairs were wrong, and no threshold proves a precision of {targets.precision:g}"
        )
        return PrecisionPromise(None, evidence, count, reason=reason)
    bound = scan.lower_bound
    if bound is not None:
        bound -= (1 - bound) * unnoticed / (1 - unnoticed)
    return PrecisionPromise(scan.threshold, evidence, count, scan.selected, scan.errors, bound)


def _recall_promise(
    reach: Floats, sequence: Integers, recall: float, confidence: float
) -> RecallPromise:
    count = len(reach)
    effective = int(count / _design_effect(reach, sequence, recall))
    rank = recall_rank(effective, recall=recall, confidence=confidence)
    if not rank:
        needed = positives_needed(recall=recall, confidence=confidence)
        have = counted(effective, "independent positive")
        return RecallPromise(None, count, f"{FEW_LABELS}: {have}, and {needed:,} are needed")
    threshold = float(np.sort(reach)[(rank - 1) * count // effective])
    if threshold == -np.inf:
        missed = int(np.isinf(reach).sum())
        reason = f"the classifier gave no score to {missed:,} of {count:,} positives"
        return RecallPromise(None, count, reason)
    # What is more likely there than not is never thrown away unseen.
    return RecallPromise(min(threshold, CANDIDATE_FROM), count)


def _design_effect(reach: Floats, sequence: Integers, recall: float) -> float:
    """How much less the positives say, where those of one sequence are lost together."""
    if len(np.unique(sequence)) == len(sequence):
        return 1.0
    lost = reach <= np.quantile(reach, 1 - recall, method="inverted_cdf")
    # Where all are tied, take the worst case.
    apart = np.ones(len(lost)) if lost.all() else lost - lost.mean()
    together = sum_by(sequence, apart)
    return max(1.0, float(together @ together / (apart @ apart)))
