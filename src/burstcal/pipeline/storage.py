"""Tables that stay in memory for a small survey, and go to scratch Parquet for a large one."""

import shutil
import tempfile
import uuid
import weakref
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from burstcal.errors import InputError
from burstcal.options import PathLike
from burstcal.survey.block import Block
from burstcal.tabular.publishing import publish_file

# Small enough that a slice for one block reads little else.
_ROW_GROUP = 65_536


@dataclass(frozen=True)
class Stored:
    place: pl.DataFrame | Path

    def scan(self) -> pl.LazyFrame:
        if isinstance(self.place, Path):
            return pl.scan_parquet(self.place, glob=False)
        return self.place.lazy()

    def load(self, start: int = 0, length: int | None = None) -> pl.DataFrame:
        return self.scan().slice(start, length).collect()


@dataclass(frozen=True)
class StoredBlock:
    sequences: Stored
    images: Stored
    scores: Stored

    def load(self) -> Block:
        return Block(self.sequences.load(), self.images.load(), self.scores.load())


def store(table: pl.DataFrame, folder: Path | None) -> Stored:
    if folder is None:
        return Stored(table)
    # A fresh name, so that a task that is run twice never touches a file that is in use.
    path = folder / f"{uuid.uuid4().hex}.parquet"
    with publish_file(path) as draft, draft.open("wb") as file:
        table.write_parquet(file, compression="lz4", statistics=False, row_group_size=_ROW_GROUP)
    return Stored(path)


def store_block(block: Block, folder: Path | None) -> StoredBlock:
    return StoredBlock(*(store(t, folder) for t in (block.sequences, block.images, block.scores)))


class Scratch:
    """A temporary folder that lasts as long as anything refers to this object."""

    def __init__(self, parent: PathLike | None) -> None:
        try:
            if parent is not None:
                Path(parent).mkdir(parents=True, exist_ok=True)
            self.folder = Path(tempfile.mkdtemp(prefix="burstcal-", dir=parent)).resolve()
        except OSError as error:
            raise InputError(f"Cannot make a scratch folder ({error}). Pass --scratch.") from error
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
