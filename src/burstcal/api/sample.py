"""Choosing which sequences to label."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from burstcal.api.command_line import as_typed, command_line, images_in, paths_of
from burstcal.api.projects import or_on_a_project
from burstcal.api.result import Result, record_of
from burstcal.api.run import run
from burstcal.api.sample_detections import refuse_other_designs, sample_detections
from burstcal.api.sample_project import audited_project, checked_output, sample_project
from burstcal.api.sample_result import Drawn, SampleResult, before_an_audit
from burstcal.errors import InputError
from burstcal.options import (
    SEED,
    SHEET_SIZE,
    Aiming,
    PathLike,
    Reading,
    TableSource,
    checks_options,
    names_from,
)
from burstcal.project.drawing import audit_sheet, random_sheet, repeats
from burstcal.reading.loading import score_sources
from burstcal.results.record import Record
from burstcal.stored.result_folder import reading_tables
from burstcal.stored.sheet import About, publish_sheet
from burstcal.tabular.source import Source


@checks_options
@or_on_a_project(sample_project)
def sample(
    scores: TableSource = None,
    n: int = SHEET_SIZE,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    favour: str | Sequence[str] = (),
    species: str | Sequence[str] = (),
    aim: Aiming | None = None,
    precision: float | None = None,
    audit: Result | PathLike | None = None,
    seed: int = SEED,
    **reading: Any,
) -> SampleResult:
    """Choose which bursts to label.

    Args:
        scores: A project, or the classifier's output: one file or many. An audit needs none.
        n: Bursts to draw.
        output: CSV file for the sheet. An existing file is never replaced.
        labels: Earlier labels and sheets, whose bursts are left out. Repeatable.
        favour: A class whose likely bursts get a higher chance. Repeatable.
        species: One of the species that matter, at which a project aims its labels. Repeatable.
        aim: The table at which a project aims its labels, or `random` for random ones only.
        precision: Draws -n detections of each --species, from which `thresholds` finds the score
            that gives this precision, such as 0.9.
        audit: A project or result. Draws among its proposed acceptances, for an exact precision.
        seed: Another seed gives another sample.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        The sheet to fill in.
    """
    if precision is not None:
        refuse_other_designs(favour, aim, audit)
        path, names = checked_output(n, output), names_from(species)
        return sample_detections(
            scores, n, path, labels, names, precision, seed, Reading(**reading)
        )
    if scores is None and (folder := audited_project(audit)):
        given: dict[str, Any] = {"favour": favour, "species": species, "aim": aim, "audit": audit}
        given |= {} if seed == SEED else {"seed": seed}
        return sample_project(folder, n, output, labels=labels, **given, **reading)
    if aim not in (None, "random") or names_from(species):
        raise InputError(
            "Labels can be aimed only in a project, which keeps track of the random ones. "
            "`burstcal start` makes one. For a species' score threshold, add --precision 0.9."
        )
    favour, path = names_from(favour), checked_output(n, output)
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
            warnings = list(before_an_audit(record, len(rows)))
            words, into = record.summary.command_line, paths_of(audit)
            about = About(
                record.commonest_classes, [*words, "-o", *into] if words and into else words
            )
    if path is not None:
        warnings += repeats(rows, path)
        publish_sheet(rows, about, path)
    kind = "a random sample" if audit is None else "an audit"
    then = f"Then add to burstcal run: {as_typed(['--labels', str(path)])}"
    return Drawn(rows, kind, reading.get("images") or images_in(about.command), then).result(
        n, path, warnings
    )


def _require_same_scores(record: Record, scores: TableSource) -> None:
    known = {each.sha256 for each in record.summary.inputs}
    for given in score_sources(scores) if paths_of(scores) else ():
        if None not in known and isinstance(given, Path) and Source(given).checksum() not in known:
            raise InputError(
                f"{given} is not among the scores of the result to audit. An audit is drawn from "
                "the result alone: leave the scores out, or `burstcal apply` the model to them "
                "first."
            )
