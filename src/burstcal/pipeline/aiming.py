"""The next aimed sequences of a project, from the model as refitted on all answers so far."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np
import polars as pl

from burstcal.labels.ledger import Ledger
from burstcal.labels.sample import has_both_outcomes
from burstcal.models.calibrator import Calibrator
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.neighbours.model import WithNeighbours
from burstcal.models.predictions import Predictions
from burstcal.models.recipe import Recipe
from burstcal.pipeline.loading import Survey
from burstcal.pipeline.storage import StoredBlock
from burstcal.pipeline.training import Training, train
from burstcal.pipeline.workers import Workers
from burstcal.sampling.aiming import SHARES, Aim, Purpose, batch_of
from burstcal.sampling.follow_up import follow_ups
from burstcal.sampling.gains import gains, site_lists
from burstcal.stats.arrays import Floats, expit, logit, sum_by
from burstcal.survey.block import Block
from burstcal.survey.classes import spelled_as

_LEAST_PROBABILITY = 0.01
# Of the shift of a site and class, for a model that fits none.
_SHIFT_VARIANCE = 1.0
# An entry of a site's list is unsettled while its chance lies between these.
_UNSETTLED = (0.1, 0.9)


class SurveyState(msgspec.Struct, frozen=True):
    """Where a survey stands under one model, for the classes that are aimed at."""

    species_confirmed: int  # a person saw it
    species_unsettled: int  # nobody did, and it may well be there
    entries_confirmed: int  # of the sites' species lists
    entries_unsettled: int
    entries_wrong: float  # expected, if the likelier side of each is taken
    records_wrong: float  # the same for the pairs that are listed


@dataclass(frozen=True)
class Aimed:
    sequences: list[str]  # the best first; fewer than were asked for if no more are worth a look
    state: SurveyState | None  # None while the random answers are too few to fit a model


@dataclass(frozen=True)
class _Request:
    calibrator: Calibrator
    ledger: Ledger
    aim: Aim
    columns: list[int]  # in `ledger.names`, of the classes that are aimed at
    first_day: int  # of the occasions, counted from 1970
    without: pl.Series
    n: int


@dataclass(frozen=True)
class _Outlook:
    """One block's share."""

    prospects: pl.DataFrame  # sequence, column, gain, purpose
    expected: Floats  # by class, of the pairs with no answer
    cells: pl.DataFrame  # column, present: the unconfirmed entries of the site lists
    entries_confirmed: int
    records_wrong: float


def next_batch(
    survey: Survey,
    ledger: Ledger,
    block: Block,
    recipe: Recipe,
    aim: Aim,
    n: int,
    without: Collection[str] | pl.Series,
    workers: Workers,
) -> Aimed:
    """`block` holds the labelled sequences. None of them, and none of `without`, is asked."""
    columns = columns_of(aim, survey, ledger)
    sample = ledger.random_sample(block, survey.profile.n_usable)
    if sample is None or not has_both_outcomes(sample):
        return Aimed([], None)
    training = Training.of(survey, recipe, sample, ledger, block, ledger.queued)
    calibrator = train(survey, training, {}, workers).calibrator
    first_day = survey.sequences.select(pl.min("start").dt.epoch("d")).collect().item() or 0
    out = pl.Series(list(without), dtype=pl.String)
    request = _Request(calibrator, ledger, aim, columns, first_day, out, n)
    parts = workers.map(partial(_outlook, request=request), survey.blocks, "Aiming")
    found = ledger.numbered_pairs.filter("present")["column"].to_numpy()
    confirmed = np.bincount(found, minlength=len(ledger.names))
    totals = confirmed + np.pad(sum(part.expected for part in parts), (0, len(ledger.unscored)))
    prospects = pl.concat(part.prospects for part in parts)
    prospects = prospects.with_columns(total=totals[prospects["column"].to_numpy()])
    seen = [column for column in columns if confirmed[column]]
    return Aimed(batch_of(prospects, aim, n)["sequence"].to_list(), _state(parts, seen))


def columns_of(aim: Aim, survey: Survey, ledger: Ledger) -> list[int]:
    """Refuses a species that neither the classifier nor a label names."""
    spellings = (survey.catalogue.find(name) or name for name in aim.species)
    named = {ledger.names.index(spelled_as(name, ledger.names)) for name in spellings}
    return sorted(named or range(len(ledger.names)))


def _state(parts: list[_Outlook], seen: list[int]) -> SurveyState:
    cells, present = pl.concat(part.cells for part in parts), pl.col("present")
    unseen = cells.filter(~pl.col("column").is_in(seen))
    anywhere = unseen.group_by("column").agg(1 - (1 - present).product().alias("present"))
    return SurveyState(
        species_confirmed=len(seen),
        species_unsettled=int((anywhere.to_series(1) > _UNSETTLED[0]).sum()),
        entries_confirmed=sum(part.entries_confirmed for part in parts),
        entries_unsettled=len(cells.filter(present.is_between(*_UNSETTLED))),
        entries_wrong=_wrong(cells["present"]),
        records_wrong=sum(part.records_wrong for part in parts),
    )


