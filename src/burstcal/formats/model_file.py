"""`model.json`: all that `apply` needs."""

from pathlib import Path
from typing import TypeVar

import msgspec
import polars as pl

from burstcal.decisions.policy import Policy
from burstcal.errors import InputError
from burstcal.formats.documents import decode
from burstcal.formats.folder import settle
from burstcal.formats.source import Source
from burstcal.models.calibrator import Calibrator
from burstcal.models.context import CONTEXT_COLUMNS
from burstcal.models.drift import ScoreMix
from burstcal.models.features import PRIORS
from burstcal.models.pooled import Pooled

FORMAT_VERSION = 1
MODEL = "model.json"

Stored = TypeVar("Stored")


class Model(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    classes: tuple[str, ...]
    classifier: str | None
    gap: float | None  # None where the sequences had ids
    class_map: dict[str, str]
    score_mix: ScoreMix
    calibrator: Calibrator
    policy: Policy
    fitted_on: list[tuple[str, str]]  # sequence and first image
    fingerprint: str

    def __post_init__(self) -> None:
        policy, pairs = self.policy, self.calibrator.pairs
        promises = 1 if policy.targets.scope == "survey" else policy.n_classes
        sound = len(policy.accept) == len(policy.review) == promises
        if isinstance(pairs, Pooled):
            sizes = {len(pairs.abundance), len(pairs.sureness), len(pairs.class_terms)}
            sound &= len(sizes) == 1 and 0 < sizes.pop() <= len(self.classes)
            sound &= set(PRIORS) - set(CONTEXT_COLUMNS) <= set(pairs.coefficients)
        if not sound or policy.n_classes != len(self.classes):
            raise ValueError("its parts do not fit together")

    def fitted_among(self, sequences: pl.DataFrame) -> list[str]:
        """Those of the sequences whose labels the model has seen."""
        seen = set(self.fitted_on) & set(sequences.select("sequence", "first_image").rows())
        return sorted(sequence for sequence, _ in seen)


class _Version(msgspec.Struct):
    format_version: int | None = None


def read_model(path: Path) -> Model:
    """From the file, or from the result folder that holds it."""
    path = path / MODEL if path.is_dir() else path
    settle(path.parent)
    return read_versioned(Source(path), Model, FORMAT_VERSION)


def read_versioned(source: Source, kind: type[Stored], newest: int) -> Stored:
    version = decode(source, _Version).format_version if source.kind == "json" else None
    if version is None:
        raise InputError(
            f"{source.name} was not written by burstcal. Pass what `burstcal run` wrote."
        )
    if version > newest:
        raise InputError(
            f"{source.name} has format version {version}, from a newer burstcal; this one reads "
            f"up to {newest}. Upgrade burstcal."
        )
    return decode(source, kind)


def write_json(content: object, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n")
