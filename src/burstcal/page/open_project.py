"""A project being labelled: what all the views of its page share."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import chain
from typing import Any

from burstcal.asking.aiming import Aim, Table
from burstcal.errors import InputError
from burstcal.page.answer_book import NOTHING, AnswerBook, Given
from burstcal.page.background import Background, outcome_of
from burstcal.page.gallery import Gallery, boxes_in_sequence
from burstcal.page.jobs import Estimating, Jobs
from burstcal.page.media_folder import MediaFolder
from burstcal.page.preferences import Preferences
from burstcal.page.publishing import Publishing
from burstcal.page.ranking import Ranking, ranking_of
from burstcal.page.replies import Reply, checked_classes, frame_marks
from burstcal.page.sound import Window, window_of
from burstcal.page.supply import Supply
from burstcal.page.survey_index import SurveyIndex
from burstcal.project.changing import rename_class, restore_class, with_deployments
from burstcal.project.folder import Project, open_project
from burstcal.project.overview import commonest_classes
from burstcal.stored.project_files import SETTINGS
from burstcal.survey.names import ANIMAL

PAGE_SETTINGS = "page.json"


class OpenProject:
    """Its rows are the sequences' permanent numbers.

    A row that is `hinted` was opened from the grid or the list, so its answer is not blind.
    """

    index: SurveyIndex
    book: AnswerBook

    def __init__(self, project: Project, jobs: Jobs) -> None:
        self._folder, self._lock = project.folder, threading.RLock()
        # Two, so that a long run never leaves the labeller without a batch.
        self._fitting, self._reporting = Background(), Background()
        self.preferences = Preferences(project.folder / PAGE_SETTINGS)
        self.supply = Supply(project, jobs, self._fitting)
        self.publishing = Publishing(project.folder, jobs, self._reporting)
        self._gallery: Gallery | None = None
        self._ranking: Future[Ranking] | None = None
        self._take(project, is_first=True)

    def close(self) -> None:
        self._fitting.close()
        self._reporting.close()

    @property
    def media(self) -> MediaFolder:
        return self.index.media

    def __contains__(self, number: int) -> bool:
        return number in self.index

    def overview(self) -> dict[str, Any]:
        self._follow_settings()
        self.supply.resume(self.book.read())
        project, given = self.index.project, self.book.all().values()
        named = filter(self.index.is_seen_class, chain.from_iterable(g.classes for g in given))
        files, found = (None, None) if self.media.seems_whole() else self.media.counts()
        aim = project.settings.own.aim
        return {
            "name": self._folder.resolve().name,
            "project": True,
            "simulated": project.settings.own.simulated,
            "labeller": self.preferences.labeller,
            **self.preferences.choices(chain(commonest_classes(project), named)),
            "files": files,
            "found": found,
            "aim": {"species": aim.species, "table": aim.table, "random": self.supply.random_only},
            **self.progress(),
        }

    def progress(self) -> dict[str, Any]:
        with suppress(InputError):  # a slip in the settings need not stop this batch
            self._follow_settings()
        self.book.catch_up()
        state = self.supply.state(self.book)
        if strangers := [number for number in state["waiting"] if number not in self]:
            self._reopen()
            self.supply.drop(number for number in strangers if number not in self)
            state = self.supply.state(self.book)
        waiting = [number for number in state["waiting"] if number in self]
        return state | {"waiting": waiting, "gains": self.book.gains()}

    def row(self, number: int, *, hinted: bool = False) -> dict[str, Any]:
        """An answer that was given beside a hint is asked again as if there were none."""
        given, files = self.book.given(number), self.files(number)
        given = given if hinted or given.blind or number not in self.supply else NOTHING
        window = {"window": True} if self.window(number) else {}
        return {
            "sequence": self.index.sequence(number),
            "place": self.index.place(number),
            "frames": [each | window for each in self.media.frames(files)],
            "classes": given.classes,
            "marked": given.marked(files),
            "revision": self.book.revision(number),
            **({"boxes": boxes_in_sequence(self.index, number)} if hinted else {}),
        }

    def save(self, number: int, reply: Reply, *, hinted: bool = False) -> bool:
        return self.save_many({number: reply}, hinted=hinted)

    def save_many(self, replies: dict[int, Reply], *, hinted: bool) -> bool:
        who, revisions = (
            self.preferences.labeller or "",
            {n: r.revision for n, r in replies.items()},
        )
        if any(reply.undo for reply in replies.values()):
            return self.book.undo(revisions, who)
        answers = {}
        for number, reply in replies.items():
            files = self.files(number)
            marks = frame_marks(reply, files, self.media.visible(files) if reply.marked else [])
            blind = not hinted and number in self.supply
            answers[number] = Given(checked_classes(reply.classes), marks, blind)
        return self.book.save(answers, revisions, who)

    def files(self, number: int) -> list[str]:
        return self.index.files(number)

    def window(self, number: int) -> Window | None:
        """Of a sequence that is a stretch of one recording."""
        images = self.index.images(number)
        first, last = window_of(images[0]), window_of(images[-1])
        if first is None or last is None or len(self.files(number)) > 1:
            return None
        return Window(first.start, last.start - first.start + last.seconds)

    def gallery(self) -> Gallery | None:
        """The latest that is ready."""
        self.book.catch_up()
        with self._lock:
            if self._ranking and self._ranking.done():
                job, self._ranking = self._ranking, None
                self._gallery = Gallery(self.index, self.book, outcome_of(job))
            elif not self._ranking and not self._gallery:
                self._ranking = self._fitting.submit(ranking_of, self._folder)
            return self._gallery

    def update_results(self, options: Estimating) -> None:
        with self._lock:
            self._reopen()
            project = self.index.project
            state = project.ledger.n_answers(), project.cache, self._settings_changed
            if self.publishing.update(options, state):
                self._ranking = self._reporting.submit(ranking_of, self._folder)

    def merge(self, old: str, new: str) -> None:
        old, new = self.index.name_of(old), self.index.name_of(new)
        if checked_classes([new]) != [new] or old not in [ANIMAL, *self.overview()["classes"]]:
            raise InputError(f"{old!r} is no class that can be merged with {new!r}.")
        with self._lock:
            self._take(rename_class(self.index.project, old, new))
            if old != new:
                self.preferences.rename(old, new if self.index.is_seen_class(new) else None)

    def unmerge(self, old: str) -> None:
        with self._lock:
            self._take(restore_class(self.index.project, old))

    def take_deployments(self, table: bytes) -> None:
        with self._lock:
            self._take(with_deployments(self.index.project, table))

    def aim(self, species: list[str], table: Table, *, random_only: bool) -> None:
        known = self.overview()["classes"]
        for name in set(species) - set(known):
            raise InputError(f"There is no class {name!r}.")
        days = self.index.project.settings.own.aim.occasion_days
        aim = vars(Aim(tuple(species), table, days)) | {"species": species}
        with self._lock:
            self.supply.random_only = random_only
            self._take(open_project(self._folder, {"aim": aim}))

    def _follow_settings(self) -> None:
        """`burstcal add`, or an editor, may change the project while its page is open."""
        with suppress(OSError):
            if (self._folder / SETTINGS).stat().st_mtime_ns != self._settings_changed:
                self._reopen()

    def _reopen(self) -> None:
        """This also notices an input that was overwritten, but it waits for any refit."""
        with self._lock:
            self._take(open_project(self._folder))

    def _take(self, project: Project, *, is_first: bool = False) -> None:
        self._settings_changed = (self._folder / SETTINGS).stat().st_mtime_ns
        if not is_first and project.cache == self.index.project.cache:  # the survey is the same
            self.index.project = project
            return
        index = SurveyIndex(project)
        self.index, self.book = index, AnswerBook(index)
        self.supply.resume(self.book.read())
        self.supply.state(self.book)  # the first batch comes before the ranking
        self._gallery, self._ranking = None, self._fitting.submit(ranking_of, self._folder)
