"""The unit of work: all the sequences of a few sites, with their images and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from burstcal.stats.arrays import Flags, Integers
from burstcal.survey.boxes import no_boxes
from burstcal.workers.storage import Stored, store


@dataclass(frozen=True)
class Block:
    """Rows lie in an order that does not depend on the order of the input."""

    # SEQUENCE_FACTS, n_failed and first_image; its best box as box_frame, box_confidence, box_x
    # and so on
    sequences: pl.DataFrame
    # IMAGE_FACTS and failed; sequence after sequence
    images: pl.DataFrame
    # sequence_index, class_index, image_index, logit, box; sorted by the first three, and with
    # one row for each image and class. `logit` is of the class score times the box's confidence.
    scores: pl.DataFrame
    boxes: pl.DataFrame = field(default_factory=no_boxes)  # BOX_SCHEMA; by image, surest first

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
        boxes = self.boxes.filter(images[self.boxes["image_index"].to_numpy()])
        position = (np.cumsum(images) - 1)[boxes["image_index"].to_numpy()].astype(np.uint32)
        return Block(
            self.sequences.filter(wanted),
            self.images.filter(images),
            scores.with_columns(**renumbered),
            boxes.with_columns(image_index=position),
        )

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        scores, boxes, sequences, images = [], [], 0, 0
        for block in blocks:
            shifts = pl.col("sequence_index") + sequences, pl.col("image_index") + images
            scores.append(block.scores.with_columns(shifts))
            boxes.append(block.boxes.with_columns(shifts[1]))
            sequences, images = sequences + len(block.sequences), images + len(block.images)
        return cls(
            pl.concat(block.sequences for block in blocks),
            pl.concat(block.images for block in blocks),
            pl.concat(scores),
            pl.concat(boxes),
        )


@dataclass(frozen=True)
class StoredBlock:
    sequences: Stored
    images: Stored
    scores: Stored
    boxes: Stored

    def load(self) -> Block:
        return Block(
            self.sequences.load(), self.images.load(), self.scores.load(), self.boxes.load()
        )

    def without_images(self) -> Block:
        """For work on the scores alone, which need not wait for the images' paths."""
        return Block(self.sequences.load(), pl.DataFrame(), self.scores.load())


def store_block(block: Block, folder: Path | None, *, to_keep: bool = False) -> StoredBlock:
    tables = block.sequences, block.images, block.scores, block.boxes
    return StoredBlock(*(store(table, folder, to_keep=to_keep) for table in tables))
