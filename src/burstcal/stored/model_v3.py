"""Version 3 of `model.json`, which adds the effects of classes and sites, and doubted answers.

Frozen, but for the `migrated` methods. Its formulas are those of `models/effects/`: before changing
one, copy it to `legacy/`.
"""

import msgspec
from msgspec import Struct

from burstcal.models.effects.model import WithEffects
from burstcal.models.protocols import Predictor
from burstcal.stored.legacy.model_v1 import RuleV1
from burstcal.stored.legacy.pooled_v1 import PooledV1
from burstcal.stored.model_v2 import AnswersV2, CalibratorV2, ModelV2, WithNeighboursV2

_Shift = tuple[float, float, float]  # mean, shared, own


class _Baseline(Struct):
    patchiness: float
    least_miss: float
    miss_lines: list[tuple[int, float, float]]


class _Effects(Struct):
    baseline: _Baseline
    prior: tuple[_Shift, _Shift]
    by_class: list[tuple[_Shift, _Shift]]
    by_site: dict[str, list[tuple[int, float, tuple[_Shift, _Shift]]]]
    steepness: float


class _Answers(AnswersV2):
    beliefs: list[float]


class _WithEffects(WithNeighboursV2, tag="effects"):
    answers: _Answers
    effects: _Effects

    def __post_init__(self) -> None:
        super().__post_init__()
        effects, size = self.effects, len(self.first.abundance)
        rows = [*effects.baseline.miss_lines, *(c for cs in effects.by_site.values() for c in cs)]
        sound = [
            len(effects.by_class) == size and all(0 <= row[0] < size for row in rows),
            0 <= effects.baseline.patchiness <= 1 and effects.steepness > 0,
            len(self.answers.beliefs) in (0, len(self.answers.found)),
            all(0 <= each <= 1 for each in self.answers.beliefs),
        ]
        if not all(sound):
            raise ValueError("its parts do not fit together")

    def migrated(self) -> Predictor:
        kinds = {each.name: each.type for each in msgspec.structs.fields(WithEffects)}
        parts = ("second", "answers", "effects")
        rest = [msgspec.convert(msgspec.to_builtins(getattr(self, n)), kinds[n]) for n in parts]
        return WithEffects(self.first, *rest)


class _Calibrator(CalibratorV2):
    pairs: PooledV1 | RuleV1 | WithNeighboursV2 | _WithEffects


class ModelV3(ModelV2):
    calibrator: _Calibrator
