"""What a file is good for, from its beginning alone."""

import gzip
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

from burstcal.errors import InputError
from burstcal.reading import effort_table
from burstcal.reading.columns import CLASS, IMAGE, SEQUENCE
from burstcal.reading.data_package import DESCRIPTOR
from burstcal.reading.labels import raven, timelapse, wildlife_insights
from burstcal.reading.scores import addaxai, animl, birdnet, deepfaune, plain
from burstcal.tabular.source import Source
from burstcal.tabular.tables import has_columns

Role = Literal["scores", "deployments", "labels"]
_TEXT, _WHOLE = (".csv", ".tsv", ".txt", ".json", ".gz"), (".xlsx", ".parquet")
_BEGINNING, _LARGEST_WHOLE = 2**16, 2**23


def readable(path: Path) -> Role | None:
    """None for a file that is of no use, or that cannot be read."""
    suffix = path.suffix.lower()
    with suppress(InputError, OSError, EOFError, zlib.error, zipfile.BadZipFile):
        if path.name.startswith((".", "~$")) or not path.is_file():
            return None
        if suffix == ".zip":
            return _of_archive(path)
        if suffix in _WHOLE:  # they cannot be read in part, and only scores are that large
            return "scores" if path.stat().st_size > _LARGEST_WHOLE else _of_table(Source(path))
        if suffix in _TEXT:
            with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
                start = file.read(_BEGINNING)
            return _of_text(start)
    return None


def _of_archive(path: Path) -> Role | None:
    with zipfile.ZipFile(path) as archive:
        names = {Path(name).name for name in archive.namelist()}
    if DESCRIPTOR in names:
        return "scores"
    return "labels" if {"deployments.csv", "projects.csv"} <= names else None


def _of_text(start: bytes) -> Role | None:
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        if any(key in start for key in (b'"annotations"', b'"file_name"')):
            return "labels"
        keys = (b'"detection_categories"', b'"detections"', b'"predictions"', b'"deployments"')
        is_other = any(key in start[:1000] for key in (b'"command"', b'"effort"', b'"$schema"'))
        is_other |= b'"fields"' in start and b'"resources"' not in start
        return "scores" if any(key in start for key in keys) and not is_other else None
    lines = start.splitlines(keepends=True)
    whole = b"".join(lines[:-1]) if len(start) == _BEGINNING and len(lines) > 1 else start
    is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    # Only the header matters, and any text can be read as Latin-1.
    return _of_table(
        Source(start if is_wide else whole, encoding="utf-16" if is_wide else "latin-1")
    )


def _of_table(source: Source) -> Role | None:
    if any(reader.recognises(source) for reader in (deepfaune, addaxai, animl, birdnet)):
        return "scores"
    if has_columns(source, effort_table.REQUIRED) and not has_columns(
        source, [(*IMAGE, *SEQUENCE)]
    ):
        return "deployments"
    if any(reader.recognises(source) for reader in (raven, timelapse, wildlife_insights)):
        return "labels"
    if plain.holds_scores(source):
        return "scores"
    return "labels" if has_columns(source, [(*SEQUENCE, *IMAGE), (*CLASS, "label")]) else None
