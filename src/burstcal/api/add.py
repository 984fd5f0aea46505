"""Adding cards, labels or options to a project."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from burstcal.api.start import ProjectResult, described, reported
from burstcal.errors import InputError, counted
from burstcal.notices import texts
from burstcal.options import PathLike, Reading, TableSource, checks_options, names_from
from burstcal.project.changing import with_options
from burstcal.project.folder import locked
from burstcal.project.headway import headway_of
from burstcal.project.importing import Added, add_labels
from burstcal.project.labels import notices_of
from burstcal.project.standing import standing_of
from burstcal.project.taking_back import take_back_file
from burstcal.report.project_text import of_headway
from burstcal.stored import backups
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.project_files import project_folder

# These say how to read the files of one call. Beside labels alone, they are not of the scores.
_OF_ANY_TABLE = ("encoding", "date_order")


@checks_options
def add(
    project: PathLike,
    *,
    scores: TableSource = None,
    labels: TableSource = None,
    labeller: str | None = None,
    take_back: PathLike | None = None,
    reset: str | Sequence[str] = (),
    restore: bool = False,
    counting: bool | None = None,
    **reading: Any,
) -> ProjectResult:
    """Add new cards or labels to a project, or change how it reads its survey.

    No answer is ever lost, and adding a file twice adds nothing.

    Args:
        project: The folder that `start` made.
        scores: Of new cards, or of a rerun of the classifier, which replaces the old. Repeatable.
        labels: A filled sheet, a review store, a table or another tool's export. Repeatable.
        labeller: Who gave the labels, for rows that have no name in a `labeller` column.
        take_back: A file that was added by mistake. What it had replaced counts again.
        reset: An option to put back to its default, such as `deployments`. Repeatable.
        restore: Bring the answers back from the project's newest copy of them.
        counting: Ask how many animals there are, on the page and on sheets.
        reading: How to read the survey: `gap`, `images` and the other flags that `--help` lists.

    Returns:
        What was added, and what the answers so far have settled.
    """
    Reading(**reading)
    given = (scores, labels, take_back, counting, *reading.values())
    if not (reset or restore) and all(each is None for each in given):
        raise InputError("There is nothing to add. Give --scores, --labels or --deployments.")
    folder = project_folder(project) or Path(project)
    if take_back is not None and (scores is not None or labels is not None):
        raise InputError("Take the wrong file back first, and add the right one after that.")
    if labeller is not None and labels is None:
        raise InputError("--labeller says who gave the --labels, and there are none.")
    lines = []
    if restore:
        with locked(folder):
            lines.append(backups.restore(folder))
    if take_back is not None:
        lines.append(take_back_file(folder, os.fspath(take_back)))
    only_labels = scores is None and labels is not None
    of_labels = {
        name: reading.pop(name) for name in _OF_ANY_TABLE if only_labels and name in reading
    }
    opened, notices = with_options(
        folder, reading | {"counting": counting}, scores, names_from(reset)
    )
    summary: dict[str, Any] = {}
    if not only_labels:
        summary, overview, of_survey = described(opened)
        lines, notices = [*lines, *overview], [*notices, *of_survey]
    if labels is not None:
        files = read_label_files(labels, Reading(**vars(opened.reading) | of_labels), labeller)[0]
        added = add_labels(opened, files)
        summary |= {"added": added.new, "corrections": added.corrections, "known": added.known}
        lines, notices = [*lines, _in_words(added)], [*notices, *added.notices]
    standing = standing_of(opened)
    headway = headway_of(standing)
    summary |= {"answers": headway.answers, "random": headway.random, "species": headway.species}
    return reported(
        opened, summary, [*lines, *of_headway(headway)], [*notices, *notices_of(standing)]
    )


def _in_words(added: Added) -> str:
    words = [f"Added {counted(added.new, 'answer')}."]
    if added.corrections:
        words = [f"{words[0][:-1]}, of which {added.corrections:,} correct an earlier one."]
    if added.known:
        words.append(f"The project had {added.known:,} already.")
    if added.withdrawn:
        words.append(f"Took back {counted(added.withdrawn, 'answer')} whose cell is blank now.")
    if added.withdrawn or (added.new and (added.corrections or texts(added.notices))):
        words.append("If it was the wrong file, `--take-back FILE` undoes this.")
    return " ".join(words)
