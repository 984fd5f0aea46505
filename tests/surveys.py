"""Simulated surveys for the tests."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import burstcal
from burstcal.options import Reading
from burstcal.reading import loading
from burstcal.stats.arrays import expit
from burstcal.workers.pool import Workers

SETTINGS = {"sequences": 1500, "length": 3, "vary_length": True, "prevalence": 0.7, "signal": 5.0}
SETTINGS |= {"species": 3, "sites": 6, "cutoff": 0.01}


@dataclass(frozen=True)
class Survey:
    folder: Path
    scores: pl.DataFrame
    truth: pl.DataFrame
    labels: pl.DataFrame  # of a random 400

    @property
    def scores_path(self):
        return self.folder / "scores.csv"

    @property
    def labels_path(self):
        return self.folder / "some_labels.csv"

    def filled(self, sheet):
        """A sheet, or its path, with the truth typed into it."""
        if isinstance(sheet, Path):
            sheet = pl.read_csv(sheet, infer_schema=False)
        answers = self.truth.group_by("sequence").agg(pl.col("class").str.join("|"))
        return sheet.update(answers, on="sequence")

    def total(self, name):
        return int((self.truth["class"] == name).sum())


def some(labels, count, seed=0):
    chosen = labels["sequence"].unique().sort().sample(count, seed=seed)
    return labels.filter(pl.col("sequence").is_in(chosen.implode()))


def simulated_survey(folder, seed=0, **changes):
    made = burstcal.simulate(folder, seed=seed, **SETTINGS | changes)
    survey = Survey(folder, made.scores, made.truth, some(made.labels, 400))
    survey.labels.write_csv(survey.labels_path)
    return survey


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


def loaded(scores, **reading):
    return loading.load_survey(loading.score_sources(scores), Reading(**reading), Workers())


def pairs_of(survey):
    """The score of each image and class, as the models get it."""
    block = survey.blocks[0].load()
    rows = block.scores.filter(pl.col("class_index") < len(survey.classes))
    return {
        (block.images["image"][image], survey.classes[column]): float(expit(value))
        for image, column, value in rows.select("image_index", "class_index", "logit").rows()
    }


def megadetector_file(path, images, info=None):
    categories = {"detection_categories": {"1": "animal", "2": "person"}}
    categories["classification_categories"] = {"0": "deer", "7": "fox", "8": "boar"}
    path.write_text(json.dumps({"images": images, "info": info or {}} | categories))
    return path


def within_chance(misses, rate=0.05):
    return np.mean(misses) <= rate + 3 * np.sqrt(rate * (1 - rate) / len(misses))
