"""From a project's answers to the labels that the pipeline takes."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import msgspec
import polars as pl

from burstcal.answers.coverage import NEGLIGIBLE
from burstcal.answers.label_file import LabelFile, label_rows
from burstcal.answers.ledger import Ledger
from burstcal.answers.rounds import Origin
from burstcal.errors import InputError, counted, listed
from burstcal.fitting.doubts.representativeness import MOST_PASSED_OVER
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.freezing import Frozen, with_later_answers_marked
from burstcal.notices import ALL_NUMBERS, Notice
from burstcal.project.answering import Wording
from burstcal.project.standing import Standing
from burstcal.reading.matching.gathering import labelled_block, ledger_of
from burstcal.reading.matching.ledgers import FLAGS
from burstcal.reading.matching.locating import locate
from burstcal.results.calibrating import Labelled
from burstcal.results.summary import LEDGER_ROLE
from burstcal.survey.inputs import Input
from burstcal.survey.names import EMPTY, UNNAMED, name_key
from burstcal.workers.pool import Workers

_ORIGIN = pl.col("origin")


def labelled_of(standing: Standing, workers: Workers) -> Labelled:
    """For a run: vetted, and with every doubt."""
    project, files = standing.project, label_files(standing)
    if not files:
        raise InputError(
            f"{project.folder} has no answers yet. Give some with `burstcal review`, or on a sheet "
            "from `burstcal sample`, and add that with `burstcal add`."
        )
    ledger, of_files = ledger_from(standing, files)
    block = labelled_block(project.survey, ledger, False, workers)
    # Labels from outside were checked for this when they were added.
    reading = replace(project.reading, all_reviewed=True)
    ledger, of_labels = vetted(project.survey, ledger, block, reading, workers)
    notices = [*project.notices, *of_files, *of_labels, *notices_of(standing)]
    if ledger.rounds_from(Origin.AUDIT):
        marked = with_later_answers_marked(ledger, files)
        frozen = Frozen(project.survey, marked, block, project.settings.plan.recipe, workers)
        if frozen.training(marked) is None:
            ledger, notices = _audits_as_aimed(ledger), [*notices, _EARLIER_AUDIT]
    return Labelled(ledger, block, notices, files, [input_of(standing)])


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


def ledger_from(standing: Standing, files: list[LabelFile]) -> tuple[Ledger, list[Notice]]:
    survey = standing.project.survey
    if not files:
        return Ledger.blank(survey.classes), []
    ledger, notices = ledger_of(survey, files, same_gap=False)
    rounds = tuple(replace(each, vouched=True) for each in ledger.rounds)
    return replace(ledger, rounds=rounds, unsampled=standing.sample.unsampled), notices


def as_used(standing: Standing) -> pl.DataFrame:
    """The answers that stand, each with the origin, weight and batch that it counts with."""
    drawn = standing.sample.rows.select(now="sequence", stands_for="weight")
    asked = standing.books.asked.group_by("number").agg(batch=pl.min("step"))
    rows = standing.answers.join(drawn, "now", how="left", maintain_order="left")
    is_drawn, is_audit = pl.col("stands_for").is_not_null(), Origin.AUDIT.value == _ORIGIN
    return rows.join(asked, "number", how="left", maintain_order="left").with_columns(
        pl.when(is_audit & ~is_drawn).then(pl.col("round", "design", "order")),
        origin=pl.when(is_drawn)
        .then(pl.lit(Origin.SAMPLE.value))
        .otherwise(_ORIGIN.replace(Origin.SAMPLE.value, Origin.AIMED.value)),
        weight=pl.coalesce("stands_for", pl.when(is_audit).then("weight")),
        batch=pl.coalesce("batch", "first_step"),
    )


def label_files(standing: Standing) -> list[LabelFile]:
    answers = as_used(standing)
    rows = _rows(answers.filter(pl.col("now").is_not_null()))
    rows = pl.concat([rows, _carried_over(standing, answers)], how="diagonal_relaxed")
    wording = Wording.merged(standing.books.of_kind("answers")["facts"])
    # What 0 and 1 mean depends on the other words of their file.
    has_flags = pl.col("class").str.to_lowercase().is_in([*FLAGS, UNNAMED]).any().over("step")
    rows = rows.with_columns(file=pl.when(has_flags).then("step").otherwise(0))
    name = str(standing.project.ledger.path)
    return [
        LabelFile(name, "project", label_rows(part), wording.synonyms, wording.lineages)
        for part in (rows.partition_by("file") if len(rows) else ())
    ]


def _rows(answers: pl.DataFrame) -> pl.DataFrame:
    facts = ("step", "origin", "weight", "round", "design", "order", "batch")
    rows = answers.select(*facts, "classes", "details", row="id", sequence="now")
    whole = (
        rows.drop("details").explode("classes", empty_as_null=False).rename({"classes": "class"})
    )
    details = rows.drop("classes").explode("details", empty_as_null=False).unnest("details")
    details = details.with_columns(event=pl.when("event").then(pl.col("row").cast(pl.String)))
    return pl.concat([whole.with_columns(present=True), details], how="diagonal_relaxed")


def _carried_over(standing: Standing, answers: pl.DataFrame) -> pl.DataFrame:
    """What regrouped answers still say: that their images are empty, or hold a class together."""
    survey, gone = standing.project.survey, answers.filter(pl.col("now").is_null())
    rows = gone.select("step", "classes", image="images", row="id").explode(
        "image", empty_as_null=False
    )
    rows = rows.filter(pl.col("row") == pl.col("row").max().over("image"))
    rows = rows.explode("classes", empty_as_null=False).rename({"classes": "class"})
    is_empty = pl.col("class").is_in([w for w in rows["class"].unique() if name_key(w) == EMPTY])
    rows = rows.with_columns(
        event=pl.when(~is_empty).then(pl.col("row").cast(pl.String)),
        origin=pl.lit(Origin.CHOSEN.value),
    )
    # It is no fault if none of them has a place in the survey now.
    with suppress(InputError):
        if len(rows):
            found = locate(LabelFile("", "", label_rows(rows)), survey.sequences, survey.images)[0]
            found = found.filter(~pl.col("sequence").is_in(answers["now"].drop_nulls().implode()))
            return label_rows(found).join(gone.select("step", row="id"), "row")
    return rows.clear()


def notices_of(standing: Standing) -> Iterator[Notice]:
    sample, population = standing.sample, standing.project.survey.profile.n_usable
    if len(gone := standing.answers.filter(pl.col("now").is_null())):
        yield Notice(
            "regrouped-answers",
            f"{counted(len(gone), 'answer')} no longer fit one sequence, such as that of "
            f"{gone['sequence'][0]!r}. They are kept, and count in full again if their sequences "
            "come back. `burstcal export --to answers` lists them as `regrouped`.",
        )
    if sample.unsampled:
        yield Notice(
            "unsampled-part",
            f"{sample.unsampled:,} of these {population:,} sequences are new or regrouped, and too "
            "few random answers stand for them yet. The intervals of the totals allow for "
            "anything there. Label the next batch, which asks for them first.",
            ("probabilities", "promises") if sample.unsampled > NEGLIGIBLE * population else (),
        )
    if (count := len(standing.passed_over) + sample.overlooked) > max(
        2, MOST_PASSED_OVER * len(sample.rows)
    ):
        batches = standing.passed_over["name"].replace("", "the page").unique().sort().to_list()
        yield Notice(
            "rows-passed-over",
            f"{counted(count, 'sequence')} that the random order called for were passed over, so "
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
