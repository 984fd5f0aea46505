"""The next aimed sequences of a project, from the model as refitted on all answers so far."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import has_both_outcomes
from burstcal.asking.aiming import Aim, Sizes, batch_of
from burstcal.asking.outlook import Outlook, Request, outlook_of
from burstcal.fitting.training import Training, train
from burstcal.models.recipe import Recipe
from burstcal.stats.arrays import Flags, sum_by
from burstcal.survey.block import Block
from burstcal.survey.classes import spelled_as
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

# An entry of a site's list is unsettled while both sides have at least this chance.
_UNSETTLED_FROM = 0.1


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
    found = ledger.numbered_pairs.filter("present")["column"].to_numpy()
    seen = np.isin(np.arange(len(ledger.names)), found)
    wanted = np.isin(np.arange(len(ledger.names)), columns)
    closed = pl.concat([ledger.answers["sequence"], pl.Series(list(without), dtype=pl.String)])
    request = Request(calibrator, ledger, aim, wanted, seen, first_day, closed, n)
    parts = workers.map(partial(outlook_of, request=request), survey.blocks, "Aiming")
    sizes = Sizes(
        np.sum([part.sizes.records for part in parts], axis=0),
        sum(part.sizes.entries for part in parts),
        sum(part.sizes.detections for part in parts),
    )
    prospects = {each: pl.concat(part.prospects[each] for part in parts) for each in aim.weights}
    batch = batch_of(prospects, pl.concat(part.follow_ups for part in parts), sizes, aim, n)
    return Aimed(batch.to_list(), _state(parts, seen & wanted))


def columns_of(aim: Aim, survey: Survey, ledger: Ledger) -> list[int]:
    """Refuses a species that neither the classifier nor a label names."""
    spellings = (survey.catalogue.find(name) or name for name in aim.species)
    named = {ledger.names.index(spelled_as(name, ledger.names)) for name in spellings}
    return sorted(named or range(len(ledger.names)))


def _state(parts: list[Outlook], seen: Flags) -> SurveyState:
    column = np.concatenate([part.cells.column for part in parts])
    confirmed = np.concatenate([part.cells.confirmed for part in parts])
    absent = np.concatenate([part.cells.absent for part in parts])
    nowhere = np.exp(sum_by(column, np.log(absent.clip(1e-12)), len(seen)))
    doubt = np.minimum(absent, 1 - absent)[~confirmed]
    return SurveyState(
        species_confirmed=int(seen.sum()),
        species_unsettled=int((~seen & (nowhere < 1 - _UNSETTLED_FROM)).sum()),
        entries_confirmed=int(confirmed.sum()),
        entries_unsettled=int((doubt >= _UNSETTLED_FROM).sum()),
        entries_wrong=float(doubt.sum()),
        records_wrong=sum(part.records_wrong for part in parts),
    )
