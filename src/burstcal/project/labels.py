"""From a project's books to the ledger as a value."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE
from burstcal.answers.labelled import Labelled
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin
from burstcal.errors import Cure, InputError, counted, listed
from burstcal.fitting.auditing import latest_audit
from burstcal.fitting.doubts.representativeness import MOST_PASSED_OVER
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.freezing import Frozen, with_later_answers_marked
from burstcal.fitting.labelled_block import labelled_block
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.project.carrying import located
from burstcal.project.standing import Standing
from burstcal.project.wording import merged_wording
from burstcal.reading.matching.gathering import in_present_names, vocabulary_of
from burstcal.reading.matching.ledgers import FLAGS, in_our_names, ledger_of_rows
from burstcal.results.summary import LEDGER_ROLE
from burstcal.stored.logged_looks import PROVENANCE, as_label_rows
from burstcal.survey.inputs import Input
from burstcal.survey.names import UNNAMED
from burstcal.workers.pool import Workers

_ORIGIN = pl.col("origin")
_NAME = "The project's answers"


def labelled_of(standing: Standing, workers: Workers) -> Labelled:
    """For a run: vetted, and with every doubt."""
    project = standing.project
    ledger, of_answers = ledger_in(standing)
    if not len(ledger.answers):
        raise _no_answers(standing)
    block = labelled_block(project.survey, ledger, False, workers)
    # Labels from outside were checked for this when they were added.
    reading = replace(project.reading, all_reviewed=True)
    ledger, of_labels = vetted(project.survey, ledger, block, reading, workers)
    notices = [*project.notices, *of_answers, *of_labels, *notices_of(standing)]
    if ledger.rounds_from(Origin.AUDIT):
        marked = with_later_answers_marked(ledger, _before_the_audit(standing, ledger))
        frozen = Frozen(project.survey, marked, block, project.settings.plan.recipe, workers)
        if frozen.training(marked) is None:
            ledger, notices = _audits_as_aimed(ledger), [*notices, _EARLIER_AUDIT]
        else:
            ledger = marked
    return Labelled(ledger, block, notices, _NAME, [input_of(standing)])


def _no_answers(standing: Standing) -> InputError:
    folder = standing.project.folder
    if not len(standing.answers):
        cure = Cure("Give some, on the page or on a sheet", command="review")
        return InputError(f"{folder} has no answers yet.", cure, "too-few-answers")
    return InputError(
        f"{folder} has {counted(len(standing.answers), 'answer')}, but none is about the images "
        "that its scores now have. Was a file of scores written over by that of other cards?",
        Cure("Put the earlier scores back, or add them again", "scores", command="add"),
        "answers-astray",
    )


def _before_the_audit(standing: Standing, ledger: Ledger) -> pl.Series | None:
    """The sequences that had an answer when the latest audit was drawn, if the project drew it."""
    if (audit := latest_audit(ledger)) is None or audit[2].taught is not None:
        return None
    asked = standing.asked.filter(pl.col("now").is_in(audit[0].rows["sequence"].implode()))
    step = asked.filter(kind="audit")["step"].max()
    return None if step is None else standing.answers.filter(pl.col("first_step") < step)["now"]


def input_of(standing: Standing) -> Input:
    """Its checksum is of all that a result depends on, so that a stale one is known."""
    project, answers = standing.project, standing.books.answers
    facts = [project.cache.name, project.settings.plan.settings, project.settings.own.simulated]
    facts += [
        project.survey.inputs,
        answers.select("id", "step", "number").rows(),
        standing.sample.rows.rows(),
    ]
    digest = hashlib.sha256(msgspec.json.encode(facts)).hexdigest()
    return Input(LEDGER_ROLE, str(project.ledger.path.resolve()), "project", digest)


def ledger_in(standing: Standing) -> tuple[Ledger, list[Notice]]:
    survey, looks = standing.project.survey, as_used(standing)
    here = looks.drop_nulls("now").with_columns(sequence="now")
    rows = as_label_rows(here.drop("n_images"))
    whole = rows.filter(pl.col("image").is_null()).with_columns(framed=False)
    parts = [whole, located(rows.drop_nulls("image"), survey), _carried(standing)]
    rows = pl.concat(parts, how="diagonal_relaxed").join(looks.select("step", row="id"), "row")
    if not len(rows):
        return Ledger.blank(survey.classes), []
    wording = merged_wording(standing.books.of_kind("answers")["facts"], survey)
    vocabulary = vocabulary_of(survey)
    vocabulary.learn([wording])
    # What 0 and 1 mean depends on the other words of their file.
    has_flags = pl.col("class").str.to_lowercase().is_in([*FLAGS, UNNAMED]).any().over("step")
    rows = rows.with_columns(file=pl.when(has_flags).then("step").otherwise(0), name=pl.lit(_NAME))
    rows = pl.concat(in_our_names(p, _NAME, wording, vocabulary) for p in rows.partition_by("file"))
    ledger, notices = ledger_of_rows(rows, rows, survey.sequences, vocabulary, wording.lineages)
    rounds = tuple(replace(each, vouched=True) for each in ledger.rounds)
    ledger = replace(ledger, rounds=rounds, unsampled=standing.sample.unsampled)
    return in_present_names(ledger, survey), notices


def as_used(standing: Standing) -> pl.DataFrame:
    """The looks that stand, each with its batch, and the origin and weight of its sequence."""
    drawn = standing.sample.rows.select(now="sequence", stands_for="weight")
    asked = standing.books.asked.group_by("number").agg(batch=pl.min("step"))
    rows = standing.looks.drop(PROVENANCE).join(
        standing.answers.select("number", *PROVENANCE), "number", maintain_order="left"
    )
    rows = rows.join(drawn, "now", how="left", maintain_order="left")
    is_drawn, is_audit = pl.col("stands_for").is_not_null(), Origin.AUDIT.value == _ORIGIN
    of_first = pl.when(pl.col("number").is_first_distinct()).then("batch")
    return rows.join(asked, "number", how="left", maintain_order="left").with_columns(
        pl.when(is_audit & ~is_drawn).then(pl.col("round", "design", "order")),
        origin=pl.when(is_drawn)
        .then(pl.lit(Origin.SAMPLE.value))
        .otherwise(_ORIGIN.replace(Origin.SAMPLE.value, Origin.AIMED.value)),
        weight=pl.coalesce("stands_for", pl.when(is_audit).then("weight")),
        batch=pl.coalesce(of_first, "first_step"),
        look="first",
    )


def _carried(standing: Standing) -> pl.DataFrame:
    """The random order counts those that it reaches, as it does any other blind answer."""
    rows = standing.carried.drop("weight").join(standing.sample.rows, "sequence", "left")
    is_drawn = pl.col("weight").is_not_null()
    return rows.with_columns(
        origin=pl.when(is_drawn).then(pl.lit(Origin.SAMPLE.value)).otherwise(_ORIGIN)
    )


def notices_of(standing: Standing) -> Iterator[Notice]:
    sample, population = standing.sample, standing.project.survey.profile.n_usable
    if len(gone := standing.answers.filter(pl.col("now").is_null())):
        yield Notice(
            "regrouped-answers",
            f"{counted(len(gone), 'answer')} no longer fit one burst, such as that of "
            f"{gone['sequence'][0]!r}. They are kept, and count in full again if their bursts "
            "come back.",
            cure=Cure("List them, as `regrouped`", "to", ("answers",), "export"),
        )
    if sample.unsampled:
        yield Notice(
            "unsampled-part",
            f"{sample.unsampled:,} of these {population:,} bursts are new or regrouped, and too "
            "few random answers stand for them yet. The intervals of the totals allow for "
            "anything there.",
            ("probabilities", "promises") if sample.unsampled > NEGLIGIBLE * population else (),
            cure=Cure("Label the next batch, which asks for them first", command="review"),
        )
    if (count := len(standing.passed_over) + sample.overlooked) > max(
        2, MOST_PASSED_OVER * len(sample.rows)
    ):
        batches = standing.passed_over["name"].replace("", "the page").unique().sort().to_list()
        yield Notice(
            "rows-passed-over",
            f"{counted(count, 'burst')} that the random order called for were passed over, so "
            f"the rest is no random sample. Answer them ({listed(batches) or 'the next batch'}): "
            "`empty` where there is nothing, and `cannot tell` where you cannot. A blank is no "
            "answer.",
            ALL_NUMBERS,
        )


def _audits_as_aimed(ledger: Ledger) -> Ledger:
    rounds = (
        replace(each, origin=Origin.AIMED, design=None) if each.origin == Origin.AUDIT else each
        for each in ledger.rounds
    )
    return replace(ledger, rounds=tuple(rounds))


_EARLIER_AUDIT = Notice(
    "earlier-audit",
    "The audit was of an earlier model. Later answers, scores or options have changed it, so the "
    "audit's answers now train it, and its precision is cross-validated. For an exact one, draw a "
    "new audit, and report how many you made.",
    harmless=True,
)
