"""Publishing files so that they appear whole or not at all.

New files are written into a hidden folder beside their places. Once all are on disk, renaming
that folder commits them, and a few more renames move them in. If the process dies between
those renames, the next command that opens the folder finishes the move.
"""

import errno
import json
import os
import re
import shutil
import signal
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

import polars as pl
from filelock import FileLock

from burstcal.errors import InputError
from burstcal.options import PathLike

_LOCK, _STAGED, _COMMITTED = ".burstcal.lock", ".burstcal-staged", ".burstcal-committed"
_DRIVE_NOT_READY = 21
PATH_ADVICE: dict[int | None, str] = {
    errno.EINVAL: "It has a name that the system does not allow. On Windows, leave out "
    '< > : " | ? and *.',
    errno.ENAMETOOLONG: "Its name is too long. Choose a shorter one.",
    errno.ENOENT: "Its drive or network folder is not there, or the path is over Windows' limit "
    "of 260 characters. Connect the drive, or choose another output.",
}
_ADVICE = PATH_ADVICE | {
    errno.ENOSPC: "Free some disk space or choose another output.",
    errno.EROFS: "Its drive is read-only. Choose another output.",
}


@contextmanager
def publish(folder: PathLike, *, replaces: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty folder to write into; on success its files move into `folder` together.

    Files named in `replaces` belong to an earlier result and go, even where no new file takes
    their name. No other file is touched.
    """
    folder = Path(folder)
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            _finish_move(folder)
            staged = folder / _STAGED
            shutil.rmtree(staged, ignore_errors=True)
            try:
                (staged / "new").mkdir(parents=True)
                (staged / "old").mkdir()
                yield staged / "new"
                _commit(folder, replaces)
            finally:
                shutil.rmtree(staged, ignore_errors=True)


@contextmanager
def publish_file(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to; on success that file takes the place of `path`."""
    path = Path(path)
    draft = path.with_name(f".burstcal-{os.getpid()}-{path.name}")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            _flush(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def require_folder(folder: PathLike | None) -> None:
    """Before long work, refuse an output that can never become a folder."""
    if folder is not None:
        with _explained(Path(folder)):
            if any(path.is_file() for path in (Path(folder), *Path(folder).parents)):
                raise NotADirectoryError


def remove(folder: Path, names: Collection[str]) -> None:
    """In the order given, with any folders that this leaves empty."""
    with _explained(folder):
        for name in names:
            (folder / name).unlink(missing_ok=True)
    for each in sorted({(folder / name).parent for name in names}, reverse=True):
        with suppress(OSError):
            (each / _LOCK).unlink(missing_ok=True)
            each.rmdir()


def settle(folder: Path) -> None:
    """Before reading a folder, finish any move that a killed process left half done."""
    if (folder / _COMMITTED).exists():
        with _explained(folder), FileLock(folder / _LOCK):
            _finish_move(folder)


def files_in(folder: Path) -> list[str]:
    """Their paths from `folder`, those in folders within it too."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def within(name: str) -> bool:
    """Whether a path from a file that anyone may have edited stays inside its folder."""
    return not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts


def _commit(folder: Path, replaces: Collection[str]) -> None:
    staged, committed = folder / _STAGED, folder / _COMMITTED
    new = files_in(staged / "new")
    for name in new:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder. Move it, or choose another output.")
    old = [name for name in sorted({*new, *replaces}) if (folder / name).is_file()]
    (staged / "old.json").write_text(json.dumps(old), encoding="utf-8")
    for name in files_in(staged):
        _flush(staged / name)
    with _uninterrupted():
        staged.rename(committed)
        try:
            _finish_move(folder)
        except OSError:
            # Typically Excel holds one of the old files open.
            for name in new:
                if not (committed / "new" / name).exists():
                    _move(name, folder, committed / "new")
            for name in files_in(committed / "old"):
                _move(name, committed / "old", folder)
            committed.rename(staged)
            raise


def _finish_move(folder: Path) -> None:
    committed = folder / _COMMITTED
    if not committed.exists():
        return
    if incoming := files_in(committed / "new"):
        # Every old file leaves before a new one arrives, so the two results never mix.
        for name in filter(within, json.loads((committed / "old.json").read_text("utf-8"))):
            if (folder / name).is_file() and not (committed / "old" / name).exists():
                _move(name, folder, committed / "old")
        for name in incoming:
            _move(name, committed / "new", folder)
    shutil.rmtree(committed, ignore_errors=True)


def _move(name: str, source: Path, target: Path) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: held.append(number))
    try:
        yield
    finally:
        with suppress(TypeError):  # a handler installed outside Python cannot be put back
            signal.signal(signal.SIGINT, previous)
    if held:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        if getattr(error, "winerror", None) == _DRIVE_NOT_READY:
            raise InputError(
                f"Cannot write to {target}: there is no card or disk in that drive."
            ) from error
        name = Path(error.filename2 or error.filename or target).name
        raise InputError(
            f"Cannot write {name} ({target}). If it is open in Excel or another program, close "
            "it; otherwise choose an output that you may write to. Nothing was changed."
        ) from error
    except (FileExistsError, NotADirectoryError) as error:
        raise InputError(
            f"Cannot write to {target}: a file stands where a folder is needed. "
            "Choose another output."
        ) from error
    except (OSError, pl.exceptions.ComputeError) as error:
        # polars wraps the errors of its Parquet writer.
        if not isinstance(error, OSError) and "IO error" not in str(error):
            raise
        cause = str(getattr(error, "strerror", None) or error).rstrip(". \r\n")
        raise InputError(
            f"Cannot write to {target}: {cause}. {_advice(error)} Nothing was changed."
        ) from error


def _advice(error: Exception) -> str:
    if re.search(r"No space left|not enough space|quota", str(error)):
        return _ADVICE[errno.ENOSPC]
    otherwise = "Check that the drive is still connected and not full, or choose another output."
    return _ADVICE.get(getattr(error, "errno", None), otherwise)
