"""A project's own result: made from its answers, and never stale while it looks current."""

import time
from contextlib import suppress
from pathlib import Path

from burstcal.errors import InputError
from burstcal.project.folder import RESULT, Project
from burstcal.project.importing import take_in_queue
from burstcal.project.labels import input_of, labelled_of
from burstcal.project.standing import standing_of
from burstcal.results.assembling import Assembled
from burstcal.results.calibrating import calibrate_survey
from burstcal.stored.manifest import SUMMARY, withdraw
from burstcal.stored.model_file import MODEL
from burstcal.stored.project_files import BACKUPS
from burstcal.stored.result_folder import read_result, read_summary

ESTIMATE = "estimate"  # the folder of the ecologist's tables, within the result's


def assembled_for(project: Project) -> Assembled:
    """From every answer so far. It writes nothing but the ledger."""
    take_in_queue(project)
    words = ["burstcal", "run", str(project.folder)]
    with project.workers() as workers:
        labelled = labelled_of(standing_of(project), workers)
        return calibrate_survey(project.survey, labelled, project.settings.plan, words, workers)


def stored_result(project: Project) -> Path | None:
    """The result folder, if it is whole and has every answer."""
    take_in_queue(project)
    folder = project.folder / RESULT
    with suppress(InputError):
        made_from = read_result(folder).summary.ledger
        if made_from and made_from.sha256 == input_of(standing_of(project)).sha256:
            return folder
    return None


def cleared_result(project: Project) -> Path:
    """The result folder, ready for a new result: tables that this would outdate are gone."""
    folder = project.folder / RESULT
    if stored_result(project) or not folder.is_dir():
        return folder
    withdraw(folder / ESTIMATE, "estimate")
    try:
        if (folder / SUMMARY).exists() or (folder / MODEL).exists():
            read_summary(folder)
    except InputError as error:
        if error.kind == "newer-format":
            raise
        # Without its summary, nobody can say which of its files are ours.
        (project.folder / BACKUPS).mkdir(exist_ok=True)
        with suppress(OSError):
            folder.rename(project.folder / BACKUPS / f"result-{time.strftime('%Y-%m-%d-%H%M%S')}")
    return folder
