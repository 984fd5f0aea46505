"""The ledger: all that people have established about a survey's sequences, round by round."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from burstcal.labels.rounds import Origin, Round
from burstcal.labels.sample import Sample
from burstcal.labels.weights import sample_weights
from burstcal.stats.arrays import Floats
from burstcal.survey.block import Block
from burstcal.survey.names import CANNOT_TELL, EMPTY

FEWEST_LABELS = 2
_PROVENANCE = pl.Schema(
    {"sequence": str, "origin": str, "round": int, "weight": float, "design": str, "order": int}
)


@dataclass(frozen=True)
class Ledger:
    """Where a method takes a `block`, that holds the labelled sequences with their scores."""

    classes: tuple[str, ...]  # those that get a probability
    unscored: tuple[str, ...]  # those that people found and the classifier never scores
    rounds: tuple[Round, ...]
    # sequence; `complete` where every class that is not in `pairs` is absent; `not_empty`, null
    # where unknown; `unsure` where a person cannot tell
    answers: pl.DataFrame
    pairs: pl.DataFrame  # sequence, class, present
    frames: pl.DataFrame  # sequence, image, class: what single images show; `empty` for nothing

    @classmethod
    def blank(cls, classes: Sequence[str]) -> "Ledger":
        flags = dict.fromkeys(["complete", "not_empty", "unsure"], bool)
        return cls(
            tuple(classes),
            (),
            (),
            pl.DataFrame(schema={"sequence": str, **flags}),
            pl.DataFrame(schema={"sequence": str, "class": str, "present": bool}),
            pl.DataFrame(schema={"sequence": str, "image": str, "class": str}),
        )

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.classes, *self.unscored)

    @cached_property
    def numbered_pairs(self) -> pl.DataFrame:
        """sequence, column (the class's place in `names`), present."""
        column = pl.col("class").replace_strict(
            self.names, range(len(self.names)), default=None, return_dtype=pl.Int64
        )
        pairs = self.pairs.select("sequence", column=column, present="present")
        return pairs.drop_nulls("column").sort("sequence", "column")

    @cached_property
    def provenance(self) -> pl.DataFrame:
        """For each sequence, the round that takes precedence."""
        rows = pl.concat([_PROVENANCE.to_frame(), *(each.provenance() for each in self.rounds)])
        return rows.unique("sequence", keep="first", maintain_order=True)

    def rounds_from(self, origin: Origin) -> list[Round]:
        return [each for each in self.rounds if each.origin == origin]

    def count(self, origin: Origin) -> int:
        return int((self.provenance["origin"] == origin.value).sum())

    def random_sample(self, block: Block, population: int) -> Sample | None:
        """The labels that may check a model, with their weights. None where they are too few."""
        rows = block.sequences.join(self.answers, "sequence", maintain_order="left")
        usable = (rows["complete"] & (rows["n_failed"] < rows["n_images"])).to_numpy()
        weights = sample_weights(self.rounds, block, usable, self.classes, population)
        if (weights > 0).sum() < FEWEST_LABELS:
            return None
        return self.as_sample(block.take(weights > 0), weights[weights > 0])

    def as_sample(self, block: Block, weights: Floats | None = None) -> Sample:
        """Every sequence of `block`. A class that nobody found there counts as absent."""
        rows = block.sequences.select("sequence").with_row_index()
        not_empty = rows.join(self.answers, "sequence", maintain_order="left")["not_empty"]
        columns = pl.DataFrame({"class": list(self.classes)}).with_row_index("class_index")
        found = self.pairs.filter("present").join(rows, "sequence").join(columns, "class")
        truth = np.zeros((len(rows), len(self.classes)), dtype=bool)
        truth[found["index"].to_numpy(), found["class_index"].to_numpy()] = True
        images = block.images.with_row_index("image_index").filter(~pl.col("failed"))
        frames = self.frames.join(images, ["sequence", "image"]).join(columns, "class", how="left")
        return Sample(
            block,
            truth,
            not_empty.fill_null(False).to_numpy(),
            np.ones(len(rows)) if weights is None else weights,
            frames.select("image_index", "class_index").sort(pl.all()),
        )

    def as_table(self) -> pl.DataFrame:
        """A plain label table. "Cannot tell" keeps a partial label from reading as a whole one."""
        complete = pl.col("complete")
        name = pl.when(complete).then(pl.lit(EMPTY)).otherwise(pl.lit(CANNOT_TELL)).alias("class")
        others = self.answers.filter(~complete | ~pl.col("not_empty"))
        rows = pl.concat([self.pairs, others.select("sequence", name, present=True)])
        return rows.join(self.provenance, "sequence").sort("sequence", "class")
