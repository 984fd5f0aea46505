"""The unit of work: all the sequences of a few sites, with their images and scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.stats.arrays import Flags, Integers
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class Block:
    """Rows lie in an order that does not depend on the order of the input."""

    # sequence, site, start, end, n_images, n_failed, first_image, time_lapse
    sequences: pl.DataFrame
    # image, sequence, site, timestamp, failed; sequence after sequence
    images: pl.DataFrame
    # sequence_index, class_index, image_index, logit, box; sorted by the first three, and with
    # one row for each image and class. `logit` is of the class score times the box's confidence.
    scores: pl.DataFrame

    def sequence_of_images(self) -> Integers:
        return np.repeat(np.arange(len(self.sequences)), self.sequences["n_images"].to_numpy())

    def take(self, wanted: Flags) -> "Block":
        """The block with only the sequences that are flagged."""
        images = wanted[self.sequence_of_images()]
        scores = self.scores.filter(wanted[self.scores["sequence_index"].to_numpy()])
        renumbered = {
            name: (np.cumsum(kept) - 1)[scores[name].to_numpy()].astype(np.uint32)
            for name, kept in (("sequence_index", wanted), ("image_index", images))
        }
        return Block(
            self.sequences.filter(wanted),
            self.images.filter(images),
            scores.with_columns(**renumbered),
        )

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        scores, sequences, images = [], 0, 0
        for block in blocks:
            shifts = pl.col("sequence_index") + sequences, pl.col("image_index") + images
            scores.append(block.scores.with_columns(shifts))
            sequences, images = sequences + len(block.sequences), images + len(block.images)
        return cls(
            pl.concat(block.sequences for block in blocks),
            pl.concat(block.images for block in blocks),
            pl.concat(scores),
        )


@dataclass(frozen=True)
class StoredBlock:
    sequences: Stored
    images: Stored
    scores: Stored

    def load(self) -> Block:
        return Block(self.sequences.load(), self.images.load(), self.scores.load())

    def without_images(self) -> Block:
        """For work on the scores alone, which need not wait for the images' paths."""
        return Block(self.sequences.load(), pl.DataFrame(), self.scores.load())


def store_block(block: Block, folder: Path | None, *, to_keep: bool = False) -> StoredBlock:
    tables = block.sequences, block.images, block.scores
    return StoredBlock(*(store(table, folder, to_keep=to_keep) for table in tables))
