"""A survey that has grown since a sheet was drawn: which round could have drawn what."""

from dataclasses import replace

import numpy as np
import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE, Signs, coverage_in, has_grown
from burstcal.answers.design import Design, favoured_in
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin, Round
from burstcal.answers.weights import favoured_columns
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.survey.block import Block
from burstcal.survey.survey import Survey


def with_coverage(survey: Survey, ledger: Ledger, block: Block) -> tuple[Ledger, list[Notice]]:
    """`block` holds the labelled sequences. The notice is of sequences that no round could draw."""
    population, rounds = survey.profile.n_usable, ledger.rounds_from(Origin.SAMPLE)
    early = {
        id(each): _signs(each, each.design, ledger, block)
        for each in rounds
        if each.design and has_grown(each.design, population)
    }
    if not early:
        return ledger, []
    frames: dict[int, list[pl.DataFrame]] = {key: [] for key in early}
    never = 0
    for stored in survey.blocks:
        rows = stored.sequences.load().filter(pl.col("n_failed") < pl.col("n_images"))
        labelled = rows["sequence"].is_in(ledger.answers["sequence"].implode())
        absent = np.ones(len(rows), dtype=bool)
        for key, signs in early.items():
            coverage = coverage_in(rows, signs).fill_null(signs.design.among / population)
            frames[key].append(rows.select("sequence", coverage=coverage).filter(labelled))
            absent &= (coverage == 0).to_numpy()
        never += int(absent.sum())
    framed = (
        replace(each, frame=pl.concat(frames[id(each)])) if id(each) in early else each
        for each in ledger.rounds
    )
    ledger = replace(ledger, rounds=tuple(framed))
    sizes = [signs.design.among for signs in early.values()]
    # Several sheets may be of one part or of separate parts, which only their signs can tell.
    never = population - sizes[0] if len(sizes) == 1 else max(never, population - sum(sizes))
    if len(early) < len(rounds) or never <= NEGLIGIBLE * population:
        return ledger, []
    return ledger, [
        Notice(
            "unsampled-part",
            f"About {never:,} of these {population:,} bursts were not there when the sample "
            "was drawn, so no label stands for them. Draw a further round from all the scores, "
            "with the earlier sheets as --labels, and pass it too.",
            ALL_NUMBERS,
        )
    ]


def _signs(sheet: Round, design: Design, ledger: Ledger, block: Block) -> Signs:
    ids = block.sequences["sequence"]
    ordinary = sheet.holds(ids) & ~favoured_in(block, favoured_columns(design, ledger.classes))
    uniforms = design.uniforms(ids.filter(ordinary))
    earlier = [
        each.rows["sequence"]
        for each in ledger.rounds
        if each is not sheet
        and ((each.number or 1) < design.round if each.origin == Origin.SAMPLE else design.skipped)
    ]
    span = (uniforms.min(initial=1), uniforms.max(initial=0))
    return Signs(design, sheet.rows["sequence"], span, pl.concat([ids.clear(), *earlier]))
