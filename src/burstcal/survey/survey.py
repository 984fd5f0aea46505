"""The survey as a value: all that later steps know of the images and their scores."""

from dataclasses import dataclass

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.block import StoredBlock
from burstcal.survey.boxes import SHAPE
from burstcal.survey.classes import Catalogue, ClassMap
from burstcal.survey.inputs import Input
from burstcal.survey.names import ANIMAL, EMPTY
from burstcal.survey.profile import Profile
from burstcal.survey.taxa import Taxa


@dataclass(frozen=True)
class Survey:
    """In its blocks, `class_index` counts `classes`, then `empty`, then `animal` as evidence."""

    blocks: list[StoredBlock]
    classes: tuple[str, ...]
    catalogue: Catalogue
    class_map: ClassMap
    profile: Profile
    classifier: str | None
    gap: float | None  # None where every image came with a sequence id
    inputs: list[Input]
    warnings: list[Notice]

    @property
    def sequences(self) -> pl.LazyFrame:
        return pl.concat(block.sequences.scan() for block in self.blocks)

    @property
    def images(self) -> pl.LazyFrame:
        return pl.concat(block.images.scan() for block in self.blocks)

    @property
    def taxa(self) -> Taxa:
        return Taxa(self.catalogue)

    @property
    def boxes(self) -> pl.LazyFrame:
        """image, sequence, class, confidence, x, y, width and height."""
        names = pl.lit(pl.Series([*self.classes, EMPTY, ANIMAL])).gather(pl.col("class_index"))
        return pl.concat(
            block.boxes.scan()
            .join(
                block.images.scan().select("image", "sequence").with_row_index("image_index"),
                "image_index",
                maintain_order="left",
            )
            .select("image", "sequence", names.alias("class"), "confidence", *SHAPE)
            for block in self.blocks
        )
