"""Tables that stay in memory for a small survey, and go to scratch files for a large one."""

import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.options import PathLike
from burstcal.tabular.publishing import publish_file

# Rows. A table in one batch is read without copying, and a slice of a long one reads little else.
_BATCH = 2**20


@dataclass(frozen=True)
class Stored:
    place: pl.DataFrame | Path

    def scan(self) -> pl.LazyFrame:
        if not isinstance(self.place, Path):
            return self.place.lazy()
        scan = pl.scan_parquet if self.place.suffix == ".parquet" else pl.scan_ipc
        return scan(self.place, glob=False)

    def discard(self) -> None:
        if isinstance(self.place, Path):
            with suppress(OSError):
                self.place.unlink()

    def load(self, start: int = 0, length: int | None = None) -> pl.DataFrame:
        return self.scan().slice(start, length).collect()


def store(table: pl.DataFrame, folder: Path | None, *, to_keep: bool = False) -> Stored:
    """A table that need not last goes into Arrow's own format, which is several times quicker."""
    if folder is None:
        return Stored(table)
    # A fresh name, so that a task that is run twice never touches a file that is in use.
    path = folder / f"{uuid.uuid4().hex}.{'parquet' if to_keep else 'arrow'}"
    with (publish_file if to_keep else _scratch_file)(path) as draft, draft.open("wb") as file:
        if to_keep:
            table.write_parquet(file, compression="lz4", statistics=False, row_group_size=_BATCH)
        else:
            table.write_ipc(file, compression="uncompressed", record_batch_size=_BATCH)
    return Stored(path)


@contextmanager
def _scratch_file(path: Path) -> Iterator[Path]:
    """It need not outlast a power cut, so nothing waits for the disk."""
    try:
        yield path
    except (OSError, pl.exceptions.ComputeError) as error:
        raise InputError(
            f"Cannot write in the scratch folder {path.parent} ({error}).",
            Cure("If its disk is full, give a folder on another", "scratch"),
        ) from error


class Scratch:
    """A temporary folder that lasts as long as anything refers to this object."""

    def __init__(self, parent: PathLike | None) -> None:
        try:
            if parent is not None:
                Path(parent).mkdir(parents=True, exist_ok=True)
            self.folder = Path(tempfile.mkdtemp(prefix="burstcal-", dir=parent)).resolve()
        except OSError as error:
            raise InputError(
                f"Cannot make a scratch folder ({error}).", Cure("Give another", "scratch")
            ) from error
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
