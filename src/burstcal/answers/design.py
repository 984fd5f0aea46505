"""How a sheet was drawn. The design travels in the sheet, so that chances can be worked out later.

Each sequence has a fixed random key, divided by its chance. A sheet is the sequences with the
smallest keys, in that order, so its first rows are a sample of the same design.
"""

import base64
from collections.abc import Callable, Iterable, Sequence

import msgspec
import numpy as np
import polars as pl

from burstcal.errors import InputError
from burstcal.stats.arrays import Flags, Floats, logit, uniform_keys
from burstcal.survey.block import Block

# A sequence is likely to hold a favoured class from this score up.
LIKELY_FROM = 0.2
_MARK = 4  # characters, or 24 bits
MOST_MARKS = 7_000  # which a cell in Excel can hold


class Audit(msgspec.Struct, frozen=True, omit_defaults=True):
    model: str  # the fingerprint of the frozen model
    rates: dict[str, float] = {}  # of the classes that it was aimed at; none for all alike
    answers: int | None = None  # in the sheets of the random sample that the model had
    # The sequences whose aimed or queue answers it had, as their `marks_of`. A project knows
    # them from its ledger, and leaves this out.
    taught: str | None = None

    def was_taught(self, sequences: pl.Series) -> pl.Series:
        if self.taught is None:
            return sequences
        marks = [self.taught[at : at + _MARK] for at in range(0, len(self.taught), _MARK)]
        return sequences.filter(pl.Series(marks_of(sequences), dtype=pl.String).is_in(marks))


class Design(msgspec.Struct, frozen=True, omit_defaults=True):
    size: int
    among: int  # sequences in the survey
    seed: int
    round: int
    chances: tuple[float, float]  # of an ordinary sequence, and of a favoured one
    gap: float | None = None  # None where the sequences had ids
    favour: tuple[str, ...] = ()
    skipped: int = 0  # drawn, but left off the sheet since a queue or an audit had labelled them
    audit: Audit | None = None

    def __post_init__(self) -> None:
        if self.size < 1 or not all(0 < chance <= 1 for chance in self.chances):
            raise ValueError("a size or a chance is out of range")

    def keys(self, sequences: Iterable[str], favoured: Flags) -> Floats:
        return self.uniforms(sequences) / self.chance(favoured)

    def uniforms(self, sequences: Iterable[str]) -> Floats:
        return uniform_keys(sequences, f"sample {self.seed} {self.round}")

    def chance(self, favoured: Flags) -> Floats:
        return np.where(favoured, self.chances[1], self.chances[0])

    def renamed(self, name_of: Callable[[str], str]) -> "Design":
        """With the names that its classes have now."""
        audit, replace = self.audit, msgspec.structs.replace
        if audit is not None:
            audit = replace(audit, rates={name_of(k): rate for k, rate in audit.rates.items()})
        return replace(self, favour=tuple(map(name_of, self.favour)), audit=audit)

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()


def marks_of(sequences: Iterable[str]) -> list[str]:
    keys = (uniform_keys(sequences, "taught") * 2**24).astype(np.int64).tolist()
    return [base64.urlsafe_b64encode(key.to_bytes(3)).decode() for key in keys]


def design_from(text: str) -> Design:
    try:
        return msgspec.json.decode(text, type=Design)
    except msgspec.DecodeError as error:
        raise InputError(
            f"A `design` cell of the labels is damaged ({error}). Copy it from another row of its "
            "sheet."
        ) from error


def favoured_in(block: Block, columns: Sequence[int]) -> Flags:
    likely = pl.col("logit") >= float(logit(LIKELY_FROM)) - 1e-9
    rows = block.scores.filter(pl.col("class_index").is_in(list(columns)), likely)
    favoured = np.zeros(len(block.sequences), dtype=bool)
    favoured[rows["sequence_index"].to_numpy()] = True
    return favoured
