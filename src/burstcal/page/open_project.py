"""A project being labelled: what all the views of its page share."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from burstcal.answers.looks import Manner
from burstcal.answers.reply import Reply
from burstcal.asking.screens import Question, Screen
from burstcal.errors import InputError
from burstcal.page.answer_book import AnswerBook
from burstcal.page.background import Background, outcome_of
from burstcal.page.bursts import Facts
from burstcal.page.faults import fault_of
from burstcal.page.labelling import HAND, Dealing, LabellingDesk
from burstcal.page.number_keys import NumberKeys
from burstcal.page.ranking import Ranking, ranking_of
from burstcal.page.supply import Supply
from burstcal.page.survey_index import SurveyIndex
from burstcal.project.answering import record
from burstcal.project.batches import questions_of
from burstcal.project.folder import Project, open_project
from burstcal.project.headway import LATEST
from burstcal.project.overview import commonest_classes
from burstcal.project.standing import standing_of
from burstcal.stored.answer_log import AnswerLog
from burstcal.stored.page_settings import PAGE_SETTINGS, read_page_settings

Outcome = TypeVar("Outcome")

_ENOUGH = "You can stop here: another hundred answers would change the tables very little."


class OpenProject(LabellingDesk):
    """Its rows are the sequences' permanent numbers."""

    bursts: SurveyIndex

    def __init__(self, project: Project) -> None:
        super().__init__(NumberKeys(project.folder / PAGE_SETTINGS))
        # Two, so that a long run never leaves a labeller without a batch.
        self._fitting, self.reporting = Background(), Background()
        self._following = threading.RLock()
        self._unreadable: InputError | None = None
        self._ranking: Ranking | None = None
        self._next_ranking: Future[Ranking] | None = None
        self._newer_results: Future[Any] | None = None
        self._known: dict[tuple[int, int], Question] = {}
        self._to_count = lru_cache(8 * HAND)(self._pictures_to_count)
        self.project, self.bursts, self._stamp = project, SurveyIndex(project), project.state
        self.supply = Supply(project.folder, project.survey.profile.n_images, self._fitting)

    @property
    def log(self) -> AnswerLog:
        return self.project.ledger

    @property
    def version(self) -> str:
        """It changes with the project's inputs and options."""
        kept = read_page_settings(self.project.folder / PAGE_SETTINGS)
        return f"{hash((self._stamp, kept.from_, kept.until)):x}"

    def close(self) -> None:
        self._fitting.close()
        self.reporting.close()

    def state(self, labeller: str) -> Facts:
        self.follow()
        own, book = self.project.settings.own, self.book()
        aim = {"species": own.aim.species, "table": own.aim.table}
        return super().state(labeller) | {
            "kind": "project",
            "name": self.project.folder.resolve().name,
            "simulated": own.simulated,
            "counting": own.counting,
            "survey": self.version,
            "unreadable": self._unreadable and self._unreadable.text,
            "aim": aim | {"random": self.supply.random_only},
            "gains": self._gains(book),
        }

    def screens(self, labeller: str, asked: Dealing) -> Facts:
        if asked.retry:
            self.supply.ended = None
        is_idle = self.supply.is_idle()
        dealt = super().screens(labeller, asked)
        if is_idle:
            answered = len(self.book().answers)
            self.supply.top_up(dealt["waiting"], answered, has_none=len(dealt["screens"]) < 2)
        dealt["ask_again"] |= self.supply.is_drawing and len(dealt["screens"]) < HAND
        if self.supply.prospect.can_stop:
            dealt["notes"].append({"kind": "enough", "text": _ENOUGH})
        return dealt | {"ended": self.supply.ended and fault_of(self.supply.ended)}

    def ranking(self) -> Ranking | None:
        """By the latest results. None while it is being made."""
        with self._dealing:
            if self._next_ranking and self._next_ranking.done():
                job, self._next_ranking = self._next_ranking, None
                self._ranking = outcome_of(job)
            has_newer = self._newer_results is not None and self._newer_results.done()
            if not self._next_ranking and (has_newer or not self._ranking):
                self._next_ranking = self.reporting.submit(ranking_of, self.project.folder)
                if has_newer:
                    self._ranking = self._newer_results = None
            return self._ranking

    def outdate_ranking(self, results: Future[Any]) -> None:
        self._newer_results = results

    def change(self, work: Callable[..., Outcome], *arguments: object) -> Outcome:
        """`work` takes the project's folder first, and runs in the background."""
        try:
            return outcome_of(self.reporting.submit(work, self.project.folder, *arguments))
        finally:
            with self._following:
                self.follow()

    def follow(self) -> None:
        """A command, an editor or a new card may change the project while its page is open."""
        if not self._following.acquire(blocking=False):
            return
        try:
            if (stamp := self.project.state) != self._stamp or self._has_lost_its_cache():
                self._reopen(stamp)
        finally:
            self._following.release()

    def _has_lost_its_cache(self) -> bool:
        """Trying other inputs, even ones that are refused, pushes a survey out of the cache."""
        return not Path(str(self.project.survey.blocks[0].images.place)).exists()

    def _reopen(self, stamp: tuple[object, ...]) -> None:
        try:
            project = open_project(self.project.folder)
        except InputError as error:
            self._unreadable, self._stamp = error, stamp
            return
        before, bursts = self.project, self.bursts
        is_same = (project.cache, project.reading.images) == (before.cache, before.reading.images)
        if self._has_lost_its_cache() or not is_same:
            bursts = SurveyIndex(project)
        with self._dealing, self._writing:
            if bursts is not self.bursts:
                self._ranking, self._next_ranking, self._known = None, None, {}
                self._to_count.cache_clear()
            self.project, self.bursts, self._unreadable = project, bursts, None
            self._stamp, self.supply.ended = project.state, None

    def _read(self, step: int) -> AnswerBook:
        standing = standing_of(self.project)
        history, looks = (rows.drop_nulls("now") for rows in (standing.history, standing.looks))
        waiting = standing.asked.filter("waiting", kind="page")
        return AnswerBook(self.bursts, step, history, looks, waiting)

    def _record(self, replies: dict[int, Reply], manner: Manner, labeller: str) -> int:
        images = [self.bursts.images(number) for number in replies]
        known = pl.DataFrame({"number": list(replies), "images": images})
        return record(self.project, list(replies.values()), manner, labeller, known)

    def _questions(self, book: AnswerBook) -> list[Question]:
        """A tile is looked up in the survey only once."""
        keys = book.waiting.select("number", "step").rows()
        if len(new := book.waiting.filter([key not in self._known for key in keys])):
            found = questions_of(self.project, new, book.stored_looks)
            for key, each in zip(new.select("number", "step").rows(), found, strict=True):
                is_sound = (
                    each.image and self.bursts.picture(key[0], [each.image])["kind"] == "audio"
                )
                self._known[key] = replace(each, guess=None) if is_sound else each
        self._known = {key: self._known[key] for key in keys}
        return list(self._known.values())

    def _pictures(self, screen: Screen) -> list[Facts]:
        counting = self.project.settings.own.counting
        return self._to_count(screen) if counting else super()._pictures(screen)

    def _pictures_to_count(self, screen: Screen) -> list[Facts]:
        shown = [(each.number, screen.guess or "") for each in screen.questions]
        return self.bursts.pictures(shown, to_count=True)

    def _classes(self, book: AnswerBook) -> list[str]:
        return [*commonest_classes(self.project), *book.named]

    def _gains(self, book: AnswerBook) -> Facts:
        """What people have seen, whether or not it still waits for a second look."""
        species = self.project.survey.taxa.species_among(book.named)
        rows = book.answers.select(
            "number", "classes", late=pl.int_range(pl.len(), 0, -1) <= LATEST
        )
        rows = rows.join(
            self.bursts.table.select("number", "site"), "number", maintain_order="left"
        )
        rows = rows.explode("classes", empty_as_null=False).filter(pl.col("classes").is_in(species))
        firsts = rows.unique("classes", keep="first")
        entries = rows.unique(["site", "classes"], keep="first")
        return {
            "species": len(firsts),
            "entries": len(entries),
            "in_doubt": self.supply.prospect.entries_in_doubt if book.waiting.height else None,
            "latest": LATEST,
            "new_species": firsts["late"].sum(),
            "new_entries": entries["late"].sum(),
        }
