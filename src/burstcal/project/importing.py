"""Adding files of labels to a project: which of their rows are news, and which look each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import polars as pl

from burstcal.answers.label_file import LabelFile
from burstcal.answers.looks import IS_FINAL
from burstcal.answers.rounds import Origin
from burstcal.errors import Cure
from burstcal.notices import Notice
from burstcal.project.file_answers import answers_in
from burstcal.project.file_looks import CONTENT, with_looks
from burstcal.project.folder import RESULT, Project, locked
from burstcal.project.settings import as_stored
from burstcal.project.standing import Standing, standing_of
from burstcal.project.wording import Wording, original_names, wording_in
from burstcal.stored.answer_log import ANSWERS
from burstcal.stored.backups import keep_copy
from burstcal.stored.label_sources import read_label_files
from burstcal.stored.logged_looks import PRECEDENCE
from burstcal.stored.result_folder import QUEUE
from burstcal.stored.review_store import store_path, stored_labels
from burstcal.stored.typed_answers import answered_in

_LOOK = ["number", "look"]


@dataclass(frozen=True)
class Added:
    new: int
    corrections: int  # of the new ones, those that replace another answer
    known: int  # that the ledger had already
    withdrawn: int  # whose cells are blank now
    notices: list[Notice]


def add_labels(project: Project, files: Sequence[LabelFile]) -> Added:
    """All of them go in, or none."""
    with locked(project.folder):
        standing = standing_of(project)
        parts, notices = answers_in(files, standing)
        history = standing.history.with_columns(CONTENT)
        steps, new, corrections, known, withdrawn = [], 0, 0, 0, 0
        for file, given in parts:
            wording = _wording(project, file)
            from_here = _steps_from(file, wording.path, standing, moved=False)
            rows = with_looks(given, standing, from_here)
            fresh = _news(rows, history, _steps_from(file, wording.path, standing))
            blanked = _blanked(file, standing, from_here)
            new, known = new + len(fresh), known + len(rows) - len(fresh)
            corrections += _corrections(fresh, standing)
            withdrawn += len(blanked)
            notices += _never_asked(standing, file, fresh)
            if len(written := pl.concat([fresh, blanked], how="diagonal_relaxed")):
                steps.append((_name(file), written.drop("content"), wording))
                written = written.with_columns(name=pl.lit(_name(file)))
                history = pl.concat([history, written], how="diagonal_relaxed")
        if steps:
            project.ledger.add_answers(steps, "")
            keep_copy(project.folder)
    return Added(new, corrections, known, withdrawn, notices)


def answered_queue(project_folder: Path) -> Path | None:
    """The review queue of the project's own result, if anyone has answered in it."""
    queue = project_folder / RESULT / QUEUE
    typed = answered_in(queue) if queue.is_file() else None
    has_answers = typed is not None and len(typed) + len(stored_labels(store_path(queue)))
    return queue if has_answers else None


def take_in_queue(project: Project) -> None:
    """Answers to the review queue of the project's own result need no `add`."""
    if queue := answered_queue(project.folder):
        add_labels(project, read_label_files(queue, project.reading)[0])


def _name(file: LabelFile) -> str:
    return PurePath(file.name).name


def _steps_from(file: LabelFile, path: str, standing: Standing, *, moved: bool = True) -> list[int]:
    """In which this very file was added before. One of its name that has gone was `moved` here."""
    found = standing.project.settings.found
    steps = standing.books.of_kind("answers").filter(name=_name(file))
    paths = ((step, wording_in(facts).path) for step, facts in steps["step", "facts"].rows())
    return [
        step
        for step, then in paths
        if (then == path and path) or (moved and not (then and found(then).exists()))
    ]


def _news(rows: pl.DataFrame, history: pl.DataFrame, own: list[int]) -> pl.DataFrame:
    """Those that say something new. A stale row must not undo a later correction.

    It is stale if this very file said it last time, or if any file said it before a person
    corrected it on the page.
    """
    said = history.group_by(_LOOK).agg(
        now=pl.last("content"),
        noted=pl.last("notes"),
        signed=pl.last("labeller"),
        signed_here=pl.col("labeller").filter(pl.col("step").is_in(own)).last(),
        best=PRECEDENCE.min(),
        last_time=pl.col("content").filter(pl.col("step").is_in(own)).last(),
        by_files=pl.col("content").filter(pl.col("name") != ""),
        on_the_page=pl.last("name") == "",
    )
    content = pl.col("content")
    stale = content.eq_missing(pl.col("last_time"))
    stale |= pl.col("on_the_page") & pl.col("by_files").list.contains(content)
    adds = (pl.col("best") > PRECEDENCE) | (
        pl.col("notes").is_not_null() & pl.col("notes").ne_missing(pl.col("noted"))
    )
    is_renamed = (pl.col("signed_here") != pl.col("labeller")).fill_null(False)
    adds |= pl.col("labeller").is_not_null() & ((pl.col("signed") == "") | is_renamed)
    is_new = pl.when(content == pl.col("now")).then(adds).otherwise(~stale)
    both = rows.join(said, _LOOK, "left", maintain_order="left")
    return both.filter(is_new.fill_null(True)).select(rows.columns)


def _blanked(file: LabelFile, standing: Standing, own: list[int]) -> pl.DataFrame:
    """Rows that take back what this sheet had said, where its cell is blank now."""
    blank = (
        file.rows.group_by("sequence", "order").agg(pl.count("class")).filter(pl.col("class") == 0)
    )
    last = standing.history.join(standing.looks, "id", "semi").filter(pl.col("step").is_in(own))
    gone = last.join(blank, ["sequence", "order"], "semi", nulls_equal=True)
    return (
        gone.select("number", "sequence", "images", "look", "manner", "origin")
        .with_columns(pl.lit([], ANSWERS[name]).alias(name) for name in ("classes", "details"))
        .with_columns(whole=True)
    )


def _corrections(rows: pl.DataFrame, standing: Standing) -> int:
    """A final label also corrects the looks that it overrules."""
    rows, classes = rows.filter("whole"), pl.col("classes").list.sort()
    both = pl.concat(
        [
            rows.filter(~IS_FINAL).join(
                standing.looks.filter("whole").select(*_LOOK, before=classes), _LOOK
            ),
            rows.filter(IS_FINAL).join(
                standing.answers.filter("whole").select("number", before=classes), "number"
            ),
        ]
    )
    return len(both.filter(classes != pl.col("before")))


def _never_asked(standing: Standing, file: LabelFile, rows: pl.DataFrame) -> Iterator[Notice]:
    """Only the project that drew a sheet knows which of its rows are random."""
    if file.sheet is None or not (file.rows["origin"] == Origin.AIMED.value).all():
        return
    if 2 * len(rows.join(standing.books.asked, "number", how="anti")) > len(rows):
        yield Notice(
            "other-project",
            f"{_name(file)} was drawn by another project. Here its answers train the model, but "
            "may not count as random.",
            cure=Cure(
                "To bring a project's random sample along, take the sheet back, and add that "
                "project's table of answers",
                "to",
                ("answers",),
                "export",
            ),
        )


def _wording(project: Project, file: LabelFile) -> Wording:
    words = set(file.rows["class"].drop_nulls())
    synonyms, lineages = (
        {word: names for word, names in known.items() if word in words and names}
        for known in (file.synonyms, file.lineages)
    )
    path = as_stored(file.path, project.folder) if file.path else ""
    return Wording(original_names(project, words) | synonyms, lineages, path)
