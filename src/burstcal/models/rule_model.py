"""One of the five rules, with a repair for each class on top."""

import msgspec
import numpy as np

from burstcal.models.evidence import Evidence
from burstcal.models.predictions import Predictions
from burstcal.options import RepairMethod, Rule
from burstcal.stats.arrays import Floats, Integers, expit, logit
from burstcal.stats.bursts import BurstSums, burst_sums
from burstcal.stats.repair import CLIP, LOGIT_BOUND, on_steps


class RuleModel(msgspec.Struct, frozen=True, tag="rule", tag_field="kind"):
    """Lists go by class. Classes that are new since the fit get the rule alone."""

    rule: Rule
    method: RepairMethod
    image_prior: list[float]
    image_line: tuple[float, float] = (0.0, 1.0)  # Platt scaling of the image logits
    lines: list[tuple[float, float]] = []  # intercept and slope
    steps: list[tuple[list[float], list[float]]] = []  # isotonic: logits where they begin, levels

    def predict(self, evidence: Evidence) -> Predictions:
        raw = self.pooled(evidence)
        if self.method == "none":
            return raw
        columns = np.tile(np.arange(evidence.n_classes), len(raw.unlisted))
        unlisted = self._repaired(raw.unlisted.ravel(), columns).reshape(raw.unlisted.shape)
        logits = self._repaired(raw.logits, raw.column)
        return Predictions(raw.sequence, raw.column, logits, raw.level, unlisted)

    def pooled(self, evidence: Evidence) -> Predictions:
        """The rule alone. Cut-off images of a scored pair count at the floor."""
        intercept, slope = self.image_line
        logits = evidence.rows["logit"].to_numpy()
        if self.method != "none" or self.image_line != (0, 1):
            finite = np.nan_to_num(logits, posinf=LOGIT_BOUND, neginf=-LOGIT_BOUND)
            logits = intercept + slope * finite
        floor = float(expit(intercept + slope * logit(evidence.floor)).clip(CLIP, 1 - CLIP))
        prior = np.full(evidence.n_classes, min(self.image_prior))
        prior[: len(self.image_prior)] = self.image_prior
        sequence, column = evidence.sequence, evidence.column
        sums = burst_sums(logits, evidence.starts).padded(evidence.length[sequence], floor)
        listed = sums.pooled_logits(self.rule, prior[column])
        if self.method == "none":
            level = np.zeros(evidence.n_sequences, dtype=np.int64)
            return Predictions(sequence, column, listed, level, np.full((1, len(prior)), -np.inf))
        by_length = self.rule in ("noisy_or", "product")
        lengths, level = np.unique(evidence.length**by_length, return_inverse=True)
        zero = np.zeros((1, 1))
        nothing = BurstSums(zero, zero, zero, zero, zero, largest=zero - np.inf)
        unlisted = nothing.padded(lengths[:, None], floor).pooled_logits(self.rule, prior)
        raw = Predictions(sequence, column, listed, level, unlisted + np.zeros(len(prior)))
        return raw.mapped(lambda values: values.clip(-LOGIT_BOUND, LOGIT_BOUND))

    def _repaired(self, logits: Floats, column: Integers) -> Floats:
        if self.method != "isotonic":
            lines = np.array([*self.lines, (0.0, 1.0)])[np.minimum(column, len(self.lines))]
            return np.asarray(lines[:, 0] + lines[:, 1] * logits)
        repaired = logits.copy()
        for (knots, levels), rows in zip(self.steps, rows_by_class(column), strict=False):
            repaired[rows] = on_steps(knots, logit(levels), logits[rows])
        return repaired


def rows_by_class(column: Integers) -> list[Integers]:
    return np.split(np.argsort(column, kind="stable"), np.cumsum(np.bincount(column))[:-1])
