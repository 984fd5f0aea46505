"""Drawing the rows of a sheet: at random from the scores, or as an audit of a result."""

from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np
import polars as pl

from burstcal.decisions.policy import CANDIDATE_FROM
from burstcal.errors import InputError
from burstcal.formats.stored.result_folder import Record
from burstcal.formats.stored.sheet import sample_rows
from burstcal.labels.design import LIKELY_FROM, Audit, Design, favoured_in
from burstcal.labels.rounds import Origin
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.pipeline.gathering import ledger_of, read_label_files, require_same_gap
from burstcal.pipeline.loading import Survey, load_survey, score_sources
from burstcal.pipeline.storage import StoredBlock
from burstcal.pipeline.workers import Workers, workers_for
from burstcal.sampling.audit import audit_rates, draw_audit
from burstcal.sampling.random_sheet import chances_for, draw
from burstcal.survey.classes import spelled_as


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
        if not size:
            raise InputError("Every sequence is labelled already, so there is nothing to draw.")
        if names and not pool["favoured"].any():
            warnings.append(
                Notice(
                    "nothing-favoured",
                    f"No sequence scores {LIKELY_FROM} or more for {', '.join(names)}, so none is "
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
    pool = pl.concat(workers.map(pick, survey.blocks, "Listing sequences"))
    if labels is None:
        return pool.with_columns(known=False), 0
    files = read_label_files(labels, reading)[0]
    require_same_gap(survey, files)
    last_round = max(max(file.rows["round"].drop_nulls(), default=1) for file in files)
    if not any(file.rows["class"].count() for file in files):
        return pool.with_columns(known=False), last_round
    ledger = ledger_of(survey, files)[0]
    done = ledger.answers.filter(pl.col("complete") | pl.col("unsure"))
    drawn = done.join(ledger.provenance.filter(origin=Origin.SAMPLE.value), "sequence")
    pool = pool.join(drawn, "sequence", how="anti", maintain_order="left")
    return pool.with_columns(known=pl.col("sequence").is_in(done["sequence"].implode())), last_round


def _usable(stored: StoredBlock, *, columns: Sequence[int]) -> pl.DataFrame:
    block = stored.load()
    rows = block.sequences.with_columns(favoured=favoured_in(block, columns))
    return rows.filter(pl.col("n_failed") < pl.col("n_images")).select("sequence", "favoured")


def audit_sheet(record: Record, n: int, seed: int) -> pl.DataFrame:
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
    among = record.summary.survey.sequences
    design = Design(
        n, among, seed, number, (1, 1), model.gap, audit=Audit(model.fingerprint, rates)
    )
    drawn = draw_audit(design, fresh, rates)
    design = msgspec.structs.replace(design, size=len(drawn))
    return sample_rows(
        drawn, record.tables["sequences"], record.tables["images"], Origin.AUDIT, design
    )
