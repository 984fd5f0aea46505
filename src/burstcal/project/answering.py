"""Writing the page's answers into a project's ledger."""

from collections.abc import Sequence

import polars as pl

from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.answers.rounds import Origin
from burstcal.project.folder import Project
from burstcal.project.wording import Wording, original_names
from burstcal.stored.backups import keep_copy
from burstcal.stored.logged_looks import rows_of

_COPY_SECONDS = 60


def record(
    project: Project,
    replies: Sequence[Reply],
    manner: Manner,
    who: str,
    known: pl.DataFrame | None = None,
) -> int:
    """Returns the step, by which `project.ledger.undo` takes them all back.

    Which blind answers are random follows from the ledger. `known` has the `number` and `images`
    of each reply, and saves a search of the survey.
    """
    rows = rows_of(replies, manner)
    rows = project.with_images(rows) if known is None else rows.hstack(known)
    origin = Origin.AIMED if manner in (Manner.BLIND, Manner.GRID) else Origin.CHOSEN
    wording = Wording(original_names(project, {word for each in replies for word in each.classes}))
    rows = rows.with_columns(origin=pl.lit(origin.value))
    step = project.ledger.add_answers([("", rows, wording)], who)
    keep_copy(project.folder, every=_COPY_SECONDS)
    return step
