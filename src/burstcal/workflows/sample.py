"""Choosing which sequences to label."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Unpack

import msgspec
import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM
from burstcal.errors import InputError, announce, counted
from burstcal.formats.result_folder import Record, reading_tables
from burstcal.formats.sheet import About, publish_sheet, refuse_existing_sheet, sample_rows
from burstcal.formats.source import Source
from burstcal.options import (
    SEED,
    PathLike,
    Reading,
    ReadingKeywords,
    TableSource,
    names_from,
    require_seed,
)
from burstcal.sampling.audit import audit_rates, draw_audit
from burstcal.sampling.design import LIKELY_FROM, Audit, Design, chances_for, draw, favoured_in
from burstcal.survey.classes import spelled_as
from burstcal.survey.labels import AUDIT, SAMPLE
from burstcal.survey.names import SEPARATOR
from burstcal.workflows import loading
from burstcal.workflows.command_line import as_typed, command_line, flags_of, paths_of
from burstcal.workflows.gathering import require_same_gap
from burstcal.workflows.loading import Survey
from burstcal.workflows.result import Result, record_of
from burstcal.workflows.storage import StoredBlock
from burstcal.workflows.workers import Workers, workers_for


@dataclass(frozen=True)
class SampleResult:
    """The rows of a sheet to fill in."""

    sheet: pl.DataFrame
    warnings: tuple[str, ...]
    output: Path | None
    _images: PathLike | None = field(default=None, repr=False)

    def __str__(self) -> str:
        kind = "an audit" if self.sheet["origin"][0] == AUDIT else "a random sample"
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


def sample(
    scores: TableSource = None,
    n: int = 300,
    output: PathLike | None = None,
    *,
    labels: TableSource = None,
    favour: str | Sequence[str] = (),
    audit: Result | PathLike | None = None,
    seed: int = SEED,
    **reading: Unpack[ReadingKeywords],
) -> SampleResult:
    """Draw `n` sequences to label, leaving out those in `labels`.

    `favour` gives likely sequences of some classes a higher chance. `audit` is a result whose
    proposed acceptances are to be tested; it needs no `scores`.
    """
    favour = names_from(favour)
    require_seed(seed)
    if n < 1:
        raise InputError(
            f"-n is {n}. Ask for at least one sequence; `burstcal budget` says how many."
        )
    if output is not None:
        refuse_existing_sheet(Path(output))
    if audit is None:
        rows, about, warnings = _random(
            scores, n, labels, favour, seed, loading.reading_from(reading)
        )
    elif favour:
        raise InputError("An audit cannot favour a class. Leave out --favour.")
    else:
        with reading_tables(audit):
            rows, about, warnings = _audit(record_of(audit), scores, n, seed)
    if len(rows) < n:
        warnings.append(
            f"You asked for {n:,}, and there are only {len(rows):,} to draw. The sheet has them "
            "all."
        )
    if output is not None:
        publish_sheet(rows, about, Path(output))
    sheet = rows.with_columns(pl.col("images").list.join(SEPARATOR))
    path = None if output is None else Path(output)
    return SampleResult(sheet, announce(warnings), path, reading.get("images"))


def _random(
    scores: TableSource,
    n: int,
    labels: TableSource,
    favour: Sequence[str],
    seed: int,
    reading: Reading,
) -> tuple[pl.DataFrame, About, list[str]]:
    sources = loading.score_sources([] if scores is None else scores)
    with workers_for(reading, sources) as workers:
        survey = loading.load_survey(sources, reading, workers)
        spellings = (survey.catalogue.find(name) or name for name in favour)
        names = tuple(sorted({spelled_as(name, survey.classes) for name in spellings}))
        pool, last_round = _undrawn(survey, names, labels, reading, workers)
        size, warnings = min(n, int((~pool["known"]).sum())), list(survey.warnings)
        if not size:
            raise InputError("Every sequence is labelled already, so there is nothing to draw.")
        if names and not pool["favoured"].any():
            warnings.append(
                f"No sequence scores {LIKELY_FROM} or more for {', '.join(names)}, so none is "
                "favoured."
            )
        chances = chances_for(size, pool["favoured"].to_numpy())
        design = Design(
            size, survey.profile.n_usable, seed, last_round + 1, chances, survey.gap, names
        )
        design, drawn = draw(design, pool)
        rows = sample_rows(drawn, survey.sequences, survey.images, SAMPLE, design)
    common = [survey.classes[k] for k in np.argsort(-survey.profile.confident, kind="stable")]
    words = command_line("run", [scores], flags_of({"labels": labels}, {}), reading)
    return rows, About(common, words), warnings


def _undrawn(
    survey: Survey, favour: Sequence[str], labels: TableSource, reading: Reading, workers: Workers
) -> tuple[pl.DataFrame, int]:
    """The sequences that no earlier sample drew, and the number of the last round."""
    pick = partial(_usable, columns=[survey.classes.index(name) for name in favour])
    pool = pl.concat(workers.map(pick, survey.blocks, "Listing sequences"))
    if labels is None:
        return pool.with_columns(known=False), 0
    files = loading.read_label_files(labels, reading)[0]
    require_same_gap(survey, files)
    last_round = max(max(file.rows["round"].drop_nulls(), default=1) for file in files)
    files = [file for file in files if file.rows["class"].count()]
    if not files:
        return pool.with_columns(known=False), last_round
    done = loading.labels_for(survey, files).sequences.filter(pl.col("complete") | pl.col("unsure"))
    pool = pool.join(done.filter(origin=SAMPLE), "sequence", how="anti", maintain_order="left")
    return pool.with_columns(known=pl.col("sequence").is_in(done["sequence"].implode())), last_round


def _usable(stored: StoredBlock, *, columns: Sequence[int]) -> pl.DataFrame:
    block = stored.load()
    rows = block.sequences.with_columns(favoured=favoured_in(block, columns))
    return rows.filter(pl.col("n_failed") < pl.col("n_images")).select("sequence", "favoured")


def _audit(
    record: Record, scores: TableSource, n: int, seed: int
) -> tuple[pl.DataFrame, About, list[str]]:
    _require_same_scores(record, scores)
    model, used = record.model, record.tables["labels_used"].collect()
    seen = pl.Series([*used["sequence"], *(name for name, _ in model.fitted_on)], dtype=pl.String)
    pairs = record.tables["probabilities"].filter(pl.col("probability") >= CANDIDATE_FROM)
    fresh = pairs.filter(~pl.col("sequence").is_in(seen.implode())).collect()
    if not len(fresh):
        raise InputError(
            "The model proposes no unlabelled sequence for acceptance, so there is nothing to "
            "audit."
        )
    rates = audit_rates(fresh, n, model.policy.targets)
    number = max(used["round"].drop_nulls(), default=1) + 1
    among = record.summary["survey"]["sequences"]
    design = Design(
        n, among, seed, number, (1, 1), model.gap, audit=Audit(model.fingerprint, rates)
    )
    drawn = draw_audit(design, fresh, rates)
    design = msgspec.structs.replace(design, size=len(drawn))
    rows = sample_rows(drawn, record.tables["sequences"], record.tables["images"], AUDIT, design)
    return rows, About(record.commonest_classes, record.summary["command_line"]), []


def _require_same_scores(record: Record, scores: TableSource) -> None:
    known = {each.sha256 for each in record.inputs}
    for given in loading.score_sources(scores) if paths_of(scores) else ():
        if None not in known and isinstance(given, Path) and Source(given).checksum() not in known:
            raise InputError(
                f"{given} is not among the scores of the result to audit. An audit is drawn from "
                "the result alone: leave the scores out, or `burstcal apply` the model to them "
                "first."
            )
