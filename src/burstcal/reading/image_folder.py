"""The user's folder of images: which file a name means, and the capture times in the files."""

import hashlib
import os
import stat
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from platformdirs import user_cache_path

from burstcal.errors import Cure, InputError
from burstcal.progress import track
from burstcal.reading.media_headers import Header, picture_header, video_header
from burstcal.survey.paths import file_of, match_paths
from burstcal.survey.videos import is_video
from burstcal.tabular.dates import parse_times
from burstcal.tabular.publishing import publish_file

_HEADER = {"time": str, "time_lapse": bool, "seconds": float, "damaged": bool}
_CACHE = pl.Schema({"file": str, "size": int, "modified": int, **_HEADER})
_FILES_IN_A_STEP = 200


def find_files(images: pl.Series, folder: Path) -> pl.Series:
    return ImageFolder(folder).find(images)


class ImageFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def find(self, images: pl.Series) -> pl.Series:
        """For each image, its file relative to the folder, or null."""
        wanted = images.to_frame("image").select(file_of(pl.col("image"))).to_series()
        return match_paths(wanted, self._files, where=str(self.path))

    def headers(self, files: pl.Series) -> pl.DataFrame:
        """Each `file` with the fields of its `Header`.

        A file is opened only if the cache has no entry with its size and time of change.
        """
        key = hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:32]
        cache, cached = user_cache_path("burstcal") / f"headers-{key}.parquet", _CACHE.to_frame()
        with suppress(OSError, pl.exceptions.PolarsError):
            cached = pl.read_parquet(cache.read_bytes())
        files = files.drop_nulls().unique().sort()
        asked = cached.filter(pl.col("file").is_in(files.implode()))
        known = {row[:3]: row[3:] for row in asked.iter_rows()}
        rows: list[tuple[Any, ...]] = []
        try:
            self._read(files, known, rows)
        finally:  # what was read before an interruption need not be read again
            read = pl.DataFrame(rows, _CACHE, orient="row")
            if any(row[:3] not in known for row in rows):
                with suppress(InputError), publish_file(cache) as draft:
                    others = cached.join(read, "file", how="anti")
                    # A file that was locked, or on a drive that failed, gets another try.
                    pl.concat([others, read.filter(~pl.col("damaged"))]).write_parquet(draft)
        return read.select("file", *_HEADER).with_columns(time=parse_times(read["time"], "ymd"))

    def _read(self, files: pl.Series, known: dict[Any, Any], rows: list[tuple[Any, ...]]) -> None:
        def entry(file: str, video: bool) -> tuple[Any, ...]:
            path = self.path / file
            with suppress(OSError):
                status = path.stat()
                state = (file, status.st_size, status.st_mtime_ns)
                if stat.S_ISREG(status.st_mode):
                    header = known.get(state) or (video_header if video else picture_header)(path)
                    return *state, *header
            return file, 0, 0, *Header(damaged=True)

        kinds = files.to_frame("file").with_columns(video=is_video(pl.col("file")))
        steps = kinds.iter_slices(_FILES_IN_A_STEP)
        with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(4) as pool:
            # Pillow warns of each odd tag, as cameras write many.
            read = (row for step in steps for row in pool.map(entry, *step))
            rows.extend(track(read, "Reading capture times", len(files)))

    @cached_property
    def _files(self) -> pl.Series:
        """Folder links are not followed."""
        if not self.path.is_dir():
            raise InputError(f"{self.path} is not a folder.", Cure("Check its name", "images"))
        present = []
        for root, _, names in os.walk(self.path):
            folder = os.path.relpath(root, self.path).replace(os.sep, "/")
            present += [f"{folder}/{name}".removeprefix("./") for name in names]
        return pl.Series([name for name in present if name.isprintable()], dtype=pl.String)
