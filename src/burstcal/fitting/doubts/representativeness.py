"""Whether the labels that count as a random sample look like one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from burstcal.answers.rounds import Round
from burstcal.errors import Cure, counted
from burstcal.fitting.doubts.chance import as_uneven, either_way
from burstcal.fitting.doubts.traits import NAMED_FROM, TRAITS, UNORDERED
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.survey.profile import SCORE_EDGES

# The chance below which one trait speaks against the sample. There are about fifteen such tests.
_OWN_LABELS = 1e-3
# A sheet of ours is known to have been drawn at random, so only a gross misfit counts.
_SHEETS = 1e-6
# Too few low scores, in a sample with nothing empty, are a sign at far less.
_NO_EMPTIES = 0.05
MOST_PASSED_OVER = 0.05


@dataclass(frozen=True)
class _Misfit:
    chance: float
    trait: str
    words: str


def unlike_the_survey(
    drawn: pl.DataFrame,
    tallies: Mapping[str, pl.DataFrame],
    classes: Sequence[str],
    from_sheets: bool,
) -> Iterator[Notice]:
    """`drawn` has the traits and `not_empty` of sequences that should have had equal chances."""
    misfits = [_misfit(trait, drawn[trait], tallies[trait], classes) for trait in TRAITS]
    limits = dict.fromkeys(TRAITS, _SHEETS if from_sheets else _OWN_LABELS)
    no_empties = drawn["not_empty"].fill_null(True).all()
    if no_empties and not from_sheets:
        limits["score_bin"] = _NO_EMPTIES
    found = {m.trait: m for m in misfits if m and m.chance < limits[m.trait]}
    if not found:
        return
    worst = found.get("site") or min(found.values(), key=lambda each: each.chance)
    empties = " None of them is labelled empty." if no_empties else ""
    yield Notice(
        "not-random",
        f"The labelled bursts do not look like a random sample: {worst.words}.{empties} To "
        "keep them beside a random sample, give them a column `origin` that says `queue`.",
        ALL_NUMBERS,
        cure=Cure("Label a random sample", command="sample"),
    )


def passed_over(rounds: Sequence[Round]) -> Iterator[Notice]:
    for each in rounds:
        if each.passed_over > max(2, MOST_PASSED_OVER * len(each)):
            yield Notice(
                "rows-passed-over",
                f"{counted(each.passed_over, 'row')} of the sheet of round {each.number} were "
                "passed over, so the rest is no random sample. Fill them in: `empty` where there "
                "is nothing, and `cannot tell` where you cannot. A blank cell or NA is no answer.",
                ALL_NUMBERS,
            )


def _misfit(
    trait: str, values: pl.Series, tally: pl.DataFrame, classes: Sequence[str]
) -> _Misfit | None:
    seen = values.to_frame("value").group_by("value").agg(found=pl.len())
    cells = (
        tally.group_by("value")
        .agg(pl.sum("size"))
        .join(seen, "value", how="left", nulls_equal=True)
    )
    cells = cells.sort("value", nulls_last=True)
    found, sizes = (cells[n].fill_null(0).cast(pl.Int64).to_numpy() for n in ("found", "size"))
    drawn, among = int(found.sum()), int(sizes.sum())
    if len(cells) < 2 or drawn in (0, among):
        return None
    uneven, unseen = as_uneven(found, sizes), found == 0
    if trait == "site" and sizes[unseen].sum() * drawn > 10 * among + among * unseen.sum():
        words = f"{unseen.sum():,} of {len(cells):,} sites have no label"
    else:
        words = ""
    if trait not in UNORDERED:
        found, sizes = found.cumsum()[:-1], sizes.cumsum()[:-1]
    chances = either_way(found, sizes, drawn, among)
    at = int(chances.argmin())
    # Sums up to neighbouring values are nearly one test.
    tests = len(chances) if trait in UNORDERED else min(len(chances), 20)
    if trait in ("day", "hour") and uneven < chances[at] * tests:
        words = f"they fall on too few {trait}s"
    words = words or (
        f"{found[at] / drawn:.0%} of them {_described(trait, cells['value'][at], classes)}, "
        f"against {sizes[at] / among:.0%} in the survey"
    )
    return _Misfit(min(uneven, float(chances[at]) * tests), trait, words)


def _described(trait: str, value: Any, classes: Sequence[str]) -> str:
    match trait:
        case "site":
            return f"are from the site {value}"
        case "named":
            name = "no class" if value is None else classes[value]
            return f"score {NAMED_FROM:g} or more for {name}"
        case "certain":
            return "score exactly 1" if value else "score under 1"
        case "score_bin":
            return f"have no score of {SCORE_EDGES[value]:g} or more"
        case "day":
            return f"are from {value} or earlier"
        case "hour":
            return f"were taken before {value + 1}:00"
        case "place":
            return f"are among the first {10 * (value + 1)}% of their site"
    return f"have at most {counted(value, 'image')}"
