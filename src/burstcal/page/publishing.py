"""A project's results while its page is open. A download is of the results that its tab shows."""

import re
import secrets
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import polars as pl

from burstcal.answers.looks import Manner
from burstcal.errors import InputError
from burstcal.options import INDEPENDENCE_MINUTES
from burstcal.page.background import outcome_of
from burstcal.page.bursts import Facts
from burstcal.page.commands import Commands
from burstcal.page.downloads import Download, ExportForm, exported
from burstcal.page.faults import fault_of
from burstcal.page.open_project import OpenProject
from burstcal.page.results import CALIBRATION, Results, groupings_of, options_of, results_of
from burstcal.project.folder import RESULT
from burstcal.report.estimate_files import content_of
from burstcal.report.trust import ENOUGH_ANSWERS

_KEPT_RESULTS, _KEPT_DOWNLOADS = 4, 20
_OUTDATED = "The results have changed since this tab showed them. Open Results again."


@dataclass
class _Edition:
    made_from: object
    job: Future[Results]
    files: dict[str, Future[bytes]] = field(default_factory=dict)


class Publishing:
    def __init__(self, page: OpenProject, commands: Commands) -> None:
        self._page, self._commands, self._lock = page, commands, threading.Lock()
        self._editions: dict[str, _Edition] = {}  # the latest last
        self._downloads: dict[str, Download] = {}

    def update(self) -> Facts:
        """Begin anew, unless nothing has changed."""
        page = self._page
        page.follow()
        made_from = page.version, page.book().digest
        with self._lock:
            last = next(reversed(self._editions.values()), None)
            failed = last and last.job.done() and last.job.exception()
            if last is None or last.made_from != made_from or failed:
                if last:
                    last.job.cancel()
                job = page.reporting.submit(results_of, page.project.folder, self._commands)
                kept = [each for each in self._editions.items() if not each[1].job.cancelled()]
                new = secrets.token_hex(8), _Edition(made_from, job)
                self._editions = dict([*kept, new][-_KEPT_RESULTS:])
                page.outdate_ranking(job)
        return self.state()

    def state(self) -> Facts:
        with self._lock:
            key, edition = next(reversed(self._editions.items()), ("", None))
            if edition is None or not edition.job.done():
                return {"doing": self._page.reporting.doing or "Starting"}
        project = self._page.project
        always = {"id": key, "options": options_of(project), "groups": groupings_of(project)}
        try:
            return always | outcome_of(edition.job).facts
        except InputError as error:
            if error.kind == "too-few-answers":
                error = self._how_many_more(error)
            return always | {"fault": fault_of(error)}

    def file(self, key: str, name: str) -> tuple[str, bytes | Path] | None:
        """The name to save it under, and its content. It is made when it is first asked for."""
        edition, results = self._edition(key)
        if name not in results.facts["files"]:
            return None
        if name.startswith(CALIBRATION):
            if key != next(reversed(self._editions)):
                raise InputError(_OUTDATED)
            path = self._page.project.folder / RESULT / name.removeprefix(CALIBRATION)
            return self._named(name.replace("/", "_"), {}), path
        with self._lock:
            if name not in edition.files:
                edition.files[name] = self._page.reporting.submit(
                    content_of, results.estimated, name
                )
        saved_as = self._named(PurePosixPath(name).name, results.facts["options"])
        return saved_as, outcome_of(edition.files[name])

    def export(self, form: ExportForm) -> Facts:
        self._page.follow()
        options = self._edition(form.results)[1].facts["options"]
        if options != options_of(self._page.project):
            raise InputError(_OUTDATED)
        made = self._page.change(exported, self._commands, form)
        period = {name: options[name] for name in ("from_", "until") if made.is_of_the_period}
        return self.offer(made, self._named(made.path.name, period))

    def offer(self, made: Download, name: str) -> Facts:
        key = secrets.token_hex(8)
        made.name = name
        with self._lock:
            self._downloads = dict([*self._downloads.items(), (key, made)][-_KEPT_DOWNLOADS:])
        warnings = [fault_of(each) for each in made.notices if not each.harmless]
        file = f"/downloads/{key}" if made.path.is_file() else None
        return {"file": file, "advice": made.advice, "warnings": warnings}

    def download(self, key: str) -> Download | None:
        return self._downloads.get(key)

    def _how_many_more(self, error: InputError) -> InputError:
        looks = self._page.book().looks.filter(pl.col("manner") != Manner.PICKED.value)
        wanted = min(ENOUGH_ANSWERS, len(self._page.bursts.table)) - looks["number"].n_unique()
        if wanted <= 0:
            return error
        text = (
            f"Answer about {wanted:,} more in Label for the first results. They need some animals "
            "among the answers, and a few hundred answers give useful tables."
        )
        return InputError(text, error.cure, error.kind)

    def _edition(self, key: str) -> tuple[_Edition, Results]:
        edition = self._editions.get(key)
        if edition is None or edition.job.cancelled():
            raise InputError(_OUTDATED)
        return edition, outcome_of(edition.job)

    def _named(self, name: str, options: Facts) -> str:
        """Such as `park_rates_by-habitat_120-minutes.csv`."""
        stem, dot, suffix = name.rpartition(".")
        minutes = options.get("independence_minutes", INDEPENDENCE_MINUTES)
        parts = [self._page.project.folder.resolve().name, stem]
        parts += [f"by-{each}" for each in options.get("by", ())]
        parts += [f"{minutes:g}-minutes"] if minutes != INDEPENDENCE_MINUTES else []
        parts += [f"{n.strip('_')}-{options[n]}" for n in ("from_", "until") if options.get(n)]
        return re.sub(r"[^\w.-]+", "-", "_".join(parts)) + dot + suffix
