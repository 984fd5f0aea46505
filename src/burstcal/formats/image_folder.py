"""The user's folder of images: which file a name means, and the capture times in its EXIF."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl
from platformdirs import user_cache_path

from burstcal.errors import InputError, counted
from burstcal.notices import Notice
from burstcal.progress import track
from burstcal.survey.paths import file_of, match_paths
from burstcal.survey.scores import Scores
from burstcal.tabular.dates import parse_times
from burstcal.tabular.publishing import publish_file

_EXIF, _TAKEN, _CHANGED = 0x8769, 0x9003, 0x0132
_CACHE = pl.Schema({"file": str, "size": int, "modified": int, "time": str})


def find_files(images: pl.Series, folder: Path) -> pl.Series:
    """For each image, its file relative to the folder, or null. Folder links are not followed."""
    if not folder.is_dir():
        raise InputError(f"--images {folder} is not a folder. Check its name.")
    present = [
        os.path.relpath(root, folder).replace(os.sep, "/") + "/" + name
        for root, _, names in os.walk(folder)
        for name in names
    ]
    readable = [name.removeprefix("./") for name in present if name.isprintable()]
    wanted = images.to_frame("image").select(file_of(pl.col("image"))).to_series()
    return match_paths(wanted, pl.Series(readable, dtype=pl.String), where=f"--images {folder}")


def with_exif_times(scores: Scores, folder: Path) -> Scores:
    """Fill in the capture times that the scores lack."""
    times = scores.images["timestamp"]
    if not times.has_nulls():
        return scores
    files = find_files(scores.images["image"], folder).set(times.is_not_null(), None)
    taken = _capture_times(files.drop_nulls().unique().sort(), folder)
    parsed = parse_times(taken["time"].str.strip_chars(" \0"), "ymd")
    found = files.replace_strict(taken["file"], parsed, default=None, return_dtype=times.dtype)
    absent = times.null_count() - files.count()
    warning = Notice(
        "missing-images",
        f"{scores.name}: {counted(absent, 'image')} not found under --images {folder}.",
    )
    if not found.count() and not times.count() and scores.images["sequence"].has_nulls():
        cause = "have no capture time in their EXIF" if files.count() else "are not there"
        raise InputError(
            f"--images {folder}: the images of {scores.name}, such as "
            f"{scores.images['image'][0]!r}, {cause}. Check the folder, or pass --times TABLE."
        )
    return replace(
        scores,
        images=scores.images.with_columns(timestamp=times.fill_null(found)),
        warnings=(*scores.warnings, *([warning] if absent else [])),
    )


def _capture_times(files: pl.Series, folder: Path) -> pl.DataFrame:
    """A file is opened only if the cache has no entry with its size and time of change."""
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]
    cache, cached = user_cache_path("burstcal") / f"exif-{key}.parquet", _CACHE.to_frame()
    with suppress(OSError, pl.exceptions.PolarsError):
        cached = pl.read_parquet(cache.read_bytes())
    known = {row[:3]: row[3] for row in cached.iter_rows()}

    def entry(file: str) -> tuple[str, int, int, str | None]:
        try:
            status = (folder / file).stat()
        except OSError:
            return file, 0, 0, None
        state = (file, status.st_size, status.st_mtime_ns)
        return *state, known[state] if state in known else _exif_time(folder / file)

    rows: list[tuple[str, int, int, str | None]] = []
    starts = range(0, len(files), 200)
    with ThreadPoolExecutor(4) as pool:
        for start in track(starts, "Reading capture times", len(starts)):
            rows += pool.map(entry, files[start : start + 200])
    taken = pl.DataFrame(rows, _CACHE, orient="row")
    if any(row[:3] not in known for row in rows):
        with suppress(InputError), publish_file(cache) as draft:
            pl.concat([cached.join(taken, "file", how="anti"), taken]).write_parquet(draft)
    return taken


def _exif_time(path: Path) -> str | None:
    from PIL import Image

    try:
        with Image.open(path) as image:
            exif = image.getexif()
            time = exif.get_ifd(_EXIF).get(_TAKEN) or exif.get(_TAKEN) or exif.get(_CHANGED)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return time if isinstance(time, str) else None
