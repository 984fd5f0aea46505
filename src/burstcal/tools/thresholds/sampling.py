"""`sample --precision`: choosing which detections to check."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from burstcal.errors import InputError, listed
from burstcal.notices import Notice
from burstcal.options import CONFIDENCE, Reading, TableSource
from burstcal.reading.score_files import open_source
from burstcal.report import numbers
from burstcal.stored.sheet import About, publish_sheet
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.source import expand
from burstcal.tools.thresholds.detection_sheet import (
    COLUMNS,
    MOST_IN_A_ROUND,
    answer_notices,
    read_checked,
)
from burstcal.tools.thresholds.drawing import detections_of, next_round, slim_chances
from burstcal.tools.thresholds.next_round import NextRound, fewest_to_prove


def draw_detections(
    scores: TableSource,
    n: int,
    output: Path | None,
    labels: TableSource,
    species: Sequence[str],
    precision: float,
    seed: int,
    reading: Reading,
) -> tuple[pl.DataFrame, list[Notice], str]:
    """The sheet, which begins with the rows of the earlier ones; warnings; and a table of it.

    `n` is for each species.
    """
    if not 0.5 <= precision < 1:
        raise InputError(
            f"--precision is {precision}. Give a share from 0.5 to below 1, such as 0.9."
        )
    if n > MOST_IN_A_ROUND:
        raise InputError(f"-n is {n}, for each species. The limit is {MOST_IN_A_ROUND:,} a sheet.")
    sheets = [
        open_source(each, reading, "the labels")
        for each in expand([] if labels is None else labels)
    ]
    checked = read_checked(sheets) if sheets else None
    earlier = (
        {} if checked is None else {p["species"][0]: p for p in checked.partition_by("species")}
    )
    found, warnings = detections_of(scores, species or list(earlier), reading)
    rounds = {
        name: next_round(found[name], earlier.get(name), n, precision, seed) for name in found
    }
    drawn = {name: each for name, each in rounds.items() if each is not None}
    if not drawn:
        raise InputError(
            f"There is nothing to gain for {listed(list(found))}: every detection is kept already, "
            "or has been drawn."
        )
    parts = [rows for rows, _ in drawn.values()]
    if checked is not None:
        parts.insert(0, checked.select(COLUMNS))
        warnings += [each for each in answer_notices(checked) if not each.harmless]
    rows, plans = pl.concat(parts), {name: each[1] for name, each in drawn.items()}
    warnings += [*slim_chances(plans), *_too_few(plans, n, precision)]
    if output is not None:
        publish_sheet(rows, About(list(found)), output)
    table = [[name, f"{len(found[name]):,}", *_cells(found[name], rounds[name])] for name in found]
    text = numbers.aligned([["species", "detections", "from score", "to check"], *table])
    return rows.with_columns(pl.col("images").list.join(SEPARATOR)), warnings, text


def _cells(detections: pl.DataFrame, drawn: tuple[pl.DataFrame, NextRound] | None) -> list[str]:
    if drawn is None:
        return [numbers.NONE, "done"]
    return [f"{detections['score'][drawn[1].reach - 1]:.4g}", f"{len(drawn[0]):,}"]


def _too_few(plans: dict[str, NextRound], n: int, precision: float) -> list[Notice]:
    first = [each.reach for each in plans.values() if each.chance is None]
    needed = fewest_to_prove(max(first), precision) if first else 0
    text = (
        f"A precision of {numbers.percent(precision)} at {numbers.percent(CONFIDENCE)} confidence "
        f"needs up to {needed} answers for a species, even if all are yes. A first look of {n} "
        "shows from which score up to draw the next sheet."
    )
    return [Notice("first-look", text, harmless=True)] if n < needed else []
