"""Which pairs an export takes as records: the likely, the accepted, or plausible surveys."""

from collections.abc import Sequence

import polars as pl

from burstcal.errors import Cure, InputError, listed
from burstcal.exports.request import ExportRequest
from burstcal.notices import Notice
from burstcal.results.fitted import LIKELY_FROM, Basis

_WHY_NOT = {
    Basis.WITHHELD: "The numbers for {} are in doubt. Mend what the result's verdict names.",
    Basis.CONTRADICTED: "The random answers contradict the model for {}. Label more.",
    Basis.SEEN: "The classifier never scores {}, so an unanswered burst says nothing of it.",
}


def pairs_of(request: ExportRequest, name: str) -> pl.DataFrame:
    """`sequence`, `class`, `probability`, `score`, `confirmed`, and `named` by a person."""
    chances = request.fitted.of(name)
    return pl.DataFrame(
        {
            "sequence": request.fitted.table["sequence"].gather(chances.row),
            "probability": chances.probability,
            "score": chances.score,
            "confirmed": chances.confirmed,
            "named": chances.confirmed | chances.waiting,
        },
        nan_to_null=True,
    ).with_columns(pl.lit(name).alias("class"))


def taken(request: ExportRequest, names: Sequence[str]) -> pl.DataFrame:
    """The rows of `pairs_of` that are records. Where the model cannot be believed, the sure."""
    believed = []
    if not request.options.accepted:
        believed = _believed(request, names, "There are only the sure records of {}, so too few.")
    accepted = request.pairs("accept").select("sequence", "class")
    likely = pl.col("probability") >= LIKELY_FROM
    return pl.concat(
        pairs_of(request, name).filter(likely)
        if name in believed
        else pairs_of(request, name).join(accepted, ["sequence", "class"], how="semi")
        for name in names
    )


def usable(request: ExportRequest, names: Sequence[str]) -> list[str]:
    """Those of which a missing record means something. The others are named in a warning."""
    if not (believed := _believed(request, names, "Left out {}.")):
        raise InputError(request.warnings[-1].text)
    return believed


def drawn(request: ExportRequest, names: Sequence[str], count: int) -> pl.DataFrame:
    """`survey` (from 1), `sequence` and `class`."""
    fitted, parts = request.fitted, []
    for name in names:
        first = 1
        for block in fitted.surveys(fitted.of(name), count, request.options.seed):
            sequences = fitted.table["sequence"].gather(block.row)
            rows = pl.DataFrame({"survey": block.survey + first, "sequence": sequences})
            parts.append(rows.with_columns(pl.lit(name).alias("class")))
            first += block.n_surveys
    return pl.concat(parts)


def _believed(request: ExportRequest, names: Sequence[str], consequence: str) -> list[str]:
    bases = {name: request.fitted.basis(name) for name in names}
    if Basis.UNCHECKED in bases.values():
        text = "No random answers for these images checked the model, so its errors may be larger."
        request.warnings.append(Notice("unchecked", text, cure=Cure("Label a random sample")))
    reasons = [
        text.format(listed(those))
        for basis, text in _WHY_NOT.items()
        if (those := [name for name in names if bases[name] == basis])
    ]
    if others := [name for name in names if not bases[name].is_drawn]:
        text = " ".join([consequence.format(listed(others)), *reasons])
        request.warnings.append(Notice("classes-left-out", text))
    return [name for name in names if name not in others]
