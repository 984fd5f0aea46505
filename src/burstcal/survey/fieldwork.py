"""All that the tables and the exports need of a survey, apart from its scores."""

from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from burstcal.survey.effort import Effort, effort_from_images
from burstcal.survey.effort_doubts import with_doubts
from burstcal.survey.siting import origins_of, settle_sites, with_folders
from burstcal.survey.taxa import Taxa

# `zoned` says that the offset came with the time, which is then an instant.
IMAGE_FACTS = ("image", "sequence", "site", "camera", "deployment", "timestamp", "offset", "zoned")
SEQUENCE_FACTS = (
    *("sequence", "site", "camera", "deployment", "start", "end", "offset", "zoned"),
    *("n_images", "time_lapse", "in_effort", "most_boxes", "most_sure_boxes"),
)


@dataclass(frozen=True)
class Fieldwork:
    effort: Effort
    taxa: Taxa
    sequences: pl.LazyFrame  # SEQUENCE_FACTS
    images: pl.LazyFrame  # IMAGE_FACTS, sequence after sequence
    box_counts: pl.LazyFrame  # sequence, class, most_boxes, most_sure_boxes

    def resited(self, table: Effort | None, utc_offset: timedelta | None) -> "Fieldwork":
        """Under another table or another clock. The sequences stay as they were formed."""
        # The sites of a camera that moved came from a table, and say nothing of its rows.
        moved = pl.col("site").n_unique().over("camera") > 1
        site = pl.when(moved).then("camera").otherwise("site")
        images = with_folders(self.images.with_columns(site=site).collect(), table)
        siting = settle_sites(
            origins_of(images).with_columns(by_folder=False), table, utc_offset, self._is_class
        )
        images = siting.sited(images, corrected=True)
        firsts = images.filter(pl.col("sequence").is_first_distinct())
        facts = ["site", "deployment", "offset"]
        sequences = self.sequences.drop(facts).collect()
        sequences = sequences.join(
            firsts.select("sequence", *facts, "correction"), "sequence", maintain_order="left"
        ).with_columns(pl.col("start", "end") + pl.col("correction"))
        sequences = siting.with_effort(sequences).select(SEQUENCE_FACTS)
        settled = ["site"] if table else ["site", "deployment"]
        images = images.drop(settled).join(
            sequences.select("sequence", *settled), "sequence", maintain_order="left"
        )
        effort = siting.table or effort_from_images(sequences.lazy())
        return replace(
            self,
            effort=with_doubts(effort, sequences.lazy(), offset_given=utc_offset is not None),
            sequences=sequences.lazy(),
            images=images.select(IMAGE_FACTS).lazy(),
        )

    def _is_class(self, name: str) -> bool:
        return bool(self.taxa.catalogue.all_called(name))
