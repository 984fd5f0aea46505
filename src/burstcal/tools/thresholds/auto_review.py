"""AUTO and REVIEW thresholds for one class of a detector's reviewed candidates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted
from burstcal.options import ThresholdMethod
from burstcal.stats import exact
from burstcal.stats.arrays import Flags, Floats, Integers, normal_quantile


@dataclass(frozen=True)
class Demands:
    target_auto_precision: float
    auto_confidence_level: float
    target_review_recall: float
    min_auto_samples: int
    method: ThresholdMethod

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise InputError(f"{fault}. Correct it and try again.")

    def _faults(self) -> Iterator[str]:
        if not 0 < self.target_auto_precision <= 1:
            yield "--target-auto-precision must be above 0 and at most 1"
        if not 0 < self.target_review_recall <= 1:
            yield "--target-review-recall must be above 0 and at most 1"
        if not 0 <= self.auto_confidence_level < 1:
            yield "--auto-confidence-level must be from 0 to below 1"
        if self.method == "exact" and not self.auto_confidence_level:
            yield "--method exact needs an --auto-confidence-level above 0"
        if self.min_auto_samples < 1:
            yield "--min-auto-samples must be 1 or more"


@dataclass(frozen=True)
class ClassThresholds:
    facts: dict[str, Any]  # the class's entry in calibration.json
    curve: pl.DataFrame
    override: str | None  # AUTO:REVIEW
    advice: list[str]
    warnings: list[str]


def class_thresholds(scores: Floats, correct: Flags, demands: Demands) -> ClassThresholds:
    thresholds, selected, errors = exact.tally(scores, correct)
    right = selected - errors
    bound, passes = _tested(selected, right, demands)
    passing = np.flatnonzero(passes & (selected >= demands.min_auto_samples) & (right > 0))
    auto = int(passing[-1]) if passing.size else None
    review = _review_position(right, auto or 0, demands)
    curve = pl.DataFrame(
        {
            "threshold": thresholds,
            "selected": selected,
            "true_positive": right,
            "false_positive": errors,
            "precision": right / selected,
            "precision_lower_bound": bound,
        }
    ).with_columns(recall=pl.Series(right / right[-1]) if right[-1] else pl.lit(None, pl.Float64))
    facts = _facts(curve, auto, review)
    override, warnings = _override(facts, scores, correct, demands)
    return ClassThresholds(
        facts, curve.reverse(), override, _advice(facts, selected, errors, demands), warnings
    )


def wilson_lower_bound(right: Integers, selected: Integers, level: float) -> Floats:
    share, z = right / selected, normal_quantile(level) if level else 0.0
    spread = z * np.sqrt(share * (1 - share) / selected + z**2 / (4 * selected**2.0))
    return np.asarray((share + z**2 / (2 * selected) - spread) / (1 + z**2 / selected))


def _tested(selected: Integers, right: Integers, demands: Demands) -> tuple[Floats, Flags]:
    target, level = demands.target_auto_precision, demands.auto_confidence_level
    if demands.method == "wilson":
        bound = wilson_lower_bound(right, selected, level)
        return bound, bound >= target
    gamma = exact.scan_level(int(selected[-1]), precision=target, confidence=level)
    bound = exact.precision_lower_bound(right, selected, gamma)
    return bound, (bound >= target) & (target < 1)


def _review_position(right: Integers, auto: int, demands: Demands) -> int | None:
    """Positions count from the highest threshold, so REVIEW lies at or after AUTO."""
    positives, recall = int(right[-1]), demands.target_review_recall
    if not positives:
        return None
    if demands.method == "wilson":
        return max(auto, int(np.argmax(right / positives >= recall)))
    rank = exact.recall_rank(positives, recall=recall, confidence=demands.auto_confidence_level)
    return max(auto, int(np.argmax(right > positives - rank))) if rank else None


def _facts(curve: pl.DataFrame, auto: int | None, review: int | None) -> dict[str, Any]:
    nothing: dict[str, Any] = dict.fromkeys(curve.columns)
    nothing |= {"selected": 0, "true_positive": 0}
    whole = curve.row(-1, named=True)
    high, low = (nothing if at is None else curve.row(at, named=True) for at in (auto, review))
    unmet = {
        "no_positive_samples": not whole["true_positive"],
        "auto_target_not_met": auto is None,
        "review_target_not_met": review is None,
    }
    # Where there are positives and no recall bound, everything is reviewed.
    queue_end = whole if review is None and whole["true_positive"] else low
    queue, found = (queue_end[name] - high[name] for name in ("selected", "true_positive"))
    return {
        "status": next((status for status, applies in unmet.items() if applies), "calibrated"),
        "samples": whole["selected"],
        "accepted": whole["true_positive"],
        "rejected": whole["false_positive"],
        "acceptance_rate": whole["precision"],
        "auto_threshold": high["threshold"],
        "auto_precision": high["precision"],
        "auto_precision_lower_bound": high["precision_lower_bound"],
        "auto_recall": high["recall"],
        "auto_samples": high["selected"],
        "review_threshold": low["threshold"],
        "captured_positive_recall": low["recall"],
        "review_queue_samples": queue,
        "review_queue_acceptance_rate": found / queue if queue else None,
    }


def _override(
    facts: dict[str, Any], scores: Floats, correct: Flags, demands: Demands
) -> tuple[str | None, list[str]]:
    auto, review = facts["auto_threshold"], facts["review_threshold"]
    if auto is None or review is None:
        return None, []
    if demands.method == "exact":  # rounding would void the guarantee
        return f"{auto!r}:{review!r}", []
    warnings = []
    if admitted := int(((scores >= float(f"{auto:.3f}")) & (scores < auto)).sum()):
        warnings.append(
            f"its override rounds AUTO down to {auto:.3f}, which admits "
            f"{counted(admitted, 'row')} that failed the test. Use {auto!r}."
        )
    if dropped := int((correct & (scores >= review) & (scores < float(f"{review:.3f}"))).sum()):
        warnings.append(
            f"its override rounds REVIEW up to {review:.3f}, which drops "
            f"{counted(dropped, 'accepted row')}. Use {review!r}."
        )
    return f"{auto:.3f}:{review:.3f}", warnings


def _advice(
    facts: dict[str, Any], selected: Integers, errors: Integers, demands: Demands
) -> list[str]:
    if not facts["accepted"]:
        return ["No row was accepted, so there is nothing to set a threshold from."]
    advice, rows = [], facts["samples"]
    if facts["auto_threshold"] is None:
        total = _rows_for_auto(selected, errors, demands)
        if total is None:
            advice.append(
                "No AUTO: no threshold's precision is above the target, so more rows are unlikely "
                "to help."
            )
        else:
            further = counted(max(1, total - rows), "more reviewed row")
            advice.append(f"No AUTO yet: about {further} like these might support one.")
    if facts["review_threshold"] is None and demands.target_review_recall == 1:
        advice.append("No REVIEW: no sample proves a recall of 1, so review everything.")
    elif facts["review_threshold"] is None:
        needed = exact.positives_needed(
            recall=demands.target_review_recall, confidence=demands.auto_confidence_level
        )
        more = math.ceil(needed / facts["acceptance_rate"]) - rows
        advice.append(
            f"No REVIEW yet, so review everything: it needs {needed:,} accepted rows, or about "
            f"{counted(more, 'more reviewed row')}."
        )
    return advice


def _rows_for_auto(selected: Integers, errors: Integers, demands: Demands) -> int | None:
    """It follows the most promising threshold, so it leans low."""
    target, level = demands.target_auto_precision, demands.auto_confidence_level
    rows = int(selected[-1])
    margin = 1 - errors / selected - target
    hopeful = margin > 0 if level else margin >= 0
    if not hopeful.any():
        return None
    growth = demands.min_auto_samples / selected[hopeful]
    if demands.method == "exact":
        total = exact.rows_to_accept(selected, errors, target, level, at_least=rows + 1)
        return total and max(total, math.ceil(rows * growth.min()))
    if level:
        enough = normal_quantile(level) ** 2 * target * (1 - target) / margin[hopeful] ** 2
        growth = np.maximum(growth, enough / selected[hopeful])
    return math.ceil(rows * float(growth.min()))
