"""Which sequences a sheet could have drawn, where cards have been added to the survey since.

A sequence's key is fixed. So one that the keys call for and the sheet lacks was not there yet,
and one on the sheet was. Cards arrive whole, so the rest go with the nearest of those in time.
"""

from dataclasses import dataclass

import polars as pl

from burstcal.answers.design import Design

# Fewer sequences than this share change no total to speak of.
NEGLIGIBLE = 0.02


def has_grown(design: Design, population: int) -> bool:
    return population - design.among > NEGLIGIBLE * population


@dataclass(frozen=True)
class Signs:
    design: Design
    drawn: pl.Series  # the sheet's answered sequences
    span: tuple[float, float]  # between these uniforms, the sheet took every sequence
    excused: pl.Series  # what it left out as labelled already


def coverage_in(sequences: pl.DataFrame, signs: Signs) -> pl.Series:
    """1 for a sequence that was there, 0 for a later one, and null where its site has no sign."""
    name = pl.col("sequence")
    called = pl.Series(signs.design.uniforms(sequences["sequence"])).is_between(*signs.span)
    missing = pl.lit(called) & ~name.is_in(signs.excused.implode())
    sign = pl.when(name.is_in(signs.drawn.implode())).then(1.0).when(missing).then(0.0)
    rows = sequences.with_row_index().with_columns(sign=sign).sort("site", "start", "sequence")
    nearest = pl.col("sign").interpolate("nearest").forward_fill().backward_fill().over("site")
    return rows.with_columns(nearest).sort("index")["sign"]


def is_census(labelled: int, population: int) -> bool:
    """So nearly all are labelled that the rest need not have been left at random."""
    return population - labelled <= NEGLIGIBLE * population
