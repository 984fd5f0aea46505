"""Whether the labels that count as a random sample look like one."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from burstcal.diagnostics.drift import difference, mix_of
from burstcal.errors import counted
from burstcal.labels.design import Design
from burstcal.labels.ledger import Ledger
from burstcal.labels.rounds import Origin
from burstcal.models.profile import Profile, profile_of
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.survey.block import Block


def sample_warnings(ledger: Ledger, block: Block, profile: Profile) -> Iterator[Notice]:
    """`block` holds the labelled sequences, and `profile` is of the whole survey."""
    assumed = np.zeros(len(block.sequences), dtype=bool)
    for each in ledger.rounds_from(Origin.SAMPLE):
        if each.design is not None:
            yield from _sheet_warnings(each.design, each.rows["order"], profile.n_usable)
        elif not each.brings_weights:
            assumed |= each.holds(block.sequences["sequence"])
    mix = mix_of(profile_of(block.take(assumed), len(ledger.classes)))
    if found := difference(mix, mix_of(profile), ledger.classes):
        yield Notice(
            "not-random",
            f"The labelled sequences do not look like a random sample: {found} in the survey. "
            "Totals and promises may be wrong. Draw a sample with `burstcal sample`.",
            ALL_NUMBERS,
        )


def _sheet_warnings(design: Design, order: pl.Series, population: int) -> Iterator[Notice]:
    passed_over = max(order.drop_nulls(), default=0) - len(order)
    if passed_over > 0.05 * len(order):
        yield Notice(
            "rows-passed-over",
            f"{counted(passed_over, 'row')} of the sheet of round {design.round} were passed over. "
            "It is a random sample only if the choice had nothing to do with the images. Label "
            'in the order of the `order` column, and answer "cannot tell" where need be.',
            ALL_NUMBERS,
        )
    if abs(design.among - population) > 0.02 * population:
        yield Notice(
            "unsampled-part",
            f"The sample of round {design.round} was drawn from {design.among:,} sequences, and "
            f"these scores have {population:,}. Totals and promises hold only for the survey that "
            "was sampled. Draw a new round from all the scores.",
            ALL_NUMBERS,
        )
