"""Labels that cannot both be meant. Two looks may differ, but one look may not."""

import polars as pl

from burstcal.errors import InputError
from burstcal.survey.names import ANIMAL, CANNOT_TELL, EMPTY

_CLASS, _PRESENT = pl.col("class"), pl.col("present")
IS_CLASS = ~_CLASS.is_in([EMPTY, CANNOT_TELL])


def refuse_contradictions(rows: pl.DataFrame) -> None:
    """Within one look: a class both present and absent, or `empty` beside a class."""
    # An event with a fox may have a blank frame.
    rows = rows.with_columns(of_event=pl.col("event").is_not_null())
    unit = ["file", "look", "sequence", "image", "of_event"]
    both = _PRESENT.n_unique().over(*unit, "class") > 1
    is_empty, is_found = (_CLASS == EMPTY) & _PRESENT, IS_CLASS & _PRESENT
    mixed = is_empty.any().over(unit) & is_found.any().over(unit) & (is_empty | is_found)
    for clashing in (rows.filter(both), rows.filter(mixed)):
        if len(clashing):
            first = clashing.sort("file", "row").row(0, named=True)
            same = clashing.filter(pl.col(name).eq_missing(first[name]) for name in unit)
            other = same.filter((first["class"] != _CLASS) | (first["present"] != _PRESENT))
            raise _contradiction(first, other.row(0, named=True))


def refuse_disagreements(rows: pl.DataFrame, statements: pl.DataFrame, within: list[str]) -> None:
    """A full label leaves no room for another class, from another file or a single image."""
    unit = ["file", "look", "sequence"]
    found = rows.filter(_PRESENT & IS_CLASS)
    has_whole = pl.col("image").is_null().any().over(unit)
    stated = rows.filter(pl.col("image").is_null() | ~has_whole)
    own = stated.filter(_PRESENT).group_by(unit).agg(own=_CLASS.unique())
    full = statements.filter("complete").join(own, unit, how="left")
    full = full.select(*within, pl.col("own").fill_null([EMPTY]), by="name", at="row")
    own_list = pl.col("own").list
    is_empty = own_list.eval(pl.element() == EMPTY).list.all()
    excused = ~is_empty & ((_CLASS == ANIMAL) | own_list.contains(ANIMAL))
    clashes = found.join(full, within).filter(~own_list.contains(_CLASS) & ~excused)
    for row in clashes.sort("sequence", "file", "row").head(1).to_dicts():
        names = "|".join(sorted(row["own"]))
        raise _contradiction(row | {"name": row["by"], "row": row["at"], "class": names}, row)


def _contradiction(*rows: dict[str, object]) -> InputError:
    said = [
        f"{row['name']}, row {row['row']} says {'' if row['present'] else 'no '}{row['class']}"
        for row in rows
    ]
    return InputError(
        f"The labels of the burst {rows[0]['sequence']!r} contradict each other: {said[0]}, "
        f"and {said[1]}. Look at it again and correct one."
    )
