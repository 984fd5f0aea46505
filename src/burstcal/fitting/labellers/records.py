"""What is known of the people who answered, as a result keeps it."""

import msgspec


class Labeller(msgspec.Struct, frozen=True):
    name: str
    answers: int
    second_looks: int  # of the answers, those to a sequence that had one already
    error_rate: float  # the share of their answers that are wrong
    lower: float
    upper: float
    in_grids: int
    pass_rate: float  # the chance that they let a grid's wrong guess stand
    rushed: int  # answers in a run of grids that were saved with no exception, against the odds


class Confusion(msgspec.Struct, frozen=True):
    name: str
    taken_for: str
    answers: int


class Labellers(msgspec.Struct, frozen=True):
    people: list[Labeller]
    confusions: list[Confusion]  # the commonest first
