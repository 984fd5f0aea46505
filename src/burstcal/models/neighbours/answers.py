"""The labels that a model knows, which count for their neighbours as what they are."""

import msgspec
import numpy as np
import polars as pl

from burstcal.stats.arrays import Floats, Integers


class Answers(msgspec.Struct, frozen=True):
    """Fully labelled sequences. The model holds them, so scores alone decide what it predicts."""

    sequences: list[str]
    first_images: list[str]  # another survey may use the same ids
    found: list[tuple[int, int]]  # answer and column of each pair that may be present
    beliefs: list[float] = []  # the probability of each of those; none if all are certain

    @classmethod
    def of(cls, sequences: pl.DataFrame, truth: Floats) -> "Answers":
        rows, columns = (each.tolist() for each in np.nonzero(truth))
        ids, images = (sequences[n].to_list() for n in ("sequence", "first_image"))
        beliefs = truth[rows, columns].round(4).tolist() if (truth % 1).any() else []
        return cls(ids, images, list(zip(rows, columns, strict=True)), beliefs)

    def truth(self, n_classes: int) -> Floats:
        truth = np.zeros((len(self.sequences), n_classes))
        truth[*np.array(self.found, dtype=np.int64).reshape(-1, 2).T] = self.beliefs or 1
        return truth

    def numbers_in(self, sequences: pl.DataFrame) -> Integers:
        """For each of a block's sequences, its answer, or -1."""
        keys = {"sequence": self.sequences, "first_image": self.first_images}
        own = pl.DataFrame(keys, dict.fromkeys(keys, pl.String)).with_row_index()
        found = sequences.select(*keys).join(own, list(keys), how="left", maintain_order="left")
        return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()
