"""A project's next batch is fitted before the questions run out."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from burstcal.asking.screens import batch_size
from burstcal.errors import InputError
from burstcal.page.background import Background, outcome_of
from burstcal.project.batches import next_for_the_page
from burstcal.project.folder import open_project
from burstcal.project.headway import headway_of
from burstcal.project.standing import standing_of

# A batch that is drawn early learns from fewer answers, so the reserve just covers a refit.
_LEAST_RESERVE, _MOST_ANSWERS_A_SECOND, _IMAGES_FITTED_A_SECOND = 30, 5, 50_000


@dataclass(frozen=True)
class Prospect:
    entries_in_doubt: int | None = None  # of the sites' species lists; None before any model
    can_stop: bool = False


def draw(folder: Path, n: int, random_only: bool) -> Prospect:
    project = open_project(folder)
    next_for_the_page(project, n, None if random_only else project.settings.own.aim)
    headway = headway_of(standing_of(project))
    state = headway.now.state if headway.now else None
    return Prospect(state.entries_unsettled if state else None, headway.can_stop)


class Supply:
    def __init__(self, folder: Path, n_images: int, background: Background) -> None:
        self._folder, self._background, self._lock = folder, background, threading.Lock()
        self._seconds = n_images / _IMAGES_FITTED_A_SECOND
        self._job: Future[Prospect] | None = None
        self._waiting = 0  # when the last batch was asked for
        self.ended: InputError | None = None  # why no more could be drawn
        self.prospect, self.random_only = Prospect(), False

    @property
    def is_drawing(self) -> bool:
        return self._job is not None

    def is_idle(self) -> bool:
        """Ask this before counting the questions, so that a batch just drawn is among them."""
        with self._lock:
            if self._job and self._job.done():
                job, self._job = self._job, None
                try:
                    self.prospect = outcome_of(job)
                except InputError as error:
                    self.ended = error
            return self._job is None

    def top_up(self, waiting: int, answered: int, *, has_none: bool) -> None:
        """`has_none` says that a labeller is out of screens, as others hold the rest."""
        with self._lock:
            if self._waiting and not waiting:
                self.ended = None  # its reason was of the time when some were still waiting
            size = batch_size(answered)
            reserve = max(_LEAST_RESERVE, min(size, _MOST_ANSWERS_A_SECOND * self._seconds))
            if self._job or self.ended or (waiting > reserve and not has_none):
                return
            self._waiting, begun = waiting, time.monotonic()
            self._job = self._background.submit(draw, self._folder, size, self.random_only)
            self._job.add_done_callback(
                lambda _: setattr(self, "_seconds", time.monotonic() - begun)
            )
