"""What the labelling page remembers between launches. Losing it loses no answer."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, structs
from platformdirs import user_cache_path

from burstcal.errors import InputError
from burstcal.stored.project_files import project_folder
from burstcal.tabular.documents import decode, write_json
from burstcal.tabular.publishing import publish_file
from burstcal.tabular.source import Source

PAGE_SETTINGS = "page.json"  # in a project
_MOST_RECENT = 12


class PageSettings(Struct, frozen=True):
    format_version: int = 1
    keys: list[str | None] = []  # the classes on the number keys, from 1 up
    # The period of Results. The commands take their own.
    from_: str | None = None
    until: str | None = None


def read_page_settings(path: Path) -> PageSettings:
    with suppress(InputError):
        return decode(Source(path), PageSettings)
    return PageSettings()


def change_page_settings(path: Path, **changes: Any) -> None:
    settings = structs.replace(read_page_settings(path), **changes)
    with publish_file(path) as draft:
        write_json(settings, draft)


class _Recent(Struct):
    folders: list[str]
    format_version: int = 1


def recent_projects() -> list[Path]:
    """The latest first, less those that are not there now."""
    return [Path(each) for each in _listed() if project_folder(each)]


def remember_project(folder: Path) -> None:
    folders = list(dict.fromkeys([str(folder.resolve()), *_listed()]))
    with suppress(InputError), publish_file(_recent_file()) as draft:
        write_json(_Recent(folders[:_MOST_RECENT]), draft)


def _listed() -> list[str]:
    with suppress(InputError):
        return decode(Source(_recent_file()), _Recent).folders
    return []


def _recent_file() -> Path:
    return user_cache_path("burstcal", appauthor=False) / "recent_projects.json"
