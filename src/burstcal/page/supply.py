"""The sequences that wait for the labeller. The next batch is fitted before they run out."""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from typing import Any

from burstcal.page.answer_book import AnswerBook
from burstcal.page.background import Background
from burstcal.page.jobs import Drawn, Jobs
from burstcal.project.folder import Project
from burstcal.project.standing import Standing

# Small batches learn sooner from each answer. They grow where a refit takes long.
_SMALLEST_BATCH, _LARGEST_BATCH, _LEAST_RESERVE = 30, 300, 15
_MOST_ANSWERS_A_SECOND, _IMAGES_FITTED_A_SECOND = 2, 50_000


class Supply:
    def __init__(self, project: Project, jobs: Jobs, background: Background) -> None:
        self._folder, self._jobs, self._background = project.folder, jobs, background
        self._seconds = project.survey.profile.n_images / _IMAGES_FITTED_A_SECOND
        self._asked: dict[int, None] = {}
        self._lock, self._drawing, self._drawn_early = threading.RLock(), False, False
        self._ended: str | None = None  # why no more could be drawn
        self._last: Drawn | None = None
        self.random_only = False

    def __contains__(self, number: int) -> bool:
        return number in self._asked

    def resume(self, standing: Standing) -> None:
        """With what an earlier launch left unanswered, and another try at drawing more."""
        with self._lock:
            self._asked |= dict.fromkeys(standing.asked.filter("waiting", kind="page")["number"])
            self._ended = None

    def drop(self, numbers: Iterable[int]) -> None:
        """Those that have left the survey would wait for ever, and hold up the next batch."""
        with self._lock:
            for number in numbers:
                self._asked.pop(number, None)

    def state(self, book: AnswerBook) -> dict[str, Any]:
        """It never says which sequences are the random ones."""
        with self._lock:
            waiting = [number for number in self._asked if not book.given(number).blind]
            reserve = min(_LARGEST_BATCH, round(_MOST_ANSWERS_A_SECOND * self._seconds))
            if self._ended and self._drawn_early and not waiting:
                self._ended = None  # its reason was of the time when some were still waiting
            if len(waiting) <= max(_LEAST_RESERVE, reserve) and not (self._drawing or self._ended):
                self._drawing, size = True, max(_SMALLEST_BATCH, reserve)
                self._drawn_early = bool(waiting)
                job = self._background.submit(self._jobs.draw, self._folder, size, self.random_only)
                job.add_done_callback(partial(self._take, time.monotonic()))
            return {
                "waiting": waiting,
                "ended": self._ended,
                "in_doubt": self._last and self._last.entries_in_doubt,
                "advice": self._last and self._last.advice,
            }

    def _take(self, begun: float, job: Future[Drawn]) -> None:
        with self._lock:
            self._drawing = False
            if job.cancelled() or job.exception():
                self._ended = "burstcal is stopping." if job.cancelled() else str(job.exception())
                return
            self._last, self._seconds = job.result(), time.monotonic() - begun
            self._asked |= dict.fromkeys(self._last.numbers)
