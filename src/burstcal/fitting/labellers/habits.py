"""What the looks show with no model, quickly enough for the page to ask after every screen.

Each function takes the ledger's table of looks, in the order in which they were given.
"""

import math

import polars as pl

from burstcal.answers.looks import IS_FINAL, Manner
from burstcal.survey.names import CANNOT_TELL, EMPTY, SEPARATOR

# A run of grids with no exception is rushed once its odds are this long.
_RUSHED_ODDS = 10_000
# Wrong guesses come in clumps, so their number in a grid is taken as negative binomial, of this
# shape. One grid can then be all right against the model's odds; several in a row cannot.
_CLUMPING = 2.0
# After so many blind answers, someone who rushed gets grids again.
_BLIND_AFTER_RUSHING = 20
_FEWEST_MIX_UPS = 3

ANSWER = pl.col("classes").list.sort().list.join(SEPARATOR).replace("", EMPTY)
_IN_GRID = pl.col("manner") == Manner.GRID.value


def rushed(looks: pl.DataFrame) -> pl.Series:
    """For each look, whether it lies in a run of grids that its labeller cannot have checked."""
    grids = looks.with_row_index().filter(_IN_GRID & pl.col("guess").is_not_null())
    grids = grids.with_columns(agrees=pl.col("guess") == ANSWER).with_columns(
        run=pl.col("agrees").rle_id().over("labeller"),
        grid=pl.col("guess").rle_id().over("labeller"),
    )
    wrong = (1 - pl.col("chance").cast(pl.Float64)).sum()
    runs = (
        grids.filter("agrees")
        .group_by("labeller", "run", "grid")
        .agg("index", surprise=_CLUMPING * (wrong / _CLUMPING).log1p())
        .filter(pl.col("surprise").sum().over("labeller", "run") >= math.log(_RUSHED_ODDS))
    )
    found = runs["index"].explode(empty_as_null=False)
    return looks.with_row_index()["index"].is_in(found.implode())


def only_confirms(looks: pl.DataFrame, labeller: str) -> bool:
    """Whether their latest grids were rushed, with too few blind answers since."""
    own = looks.filter(pl.col("labeller") == labeller)
    in_grids = own.select(_IN_GRID.arg_true()).to_series()
    if in_grids.is_empty():
        return False
    last = int(in_grids[-1])
    return bool(rushed(own)[last]) and len(own) - 1 - last < _BLIND_AFTER_RUSHING


def disagreements(looks: pl.DataFrame) -> pl.DataFrame:
    """`sequence`, `labeller` and `classes` of the looks at sequences where they differ.

    A sequence with a final answer is settled, and "cannot tell" disagrees with nothing.
    """
    differ = ANSWER.filter(ANSWER != CANNOT_TELL).n_unique() > 1
    rows = _repeated(looks).filter((differ & ~IS_FINAL.any()).over("sequence"))
    return rows.select("sequence", "labeller", "classes").sort("sequence", maintain_order=True)


def mixed_up(looks: pl.DataFrame, labeller: str) -> tuple[str, str] | None:
    """The two species that they most often took for each other, by the verdict of other looks."""
    rows = _repeated(looks).with_columns(answer=ANSWER)
    votes = pl.when(IS_FINAL).then(math.inf).otherwise(pl.len().over("sequence", "answer"))
    rows = rows.with_columns(votes=votes).with_columns(
        verdict=pl.col("answer").sort_by("votes", maintain_order=True).last().over("sequence")
    )
    both = ("answer", "verdict")
    wrong = rows.filter(
        pl.col("labeller") == labeller,
        pl.col("votes") < pl.col("votes").max().over("sequence"),
        *(~pl.col(each).is_in([EMPTY, CANNOT_TELL]) for each in both),
        *(~pl.col(each).str.contains(SEPARATOR, literal=True) for each in both),
    )
    pairs = wrong.group_by(first=pl.min_horizontal(both), second=pl.max_horizontal(both))
    counts = pairs.agg(times=pl.n_unique("sequence")).filter(pl.col("times") >= _FEWEST_MIX_UPS)
    if counts.is_empty():
        return None
    first, second, _ = counts.sort("times", "first", "second").row(-1)
    return first, second


def _repeated(looks: pl.DataFrame) -> pl.DataFrame:
    return looks.filter(pl.col("sequence").is_duplicated())
