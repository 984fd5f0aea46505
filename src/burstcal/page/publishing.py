"""A project's results and exports as the page has had them written. Only those are served."""

import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from burstcal.page.background import Background, outcome_of
from burstcal.page.jobs import Estimating, Exporting, Jobs, Published


class Publishing:
    def __init__(self, folder: Path, jobs: Jobs, background: Background) -> None:
        self._folder, self._jobs, self._background = folder, jobs, background
        self._lock = threading.Lock()
        self._results: Future[Published] | None = None
        self._made_from: object = None
        self._exports: dict[str, Path] = {}

    def update(self, options: Estimating, project_state: object) -> bool:
        """Begin anew, unless nothing has changed. Says whether it did."""
        with self._lock:
            job = self._results
            failed = job is not None and job.done() and job.exception() is not None
            if (options, project_state) == self._made_from and not failed:
                return False
            if job:
                job.cancel()
            self._made_from = options, project_state
            self._results = self._background.submit(self._jobs.publish, self._folder, options)
            return True

    def state(self) -> dict[str, Any]:
        with self._lock:
            if (job := self._results) is None or not job.done():
                return {"doing": self._background.doing or "Starting"}
        return {"fault": str(job.exception())} if job.exception() else job.result().facts

    def export(self, options: Exporting) -> dict[str, Any]:
        published = outcome_of(self._background.submit(self._jobs.export, self._folder, options))
        self._exports |= published.files
        return published.facts

    def file(self, place: str) -> Path | None:
        with self._lock:
            job = self._results
        ready = job.result().files if job and job.done() and not job.exception() else {}
        path = (ready | self._exports).get(place)
        inside = path and path.resolve().is_relative_to(self._folder.resolve())
        return path if path and inside and path.is_file() else None
