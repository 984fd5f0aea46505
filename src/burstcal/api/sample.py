"""Choosing which sequences to label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.api.command_line import as_typed, command_line, paths_of
from burstcal.api.result import Result, record_of
from burstcal.api.run import run
from burstcal.errors import InputError, counted
from burstcal.formats.stored.result_folder import Record, reading_tables
from burstcal.formats.stored.sheet import About, publish_sheet, refuse_existing_sheet
from burstcal.labels.rounds import Origin
from burstcal.notices import Notice, announce
from burstcal.options import SEED, PathLike, Reading, TableSource, checks_options, names_from
from burstcal.pipeline.drawing import audit_sheet, random_sheet, repeats
from burstcal.pipeline.loading import score_sources
from burstcal.survey.names import SEPARATOR
from burstcal.tabular.source import Source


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
    _images: PathLike | None = field(default=None, repr=False)

    def __str__(self) -> str:
        kind = "an audit" if self.sheet["origin"][0] == Origin.AUDIT else "a random sample"
        drew = f"Drew {kind} of {counted(len(self.sheet), 'sequence')}."
        if self.output is None:
            return drew
        sheet, images = str(self.output), str(self._images or "FOLDER")
        review = as_typed(["burstcal", "review", sheet, "--images", images])
        return (
            f"{drew}\n"
            f"Label them from the top: {review}\n"
            f"Or fill in the `class` column in Excel (`empty` for nothing, `{SEPARATOR}` between "
            "classes).\n"
            f"Then add to burstcal run: {as_typed(['--labels', sheet])}"
        )


@checks_options
def sample(
    scores: TableSource = None,
    n: int = 300,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    favour: str | Sequence[str] = (),
    audit: Result | PathLike | None = None,
    seed: int = SEED,
    **reading: Any,
) -> SampleResult:
    """Choose which sequences to label.

    Args:
        scores: The classifier's output: one file or many. An audit needs none.
        n: Sequences to draw.
        output: CSV file for the sheet. An existing file is never replaced.
        labels: Earlier labels and sheets, whose sequences are left out. Repeatable.
        favour: A class whose likely sequences get a higher chance. Repeatable.
        audit: A result folder. Draws among its proposed acceptances, for an exact precision.
        seed: Another seed gives another sample.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        The sheet to fill in.
    """
    favour = names_from(favour)
    if n < 1:
        raise InputError(
            f"-n is {n}. Ask for at least one sequence; `burstcal budget` says how many."
        )
    if output is not None:
        refuse_existing_sheet(Path(output))
    if audit is None:
        asked = Reading(**reading)
        rows, classes, warnings = random_sheet(scores, n, labels, favour, seed, asked)
        about = About(classes, command_line(run, [scores], {"labels": labels}, asked))
    elif favour:
        raise InputError("An audit cannot favour a class. Leave out --favour.")
    else:
        with reading_tables(audit):
            record = record_of(audit)
            _require_same_scores(record, scores)
            rows = audit_sheet(record, n, labels, seed, Reading(**reading))
            warnings = list(_of_a_doubted(record))
            about = About(record.commonest_classes, record.summary.command_line)
    if len(rows) < n:
        warnings.append(
            Notice(
                "short-sheet",
                f"You asked for {n:,}, and there are only {len(rows):,} to draw. The sheet has "
                "them all.",
            )
        )
    if output is not None:
        warnings += repeats(rows, Path(output))
        publish_sheet(rows, about, Path(output))
    sheet = rows.with_columns(pl.col("images").list.join(SEPARATOR))
    path = None if output is None else Path(output)
    return SampleResult(sheet, announce(warnings), path, reading.get("images"))


def _of_a_doubted(record: Record) -> Iterator[Notice]:
    for each in record.summary.doubts:
        if "promises" in each.doubts and record.summary.command == "run":
            yield Notice(each.kind, f"Mend this before you label an audit: {each.text}")


def _require_same_scores(record: Record, scores: TableSource) -> None:
    known = {each.sha256 for each in record.summary.inputs}
    for given in score_sources(scores) if paths_of(scores) else ():
        if None not in known and isinstance(given, Path) and Source(given).checksum() not in known:
            raise InputError(
                f"{given} is not among the scores of the result to audit. An audit is drawn from "
                "the result alone: leave the scores out, or `burstcal apply` the model to them "
                "first."
            )
