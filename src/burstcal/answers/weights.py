"""How many sequences of the survey each randomly drawn label stands for."""

from collections.abc import Sequence

import numpy as np

from burstcal.answers.design import Design, favoured_in
from burstcal.answers.rounds import Origin, Round
from burstcal.errors import InputError
from burstcal.stats.arrays import Flags, Floats
from burstcal.survey.block import Block


def sample_weights(
    rounds: Sequence[Round], block: Block, usable: Flags, classes: Sequence[str], population: int
) -> Floats:
    """A weight for each labelled sequence, which `block` holds; 0 outside the sample.

    A sequence's chance is that of being drawn in any round. Rounds that bring weights of their
    own form separate samples, which count in proportion to their sizes.
    """
    ids, random = block.sequences["sequence"], [r for r in rounds if r.origin == Origin.SAMPLE]
    taken, ours = np.zeros((2, len(ids)), dtype=bool)
    missed, samples = np.ones(len(ids)), []
    for each in random:
        own = each.holds(ids)
        if each.design is not None:
            favoured = favoured_in(block, favoured_columns(each.design, classes))
            chance = each.design.chance(favoured) * min(1.0, len(each) / each.design.size)
            missed *= 1 - chance * each.coverage(ids)
            ours |= own
            if each.design.skipped:
                keys = each.design.keys(ids, favoured)
                ours |= (keys <= keys[own].max()) & (each.coverage(ids) > 0)
        elif each.brings_weights:
            given = ids.replace_strict(each.rows["sequence"], each.rows["weight"], default=1.0)
            samples.append((own & ~taken & usable, given.to_numpy()))
        else:
            missed *= 1 - min(1.0, (own & ~taken).sum() / max(1, population))
            ours |= own & ~taken
        taken |= own
    return _mixed([(ours & usable, 1 / np.maximum(1 - missed, 1e-12)), *samples], population)


def _mixed(samples: list[tuple[Flags, Floats]], population: int) -> Floats:
    weights = np.zeros(len(samples[0][0]))
    for rows, given in samples:
        if rows.any():
            weights[rows] = given[rows] / given[rows].mean()
    used = weights > 0
    # Each sequence stands at least for itself.
    weights[used] = np.maximum(1, population * weights[used] / weights[used].sum())
    return weights


def favoured_columns(design: Design, classes: Sequence[str]) -> list[int]:
    for name in design.favour:
        if name not in classes:
            raise InputError(
                f"The sample favoured {name}, which these scores do not have. Pass the same "
                "scores and --class-map as when it was drawn."
            )
    return [classes.index(name) for name in design.favour]