def _wrong(chances: pl.Series) -> float:
    return float(np.minimum(chances.to_numpy(), 1 - chances.to_numpy()).sum())


def _outlook(stored: StoredBlock, *, request: _Request) -> _Outlook:
    ledger, calibrator = request.ledger, request.calibrator
    evidence = evidence_of(stored.load(), len(ledger.classes), calibrator.floor)
    logits, rows = calibrator.pairs.predict(evidence), _rows(evidence, request)
    found = ledger.numbered_pairs.filter("present").join(rows, "sequence").sort("row", "column")
    pairs = _unanswered(logits, rows, request).join(
        found, ["row", "column"], how="anti", maintain_order="left"
    )
    expected = sum_by(
        pairs["column"].to_numpy(), pairs["probability"].to_numpy(), evidence.n_classes
    )
    pairs, found = (each.filter(pl.col("column").is_in(request.columns)) for each in (pairs, found))
    parts = []
    for purpose in SHARES[request.aim.table]:
        if purpose == Purpose.FOLLOW_UP:
            worth = follow_ups(rows, _missed(found, evidence))
        else:
            worth = gains(pairs, found, purpose)
        # No class can take more than the whole batch.
        worth = worth.sort("gain", descending=True, maintain_order=True)
        worth = worth.filter(pl.int_range(pl.len()).over("column") < request.n)
        sequence = rows["sequence"].gather(worth["row"])
        parts.append(worth.select(sequence, "column", "gain", purpose=pl.lit(purpose.value)))
    return _Outlook(
        prospects=pl.concat(parts),
        expected=expected,
        cells=site_lists(pairs, found).select("column", "present"),
        entries_confirmed=found.n_unique(["site", "column"]),
        records_wrong=_wrong(pairs["probability"]),
    )


def _rows(evidence: Evidence, request: _Request) -> pl.DataFrame:
    """The block's sequences. One is `answered` where a label settles it, and `open` to be asked."""
    answers, sequence, start = request.ledger.answers, pl.col("sequence"), pl.col("start")
    best = np.full(evidence.n_sequences, -1)
    leads = evidence.scored & (evidence.largest == evidence.best[evidence.sequence])
    best[evidence.sequence[leads]] = evidence.column[leads]
    readable = pl.col("n_failed") < pl.col("n_images")
    return evidence.sequences.select(
        "sequence",
        row=pl.int_range(pl.len()),
        name=pl.col("site").fill_null(""),
        site=pl.col("site").fill_null("").rank("dense") - 1,
        second=start.dt.epoch("s").cast(pl.Float64).fill_null(np.nan),
        occasion=(start.dt.epoch("d") - request.first_day) // request.aim.occasion_days,
        best=best,
        readable=readable,
        answered=sequence.is_in(answers.filter("complete")["sequence"].implode()),
        open=readable
        & ~sequence.is_in(pl.concat([answers["sequence"], request.without]).implode()),
    )


def _unanswered(logits: Predictions, rows: pl.DataFrame, request: _Request) -> pl.DataFrame:
    """The pairs that `gains` takes."""
    row, column = logits.unlisted_from(float(logit(_LEAST_PROBABILITY)))
    probability = expit(np.append(logits.logits, logits.unlisted[logits.level[row], column]))
    row, column = np.append(logits.sequence, row), np.append(logits.column, column)
    wanted = (rows["readable"] & ~rows["answered"]).to_numpy()[row]
    wanted &= probability >= _LEAST_PROBABILITY
    row, column, n_classes = row[wanted], column[wanted], logits.unlisted.shape[1]
    sites = rows["name"].unique().sort().to_list()
    variances = np.full((len(sites), n_classes), _SHIFT_VARIANCE)
    if isinstance(model := request.calibrator.pairs, WithNeighbours):
        variances = model.second.shifts.tables(sites, n_classes)[1]
    seen = request.ledger.numbered_pairs.filter("present")["column"].to_numpy()
    pairs: pl.DataFrame = rows.select("row", "site", "occasion", "open")[row]
    return pairs.with_columns(
        column=column,
        probability=probability[wanted],
        variance=variances[rows["site"].to_numpy()[row], column],
        seen=np.isin(column, seen),
    )


def _missed(found: pl.DataFrame, evidence: Evidence) -> pl.DataFrame:
    scored = pl.DataFrame({"row": evidence.sequence, "column": evidence.column})
    return found.join(
        scored.filter(evidence.scored), ["row", "column"], how="anti", maintain_order="left"
    )
