"""Version 2 of `model.json`, which adds the neighbours. Frozen, but for the `migrated` methods.

The second stage's formulas are those of `models/neighbours/`. Before changing one, copy it here,
as `pooled_v1.py` does for the first stage.
"""

from collections.abc import Sized
from typing import Literal

import msgspec
from msgspec import Struct

from burstcal.models.neighbours.answers import Answers
from burstcal.models.neighbours.model import SecondStage, WithNeighbours
from burstcal.models.protocols import Predictor
from burstcal.stored.legacy.model_v1 import CalibratorV1, ModelV1, PolicyV1, PrecisionV1, RuleV1
from burstcal.stored.legacy.pooled_v1 import PooledV1

_HOURS = 24
_CENTRED = {"site", "sure", "company", "hour", "week", "crowd", "hours", "visit"}
_SCORED = {*_CENTRED, "together", "rivals", "logit", "intercept"}
_UNSCORED = {
    "site",
    "sure",
    "missed",
    "beside",
    "rarity",
    "doubt",
    "period",
    "claimed",
    "vacant",
    "blank",
}


class _SurveySums(Struct):
    n_sequences: int
    n_scored: list[int]
    total: list[float]
    variance: list[float]
    n_by_hour: list[int]
    total_by_hour: list[list[float]]


class _Shifts(Struct):
    class_prior_variance: float
    site_prior_variance: float
    by_class: list[tuple[float, float]]
    by_site: dict[str, list[tuple[int, float, float]]]


class _ScoredStage(Struct):
    centres: dict[str, float]
    first_guess: dict[str, float]
    coefficients: dict[str, float]
    class_slopes: list[float]
    shifts: _Shifts


class _UnscoredStage(Struct):
    coefficients: dict[str, float]
    level: float
    level_variance: float
    by_class: list[tuple[float, float]]


class _SecondStage(Struct):
    survey: _SurveySums
    scored: _ScoredStage
    unscored: _UnscoredStage


class AnswersV2(Struct):
    sequences: list[str]
    first_images: list[str]
    found: list[tuple[int, int]]


class WithNeighboursV2(Struct, tag="neighbours", tag_field="kind"):
    first: PooledV1
    second: _SecondStage
    answers: AnswersV2

    def __post_init__(self) -> None:
        sums, scored, unscored = msgspec.structs.astuple(self.second)
        answers = self.answers
        size, n_answers, shifts = len(self.first.abundance), len(answers.sequences), scored.shifts
        by_class: list[Sized] = [sums.n_scored, sums.total, sums.variance, *sums.total_by_hour]
        by_class += [scored.class_slopes, shifts.by_class, unscored.by_class]
        cells = [cell for site in shifts.by_site.values() for cell in site]
        sound = [
            all(len(each) == size for each in by_class),
            len(sums.n_by_hour) == len(sums.total_by_hour) == _HOURS,
            set(scored.centres) == set(scored.first_guess) == _CENTRED,
            set(scored.coefficients) == _SCORED and set(unscored.coefficients) == _UNSCORED,
            all(0 <= column < size and variance >= 0 for column, _, variance in cells),
            len(answers.first_images) == len(set(answers.sequences)) == n_answers,
            all(0 <= row < n_answers and 0 <= column < size for row, column in answers.found),
        ]
        if not all(sound):
            raise ValueError("its parts do not fit together")

    def migrated(self) -> Predictor:
        second = msgspec.convert(msgspec.to_builtins(self.second), SecondStage)
        return WithNeighbours(self.first, second, Answers(**msgspec.structs.asdict(self.answers)))


class CalibratorV2(CalibratorV1):
    pairs: PooledV1 | RuleV1 | WithNeighboursV2  # type: ignore[assignment]


class _Precision(PrecisionV1):
    evidence: Literal["cross-validated", "audited", "carried over"]  # type: ignore[assignment]


class _Policy(PolicyV1):
    accept: list[_Precision]  # type: ignore[assignment]


class ModelV2(ModelV1):
    calibrator: CalibratorV2
    policy: _Policy

    def __post_init__(self) -> None:
        super().__post_init__()
        pairs = self.calibrator.pairs
        if isinstance(pairs, WithNeighboursV2) and len(pairs.first.abundance) > len(self.classes):
            raise ValueError("its parts do not fit together")
