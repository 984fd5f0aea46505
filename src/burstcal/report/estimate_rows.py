"""Which rows of the survey's tables its report and figures show."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from burstcal.results.estimate.estimating import Estimated
from burstcal.results.estimate.groupings import MONTH, YEAR
from burstcal.results.fitted import Basis

_CLASS = pl.col("class")
_MOST_COMPARISONS = 3


def animals(found: Estimated) -> list[str]:
    """The classes of animals of which there is any sign, the commonest first."""
    is_animal = pl.col("kind").is_in(["species", "group"])
    return found.classes.filter("listed", is_animal)["class"].to_list()


def at_least(found: Estimated) -> list[str]:
    """The classes that are counted only where a person saw them."""
    is_seen = pl.col("basis").is_in([Basis.SEEN, Basis.CONTRADICTED])
    return found.classes.filter("listed", is_seen)["class"].to_list()


def title_of(by: str, group: str, against: str) -> str:
    """
    >>> title_of("habitat", "wood", "heath"), title_of("year", "2023", "2022")
    ('Habitat wood over heath', '2023 over 2022')
    """
    column = "" if by in (MONTH, YEAR) else f"{by[:1].upper()}{by[1:]} "
    return f"{column}{group} over {against}"


def months(found: Estimated, names: Sequence[str]) -> pl.DataFrame:
    """One event in a month of a few hours would set the scale for all the others."""
    rows = found.tables["rates"].filter(_CLASS.is_in(names), by="month").drop_nulls("rate")
    rows = rows.filter(pl.col("trap_days") >= pl.max("trap_days") / 10)
    return rows if rows["group"].n_unique() > 1 else rows.clear()


def ratios(found: Estimated, by: str) -> pl.DataFrame:
    """Each period over the one before, the latest first; else the groups with most trap-days."""
    rows = found.tables["contrasts"].filter(_CLASS.is_in(animals(found)), by=by)
    rows = rows.filter(pl.col("later").fill_null(pl.col("group") < pl.col("against")))
    days = dict(found.tables["rates"].filter(by=by).select("group", "trap_days").unique().rows())
    pairs = rows.select("group", "against").unique().rows()
    if rows["later"].all(ignore_nulls=False):
        earlier = Counter(group for group, _ in pairs)
        pairs.sort(key=lambda pair: (earlier[pair[0]] - earlier[pair[1]], -earlier[pair[0]], pair))
        pairs = pairs[: len(earlier)]
    else:
        pairs.sort(key=lambda pair: (-min(days[each] or 0 for each in pair), pair))
    kept = pl.DataFrame(pairs[:_MOST_COMPARISONS], {"group": str, "against": str}, orient="row")
    return kept.join(rows, ["group", "against"], maintain_order="left_right")
