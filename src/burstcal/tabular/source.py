"""One input, opened once: a file, a member of a zip or folder, or a frame from Python."""

import errno
import glob
import gzip
import hashlib
import io
import os
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.options import ENCODING, DateOrder, TableSource

MOST_BYTES = 8 * 2**30
# Real tables shrink by a factor of about 20; a zip bomb by 1,000.
MOST_EXPANSION, ALWAYS_UNPACKED_BYTES = 200, 64 * 2**20
MOST_MEMBERS = 2_000_000
_NAME_ENCODING = Cure("Name the encoding", "encoding", ("cp1252", "utf-16"))


class Source:
    """Bytes or a frame, with the name that messages use and the options for reading text."""

    def __init__(
        self,
        given: TableSource,
        *,
        name: str = "the table",
        encoding: str = ENCODING,
        date_order: DateOrder | None = None,
    ) -> None:
        self.encoding, self.date_order = encoding, date_order
        self.path = Path(given) if isinstance(given, str | os.PathLike) else None
        self.name = name if self.path is None else str(self.path)
        self.frame: pl.DataFrame | None = None
        self.parsed: object = None  # kept for whichever reader recognises the source
        self._given = given
        if self.path is None and not isinstance(given, bytes):
            self.frame = _as_polars(given, name)

    @cached_property
    def stored(self) -> bytes:
        """The bytes as they lie on disk."""
        if self.path is None:
            return self._given if isinstance(self._given, bytes) else b""
        with self._explained():
            _limit(self.name, self.path.stat().st_size)
            return self.path.read_bytes()

    @cached_property
    def data(self) -> bytes:
        """The content, unpacked if it is gzipped."""
        data = self.stored
        if data.startswith(b"\x1f\x8b"):
            with self._explained():
                data = _unpack(self.name, gzip.GzipFile(fileobj=io.BytesIO(data)), len(data))
        if self.frame is None and not data[:4096].removeprefix(BOM_UTF8).strip():
            raise InputError(f"{self.name} is empty. Export or copy it again.")
        return data

    def text(self) -> str:
        # Our own sheets begin with this mark, whatever the user's other tables are in.
        encoding = ENCODING if self.data.startswith(BOM_UTF8) else self.encoding
        try:
            text = self.data.decode(encoding)
        except LookupError as error:
            raise InputError(f"The encoding {encoding} is not known.", _NAME_ENCODING) from error
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{self.name}, row {line}: the text is not in the encoding {encoding}. Save the "
                "file as CSV UTF-8. Excel on Windows otherwise writes cp1252, and utf-16 as "
                '"Unicode text".',
                _NAME_ENCODING,
            ) from error
        if (position := text.find("\0")) >= 0:
            line = text.count("\n", 0, position) + 1
            raise InputError(
                f"{self.name}, row {line}: there is a NUL byte, so the file is damaged or in "
                "another encoding. Export it again.",
                Cure("Or name its encoding", "encoding", ("utf-16-le",)),
            )
        return text

    def checksum(self) -> str | None:
        if self.path is None or self.path.is_dir():
            return None
        if "stored" in vars(self):
            return hashlib.sha256(self.stored).hexdigest()
        with self._explained(), self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def kind(self) -> str:
        """One of frame, bundle (a folder or a zip), workbook, parquet, json and text."""
        if self.frame is not None:
            return "frame"
        if self.path is not None and self.path.is_dir():
            return "bundle"
        start = self.data[:4096].removeprefix(BOM_UTF8).lstrip()
        if start.startswith(b"PK\x03\x04"):
            return "workbook" if "xl/workbook.xml" in self._zip.namelist() else "bundle"
        if start.startswith(b"PAR1"):
            return "parquet"
        return "json" if start.startswith(b"{") else "text"

    def members(self) -> list[str]:
        """The files of a bundle; for any other file, those beside it."""
        if self._is_zip:
            return [name for name in self._zip.namelist() if not name.startswith("__MACOSX")]
        with self._explained():
            return sorted(path.name for path in self._folder.iterdir()) if self.path else []

    def member(self, name: str) -> "Source":
        """A file of a bundle, or one beside this file. It cannot lie outside that folder."""
        relative = PurePosixPath(name.replace("\\", "/"))
        escapes = relative.is_absolute() or ".." in relative.parts or ":" in name or "\0" in name
        if not escapes and not self._is_zip:
            folder = self._folder.resolve()
            escapes = not (folder / relative).resolve().is_relative_to(folder)
        if escapes:
            raise InputError(
                f"{self.name} points to {name!r}, outside its own folder. burstcal does not "
                "follow that: put the file in the folder and name it by a relative path."
            )
        given: Path | bytes
        if not self._is_zip:
            given = self._folder / relative
        elif str(relative) not in self._zip.namelist():
            raise InputError(f"{self.name} has no {name}. Download or zip it again, whole.")
        else:
            with self._explained(), self._zip.open(str(relative)) as file:
                given = _unpack(self.name, file, len(self.data))
        return Source(
            given, name=f"{name} in {self.name}", encoding=self.encoding, date_order=self.date_order
        )

    @property
    def _folder(self) -> Path:
        if self.path is None:
            raise InputError(f"{self.name} needs the files that lie beside it. Pass its path.")
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def _is_zip(self) -> bool:
        return self.kind == "bundle" and not (self.path and self.path.is_dir())

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        with self._explained():
            archive = zipfile.ZipFile(io.BytesIO(self.data))
        members = archive.infolist()
        if len(members) > MOST_MEMBERS:
            raise InputError(f"{self.name} holds over {MOST_MEMBERS:,} files. Unzip it first.")
        _limit(self.name, sum(member.file_size for member in members), len(self.data))
        return archive

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise InputError(f"{self.name} does not exist. Check its name and folder.") from error
        except PermissionError as error:
            raise InputError(
                f"{self.name} cannot be read. If it is open in Excel or another program, close it."
            ) from error
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError) as error:
            if getattr(error, "errno", None) in (errno.EINVAL, errno.ENAMETOOLONG):
                raise InputError(f"{self.name} cannot be a file's name. Check it.") from error
            raise InputError(f"{self.name} cannot be read ({error}). Copy it again.") from error


