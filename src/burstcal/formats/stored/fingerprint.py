"""The fingerprint by which an audit's sheet names the model that it was drawn from.

It is of what went into the fit, so rounding on another machine cannot change it. After a
hyphen follows the digest of the survey that a result is about, which format version 1 lacks.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import fields

import msgspec
import numpy as np

from burstcal.diagnostics.drift import ScoreMix
from burstcal.labels.sample import Sample
from burstcal.models.profile import Profile
from burstcal.models.recipe import Recipe

# Every fingerprint has these options, in this order. A later one counts only where it is set.
_FIRST_OPTIONS = ("model", "rule", "image_prior", "context", "calibrate_images")


def fingerprint_of_fit(
    recipe: Recipe, classes: Sequence[str], mix: ScoreMix, sample: Sample, queue: Sample | None
) -> str:
    """`queue` is None where the model has no second stage."""
    options = {name: getattr(recipe, name) for name in _FIRST_OPTIONS}
    for each in sorted(fields(recipe), key=lambda each: each.name):
        if getattr(recipe, each.name) != each.default:
            options[each.name] = getattr(recipe, each.name)
    if queue is not None:
        ids = queue.block.sequences["sequence"].to_list()
        options["queue"] = [ids, np.flatnonzero(queue.truth).tolist()]
    return fingerprint(options, classes, mix, sample)


def fingerprint(method: object, classes: Sequence[str], mix: ScoreMix, sample: Sample) -> str:
    facts = [
        method,
        classes,
        {"by_largest": mix.by_largest, "over_half": mix.over_half},
        sample.block.sequences["sequence"].to_list(),
        np.flatnonzero(sample.truth).tolist(),
        sample.fit_weights.round(6).tolist(),
    ]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:16]


def digest_of(profile: Profile, of_sequences: Sequence[object]) -> str:
    """Of a survey's scores, and of some facts about its sequences."""
    # Sums of rounded scores fall on round numbers, where the last bit would decide.
    sums = np.floor(100 * np.append(profile.score_sums, profile.claimed) + 1 / np.pi)
    facts = [profile.n_images, sums.tolist(), of_sequences]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:8]


def on_survey(of_model: str, digest: str) -> str:
    return f"{of_model.partition('-')[0]}-{digest}"


def is_version_1(of_model: str) -> bool:
    return "-" not in of_model


def is_same(drawn_for: str, of_model: str) -> bool:
    return of_model == drawn_for or of_model.startswith(f"{drawn_for}-")
