"""Sheets that carry their own design: a random sample of loose files, or an audit of a result."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.design import LIKELY_FROM, MOST_MARKS, Audit, Design, favoured_in, marks_of
from burstcal.answers.label_file import LabelFile
from burstcal.answers.rounds import TEACHING, Origin
from burstcal.asking.random_sheet import chances_for, draw
from burstcal.decisions.audit import audit_rates, draw_audit
from burstcal.decisions.policy import CANDIDATE_FROM
from burstcal.errors import InputError
from burstcal.models.recipe import Recipe
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.project.idle_options import idle_options
from burstcal.reading.loading import load_survey, score_sources
from burstcal.reading.matching.gathering import ledger_of, require_same_gap
from burstcal.reading.matching.locating import locate
from burstcal.results.record import Record
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.sheet import is_sheet, read_sheet, sample_rows
from burstcal.survey.block import StoredBlock
from burstcal.survey.classes import spelled_as
from burstcal.survey.names import CANNOT_TELL
from burstcal.survey.survey import Survey
from burstcal.tabular.source import Source
from burstcal.workers.pool import Workers, workers_for

# Limits on the search for earlier sheets, which is only a courtesy.
_MOST_NEIGHBOURS, _LARGEST_SHEET = 200, 20_000_000


def random_sheet(
    scores: TableSource,
    n: int,
    labels: TableSource,
    favour: Sequence[str],
    seed: int,
    reading: Reading,
) -> tuple[pl.DataFrame, list[str], list[Notice]]:
    """The rows, the classes from the commonest down, and any warnings."""
    sources = score_sources([] if scores is None else scores)
    with workers_for(reading, sources) as workers:
        survey = load_survey(sources, reading, workers)
        spellings = (survey.catalogue.find(name) or name for name in favour)
        names = tuple(sorted({spelled_as(name, survey.classes) for name in spellings}))
        pool, last_round = _undrawn(survey, names, labels, reading, workers)
        size, warnings = min(n, int((~pool["known"]).sum())), list(survey.warnings)
        warnings += idle_options(vars(reading), survey, Recipe())
        if not size:
            raise InputError(
                "Every burst is labelled already, or on a sheet, so there is nothing to draw."
            )
        if names and not pool["favoured"].any():
            warnings.append(
                Notice(
                    "nothing-favoured",
                    f"No burst scores {LIKELY_FROM} or more for {', '.join(names)}, so none is "
                    "favoured.",
                )
            )
        chances = chances_for(size, pool["favoured"].to_numpy())
        design = Design(
            size, survey.profile.n_usable, seed, last_round + 1, chances, survey.gap, names
        )
        design, drawn = draw(design, pool)
        rows = sample_rows(drawn, survey.sequences, survey.images, Origin.SAMPLE, design)
    common = [survey.classes[k] for k in np.argsort(-survey.profile.confident, kind="stable")]
    return rows, common, warnings


def _undrawn(
    survey: Survey, favour: Sequence[str], labels: TableSource, reading: Reading, workers: Workers
) -> tuple[pl.DataFrame, int]:
    """The sequences that no earlier sample drew, and the number of the last round."""
    pick = partial(_usable, columns=[survey.classes.index(name) for name in favour])
    pool = pl.concat(workers.map(pick, survey.blocks, "Listing bursts"))
    files = [] if labels is None else read_label_files(labels, reading)[0]
    require_same_gap(survey, files)
    taken = _taken(files, survey.sequences, survey.images)
    if any(file.rows["class"].count() for file in files):
        # A partial label is not worth keeping in the place of a whole one.
        answers = ledger_of(survey, files)[0].answers
        taken = taken.join(
            answers.filter(~pl.col("complete") & ~pl.col("unsure")), "sequence", how="anti"
        )
    pool = pool.join(taken.filter("at_random"), "sequence", how="anti", maintain_order="left")
    known = pl.col("sequence").is_in(taken["sequence"].implode())
    return pool.with_columns(known=known), _last_round(files)


def _taken(
    files: Sequence[LabelFile], sequences: pl.LazyFrame, images: pl.LazyFrame
) -> pl.DataFrame:
    """`sequence` and `at_random`, of all answers and of the rows that wait on a sample or audit."""
    parts = [pl.DataFrame(schema={"sequence": str, "at_random": bool})]
    at_random = pl.col("origin").fill_null(Origin.SAMPLE.value) == Origin.SAMPLE.value
    for file in files:
        waiting = pl.when(pl.col("design").is_not_null()).then(pl.lit(CANNOT_TELL))
        rows = file.rows.with_columns(pl.col("class").fill_null(waiting))
        if rows["class"].count():
            found = locate(replace(file, rows=rows), sequences, images)[0]
            parts.append(found.select("sequence", at_random=at_random))
    return pl.concat(parts)


def _last_round(files: Sequence[LabelFile]) -> int:
    return max((max(file.rows["round"].drop_nulls(), default=1) for file in files), default=0)


def _usable(stored: StoredBlock, *, columns: Sequence[int]) -> pl.DataFrame:
    block = stored.load()
    rows = block.sequences.with_columns(favoured=favoured_in(block, columns))
    return rows.filter(pl.col("n_failed") < pl.col("n_images")).select("sequence", "favoured")


def audit_sheet(
    record: Record, n: int, labels: TableSource, seed: int, reading: Reading
) -> pl.DataFrame:
    """`labels` are files beyond those of the result, such as an earlier audit."""
    files = [] if labels is None else read_label_files(labels, reading)[0]
    sequences, images = record.tables["sequences"], record.tables["images"]
    first = images.group_by("sequence").agg(first_image=pl.first("image"))
    taken = _taken(files, sequences.join(first, "sequence"), images)["sequence"]
    return audit_rows(record, n, taken, _last_round(files), seed)


def audit_rows(
    record: Record, n: int, taken: pl.Series, last_round: int, seed: int
) -> pl.DataFrame:
    """`taken` are the sequences to leave out, beyond those that the result has labels for."""
    model, used = record.model, record.tables["labels_used"].collect()
    sequences, images = record.tables["sequences"], record.tables["images"]
    seen = pl.Series([*used["sequence"], *taken, *dict(model.fitted_on)], dtype=pl.String)
    pairs = record.tables["probabilities"].filter(pl.col("probability") >= CANDIDATE_FROM)
    fresh = pairs.filter(~pl.col("sequence").is_in(seen.implode())).collect()
    if not len(fresh):
        raise InputError(
            "The model proposes no unlabelled burst for acceptance, so there is nothing to audit."
        )
    rates = audit_rates(fresh, n, model.policy.targets)
    number = max(last_round, *used["round"].drop_nulls(), 1) + 1
    on_sheets = used.filter(pl.col("design").is_not_null(), origin=Origin.SAMPLE.value)
    taught = used.filter(pl.col("origin").is_in(TEACHING))["sequence"].unique()
    is_listed = not record.summary.ledger and len(taught) <= MOST_MARKS
    marks = "".join(sorted(marks_of(taught))) if is_listed else None
    audit = Audit(model.fingerprint, rates, len(on_sheets.unique(["sequence", "design"])), marks)
    design = Design(
        n, record.summary.survey.sequences, seed, number, (1, 1), model.gap, audit=audit
    )
    drawn = draw_audit(design, fresh, rates)
    design = msgspec.structs.replace(design, size=len(drawn))
    return sample_rows(drawn, sequences, images, Origin.AUDIT, design)


def repeats(rows: pl.DataFrame, output: Path) -> Iterator[Notice]:
    """Sheets in the same folder that ask for many of the same sequences."""
    ids = rows["sequence"].implode()
    for path in sorted(output.parent.glob("*.csv"))[:_MOST_NEIGHBOURS]:
        with suppress(InputError, OSError):
            if path.stat().st_size > _LARGEST_SHEET or not is_sheet(Source(path)):
                continue
            other = read_sheet(Source(path)).rows.drop_nulls("design")
            shared = int(other["sequence"].is_in(ids).sum())
            if 2 * shared > min(len(rows), len(other)):
                yield Notice(
                    "repeated-sheet",
                    f"{shared:,} of these {len(rows):,} bursts are on {path.name} already: the "
                    "same seed draws the same sheet. For new bursts, delete this sheet, and "
                    f"draw it again with --labels {path.name}.",
                )
