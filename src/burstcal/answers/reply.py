"""An answer on its way in from the page, to a project or to a sheet's review store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reply:
    sequence: str
    classes: Sequence[str]  # none, in a correction, takes the look back
    frames: Mapping[str, bool] = field(default_factory=dict)  # whether each image shows the class
    counts: Mapping[str, int] = field(default_factory=dict)  # the most of a class in one frame
    corrects: int | None = None  # the `look` that it replaces; None for a further one
    guess: str | None = None  # the class that a grid asked about
    chance: float | None = None  # the model's probability of the guess
