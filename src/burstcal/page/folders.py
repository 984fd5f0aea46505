"""Choosing a folder on the page. It shows the names of folders, and of files that hold scores."""

import os
import string
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from burstcal.errors import InputError
from burstcal.page.bursts import Facts
from burstcal.reading.finding import readable
from burstcal.stored.project_files import project_folder

_MOST_FOLDERS, _SEARCH_SECONDS = 500, 5
_PICTURES = (".jpg", ".jpeg")  # nearly every file, and quickly passed over


def listing(path: str) -> Facts:
    """Of the home folder by default."""
    folder = _folder(path)
    try:
        inside = sorted((e for e in _entries(folder) if e.is_dir()), key=lambda e: e.name.lower())
    except OSError as error:
        raise InputError(f"{folder} cannot be opened ({error.strerror}).") from error
    return {
        "path": str(folder),
        "parents": [_place(each) for each in (*reversed(folder.parents), folder)],
        "folders": [_place(Path(each)) for each in inside[:_MOST_FOLDERS]],
        "more": len(inside[_MOST_FOLDERS:]),
        "places": [_place(each) for each in dict.fromkeys(_places()) if os.path.isdir(each)],  # noqa: PTH112
    }


def score_files(path: str) -> Facts:
    """In a folder and below it, the nearest first, for as long as a person would wait."""
    root, found = _folder(path), []
    folders, deadline = deque([root]), time.monotonic() + _SEARCH_SECONDS
    while folders and time.monotonic() < deadline:
        # A project's own tables are no classifier's.
        if not project_folder(folder := folders.popleft()):
            with suppress(OSError):
                for entry in sorted(_entries(folder), key=lambda each: each.name):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(Path(entry))
                    elif _holds_scores(entry):
                        found.append(Path(entry))
    files = [{"name": str(each.relative_to(root)), "path": str(each)} for each in found]
    return {"files": files, "is_whole": not folders}


def _holds_scores(entry: os.DirEntry[str]) -> bool:
    return not entry.name.lower().endswith(_PICTURES) and readable(Path(entry)) == "scores"


def _folder(path: str) -> Path:
    folder = Path(path) if path else Path.home()
    if not folder.is_absolute() or not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(f"{folder} is no folder, or is no longer there.")
    return folder


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Less the hidden ones, and those whose names are no text."""
    with os.scandir(folder) as entries:
        return [e for e in entries if not e.name.startswith((".", "$")) and e.name.isprintable()]


def _places() -> Iterator[Path]:
    """Where pictures usually are, with the disks and cards that are plugged in."""
    yield from (Path.home(), platformdirs.user_desktop_path(), platformdirs.user_pictures_path())
    yield from (platformdirs.user_documents_path(), Path.cwd())
    if sys.platform == "win32":
        yield from (Path(f"{letter}:\\") for letter in string.ascii_uppercase)
    else:
        yield from map(Path, ("/Volumes", "/media", "/run/media", "/mnt"))


def _place(path: Path) -> Facts:
    return {"name": path.name or str(path), "path": str(path)}
