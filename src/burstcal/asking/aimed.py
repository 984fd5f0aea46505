"""The next aimed sequences of a project, from the posterior after all answers so far."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from burstcal.answers.ledger import Ledger
from burstcal.answers.sample import has_both_outcomes
from burstcal.asking.again import may_ask_again
from burstcal.asking.aiming import RANDOM_SHARE, Aim, worth_of
from burstcal.asking.follow_up import Surroundings, follow_ups
from burstcal.asking.outlook import NEXT_ANSWERS, SurveyState, state_of
from burstcal.fitting.beliefs import stated_pairs
from burstcal.fitting.labellers import Weighed
from burstcal.fitting.training import Training, train, weighed_answers
from burstcal.models.calibrator import Calibrator
from burstcal.models.evidence import Evidence, evidence_of
from burstcal.models.neighbours.timeline import sites_of
from burstcal.models.recipe import Recipe
from burstcal.posterior.building import Known, class_spreads, has_one_site, posterior_of
from burstcal.posterior.gains import Gains
from burstcal.posterior.posterior import LoadedPosterior, Posterior
from burstcal.stats.arrays import Flags, Floats, sum_by
from burstcal.survey.block import Block, StoredBlock
from burstcal.survey.boxes import no_boxes
from burstcal.survey.classes import spelled_as
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers

# Fainter pairs are never asked about, so they need no row of their own.
_LISTED_FROM = 0.005
# Of the aimed answers, for as long as a surprise is worth following up; and what each further
# lead of one class counts of the last.
_FOLLOW_UP_SHARE, _FOLLOW_UP_AGAIN = 0.08, 0.8
_CLAIMS = pl.Schema({"sequence": str, "class": str, "probability": float})


@dataclass(frozen=True)
class Aimed:
    sequences: list[str]  # the best first; fewer than were asked for if no more are worth a look
    state: SurveyState | None  # None while the random answers are too few to fit a model
    weighed: Weighed | None = None
    claims: pl.DataFrame = field(default_factory=_CLAIMS.to_frame)  # of `sequences`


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
    """`block` holds the answered sequences. One is asked again where that is worth most."""
    wanted = np.isin(np.arange(len(ledger.names)), columns_of(aim, survey, ledger))
    sample = ledger.random_sample(block, survey.profile.n_usable)
    if sample is None or not has_both_outcomes(sample):
        return Aimed([], None)
    training = Training.of(survey, recipe, sample, ledger, block, ledger.queued)
    trained = train(survey, training, {}, workers)
    weighed = weighed_answers(survey, ledger, block, trained.calibrator, trained.left_out, workers)
    spreads = None if training.uses_neighbours else class_spreads(None, len(ledger.classes))
    known = Known(
        ledger, stated_pairs(ledger, weighed), spreads, has_one_site(survey), _LISTED_FROM
    )
    out = pl.Series(list(without), dtype=pl.String)
    of_block = partial(_share, calibrator=trained.calibrator, known=known, wanted=wanted, out=out)
    parts, leads = zip(*workers.map(of_block, survey.blocks, "Aiming"), strict=True)
    posterior = Posterior.joined(parts)
    rows, loaded = posterior.sequences.collect(), LoadedPosterior(posterior)
    gains, resolves = Gains(loaded, wanted), _resolves(rows, ledger, weighed, out)
    day = rows["start"].dt.epoch("d").cast(pl.Float64)
    occasion = (
        ((day - day.min()) // aim.occasion_days).to_numpy() if day.count() else day.to_numpy()
    )
    best = _best(gains, resolves, occasion, aim, max(n, NEXT_ANSWERS), rows["sequence"])
    soon = np.isin(gains.row, best[: round(NEXT_ANSWERS * (1 - RANDOM_SHARE))])
    led = _ranked(pl.concat(leads))
    in_order = [led.head(math.ceil(_FOLLOW_UP_SHARE * n)), rows["sequence"].gather(best), led]
    batch = pl.concat(in_order).unique(maintain_order=True).head(n)
    claims = _claims(loaded.pairs, rows["sequence"], batch, ledger)
    return Aimed(batch.to_list(), state_of(gains, resolves[gains.row] * soon), weighed, claims)


def columns_of(aim: Aim, survey: Survey, ledger: Ledger) -> list[int]:
    """Refuses a species that neither the classifier nor a label names."""
    spellings = (survey.catalogue.find(name) or name for name in aim.species)
    named = {ledger.names.index(spelled_as(name, ledger.names)) for name in spellings}
    return sorted(named or range(len(ledger.names)))


def _best(
    gains: Gains, resolves: Floats, occasion: Floats, aim: Aim, n: int, ids: pl.Series
) -> np.ndarray:
    """Rows. Where too few are worth a look beside the first ones, the others of a visit follow."""
    chosen, resolves = np.zeros(0, dtype=np.int64), resolves.copy()
    while len(chosen) < n:
        worth = sum_by(gains.row, worth_of(gains, resolves[gains.row], occasion, aim), len(ids))
        rows = np.flatnonzero(worth > 0)
        if not len(rows):
            break
        # Rounded, so that the order of a sum cannot decide.
        ranked = pl.DataFrame({"row": rows, "worth": -worth[rows], "id": ids.gather(rows)})
        rows = ranked.sort(pl.col("worth").round_sig_figs(6), "id")["row"].to_numpy()
        chosen, resolves[rows] = np.append(chosen, rows), 0
    return chosen[:n]


def _resolves(
    rows: pl.DataFrame, ledger: Ledger, weighed: Weighed | None, out: pl.Series
) -> Floats:
    """By sequence, the share of its variance that a look would remove; 0 if it may not be asked."""
    ids = rows["sequence"]
    share = (rows["open"] & ~ids.is_in(ledger.answers["sequence"].implode())).cast(float).to_numpy()
    if weighed is not None:
        again = weighed.resolves * may_ask_again(weighed.looks)
        of_answered = ids.replace_strict(weighed.looks.sequences, again, default=0.0).to_numpy()
        share = share * weighed.first_look + of_answered
    return np.asarray(share * ~ids.is_in(out.implode()).to_numpy())


def _share(
    stored: StoredBlock, *, calibrator: Calibrator, known: Known, wanted: Flags, out: pl.Series
) -> tuple[Posterior, pl.DataFrame]:
    """A block's posterior, and its leads: sequence, column, gain."""
    block = replace(stored.without_images(), boxes=no_boxes())
    evidence = evidence_of(block, len(known.ledger.classes), calibrator.floor)
    posterior = posterior_of(block, evidence, calibrator.pairs.predict(evidence), known)
    missed = posterior.pairs.filter(
        "named", pl.col("probability") >= 0.5, pl.col("score") <= calibrator.floor * (1 + 1e-6)
    ).collect()
    row, column = (missed[name].to_numpy().astype(np.int64) for name in ("row", "column"))
    sequences = _sequences(evidence, known.ledger, out)
    leads = follow_ups(sequences, row[wanted[column]], column[wanted[column]])
    return posterior, leads.select(
        block.sequences["sequence"].gather(leads["row"]), "column", "gain"
    )


