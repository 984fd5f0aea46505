"""Records beyond those accepted: the likely ones, or whole plausible surveys."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from burstcal.errors import InputError, listed
from burstcal.exports.request import Request
from burstcal.notices import Notice
from burstcal.results.fitted import Basis, FittedSurvey

_LIKELY_ABOVE = 0.5
_WHY_NOT = {
    Basis.WITHHELD: "The numbers for {} are in doubt. Mend what the result's verdict names.",
    Basis.CONTRADICTED: "The random labels contradict the model for {}. Label more, and run again.",
    Basis.SEEN: "The classifier never scores {}, so an unlabelled sequence says nothing of it.",
}


def is_asked(request: Request) -> bool:
    return request.options.likely or request.options.surveys > 0


def usable_species(request: Request, survey: FittedSurvey) -> list[str]:
    """Of those asked for. The others are named in a warning."""
    bases = {name: survey.basis(name) for name in request.species()}
    reasons = [
        text.format(listed(names))
        for basis, text in _WHY_NOT.items()
        if (names := [name for name in bases if bases[name] == basis])
    ]
    usable = [name for name in bases if bases[name].is_drawn]
    if not usable:
        raise InputError(" ".join(reasons))
    if reasons:
        left = listed([name for name in bases if name not in usable])
        request.warnings.append(
            Notice("classes-left-out", " ".join([f"Left out {left}.", *reasons]))
        )
    if Basis.UNCHECKED in bases.values():
        text = "No random labels of these images checked the model, so its errors may be larger."
        request.warnings.append(Notice("unchecked", text))
    return usable


def records(request: Request, survey: FittedSurvey, names: Sequence[str]) -> pl.DataFrame:
    """`survey` (from 1), `class`, and the `row` of `survey.table`."""
    parts, asked = [], request.options
    for name in names:
        chances, first = survey.of(name), 1
        if asked.likely:
            rows = chances.row[chances.probability > _LIKELY_ABOVE]
            parts.append(_frame(name, np.ones_like(rows), rows))
        for block in survey.surveys(chances, asked.surveys, asked.seed):
            parts.append(_frame(name, block.survey + first, block.row))
            first += block.n_surveys
    return pl.concat(parts)


def _frame(name: str, surveys: np.ndarray, rows: np.ndarray) -> pl.DataFrame:
    table = pl.DataFrame({"survey": surveys, "row": rows}).cast(pl.UInt32)
    return table.with_columns(pl.lit(name).alias("class"))
