"""A project's sequences in memory, to be looked up by their permanent numbers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from burstcal.answers.label_file import LABEL_SCHEMA, LabelFile
from burstcal.page.bursts import Facts, ShownBursts
from burstcal.page.media_folder import MediaFolder
from burstcal.page.sound import Window, window_of
from burstcal.project.folder import Project
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.boxes import SHAPE
from burstcal.survey.names import CANNOT_TELL, EMPTY

TIME = "%Y-%m-%d %H:%M"
_NO_FILE = LabelFile("", "", LABEL_SCHEMA.to_frame())


class SurveyIndex(ShownBursts):
    def __init__(self, project: Project) -> None:
        self.survey, size = project.survey, pl.col("n_images").cast(pl.Int64)
        facts = ("sequence", "site", "start", "most_boxes", size)
        # A survey's images lie sequence after sequence.
        self.table = (
            self.survey.sequences.select(*facts, first=size.cum_sum() - size)
            .collect()
            .join(project.register.select("sequence", "number"), "sequence")
            .sort("number")
            .rechunk()
        )
        self._numbers = self.table["number"].to_numpy()
        self._images = self.survey.images.select("image").collect().to_series()
        self.media = MediaFolder(self._images, project.reading.images)
        survey = self.survey
        self._vocabulary = Vocabulary(survey.catalogue, survey.classes, survey.class_map)
        self._meanings: dict[str, str | None] = {}

    def __contains__(self, number: int) -> bool:
        if not 0 < number <= self._numbers[-1]:
            return False
        return bool(self._numbers[np.searchsorted(self._numbers, number)] == number)

    def sites(self, numbers: Sequence[int] | pl.Series) -> pl.Series:
        return self.table["site"].gather(np.searchsorted(self._numbers, np.asarray(numbers)))

    def sequence(self, number: int) -> str:
        return str(self._of(number, "sequence"))

    def place(self, number: int) -> str:
        site, start = self._of(number, "site"), self._of(number, "start")
        return f"{site} · {start:{TIME}}" if start else str(site)

    def most_boxes(self, number: int) -> int | None:
        return self._of(number, "most_boxes") or None

    def images(self, number: int) -> pl.Series:
        return self._images.slice(self._of(number, "first"), self._of(number, "n_images"))

    def window(self, number: int) -> Window | None:
        images = self.images(number)
        first, last = window_of(images[0]), window_of(images[-1])
        if first is None or last is None or len(self.files(number)) > 1:
            return None
        return Window(first.start, last.start - first.start + last.seconds)

    def about(self, number: int, *, hinted: bool) -> Facts:
        facts: Facts = {"sequence": self.sequence(number), "place": self.place(number)}
        if hinted:
            boxes = self._boxes([number]).select("image", "box").rows()
            facts["boxes"] = [self.picture(number, [image]) | {"box": box} for image, box in boxes]
        return facts

    def pictures(self, shown: list[tuple[int, str]], *, to_count: bool = False) -> list[Facts]:
        """That with the surest box of the class, or else of any. `to_count`, with the most."""
        boxes = self._boxes([number for number, _ in shown])
        of_sequence, pictures = boxes.partition_by("sequence", as_dict=True), []
        for number, name in shown:
            found = of_sequence.get((self.sequence(number),), boxes.clear()).to_dicts()
            found.sort(key=lambda each: each["class"] != name)
            images = [each["image"] for each in found]
            if to_count:
                images = [image for image, _ in Counter(images).most_common()]
            own = [each["box"] for each in found if each["image"] == images[0]]
            images = images or self.images(number)[:1].to_list()
            pictures.append(self.picture(number, images) | {"boxes": own})
        return pictures

    def name_of(self, word: str) -> str:
        return self._meaning(word) or word

    def is_seen_class(self, word: str) -> bool:
        return self._meaning(word) not in (None, EMPTY, CANNOT_TELL)

    def _boxes(self, numbers: list[int]) -> pl.DataFrame:
        """The surest first."""
        sequences = pl.Series(map(self.sequence, numbers), dtype=pl.String).implode()
        boxes = self.survey.boxes.filter(pl.col("sequence").is_in(sequences))
        boxes = boxes.sort("confidence", descending=True, maintain_order=True)
        return boxes.select("sequence", "image", "class", box=pl.concat_list(SHAPE)).collect()

    def _meaning(self, word: str) -> str | None:
        if word not in self._meanings:
            name = self._vocabulary.names_in(_NO_FILE, [word])[word][0]
            self._meanings[word] = None if name in self._vocabulary.meanings else name
        return self._meanings[word]

    def _of(self, number: int, column: str) -> Any:
        return self.table[column][int(np.searchsorted(self._numbers, number))]
