from typing import Annotated, Any

import burstcal
from burstcal.cli.flags import SIZE, Files, Output, ReadingFlags, command_of


def _show(result: burstcal.BudgetResult, arguments: dict[str, Any]) -> None:
    output = arguments["output"]
    saved = (
        f"Tables and figure: {output}" if output else "Add -o FOLDER for the tables and a figure."
    )
    print(f"{result}\n\n{saved}")


budget = command_of(
    burstcal.budget,
    positional=["pilot"],
    show=_show,
    pilot=Files | None,
    output=Output | None,
    labels=Files | None,
    n=Annotated[tuple[int, ...], SIZE],
    species=tuple[str, ...],
    reading=ReadingFlags,
)