def expand(given: Any) -> list[TableSource]:
    """One input or several, as a list. Windows leaves wildcards to the program."""
    several = isinstance(given, Sequence) and not isinstance(given, str | bytes)
    if several and not all(_is_input(item) for item in given):
        return [given]  # rows of numbers
    found: dict[object, TableSource] = {}
    for item in given if several else [given]:
        if not isinstance(item, str | os.PathLike):
            found[id(item)] = item
            continue
        paths = [Path(item)]
        if {"*", "?", "["} & set(str(item)) and not os.path.lexists(item):
            matches = sorted(map(Path, glob.glob(str(item), recursive=True)))  # noqa: PTH207
            # Excel keeps a `~$` file beside each open workbook.
            paths = [path for path in matches if not path.name.startswith("~$")]
            if not paths:
                raise InputError(f"No file matches {item}. Check the pattern and the folder.")
        found |= {path.resolve(): path for path in paths}
    return list(found.values())


def _is_input(item: object) -> bool:
    return isinstance(item, str | os.PathLike) or hasattr(item, "columns")


def _as_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(f"{name} must be a path, or a polars or pandas DataFrame.")
    if any(frame.index.names):
        frame = frame.reset_index()
    # By column, since polars' own conversion needs pyarrow.
    return pl.DataFrame(
        pl.Series(str(title), column.to_numpy(), nan_to_null=True)
        if column.dtype.kind in "biuf" and not hasattr(column.dtype, "na_value")
        else pl.Series(str(title), column.astype("string").to_numpy(object, na_value=None).tolist())
        for title, column in frame.items()
    )


def _unpack(name: str, file: IO[bytes] | gzip.GzipFile, packed: int) -> bytes:
    unpacked = io.BytesIO()
    while chunk := file.read(2**24):
        unpacked.write(chunk)
        _limit(name, unpacked.tell(), packed)
    return unpacked.getvalue()


def _limit(name: str, size: int, packed: int | None = None) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MOST_BYTES / 2**30:g} GiB for one file. "
            "Split it and pass the parts together."
        )
    if packed and size > max(ALWAYS_UNPACKED_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size, which is past the limit. "
            "If you trust it, unpack it yourself and pass the content."
        )
