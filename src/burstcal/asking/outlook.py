"""One block's share of aiming: the sequences that are worth a look, and the size of its tables."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.asking.aiming import Aim, Purpose, Sizes
from burstcal.asking.follow_up import Sequences, follow_ups
from burstcal.models.calibrator import Calibrator
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.neighbours.model import WithNeighbours
from burstcal.models.neighbours.timeline import sites_of
from burstcal.models.predictions import Predictions
from burstcal.posterior.gains import Groups, Pairs
from burstcal.stats.arrays import Flags, Floats, Integers, expit, logit, sum_by
from burstcal.survey.block import StoredBlock

_LEAST_LOGIT = float(logit(0.02))
# Of the shift of a site and class, for a model that fits none.
_SHIFT_VARIANCE = 1.0


@dataclass(frozen=True)
class Request:
    calibrator: Calibrator
    ledger: Ledger
    aim: Aim
    wanted: Flags  # by class of `ledger.names`: whether it is aimed at
    seen: Flags  # and whether a person has seen it
    first_day: int  # of the occasions, counted from 1970
    closed: pl.Series  # the sequences that may not be asked
    n: int


@dataclass(frozen=True)
class Outlook:
    prospects: dict[Purpose, pl.DataFrame]  # sequence, column, gain
    follow_ups: pl.DataFrame  # the same
    sizes: Sizes
    cells: Groups
    records_wrong: float


def outlook_of(stored: StoredBlock, *, request: Request) -> Outlook:
    calibrator, n_names = request.calibrator, len(request.wanted)
    evidence = evidence_of(stored.without_images(), len(request.ledger.classes), calibrator.floor)
    sites, site = sites_of(evidence.sequences)
    sequences = _sequences(evidence, site, request)
    pairs = _pairs(evidence, sequences, _variances(calibrator, sites, n_names), request)
    best = partial(_best, ids=evidence.sequences["sequence"], n=request.n)
    prospects = {each: best(pairs.gains(each, request.seen)) for each in request.aim.weights}
    leads = best(follow_ups(sequences, *_missed(pairs, evidence)))
    records = sum_by(pairs.column, pairs.probability, n_names)
    sizes = Sizes(records, int(pairs.cells.likely.sum()), int(pairs.occasions.likely.sum()))
    wrong = np.minimum(pairs.probability, 1 - pairs.probability).sum()
    return Outlook(prospects, leads, sizes, pairs.cells, float(wrong))


def _best(gains: pl.DataFrame, ids: pl.Series, n: int) -> pl.DataFrame:
    """No class can take more than the batch. Twice that allows for gains that add up."""
    gains = gains.filter(pl.col("gain").rank("ordinal", descending=True).over("column") <= 2 * n)
    return gains.select(ids.gather(gains["row"]), "column", "gain")


def _sequences(evidence: Evidence, site: Integers, request: Request) -> Sequences:
    rows, complete = evidence.sequences, request.ledger.answers.filter("complete")["sequence"]
    best = np.full(evidence.n_sequences, -1)
    leads = evidence.scored & (evidence.largest == evidence.best[evidence.sequence])
    best[evidence.sequence[leads]] = evidence.column[leads]
    readable = rows["n_failed"] < rows["n_images"]
    return Sequences(
        site=site,
        second=rows["start"].dt.epoch("s").cast(pl.Float64).to_numpy(),
        best=best,
        answered=(rows["sequence"].is_in(complete.implode()) | ~readable).to_numpy(),
        askable=(readable & ~rows["sequence"].is_in(request.closed.implode())).to_numpy(),
    )


def _variances(calibrator: Calibrator, sites: pl.Series, n_names: int) -> Floats:
    if isinstance(calibrator.pairs, WithNeighbours):
        return calibrator.pairs.second.shifts.tables(sites.to_list(), n_names)[1]
    return np.full((len(sites), n_names), _SHIFT_VARIANCE)


def _pairs(evidence: Evidence, sequences: Sequences, variances: Floats, request: Request) -> Pairs:
    rows = evidence.sequences.select("sequence", row=pl.int_range(pl.len()))
    found = (
        request.ledger.numbered_pairs.filter("present").join(rows, "sequence").sort("row", "column")
    )
    n_names, logits = len(request.wanted), request.calibrator.pairs.predict(evidence)
    row, column, probability = _not_hopeless(logits, ~sequences.answered)
    # A partly labelled sequence has both kinds.
    new = ~np.isin(row * n_names + column, found["row"] * n_names + found["column"])
    row, column = np.append(row[new], found["row"]), np.append(column[new], found["column"])
    probability = np.append(probability[new], np.ones(len(found)))
    is_found, kept = np.arange(len(row)) >= new.sum(), request.wanted[column]
    row, column, site = row[kept], column[kept], sequences.site[row[kept]]
    days = sequences.second[row] // 86_400 - request.first_day
    occasion = np.nan_to_num(days // request.aim.occasion_days + 1).astype(np.int64)
    cell = np.unique(site * n_names + column, return_inverse=True)[1]
    return Pairs(
        row=row,
        column=column,
        found=is_found[kept],
        probability=probability[kept],
        variance=variances[site, column],
        askable=sequences.askable[row],
        cell=cell,
        occasion=np.unique(cell * (occasion.max(initial=0) + 1) + occasion, return_inverse=True)[1],
        timed=occasion > 0,
    )


def _not_hopeless(logits: Predictions, rows: Flags) -> tuple[Integers, Integers, Floats]:
    row, column = logits.unlisted_from(_LEAST_LOGIT)
    values = np.append(logits.logits, logits.unlisted[logits.level[row], column])
    row, column = np.append(logits.sequence, row), np.append(logits.column, column)
    kept = rows[row] & (values >= _LEAST_LOGIT)
    return row[kept], column[kept], expit(values[kept])


def _missed(pairs: Pairs, evidence: Evidence) -> tuple[Integers, Integers]:
    """The sequences and classes that a person found without a score."""
    row, column, size = pairs.row[pairs.found], pairs.column[pairs.found], evidence.n_sequences
    there = evidence.scored & np.isin(evidence.sequence, row, kind="table")
    scored = evidence.column[there] * size + evidence.sequence[there]
    missed = ~np.isin(column * size + row, scored)
    return row[missed], column[missed]
