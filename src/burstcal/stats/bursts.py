"""The five rules that pool the images of a burst, and what theory expects of them."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from burstcal.errors import InputError
from burstcal.options import Rule, ScoreScale, require_choice
from burstcal.stats.arrays import (
    Floats,
    Integers,
    expit,
    group_numbers,
    logit,
    probabilities,
    require_share,
    sum_by,
    vector,
)
from burstcal.stats.logistic import softplus
from burstcal.stats.metrics import Estimate

RULES: tuple[Rule, ...] = get_args(Rule)


@dataclass(frozen=True)
class BurstSums:
    """All that the five rules need to know of each burst."""

    length: Floats
    logits: Floats
    present: Floats  # Σp
    absent: Floats  # Σ(1 - p), summed apart to keep its digits
    surprise: Floats  # -Σ ln(1 - p)
    largest: Floats  # logit

    def padded(self, length: Floats, floor: float) -> "BurstSums":
        """The sums once every image that is missing from `length` scores `floor`."""
        missing = length - self.length
        return BurstSums(
            length,
            self.logits + missing * logit(floor),
            self.present + missing * floor,
            self.absent + missing * (1 - floor),
            self.surprise - missing * np.log1p(-floor),
            np.where(missing > 0, np.maximum(self.largest, logit(floor)), self.largest),
        )

    def pooled_logits(self, rule: Rule, image_prior: Floats | float = 0.5) -> Floats:
        with np.errstate(divide="ignore"):
            match rule:
                case "mean_prob":
                    return np.asarray(np.log(self.present) - np.log(self.absent))
                case "mean_logit":
                    return self.logits / self.length
                case "max_prob":
                    return self.largest
                case "noisy_or":
                    return np.asarray(self.surprise + np.log(-np.expm1(-self.surprise)))
                case "product":
                    return self.logits - (self.length - 1) * logit(image_prior)
        raise InputError(f"rule is {rule!r}. Choose from {', '.join(RULES)}.")


def burst_sums(logits: Floats, starts: Integers) -> BurstSums:
    """Sum image logits that lie burst after burst; `starts` is where each burst begins."""
    infinite = np.isinf(logits)
    total = np.add.reduceat(np.where(infinite, 0, logits), starts)
    # An exact 0 and an exact 1 cancel. Any that are left over decide the sum.
    surplus = np.add.reduceat(np.sign(logits) * infinite, starts)
    return BurstSums(
        length=np.diff(starts, append=len(logits)).astype(np.float64),
        logits=np.where(surplus == 0, total, np.copysign(np.inf, surplus)),
        present=np.add.reduceat(expit(logits), starts),
        absent=np.add.reduceat(expit(-logits), starts),
        surprise=np.add.reduceat(softplus(logits), starts),
        largest=np.maximum.reduceat(logits, starts),
    )


def pool_sequences(
    scores: ArrayLike,
    sequences: ArrayLike | None = None,
    *,
    rule: Rule = "mean_logit",
    image_prior: float | None = None,
    scale: ScoreScale = "probability",
) -> Floats:
    """Pool image scores to one value per sequence, on the `scale` that they came in.

    Give an n-by-m array (NaN where a burst is shorter), or one column with its `sequences`;
    then the result follows the sorted ids. With p the scores and L their logits, `mean_prob` is
    mean(p), `mean_logit` expit(mean L), `max_prob` max(p), `noisy_or` 1 - Π(1 - p) and `product`
    expit(ΣL - (m - 1)·logit(image_prior)) (Kittler et al. 1998). The last two assume independent
    images, which a burst is not. None gives a calibrated probability.

    >>> pool_sequences([[0.5, 0.5], [0.9, 0.1]], rule="noisy_or").round(2).tolist()
    [0.75, 0.91]
    """
    require_choice("scale", scale, ScoreScale)
    if rule == "product" and image_prior is None:
        raise InputError("The rule `product` needs image_prior, the share of positive images.")
    prior = 0.5 if image_prior is None else image_prior
    require_share(image_prior=prior)
    values, groups = _by_sequence(scores, sequences)
    logits = values if scale == "logit" else logit(probabilities(values))
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    pooled = burst_sums(logits[order], starts).pooled_logits(rule, prior)
    return pooled if scale == "logit" else expit(pooled)


def expected_slope(*, s: float, length: float, pf: float = 1.0, rule: Rule = "mean_logit") -> float:
    """The calibration slope that a rule will have on calibrated images.

    With v = s + (1 - s)/length, it is pf/v for `mean_logit` and pf/(length·v) for `product`
    (Tidy Ecology, "Classifier scores over a camera-trap sequence"). That is exact for normal
    scores at pf = 1, and a little high below.

    >>> round(expected_slope(s=0.5, length=5), 3)
    1.667
    """
    if not (0 <= s <= 1 and 0 < pf <= 1 and length >= 1):
        raise InputError("s must lie in [0, 1], pf in (0, 1], and length be at least 1.")
    if rule not in ("mean_logit", "product"):
        raise InputError("Only mean_logit and product have a closed form.")
    return pf / (s + (1 - s) / length) / (length if rule == "product" else 1)


def estimate_s(logits: ArrayLike, sequences: ArrayLike | None = None) -> Estimate:
    """s, the share of noise that a burst has in common, from the image logits of empty sequences.

    It is the intraclass correlation (MSB - MSW)/(MSB + (n0 - 1)·MSW) of a one-way ANOVA (Shrout
    and Fleiss 1979). Shapes are as for `pool_sequences`. Give -inf for a score that was cut off:
    it is taken as the lowest seen, and with over half cut off s is not estimable.

    >>> round(estimate_s([[-3.0, -2.0], [0.0, 1.0], [2.0, 2.5]]).value, 3)
    0.937
    """
    values, groups = _by_sequence(logits, sequences)
    seen = np.isfinite(values)
    if np.mean(~seen) > 0.5:
        return Estimate(None, note="not estimable: over half of the scores are cut off")
    values = np.clip(values, values[seen].min(), values[seen].max())
    sizes, total = np.bincount(groups), len(values)
    if len(sizes) < 2 or total == len(sizes) or np.ptp(values) == 0:
        return Estimate(None, note="not estimable: needs empty bursts whose scores vary")
    means = sum_by(groups, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (len(sizes) - 1)
    within = np.sum((values - means[groups]) ** 2) / (total - len(sizes))
    typical = (total - sizes @ sizes / total) / (len(sizes) - 1)
    return Estimate(float((between - within) / (between + (typical - 1) * within)))


def estimate_pf(present: ArrayLike, sequences: ArrayLike | None = None) -> Estimate:
    """pf, the share of images that show the animal, from the image labels of positive sequences.

    Shapes are as for `pool_sequences`. Where a sequence counts as positive only because one of
    its images shows the animal, this lies above the chance per image, most for short bursts.

    >>> estimate_pf([[1, 0, 0, 1], [1, 1, 1, 1]]).value
    0.75
    """
    values, _ = _by_sequence(present, sequences)
    if ((values != 0) & (values != 1)).any():
        raise InputError("present must hold 0 and 1 only.")
    return Estimate(float(values.mean()))


def _by_sequence(values: ArrayLike, sequences: ArrayLike | None) -> tuple[Floats, Integers]:
    if sequences is not None:
        column = vector(values, "scores")
        return column, group_numbers(sequences, len(column))
    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2 or not matrix.size or np.isnan(matrix).all(axis=1).any():
        raise InputError("Give an n-by-m array with a value in each row, or a column with ids.")
    known = ~np.isnan(matrix)
    return matrix[known], np.nonzero(known)[0].astype(np.int64)
