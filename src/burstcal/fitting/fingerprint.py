"""The fingerprint by which an audit's sheet names the model that it was drawn from.

It is of what went into the fit, so rounding on another machine cannot change it. After a
hyphen follows the digest of the survey that a result is about, which format version 1 lacks.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import fields

import msgspec
import numpy as np

from burstcal.answers.sample import Sample
from burstcal.fitting.checks.drift import ScoreMix
from burstcal.models.recipe import Recipe
from burstcal.survey.profile import Profile

# Every fingerprint has these options, in this order. A later one counts only where it is set.
_FIRST_OPTIONS = ("model", "rule", "image_prior", "context", "calibrate_images")


def options_of(recipe: Recipe) -> dict[str, object]:
    options = {name: getattr(recipe, name) for name in _FIRST_OPTIONS}
    for each in sorted(fields(recipe), key=lambda each: each.name):
        if getattr(recipe, each.name) != each.default:
            options[each.name] = getattr(recipe, each.name)
    return options


def fingerprint(method: object, mix: ScoreMix, parts: Sequence[Sample]) -> str:
    """Neither the names of the classes nor their order count, so a class may be renamed."""
    truth = np.vstack([part.truth for part in parts])
    by_class = zip(mix.over_half, (np.flatnonzero(each).tolist() for each in truth.T), strict=True)
    rows = [(_ids(part), part.fit_weights.round(6).tolist()) for part in parts if len(part.truth)]
    return _hashed([method, mix.by_largest, sorted(by_class), rows], 16)


def fingerprint_in_version_1(
    method: object, classes: Sequence[str], mix: ScoreMix, sample: Sample
) -> str:
    facts = [
        method,
        classes,
        {"by_largest": mix.by_largest, "over_half": mix.over_half},
        _ids(sample),
        np.flatnonzero(sample.truth).tolist(),
        sample.fit_weights.round(6).tolist(),
    ]
    return _hashed(facts, 16)


def digest_of(profile: Profile, of_sequences: Sequence[object]) -> str:
    """Of a survey's scores, and of some facts about its sequences."""
    # Sums of rounded scores fall on round numbers, where the last bit would decide.
    sums = np.floor(100 * np.column_stack([profile.score_sums, profile.claimed]) + 1 / np.pi)
    return _hashed([profile.n_images, sorted(sums.tolist()), of_sequences], 8)


def on_survey(of_model: str, digest: str) -> str:
    return f"{of_model.partition('-')[0]}-{digest}"


def is_version_1(of_model: str) -> bool:
    return "-" not in of_model


def is_same(drawn_for: str, of_model: str) -> bool:
    return of_model == drawn_for or of_model.startswith(f"{drawn_for}-")


def _ids(sample: Sample) -> list[str]:
    return sample.block.sequences["sequence"].to_list()


def _hashed(facts: object, length: int) -> str:
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:length]
