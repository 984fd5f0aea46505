"""A small project with drawn pictures, and a page on it."""

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from labelling_page import HOSTILE
from projects import standing

import burstcal
from burstcal.api.demo_review import demo_project
from burstcal.project.folder import open_project
from burstcal.project.headway import Snapshot


@dataclass
class Park:
    folder: Path
    truth: dict  # the classes in each image: here those that score high

    @classmethod
    def made_in(cls, place, sequences):
        """The demo's survey, with a hostile name for one species."""
        demo_project(place, 0, sequences)
        scores = json.loads((place / "simulated/scores.json").read_text())
        names = scores["classification_categories"] | {"3": HOSTILE}
        (place / "md.json").write_text(json.dumps(scores | {"classification_categories": names}))
        truth = {
            image["file"]: {
                names[box["classifications"][0][0]]
                for box in image["detections"]
                if box["conf"] > 0.7
            }
            for image in scores["images"]
        }
        inputs = {"images": "simulated/images", "deployments": "simulated/deployments.csv"}
        inputs = {name: place / path for name, path in inputs.items()}
        return cls(Path(burstcal.start(place / "md.json", place / "park", **inputs)), truth)

    def classes_in(self, images):
        return sorted({name for image in images for name in self.truth[image]}) or ["empty"]

    @property
    def looks(self):
        return standing(self.folder).looks

    def ask_for(self, *groups):
        """A batch of so many bursts with each guess, of those not yet asked for or answered."""
        project, now = open_project(self.folder), standing(self.folder)
        guesses = [guess for guess, size in groups for _ in range(size)]
        free = project.register.join(now.asked, "number", "anti").join(now.looks, "number", "anti")
        rows = free.select("sequence").tail(len(guesses)).with_row_index("place", 1)
        rows = project.with_images(rows).with_columns(
            guess=pl.Series(guesses, dtype=pl.String), chance=0.7, at_random=False, again=False
        )
        project.ledger.add_batch("page", "", rows, Snapshot(0))
