"""A sheet with drawn images, so that a newcomer can try the labelling page."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from burstcal.api.demo import SURVEY
from burstcal.api.sample import sample
from burstcal.api.simulate import simulate
from burstcal.labelling.drawings import drawing
from burstcal.survey.names import EMPTY, SEPARATOR
from burstcal.tabular.publishing import publish_file

_SEQUENCES, _TO_LABEL = 400, 40


def demo_sheet(output: Path, seed: int) -> tuple[Path, Path]:
    """The sheet and the folder of its images. An earlier one is taken up again."""
    folder = output / "simulated"
    sheet, images = folder / "sample.csv", folder / "images"
    if sheet.exists():
        return sheet, images
    survey = simulate(folder, seed=seed, **vars(replace(SURVEY, sequences=_SEQUENCES)))
    shown = dict(survey.image_labels.iter_rows())
    drawn = sample(folder / "scores.csv", _TO_LABEL, seed=seed).sheet
    for number, names in enumerate(drawn.select(pl.col("images").str.split(SEPARATOR)).to_series()):
        for step, name in enumerate(names):
            animals = [each for each in shown[name].split(SEPARATOR) if each != EMPTY]
            with publish_file(images / name) as draft:
                drawing(
                    animals, number % 4, (step + 1) / (len(names) + 1), night=number % 4 == 3
                ).save(draft, "JPEG")
    sample(folder / "scores.csv", _TO_LABEL, sheet, seed=seed)
    return sheet, images
