"""Version 1 of `model.json`. Frozen: only `migrated` follows the code as it changes."""

from typing import Literal

import msgspec
from msgspec import Struct

from burstcal.decisions.policy import Policy
from burstcal.fitting.checks.drift import ScoreMix
from burstcal.fitting.model import Model
from burstcal.models.calibrator import Calibrator
from burstcal.models.protocols import Predictor
from burstcal.models.rule_model import RuleModel
from burstcal.stored.legacy.pooled_v1 import PooledV1


class RuleV1(Struct, tag="rule", tag_field="kind"):
    rule: Literal["mean_prob", "mean_logit", "max_prob", "noisy_or", "product"]
    method: Literal["none", "intercept", "platt", "isotonic"]
    image_prior: list[float]
    image_line: tuple[float, float] = (0.0, 1.0)
    lines: list[tuple[float, float]] = []
    steps: list[tuple[list[float], list[float]]] = []

    def migrated(self) -> Predictor:
        return RuleModel(**msgspec.structs.asdict(self))


class CalibratorV1(Struct):
    floor: float
    context: bool
    pairs: PooledV1 | RuleV1
    not_empty: list[float] | None = None
    updates: list[tuple[float, float]] = []


class _Targets(Struct):
    precision: float
    recall: float
    empty_recall: float
    confidence: float
    scope: Literal["survey", "class"]


class PrecisionV1(Struct):
    threshold: float | None
    evidence: Literal["cross-validated", "audited"]
    candidates: int
    selected: int = 0
    errors: int = 0
    lower_bound: float | None = None
    reason: str = ""


class _Recall(Struct):
    threshold: float | None
    positives: int
    reason: str = ""


class PolicyV1(Struct):
    targets: _Targets
    n_classes: int
    accept: list[PrecisionV1]
    review: list[_Recall]
    keep: _Recall


class _ScoreMix(Struct):
    by_largest: list[int]
    over_half: list[int]


class ModelV1(Struct):
    classes: tuple[str, ...]
    classifier: str | None
    gap: float | None
    class_map: dict[str, str]
    score_mix: _ScoreMix
    calibrator: CalibratorV1
    policy: PolicyV1
    fitted_on: list[tuple[str, str]]
    fingerprint: str

    def __post_init__(self) -> None:
        policy, pairs = self.policy, self.calibrator.pairs
        promises = 1 if policy.targets.scope == "survey" else policy.n_classes
        sound = len(policy.accept) == len(policy.review) == promises
        sound &= not isinstance(pairs, PooledV1) or len(pairs.abundance) <= len(self.classes)
        if not sound or policy.n_classes != len(self.classes):
            raise ValueError("its parts do not fit together")

    def migrated(self) -> Model:
        old = self.calibrator
        pairs = old.pairs if isinstance(old.pairs, PooledV1) else old.pairs.migrated()
        return Model(
            classes=self.classes,
            classifier=self.classifier,
            gap=self.gap,
            class_map=self.class_map,
            score_mix=ScoreMix(self.score_mix.by_largest, self.score_mix.over_half),
            calibrator=Calibrator(old.floor, old.context, pairs, old.not_empty, old.updates),
            policy=msgspec.convert(msgspec.to_builtins(self.policy), Policy),
            fitted_on=self.fitted_on,
            fingerprint=self.fingerprint,
        )
