"""What one launch of the page has open: a sheet, a project, or as yet nothing."""

import re
import secrets
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import platformdirs
from msgspec import Struct

from burstcal.errors import InputError
from burstcal.page.background import Background, outcome_of
from burstcal.page.bursts import Facts
from burstcal.page.changes import Options
from burstcal.page.commands import Commands
from burstcal.page.labelling import LabellingDesk
from burstcal.page.open_project import OpenProject
from burstcal.page.publishing import Publishing
from burstcal.project.changing import new_project
from burstcal.project.folder import Project, locked, open_project
from burstcal.stored.backups import restore
from burstcal.stored.page_settings import recent_projects, remember_project
from burstcal.stored.project_files import project_folder

# What Windows allows.
_FOLDER_NAME = re.compile(
    r'(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^<>:"/\\|?*.][^<>:"/\\|?*]{0,79}(?<!\.)', re.I
)


class NewProject(Struct, forbid_unknown_fields=True):
    name: str
    images: str
    scores: list[str]
    options: Options


class Launch:
    def __init__(self, commands: Commands, work: LabellingDesk | None = None) -> None:
        self.commands, self._work, self._lock = commands, work, threading.Lock()
        self._publishing: Publishing | None = None
        # It is in the pictures' addresses, so that a cached one is never of another survey.
        self._id = secrets.token_hex(8)

    @property
    def work(self) -> LabellingDesk:
        if self._work is None:
            raise InputError("Nothing is open yet. Reload the page.")
        return self._work

    @property
    def project(self) -> OpenProject:
        if not isinstance(work := self.work, OpenProject):
            raise InputError("A sheet has no such view.")
        return work

    @property
    def publishing(self) -> Publishing:
        with self._lock:
            self._publishing = self._publishing or Publishing(self.project, self.commands)
            return self._publishing

    @property
    def opened(self) -> LabellingDesk | None:
        return self._work

    def state(self, labeller: str) -> Facts:
        if self._work:
            return self._work.state(labeller) | {"launch": self._id}
        recent = [{"name": each.name, "path": str(each)} for each in recent_projects()]
        return {"kind": "start", "launch": self._id, "recent": recent, "home": str(_home())}

    def take(self, project: Project) -> None:
        self._work = OpenProject(project)
        remember_project(project.folder)

    def open(self, path: str, *, restores: bool) -> None:
        if (folder := project_folder(path)) is None:
            raise InputError(f"{path} is no project of burstcal's. For new pictures, begin above.")
        self._begin(_read, folder, restores)

    def create(self, new: NewProject) -> None:
        name = new.name.strip()
        if not _FOLDER_NAME.fullmatch(name) or not name.isprintable():
            raise InputError(
                "Name the project with letters, digits and spaces, as you would a folder."
            )
        if (_home() / name).exists():
            raise InputError(f"There is a project called {name} already. Choose another name.")
        self._begin(
            _create, _home() / name, new.scores, {"images": new.images} | new.options.given()
        )

    def demo(self) -> None:
        self._begin(self.commands.demo_project, _home() / "Simulated survey")

    def close(self) -> None:
        if self._work:
            self._work.close()

    def _begin(self, prepare: Callable[..., Path], *arguments: object) -> None:
        """A launch opens one project, so that no tab ever saves an answer into another."""
        with self._lock:
            if self._work:
                raise InputError("Another tab has opened a project meanwhile. Reload the page.")
            with closing(Background()) as background:
                folder = outcome_of(background.submit(prepare, *arguments))
            self.take(open_project(folder))


def _home() -> Path:
    return platformdirs.user_documents_path() / "burstcal"


def _read(folder: Path, restores: bool) -> Path:
    if restores:
        with locked(folder):
            restore(folder)
    return open_project(folder).folder


def _create(folder: Path, scores: list[str], options: dict[str, Any]) -> Path:
    return new_project(folder, [*map(Path, scores)], options).folder
