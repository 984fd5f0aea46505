"""From label files to the ledger, and to the scores of the labelled sequences."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from burstcal.answers.design import design_from
from burstcal.answers.label_file import LabelFile
from burstcal.answers.ledger import FEWEST_LABELS, Ledger
from burstcal.answers.rounds import Round
from burstcal.answers.sample import Sample, require_both_outcomes
from burstcal.errors import InputError, counted
from burstcal.models.context import with_context
from burstcal.notices import Notice
from burstcal.options import Reading, TableSource
from burstcal.reading.labels import read_labels
from burstcal.reading.labels.plain import array_as_labels
from burstcal.reading.loading import is_table
from burstcal.reading.matching.ledgers import match_labels
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.reading.score_files import input_of, open_source
from burstcal.survey.block import Block, StoredBlock
from burstcal.survey.inputs import Input
from burstcal.survey.survey import Survey
from burstcal.tabular.source import expand
from burstcal.workers.pool import Workers


def read_label_files(labels: TableSource, reading: Reading) -> tuple[list[LabelFile], list[Input]]:
    files, inputs = [], []
    for given in expand(labels):
        table = given if is_table(given) else array_as_labels(given)
        source = open_source(table, reading, "the labels table")
        files.append(read_labels(source, reading))
        inputs.append(input_of(source, "labels", files[-1].format, source.checksum()))
    if not files:
        raise InputError("No labels were given. `burstcal sample` writes a sheet to fill in.")
    return files, inputs


def ledger_of(
    survey: Survey, files: Sequence[LabelFile], *, same_gap: bool = True
) -> tuple[Ledger, list[Notice]]:
    """A project needs no `same_gap`, as it knows which sequences another gap has changed."""
    if same_gap:
        require_same_gap(survey, files)
    _refuse_own_scores(survey, files)
    filled = [file for file in files if file.rows["class"].count()]
    if not filled:
        raise InputError(
            f"{names_of(files)}: no label is filled in. Write in the `class` column what each "
            "sequence shows, or `empty`; `burstcal review` does that in a browser. Its answers "
            "are in a file that ends in .review.sqlite, which must lie beside the sheet."
        )
    vocabulary = Vocabulary(survey.catalogue, survey.classes, survey.class_map)
    ledger, notices = match_labels(filled, survey.sequences, survey.images, vocabulary)
    rounds = tuple(_in_present_names(each, survey) for each in ledger.rounds)
    return replace(ledger, rounds=rounds), [
        *(each for file in files for each in file.warnings),
        *notices,
    ]


def labelled_block(survey: Survey, ledger: Ledger, context: bool, workers: Workers) -> Block:
    take = partial(_take, wanted=ledger.answers["sequence"], context=context)
    return Block.joined(workers.map(take, survey.blocks, "Collecting labelled sequences"))


def require_sample(
    ledger: Ledger, block: Block, survey: Survey, files: Sequence[LabelFile]
) -> Sample:
    """One that a model can be fitted to. `block` holds the labelled sequences."""
    sample = ledger.random_sample(block, survey.profile.n_usable)
    if sample is not None:
        require_both_outcomes(sample, names_of(files))
        return sample
    if len(ledger.answers) < FEWEST_LABELS:
        raise InputError(
            f"{names_of(files)}: only one sequence is labelled, which is too few to learn from. "
            "`burstcal sample` draws more."
        )
    failed = int((block.sequences["n_failed"] == block.sequences["n_images"]).sum())
    reason = (
        f"{failed:,} of them have no usable score, because their images failed or a person "
        "overwrote their scores. Pass the classifier's original output."
        if 2 * failed > len(ledger.answers)
        else "Answers to a review queue or an audit, and partly labelled sequences, cannot serve "
        "as one. Pass the labels of your sample too, or draw one with `burstcal sample`. A "
        "project's sheet goes into its project, with `burstcal add`."
    )
    raise InputError(
        f"{names_of(files)}: there is no random sample to learn from among the labels of "
        f"{counted(len(ledger.answers), 'sequence')}. {reason}"
    )


def require_same_gap(survey: Survey, files: Sequence[LabelFile]) -> None:
    for file in files:
        for text in file.rows["design"].drop_nulls().unique():
            gap = design_from(text).gap
            if None not in (gap, survey.gap) and gap != survey.gap:
                raise InputError(
                    f"{file.name} was drawn with --gap {gap:g}, and these sequences are grouped "
                    f"with --gap {survey.gap:g}. Pass --gap {gap:g}, or draw a new sample."
                )


def names_of(files: Sequence[LabelFile]) -> str:
    return ", ".join(file.name for file in files)


def _refuse_own_scores(survey: Survey, files: Sequence[LabelFile]) -> None:
    scores = {each.sha256 for each in survey.inputs if each.role == "scores"}
    for file in files:
        if file.checksum_as_scores and file.checksum_as_scores in scores:
            raise InputError(
                f"{file.name} is the classifier's own output, so it cannot be the labels too. "
                "Labels say what a person saw: `burstcal sample` writes a sheet to fill in."
            )


def _in_present_names(drawn: Round, survey: Survey) -> Round:
    if drawn.design is None:
        return drawn
    return replace(
        drawn, design=drawn.design.renamed(lambda old: survey.catalogue.find(old) or old)
    )


def _take(stored: StoredBlock, *, wanted: pl.Series, context: bool) -> Block:
    block = with_context(stored.load()) if context else stored.load()
    return block.take(block.sequences["sequence"].is_in(wanted.implode()).to_numpy())
