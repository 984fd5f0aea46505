"""A project's next sheet."""

import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from burstcal.api.command_line import as_typed
from burstcal.api.projects import current_result, opened
from burstcal.api.result import Result, record_of
from burstcal.api.sample_detections import refuse_other_designs, sample_detections
from burstcal.api.sample_result import Drawn, SampleResult, before_an_audit
from burstcal.asking.aiming import Aim
from burstcal.errors import InputError
from burstcal.notices import Notice
from burstcal.options import SHEET_SIZE, Aiming, PathLike, TableSource, names_from
from burstcal.project.batches import Batch, draw_batch
from burstcal.project.drawing import audit_rows
from burstcal.project.folder import RESULT, Project, locked
from burstcal.project.headway import Snapshot, headway_of
from burstcal.project.overview import commonest_classes
from burstcal.project.standing import standing_of
from burstcal.report.project_text import of_headway
from burstcal.report.promise_text import random_labels_wanted
from burstcal.stored.answer_log import StepKind
from burstcal.stored.project_files import project_folder
from burstcal.stored.result_folder import read_result, read_summary
from burstcal.stored.sheet import About, batch_rows, publish_sheet, refuse_existing_sheet


def sample_project(
    folder: Path,
    n: int = SHEET_SIZE,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    favour: str | Sequence[str] = (),
    species: str | Sequence[str] = (),
    aim: Aiming | None = None,
    precision: float | None = None,
    audit: Result | PathLike | None = None,
    **options: Any,
) -> SampleResult:
    path, names = checked_output(n, output), (*names_from(favour), *names_from(species))
    if precision is not None:
        refuse_other_designs(favour, aim, audit)
        project = opened(folder, None, options)
        scores, seed = project.settings.scores, project.settings.plan.seed
        return sample_detections(scores, n, path, labels, names, precision, seed, project.reading)
    if audit is not None and (names or aim):
        raise InputError("An audit cannot be aimed. Leave out --species, --favour and --aim.")
    if audit is not None and (audited_project(audit) or Path()).resolve() != folder.resolve():
        raise InputError(f"A project audits its own model. Pass --audit {folder}.")
    # The seed of an audit is its own: another one for the project would change the model.
    own_seed = options.pop("seed", None) if audit is not None else None
    project = opened(folder, labels, options)
    adding = ["burstcal", "add", str(folder)]
    notices: list[Notice] = []
    kind: StepKind = "sheet" if audit is None else "audit"
    with locked(folder):
        out = len(standing_of(project).asked.filter("out", pl.col("kind") != "page"))
        if audit is None:
            batch = draw_batch(project, n, _aim_of(project, aim, names))
            rows = batch_rows(batch.asked, project.survey.sequences)
        else:
            batch, rows, notices = _audit(project, n, own_seed)
        if project.settings.own.counting:
            rows = rows.insert_column(2, pl.lit(None, pl.String).alias("count"))
        if path is not None:
            publish_sheet(rows, About(commonest_classes(project), adding), path)
        # The sheet comes first, so that no sequence is ever out on one that does not exist.
        try:
            batch.enter(project, kind, path.name if path else "a sheet")
        except BaseException:
            if path is not None:
                path.unlink()
            raise
    then = f"Then add it: {as_typed([*adding, '--labels', str(path)])}"
    what = "an audit" if audit is not None else "a random sample" if aim == "random" else "a batch"
    drawn = Drawn(rows, what, project.reading.images, then, _so_far(project, aim, out))
    return drawn.result(n, path, [*project.notices, *notices])


def checked_output(n: int, output: PathLike | None) -> Path | None:
    if n < 1:
        raise InputError(f"-n is {n}. Ask for at least one burst; `burstcal budget` says how many.")
    if output is not None:
        refuse_existing_sheet(Path(output))
    return None if output is None else Path(output)


def audited_project(audit: Result | PathLike | None) -> Path | None:
    """The project that `--audit` names, or whose result it names."""
    if isinstance(audit, Result):
        ledger = record_of(audit).summary.ledger
        return project_folder(ledger.path) if ledger else None
    if audit is not None and Path(audit).name == RESULT:
        return project_folder(audit) or project_folder(Path(audit).parent)
    return project_folder(audit)


def _aim_of(project: Project, aim: Aiming | None, species: tuple[str, ...]) -> Aim | None:
    if aim == "random" and species:
        raise InputError("Random labels cannot be of one species. Leave out --species or --aim.")
    usual = project.settings.own.aim
    if aim == "random":
        return None
    return replace(usual, species=species or usual.species, table=aim or usual.table)


def _audit(project: Project, n: int, seed: int | None) -> tuple[Batch, pl.DataFrame, list[Notice]]:
    record = read_result(current_result(project))
    standing = standing_of(project)
    out = standing.asked.filter("out")["now"]
    earlier = standing.books.of_kind("audit")
    rows = audit_rows(
        record, n, out, len(earlier) + 1, project.settings.plan.seed if seed is None else seed
    )
    asked = project.with_images(rows.select("sequence", place="order", at_random=False))
    return (
        Batch(asked, Snapshot(len(standing.answers))),
        rows,
        list(before_an_audit(record, len(rows))),
    )


def _so_far(project: Project, aim: Aiming | None, earlier: int) -> list[str]:
    """`earlier` sequences were out on sheets before this one was drawn."""
    standing = standing_of(project)
    lines = list(of_headway(replace(headway_of(standing), out=earlier)))
    with suppress(InputError):
        summary = read_summary(project.folder / RESULT)
        wanted = random_labels_wanted(summary) - (len(standing.sample.rows) - summary.labels.sample)
        if aim != "random" and wanted > 0 and random_labels_wanted(summary):
            lines.append(
                f"To state how reliable the unseen records are, it takes about {wanted:,} more "
                f"random answers. `--aim random -n {wanted}` asks for them."
            )
    return [textwrap.fill(line, 96) for line in lines]
