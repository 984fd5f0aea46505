"""Turning what callers pass into checked arrays."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from burstcal.errors import InputError
from burstcal.options import ScoreScale, require_choice

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Beyond this many, Student's t is within 1% of the normal.
_FEW_CLUSTERS = 125


def expit(logits: ArrayLike) -> Floats:
    """numpy's formulas are quicker, but a stored threshold can hang on their last digit."""
    return np.asarray(special.expit(np.asarray(logits, dtype=np.float64)))


def logit(probability: ArrayLike, clip: float = 0.0) -> Floats:
    values = np.clip(np.asarray(probability, dtype=np.float64), clip, 1 - clip)
    return np.asarray(special.logit(values))


def normal_quantile(confidence: float) -> float:
    """The z of a two-sided interval."""
    require_share(confidence=confidence)
    return float(special.ndtri((1 + confidence) / 2))


def cluster_quantile(confidence: float, clusters: Integers | None) -> float:
    """As `normal_quantile`, but Student's t where an error was estimated from a few clusters."""
    count = 0 if clusters is None else np.count_nonzero(np.bincount(clusters))
    if clusters is None or not 1 < count <= _FEW_CLUSTERS:
        return normal_quantile(confidence)
    require_share(confidence=confidence)
    return float(special.stdtrit(count - 1, (1 + confidence) / 2))


def require_share(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < 1:
            raise InputError(
                f"{name.replace('_', '-')} is {value}. Give a number between 0 and 1, such as 0.9."
            )


def sum_by(groups: NDArray[Any], values: ArrayLike, size: int = 0) -> Floats:
    """Sum the values of each group; groups are numbered from 0."""
    weights = np.asarray(values, dtype=np.float64)
    return np.bincount(groups, weights=weights, minlength=size).astype(np.float64, copy=False)


def run_starts(*keys: NDArray[Any]) -> Integers:
    """Where each run of equal keys begins."""
    changed = np.zeros(len(keys[0]), dtype=bool)
    changed[:1] = True
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(changed)


def run_numbers(starts: Integers, size: int) -> Integers:
    """For each row, its run. Maxima by these are quicker than `reduceat` on short runs."""
    opens = np.zeros(size, dtype=np.int64)
    opens[starts[1:]] = 1
    return np.cumsum(opens, out=opens)


def largest_by(groups: NDArray[Any], values: NDArray[Any], size: int, least: float) -> Floats:
    """The largest value of each group, and at least `least`."""
    largest = np.full(size, least, dtype=np.float64)
    np.maximum.at(largest, groups, values)
    return largest


def distinct_levels(values: Floats) -> tuple[Floats, Integers]:
    """The sorted distinct values, and which of them each row has. Runs of ties cost no sorting."""
    starts = run_starts(values)
    distinct, level = np.unique(values[starts], return_inverse=True)
    return distinct, np.repeat(level, np.diff(starts, append=len(values)))


def vector(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}") from error
    if array.ndim != 1 or not array.size:
        raise InputError(f"{name} must be one column with at least one row.")
    if np.isnan(array).any():
        raise InputError(f"{name} has missing values. Leave those rows out.")
    return array


def probabilities(values: ArrayLike) -> Floats:
    array = vector(values, "probability")
    if array.min() < 0 or array.max() > 1:
        raise InputError(f"probability runs from {array.min()} to {array.max()}, outside [0, 1].")
    return array


def rows(
    outcome: ArrayLike,
    probability: ArrayLike,
    weights: ArrayLike | None,
    scale: ScoreScale = "probability",
) -> tuple[Floats, Floats, Floats]:
    """Outcomes, predictions (left on their scale) and weights of one length."""
    require_choice("scale", scale, ScoreScale)
    y = vector(outcome, "outcome")
    p = vector(probability, "probability") if scale == "logit" else probabilities(probability)
    w = np.ones_like(y) if weights is None else vector(weights, "weights")
    if not len(y) == len(p) == len(w):
        raise InputError(
            f"outcome, probability and weights differ in length: {len(y)}, {len(p)}, {len(w)}."
        )
    if ((y != 0) & (y != 1)).any():
        raise InputError("outcome must hold 0 and 1 only.")
    if w.min() < 0 or not 0 < w.sum() < np.inf:
        raise InputError("weights must be finite, not negative, and not all zero.")
    return y, p, w


def group_numbers(groups: ArrayLike | None, size: int) -> Integers:
    """Number the distinct groups from 0. Without groups, each row is its own."""
    if groups is None:
        return np.arange(size, dtype=np.int64)
    numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
    if numbers.shape != (size,):
        raise InputError(f"There are {size} rows, but {numbers.size} group or cluster ids.")
    return numbers.astype(np.int64)


def uniform_keys(names: Iterable[str], purpose: str) -> Floats:
    """A number in [0, 1) for each name, as good as random, and the same on every machine."""
    digests = b"".join(
        hashlib.blake2b(f"{purpose}\0{name}".encode(), digest_size=8).digest() for name in names
    )
    return np.asarray((np.frombuffer(digests, dtype="<u8") >> 11) / 2**53)
