"""Individuals: a sequence's count is the most in one frame, and an event's its largest count."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from burstcal.results.estimate.group_model import GroupModel, fit_groups
from burstcal.results.fitted import FittedSurvey
from burstcal.stats.arrays import Integers

if TYPE_CHECKING:
    from burstcal.results.estimate.tally import Found

_MOST = np.iinfo(np.int16).max


def group_models(survey: FittedSurvey) -> dict[str, GroupModel]:
    """For the classes that somebody counted. No other gets a number of individuals."""
    classes = [each for each in map(survey.of, survey.totals) if (each.count > 0).any()]
    if not classes:
        return {}
    counts = [each.count[each.count > 0] for each in classes]
    boxes = [each.boxes[each.count > 0] for each in classes]
    further = [
        (each.boxes - 1).clip(0) @ each.probability / max(each.probability.sum(), 1)
        for each in classes
    ]
    models = fit_groups(
        np.repeat(np.arange(len(classes)), list(map(len, counts))),
        np.concatenate(counts).astype(np.int64),
        np.concatenate(boxes).astype(np.int64).clip(1),
        np.array(further) if any((each.boxes > 0).any() for each in classes) else None,
    )
    return {each.name: model for each, model in zip(classes, models, strict=True)}


def individuals_in(found: "Found", model: GroupModel) -> Integers:
    """For each event. Its uncounted bursts are drawn together, since they show one herd."""
    chances, rows, firsts = found.chances, found.triggered.row, found.firsts
    given = found.by_row(chances.count.clip(0, _MOST), 0)[rows]
    boxes = found.by_row(np.where(chances.count > 0, 0, chances.boxes.clip(1)), 1)[rows]
    counted = np.maximum.reduceat(given, firsts).astype(np.int64)
    bursts = np.add.reduceat(given == 0, firsts, dtype=np.int64)
    events, fullest = found.events, np.maximum.reduceat(boxes, firsts).astype(np.int64)
    site = found.layout.sequences.site[events.row]
    drawn = model.draw(events.survey, site, fullest, bursts, found.random)
    return np.where(bursts > 0, np.maximum(counted, drawn), counted)


def counts_of(survey: FittedSurvey) -> pl.DataFrame:
    """`sequence, class, count, counted`: a person's count, or else what the boxes suggest.

    A pair with neither has no row, and nor has any of a class that nobody counted.
    """
    schema = {"sequence": pl.String, "class": pl.String, "count": pl.Int64, "counted": pl.Boolean}
    parts = [pl.DataFrame(schema=schema)]
    for name, model in group_models(survey).items():
        chances = survey.of(name)
        counted = chances.count > 0
        count = np.where(counted, chances.count, model.typical(chances.boxes.clip(1)))
        columns = survey.table["sequence"].gather(chances.row), name, count, counted
        table = pl.DataFrame(dict(zip(schema, columns, strict=True)))
        parts.append(table.cast({"count": pl.Int64}).filter(counted | (chances.boxes > 0)))
    return pl.concat(parts)
