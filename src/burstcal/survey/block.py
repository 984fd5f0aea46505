"""The unit of work: all the sequences of a few sites, with their images and scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from burstcal.stats.arrays import Flags, Integers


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
