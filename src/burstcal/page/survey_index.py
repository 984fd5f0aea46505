"""A project's sequences in memory, to be looked up by their permanent numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from burstcal.answers.label_file import LABEL_SCHEMA, LabelFile
from burstcal.page.media_folder import MediaFolder, files_of
from burstcal.project.folder import Project
from burstcal.reading.matching.vocabulary import Vocabulary
from burstcal.survey.classes import is_species
from burstcal.survey.names import CANNOT_TELL, EMPTY

_NO_FILE = LabelFile("", "", LABEL_SCHEMA.to_frame())


class SurveyIndex:
    def __init__(self, project: Project) -> None:
        self.project, survey, size = project, project.survey, pl.col("n_images").cast(pl.Int64)
        # A survey's images lie sequence after sequence.
        self.sequences = (
            survey.sequences.select("sequence", "site", "start", size, first=size.cum_sum() - size)
            .collect()
            .join(project.register.select("sequence", "number"), "sequence")
            .sort("number")
            .rechunk()
        )
        self._numbers = self.sequences["number"].to_numpy()
        self._images = survey.images.select("image").collect().to_series()
        self.media = MediaFolder(self._images, project.reading.images)
        self._vocabulary = Vocabulary(survey.catalogue, survey.classes, survey.class_map)
        self._meanings: dict[str, str | None] = {}

    def __contains__(self, number: int) -> bool:
        if not 0 < number <= self._numbers[-1]:
            return False
        return bool(self._numbers[np.searchsorted(self._numbers, number)] == number)

    def sequence(self, number: int) -> str:
        return str(self.sequences["sequence"][self._at(number)])

    def sites(self, numbers: Sequence[int] | pl.Series) -> pl.Series:
        return self.sequences["site"].gather(np.searchsorted(self._numbers, np.asarray(numbers)))

    def place(self, number: int) -> str:
        site, start = (self.sequences[name][self._at(number)] for name in ("site", "start"))
        return str(site) + (f" · {start:%Y-%m-%d %H:%M}" if start else "")

    def images(self, number: int) -> pl.Series:
        at = self._at(number)
        return self._images.slice(self.sequences["first"][at], self.sequences["n_images"][at])

    def files(self, number: int) -> list[str]:
        return files_of(self.images(number))

    def name_of(self, word: str) -> str:
        """The class that a person's word stands for now. A vague word stays as it is."""
        return self._meaning(word) or word

    def is_seen_class(self, word: str) -> bool:
        """It names what is there: it is not `empty`, `cannot tell` or vague."""
        return self._meaning(word) not in (None, EMPTY, CANNOT_TELL)

    def is_a_species(self, word: str) -> bool:
        return (name := self._meaning(word)) is not None and is_species(name)

    def _meaning(self, word: str) -> str | None:
        if word not in self._meanings:
            name = self._vocabulary.names_in(_NO_FILE, [word])[word][0]
            self._meanings[word] = None if name in self._vocabulary.meanings else name
        return self._meanings[word]

    def _at(self, number: int) -> int:
        return int(np.searchsorted(self._numbers, number))
