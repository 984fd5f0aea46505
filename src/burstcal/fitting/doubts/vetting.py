"""The labels set against their survey: their weights, and every doubt about them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from burstcal.answers.coverage import is_census
from burstcal.answers.design import favoured_in
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin, Round
from burstcal.answers.weights import favoured_columns
from burstcal.decisions.promises import equal_chances
from burstcal.errors import Cure
from burstcal.fitting.doubts import label_faults
from burstcal.fitting.doubts.representativeness import passed_over, unlike_the_survey
from burstcal.fitting.doubts.traits import TRAITS, tallies_of, traits_of
from burstcal.fitting.doubts.unreviewed import unreviewed
from burstcal.fitting.growth import with_coverage
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.options import Reading
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.stats.arrays import uniform_keys
from burstcal.survey.block import Block, StoredBlock
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


def vetted(
    survey: Survey, ledger: Ledger, block: Block, reading: Reading, workers: Workers
) -> tuple[Ledger, list[Notice]]:
    """`block` holds the labelled sequences. The ledger learns what each round could have drawn."""
    ledger, unsampled = with_coverage(survey, ledger, block)
    describe = partial(_described, wanted=ledger.answers["sequence"], n_classes=len(survey.classes))
    parts = workers.map(describe, survey.blocks, "Comparing labels with the survey")
    tallies = {name: pl.concat(tally[name] for _, tally in parts) for name in TRAITS}
    rows = _with_answers(pl.concat(own for own, _ in parts), ledger, block, survey)
    notices = [*unsampled, *_of_the_labels(rows, tallies, ledger, survey, reading)]
    of_sample = list(_of_the_sample(rows, tallies, ledger, block, survey))
    # A fault with a name of its own also makes the sample look odd, which would say less.
    named = any(
        each.doubts and not each.classes
        for each in [*notices, *of_sample]
        if each.kind != "not-random"
    )
    return ledger, notices + [each for each in of_sample if each.kind != "not-random" or not named]


def _described(
    stored: StoredBlock, *, wanted: pl.Series, n_classes: int
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    traits = traits_of(stored.without_images(), n_classes)
    return traits.filter(pl.col("sequence").is_in(wanted.implode())), tallies_of(traits)


def _with_answers(
    traits: pl.DataFrame, ledger: Ledger, block: Block, survey: Survey
) -> pl.DataFrame:
    found = ledger.pairs.filter("present").group_by("sequence").agg(found="class")
    ids = block.sequences["sequence"]
    on_a_sheet = np.zeros(len(ids), dtype=bool)
    for each in ledger.rounds:
        on_a_sheet |= each.holds(ids) & (each.is_drawn_by_us or each.origin != Origin.SAMPLE)
    sought = ledger.provenance.filter(pl.col("origin").is_in([Origin.AIMED, Origin.CHOSEN]))
    roles = ids.to_frame().with_columns(
        weight=ledger.drawn_weights(block, survey.profile.n_usable),
        settled=ledger.settled(block),
        on_a_sheet=on_a_sheet,
        aimed=ids.is_in(sought["sequence"].implode()),
    )
    rows = traits.join(ledger.answers, "sequence").join(roles, "sequence")
    return rows.join(found, "sequence", how="left").with_columns(pl.col("found").fill_null([]))


def _by_name(rows: pl.DataFrame, survey: Survey) -> pl.DataFrame:
    return rows.with_columns(named=pl.Series(survey.classes).gather(rows["named"]))


def _of_the_labels(
    rows: pl.DataFrame,
    tallies: dict[str, pl.DataFrame],
    ledger: Ledger,
    survey: Survey,
    reading: Reading,
) -> Iterator[Notice]:
    rows, population = _by_name(rows, survey), survey.profile.n_usable
    vocabulary = Vocabulary(survey.catalogue, survey.classes, survey.class_map)
    yield from label_faults.unscored_names(rows, ledger.unscored, vocabulary)
    n_certain = int(tallies["certain"].filter("value")["size"].sum())
    yield from label_faults.corrected_scores(
        rows.filter(pl.col("weight") > 0), n_certain, population
    )
    own = rows.filter(~pl.col("on_a_sheet"))
    if not reading.all_reviewed:
        yield from unreviewed(own, len(own) > 0.9 * population, reading.unfilled_is_empty)


def _of_the_sample(
    rows: pl.DataFrame,
    tallies: dict[str, pl.DataFrame],
    ledger: Ledger,
    block: Block,
    survey: Survey,
) -> Iterator[Notice]:
    drawn, rounds = rows.filter(pl.col("weight") > 0), ledger.rounds_from(Origin.SAMPLE)
    if not len(drawn):
        return
    yield from label_faults.unsettled(_by_name(drawn, survey))
    # A project says itself which part its sample cannot stand for.
    if is_census(len(rows), survey.profile.n_usable) or ledger.unsampled:
        return
    yield from passed_over(rounds)
    yield from _left_to_other_sheets(rounds, ledger, block)
    keys = uniform_keys(drawn["sequence"], "compare")
    even = drawn.filter(equal_chances(drawn["weight"].to_numpy(), keys))
    from_sheets = all(each.is_drawn_by_us and each.frame is None for each in rounds)
    yield from unlike_the_survey(even, tallies, survey.classes, from_sheets)


def _left_to_other_sheets(
    rounds: Sequence[Round], ledger: Ledger, block: Block
) -> Iterator[Notice]:
    """A sheet leaves out what an audit or a queue has, and needs those answers."""
    ids = block.sequences["sequence"]
    for each in rounds:
        if (design := each.design) is None or not design.skipped:
            continue
        keys = design.keys(ids, favoured_in(block, favoured_columns(design, ledger.classes)))
        earlier = [r.holds(ids) for r in rounds if (r.number or 1) <= (each.number or 1)]
        there = ((keys <= keys[each.holds(ids)].max()) & ~np.any(earlier, axis=0)).sum()
        needed = design.skipped * len(each) / design.size
        if needed - there > 0.05 * len(each) + 3 * np.sqrt(needed * (1 - len(each) / design.size)):
            yield Notice(
                "answers-missing",
                f"The sheet of round {each.number} left out {design.skipped:,} of the bursts "
                "that it drew, because an audit or a review queue had them. Their answers are "
                "part of the sample. Fill in that audit or queue.",
                ALL_NUMBERS,
                cure=Cure("Then give it too", "labels"),
            )
