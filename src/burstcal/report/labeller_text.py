"""How often each labeller erred, and which classes were confused, as tables and in words."""

from collections.abc import Iterator

import polars as pl

from burstcal.errors import counted, listed
from burstcal.fitting.labellers import Labeller, Labellers

NO_NAME = "unnamed"
_PEOPLE = pl.Schema(
    {"labeller": str, "answers": int, "second_looks": int}
    | {"error_rate": float, "lower": float, "upper": float}
)
_CONFUSIONS = pl.Schema({"class": str, "taken_for": str, "answers": int})
# One wrong answer may be any slip.
_CONFUSED_FROM = 2
_PASSING_FROM = 0.15


def labellers_table(labellers: Labellers | None) -> pl.DataFrame:
    rows = [
        (p.name or NO_NAME, p.answers, p.second_looks, p.error_rate, p.lower, p.upper)
        for p in (labellers.people if labellers else ())
    ]
    return pl.DataFrame(rows, _PEOPLE, orient="row").with_columns(pl.col(pl.Float64).round(4))


def confusions_table(labellers: Labellers | None) -> pl.DataFrame:
    rows = [(c.name, c.taken_for, c.answers) for c in (labellers.confusions if labellers else ())]
    return pl.DataFrame(rows, _CONFUSIONS, orient="row").filter(pl.col("answers") >= _CONFUSED_FROM)


def of_labellers(labellers: Labellers | None) -> Iterator[str]:
    if labellers is None:
        yield "The labels come from a finished review, and are taken as true."
        return
    for person in labellers.people:
        yield " ".join(_of_person(person))
    if len(confused := confusions_table(labellers)):
        pairs = [f"{true} for {said} ({n} times)" for true, said, n in confused.iter_rows()]
        yield f"Further looks showed that people mistook {listed(pairs, 5)}."
    yield (
        "The probabilities and intervals allow for these wrong answers. A mistake that every look "
        "at a burst repeats cannot be found."
    )


def _of_person(person: Labeller) -> Iterator[str]:
    yield (
        f"{person.name or 'An unnamed labeller'} gave {counted(person.answers, 'answer')}, with "
        f"{counted(person.second_looks, 'second look')}. About {person.error_rate:.1%} are wrong "
        f"({person.lower:.1%} to {person.upper:.1%})."
    )
    if person.pass_rate >= _PASSING_FROM:
        yield f"In grids, about {person.pass_rate:.0%} of the wrong guesses were left standing."
    if person.rushed:
        yield (
            f"{counted(person.rushed, 'answer')} came in a run of grids with no exception, where "
            "many guesses were doubtful. They count for nothing."
        )