def _sequences(evidence: Evidence, ledger: Ledger, out: pl.Series) -> Surroundings:
    rows, complete = evidence.sequences, ledger.answers.filter("complete")["sequence"]
    best = np.full(evidence.n_sequences, -1)
    leads = evidence.scored & (evidence.largest == evidence.best[evidence.sequence])
    best[evidence.sequence[leads]] = evidence.column[leads]
    readable, closed = (
        rows["n_failed"] < rows["n_images"],
        pl.concat([ledger.answers["sequence"], out]),
    )
    return Surroundings(
        site=sites_of(rows)[1],
        second=rows["start"].dt.epoch("s").cast(pl.Float64).to_numpy(),
        best=best,
        answered=(rows["sequence"].is_in(complete.implode()) | ~readable).to_numpy(),
        askable=(readable & ~rows["sequence"].is_in(closed.implode())).to_numpy(),
    )


def _ranked(leads: pl.DataFrame) -> pl.Series:
    worth = pl.col("gain") * _FOLLOW_UP_AGAIN ** pl.int_range(pl.len()).over("column")
    leads = leads.sort(-pl.col("gain"), "sequence").select("sequence", worth=worth)
    sums = leads.group_by("sequence").agg(pl.sum("worth").round_sig_figs(9))
    return sums.sort(-pl.col("worth"), "sequence")["sequence"]


def _claims(pairs: pl.DataFrame, ids: pl.Series, batch: pl.Series, ledger: Ledger) -> pl.DataFrame:
    asked = ids.is_in(batch.implode()).gather(pairs["row"])
    pairs = pairs.filter(asked)
    names = pl.Series(ledger.names).gather(pairs["column"])
    return pl.DataFrame([ids.gather(pairs["row"]), names, pairs["probability"]], _CLAIMS)
