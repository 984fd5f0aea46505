"""From label files to the ledger."""

from collections.abc import Sequence
from dataclasses import replace

from burstcal.answers.design import design_from
from burstcal.answers.label_file import LabelFile
from burstcal.answers.ledger import Ledger
from burstcal.errors import Cure, InputError
from burstcal.notices import Notice
from burstcal.reading.matching.ledgers import match_labels
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.survey import Survey


def ledger_of(survey: Survey, files: Sequence[LabelFile]) -> tuple[Ledger, list[Notice]]:
    require_same_gap(survey, files)
    _refuse_own_scores(survey, files)
    filled = [file for file in files if file.rows["class"].count()]
    if not filled:
        raise InputError(
            f"{names_of(files)}: no label is filled in. Write in the `class` column what each "
            "burst shows, or `empty`. Answers given on the page are in a file that ends in "
            ".review.sqlite, which must lie beside the sheet."
        )
    ledger, notices = match_labels(filled, survey.sequences, survey.images, vocabulary_of(survey))
    warnings = [each for file in files for each in file.warnings]
    return in_present_names(ledger, survey), [*warnings, *notices]


def vocabulary_of(survey: Survey) -> Vocabulary:
    return Vocabulary(survey.catalogue, survey.classes, survey.class_map)


def in_present_names(ledger: Ledger, survey: Survey) -> Ledger:
    """A design names classes as they were called when its sheet was drawn."""
    rounds = (
        replace(each, design=each.design.renamed(lambda old: survey.catalogue.find(old) or old))
        if each.design
        else each
        for each in ledger.rounds
    )
    return replace(ledger, rounds=tuple(rounds))


def require_same_gap(survey: Survey, files: Sequence[LabelFile]) -> None:
    for file in files:
        for text in file.rows["design"].drop_nulls().unique():
            gap = design_from(text).gap
            if None not in (gap, survey.gap) and gap != survey.gap:
                raise InputError(
                    f"{file.name} was drawn with a gap of {gap:g} seconds, and these bursts are "
                    f"grouped with {survey.gap:g}.",
                    Cure("Draw a new sample, or use the same gap", "gap", (f"{gap:g}",)),
                )


def names_of(files: Sequence[LabelFile]) -> str:
    return ", ".join(file.name for file in files)


def _refuse_own_scores(survey: Survey, files: Sequence[LabelFile]) -> None:
    scores = {each.sha256 for each in survey.inputs if each.role == "scores"}
    for file in files:
        if file.checksum_as_scores and file.checksum_as_scores in scores:
            raise InputError(
                f"{file.name} is the classifier's own output, so it cannot be the labels too. "
                "Labels say what a person saw.",
                Cure("Draw a sheet to fill in", command="sample"),
            )
