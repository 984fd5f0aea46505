"""What `sample` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from burstcal.api.command_line import as_typed
from burstcal.decisions.audit import ROOM
from burstcal.errors import Cure, counted
from burstcal.notices import Notice, announce
from burstcal.options import PathLike
from burstcal.results.record import Record
from burstcal.survey.names import SEPARATOR


@dataclass(frozen=True)
class SampleResult:
    """A sheet to fill in; `print` it for the next steps.

    Attributes:
        sheet: One row for each sequence, in the order to label them, with `class` blank.
        warnings: As they were logged.
        output: Where the sheet was written, if it was.
    """

    sheet: pl.DataFrame
    warnings: tuple[str, ...]
    output: Path | None
    _text: str = field(default="", repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Drawn:
    rows: pl.DataFrame
    kind: str  # such as "an audit"
    images: PathLike | None
    then: str  # what to do with the filled sheet
    lines: Sequence[str] = ()  # to be said first

    def result(self, n: int, output: Path | None, notices: Sequence[Notice]) -> SampleResult:
        lines = [*self.lines, f"Drew {self.kind} of {counted(len(self.rows), 'burst')}."]
        if output is not None:
            images = [] if self.images is None else ["--images", str(self.images)]
            unknown = "" if images else " (add --images and the folder of the pictures)"
            lines += [
                f"Label them from the top{unknown}: "
                f"{as_typed(['burstcal', 'review', str(output), *images])}",
                f"Or fill in the `class` column in Excel (`empty` for nothing, `{SEPARATOR}` "
                "between classes).",
                self.then,
            ]
        text = f"You asked for {n:,}, and there are only {len(self.rows):,} to draw."
        short = (
            [Notice("short-sheet", f"{text} The sheet has them all.")] if len(self.rows) < n else []
        )
        sheet = self.rows.with_columns(pl.col("images").list.join(SEPARATOR))
        return SampleResult(sheet, announce([*notices, *short]), output, "\n".join(lines))


def before_an_audit(record: Record, size: int) -> Iterator[Notice]:
    if size < (needed := record.model.policy.targets.fewest_candidates):
        yield Notice(
            "small-audit",
            f"Do not label this audit: {size:,} answers cannot prove this precision, even if all "
            f"agree, and a failed audit voids the acceptances. It takes at least {needed:,}.",
            cure=Cure("Draw one with room for an error or two", "size", (f"{ROOM * needed:.0f}",)),
        )
    for each in record.summary.doubts:
        if "promises" in each.doubts and record.summary.command == "run":
            yield Notice(each.kind, f"Mend this before you label an audit: {each}")
