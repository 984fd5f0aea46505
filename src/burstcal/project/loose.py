"""Loose files of labels: a project that lives in memory."""

from collections.abc import Sequence

from burstcal.answers.label_file import LabelFile
from burstcal.answers.labelled import Labelled
from burstcal.fitting.doubts.vetting import vetted
from burstcal.fitting.freezing import with_later_answers_marked
from burstcal.fitting.labelled_block import labelled_block
from burstcal.options import Reading
from burstcal.reading.matching.gathering import ledger_of, names_of
from burstcal.survey.inputs import Input
from burstcal.survey.survey import Survey
from burstcal.workers.pool import Workers


def labelled_from(
    survey: Survey,
    files: Sequence[LabelFile],
    inputs: list[Input],
    reading: Reading,
    workers: Workers,
    *,
    context: bool = False,
) -> Labelled:
    ledger, of_files = ledger_of(survey, files)
    block = labelled_block(survey, ledger, context, workers)
    ledger, of_labels = vetted(survey, ledger, block, reading, workers)
    ledger = with_later_answers_marked(ledger)
    return Labelled(ledger, block, [*of_files, *of_labels], names_of(files), inputs)
