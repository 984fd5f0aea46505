"""Which labels form a random sample, and how many sequences each of them stands for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from burstcal.errors import InputError, counted
from burstcal.sampling.design import Design, design_from, favoured_in
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.block import Block
from burstcal.survey.labels import SAMPLE, Labels


def sample_weights(
    block: Block, labels: Labels, classes: Sequence[str], population: int
) -> tuple[Floats, list[str]]:
    """A weight for each sequence of `block`, all of them labelled; 0 outside the sample.

    A sequence's chance is that of being drawn in any round. Labels that bring weights of their
    own form separate samples, which count in proportion to their sizes.
    """
    rows = block.sequences.join(labels.sequences, "sequence", maintain_order="left")
    usable = (rows["complete"] & (rows["n_failed"] < rows["n_images"])).to_numpy()
    drawn = (rows["origin"] == SAMPLE).to_numpy()
    designed = drawn & rows["design"].is_not_null().to_numpy()
    foreign = drawn & ~designed & rows["weight"].is_not_null().to_numpy()
    ours, warnings = drawn & ~foreign, []
    missed = np.full(len(rows), 1 - min(1.0, (ours & ~designed).sum() / max(1, population)))
    for text in rows.filter(designed)["design"].unique().sort():
        design, own = design_from(text), designed & rows["design"].eq_missing(text).to_numpy()
        favoured = favoured_in(block, _columns(design, classes))
        missed *= 1 - design.chance(favoured) * min(1.0, own.sum() / design.size)
        if design.skipped:
            keys = design.keys(rows["sequence"], favoured)
            ours |= ~drawn & (keys <= keys[own].max())
        warnings += _sheet_warnings(design, rows.filter(own)["order"], population)
    given, rounds = rows["weight"].fill_null(1.0).to_numpy(), rows["round"].fill_null(0).to_numpy()
    samples = [(ours & usable, 1 / np.maximum(1 - missed, 1e-12))]
    samples += [(foreign & usable & (rounds == each), given) for each in np.unique(rounds[foreign])]
    return _mixed(samples, population), warnings


def _mixed(samples: list[tuple[Flags, Floats]], population: int) -> Floats:
    weights = np.zeros(len(samples[0][0]))
    for rows, given in samples:
        if rows.any():
            weights[rows] = given[rows] / given[rows].mean()
    used = weights > 0
    # Each sequence stands at least for itself.
    weights[used] = np.maximum(1, population * weights[used] / weights[used].sum())
    return weights


def _columns(design: Design, classes: Sequence[str]) -> list[int]:
    for name in design.favour:
        if name not in classes:
            raise InputError(
                f"The sample favoured {name}, which these scores do not have. Pass the same "
                "scores and --class-map as when it was drawn."
            )
    return [classes.index(name) for name in design.favour]


def _sheet_warnings(design: Design, order: pl.Series, population: int) -> list[str]:
    warnings = []
    passed_over = max(order.drop_nulls(), default=0) - len(order)
    if passed_over > 0.05 * len(order):
        warnings.append(
            f"{counted(passed_over, 'row')} of the sheet of round {design.round} were passed over. "
            "It is a random sample only if the choice had nothing to do with the images. Label "
            'in the order of the `order` column, and answer "cannot tell" where need be.'
        )
    if abs(design.among - population) > 0.02 * population:
        warnings.append(
            f"The sample of round {design.round} was drawn from {design.among:,} sequences, and "
            f"these scores have {population:,}. Totals and promises hold only for the survey that "
            "was sampled. Draw a new round from all the scores."
        )
    return warnings
