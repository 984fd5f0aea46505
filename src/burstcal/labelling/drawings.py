"""Drawings that stand in for the photographs of a simulated survey."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from burstcal.survey.simulator import SPECIES

_SIZE = (960, 640)


_COATS = dict(zip(SPECIES, ("#a9763f", "#4a3b32", "#d2601a", "#9a9a9a"), strict=False))


def drawing(animals: list[str], scene: int, progress: float) -> Image.Image:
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
