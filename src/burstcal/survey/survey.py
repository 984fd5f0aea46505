"""The survey as a value: all that later steps know of the images and their scores."""

from dataclasses import dataclass

import polars as pl

from burstcal.notices import Notice
from burstcal.survey.block import StoredBlock
from burstcal.survey.boxes import SHAPE, most_in_a_frame
from burstcal.survey.classes import Catalogue, ClassMap
from burstcal.survey.effort import Effort
from burstcal.survey.fieldwork import IMAGE_FACTS, SEQUENCE_FACTS, Fieldwork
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
    effort: Effort
    superseded: list[str]  # paths of the files whose every image a later file scores again
    root: str | None  # the folder at which the images' paths begin, where the files show it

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
    def fieldwork(self) -> Fieldwork:
        tables = self.sequences.select(SEQUENCE_FACTS), self.images.select(IMAGE_FACTS)
        counts = pl.concat(map(self._box_counts, self.blocks))
        return Fieldwork(self.effort, self.taxa, *tables, counts)

    @property
    def boxes(self) -> pl.LazyFrame:
        """image, sequence, class, confidence, x, y, width and height."""
        return pl.concat(
            block.boxes.scan()
            .join(
                block.images.scan().select("image", "sequence").with_row_index("image_index"),
                "image_index",
                maintain_order="left",
            )
            .select("image", "sequence", self._class, "confidence", *SHAPE)
            for block in self.blocks
        )

    @property
    def _class(self) -> pl.Expr:
        names = dict(enumerate([*self.classes, EMPTY, ANIMAL]))
        return pl.col("class_index").replace_strict(names, return_dtype=pl.String).alias("class")

    def _box_counts(self, block: StoredBlock) -> pl.LazyFrame:
        """Put off until it is read, so that only one block's are in memory."""

        def counts() -> pl.DataFrame:
            boxes = block.boxes.load()
            sequences = block.sequences.scan().select("sequence", "n_images").collect()
            owner = sequences["n_images"].cum_sum().search_sorted(boxes["image_index"], "right")
            found = most_in_a_frame(boxes.with_columns(index=owner), "index", "class_index")
            found = found.sort("index", "class_index")
            return found.select(
                sequences["sequence"].gather(found["index"]), self._class, "^most.*$"
            )

        schema = {"sequence": pl.String(), "class": pl.String()}
        return pl.defer(counts, schema=schema | dict.fromkeys(SEQUENCE_FACTS[-2:], pl.UInt16()))
