"""A sheet with drawn images, so that a newcomer can try the labelling page."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageFont

from burstcal.formats.folder import publish_file
from burstcal.survey.names import EMPTY, SEPARATOR
from burstcal.survey.simulator import SPECIES
from burstcal.workflows.demo import SURVEY
from burstcal.workflows.sample import sample
from burstcal.workflows.simulate import simulate

_SEQUENCES, _TO_LABEL = 400, 40
_SIZE = (960, 640)
_COATS = dict(zip(SPECIES, ("#a9763f", "#4a3b32", "#d2601a", "#9a9a9a"), strict=False))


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
                _drawing(animals, number, (step + 1) / (len(names) + 1)).save(draft, "JPEG")
    sample(folder / "scores.csv", _TO_LABEL, sheet, seed=seed)
    return sheet, images


def _drawing(animals: list[str], scene: int, progress: float) -> Image.Image:
    random, font = np.random.default_rng(scene), ImageFont.load_default(24)
    image = Image.new("RGB", _SIZE, "#b9cfc0")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 300, *_SIZE), "#6d8a4e")
    for x, foot in random.integers((0, 310), (_SIZE[0], 380), (9, 2)).tolist():
        pen.rectangle((x - 12, 0, x + 12, foot), "#5b4a38")
        pen.ellipse((x - 90, -70, x + 90, 110), "#3f6238")
    for name in animals:
        x, y, coat = 80 + 700 * progress, 390 + 45 * SPECIES.index(name), _COATS[name]
        for leg in (-55, -35, 35, 55):
            pen.line((x + leg, y, x + leg + 10 * np.sin(20 * progress + leg), y + 75), coat, 11)
        pen.ellipse((x - 80, y - 38, x + 80, y + 38), coat)
        pen.ellipse((x + 60, y - 66, x + 125, y - 18), coat)
        pen.text((x, y), name, "white", font, anchor="mm")
    if scene % 4 == 3:  # a night scene, to try the brightness on
        image = image.convert("L").point(lambda value: value // 4).convert("RGB")
        pen = ImageDraw.Draw(image)
    pen.rectangle((0, _SIZE[1] - 34, *_SIZE), "black")
    pen.text((12, _SIZE[1] - 31), "SIMULATED: a drawing, not a photograph", "white", font)
    return image
