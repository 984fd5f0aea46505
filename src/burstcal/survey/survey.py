"""The survey as a value: all that later steps know of the images and their scores."""

from dataclasses import dataclass

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.block import StoredBlock
from burstcal.survey.classes import Catalogue, ClassMap
from burstcal.survey.inputs import Input
from burstcal.survey.profile import Profile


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
