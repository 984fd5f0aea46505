"""Drawings that stand in for the photographs of a simulated survey."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from burstcal.page.media import Box

_WIDTH, _HEIGHT, _HORIZON = 1024, 680, 300
# Where each species starts, so that the commonest do not hide each other.
_LANES = (0.5, 0, 1, 0.15, 0.85, 0.05, 0.95, 0.1)
Point = tuple[float, float]


@dataclass(frozen=True)
class _Animal:
    """Seen from the side, facing right. Lengths are in pixels, from the middle of the body."""

    coat: str
    body: Point  # half its length and height
    legs: float
    head: tuple[float, float, float]  # its place and radius
    snout: float
    ears: float
    tail: tuple[float, float, float]  # its tip and thickness
    tip: str | None = None  # the colour of the tail's tip and of the cheek
    antlers: bool = False


_ANIMALS = {
    "deer": _Animal(
        "#a9763f", (88, 40), 135, (112, -92, 21), 30, 26, (-104, -4, 9), "#f1e6d2", True
    ),
    "boar": _Animal("#4a3b32", (95, 54), 88, (92, 2, 40), 52, 20, (-116, 18, 4)),
    "fox": _Animal("#d2601a", (62, 24), 70, (72, -24, 20), 28, 25, (-140, 18, 17), "#f7f0e6"),
    "badger": _Animal("#6f7175", (68, 31), 48, (72, 6, 22), 30, 8, (-92, 8, 8), "#f4f4f0"),
    "hare": _Animal("#b39a6b", (38, 27), 44, (40, -28, 16), 12, 48, (-44, -6, 9), "#ffffff"),
    "marten": _Animal("#57351f", (50, 15), 36, (58, -16, 13), 15, 11, (-112, -4, 10), "#f0d58c"),
    "lynx": _Animal("#c49a62", (62, 29), 92, (70, -28, 24), 6, 28, (-80, -16, 8), "#3a2f26"),
    "wolf": _Animal("#8d8a82", (80, 33), 104, (94, -30, 25), 36, 24, (-134, 46, 13), "#d9d5ca"),
}


def drawing(animals: list[str], site: int, progress: float, *, night: bool) -> Image.Image:
    """`progress` runs from 0 to 1 as the animals cross the picture."""
    image = _scene(site).copy()
    if night:
        image = _in_infrared(image, lambda value: 0.45 * value)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(18)
    for name in animals:
        figure, box = _figure(name, progress), box_of(name, progress)
        x, y = round(box[0] * _WIDTH), round(box[1] * _HEIGHT)
        coat = _in_infrared(figure, lambda value: 90 + 0.6 * value) if night else figure
        image.paste(coat, (x, y), figure)
        pen.text((x + figure.width / 2, y + figure.height + 12), name, "white", font, anchor="mm")
    pen.rectangle((0, _HEIGHT - 28, _WIDTH, _HEIGHT), "black")
    pen.text((12, _HEIGHT - 25), "SIMULATED: a drawing, not a photograph", "white", font)
    return image


def _in_infrared(image: Image.Image, shade: Callable[[int], float]) -> Image.Image:
    return image.convert("L").point(shade).convert("RGB")


def box_of(name: str, progress: float) -> Box:
    """Where `drawing` puts that animal."""
    width, height = _figure(name, progress).size
    lane = list(_ANIMALS).index(name)
    left = (0.02 + 0.3 * progress + 0.66 * _LANES[lane]) * (_WIDTH - width)
    return left / _WIDTH, (520 + 13 * lane - height) / _HEIGHT, width / _WIDTH, height / _HEIGHT


@cache
def _scene(site: int) -> Image.Image:
    random = np.random.default_rng(site)
    shades = Image.linear_gradient("L").resize((_WIDTH, _HEIGHT))
    image = ImageOps.colorize(shades, "#dfe9d8", "#4d6236", "#8ea566", midpoint=125)
    for bark, width, foot in (("#aebca4", 7, 0), ("#87977c", 11, 25), ("#55493a", 20, 70)):
        image = image.filter(ImageFilter.BoxBlur(1.5))
        pen = ImageDraw.Draw(image)
        for x, lean, lower in random.integers((0, -25, 0), (_WIDTH, 25, 30), (130 // width, 3)):
            y, top = _HORIZON + foot + lower, x + lean
            trunk = [(x - width, y), (top - width / 2, 0), (top + width / 2, 0), (x + width, y)]
            pen.polygon(trunk, bark)
    for x, y, size in random.integers((0, -30, 25), (_WIDTH, 45, 60), (70, 3)).tolist():
        pen.circle((x, y), size, ("#3f6238", "#4f7442", "#35552f")[size % 3])
    for x, y in random.integers((0, _HORIZON + 90), (_WIDTH, _HEIGHT), (260, 2)).tolist():
        for lean in (-5, 0, 6):
            pen.line((x, y, x + lean, y - y / 38), ("#5c7740", "#93a868")[x % 2], 2)
    return image


@cache
def _figure(name: str, progress: float) -> Image.Image:
    """Drawn at twice its size, so that its edges come out smooth."""
    animal, image = _ANIMALS[name], Image.new("RGBA", (800, 760))
    pen, (length, depth), (x, y, radius) = ImageDraw.Draw(image), animal.body, animal.head

    def limb(
        start: Point, end: Point, first: float, last: float, colour: str = animal.coat
    ) -> None:
        for across, down, size in np.linspace((*start, first), (*end, last), 30).tolist():
            pen.circle((400 + 2 * across, 400 + 2 * down), 2 * size, colour)

    for number, hip in enumerate((-0.72, -0.6, 0.55, 0.68)):
        stride = 0.25 * animal.legs * np.sin(9 * progress + 2.6 * number)
        limb((hip * length, 0), (hip * length + stride, animal.legs), depth / 2.6, 4.5)
    *tip, thickness = animal.tail
    limb((8 - length, -depth / 3), (tip[0], tip[1]), thickness / 2, thickness)
    limb((depth - length, 0), (length - depth, 0), depth, depth)
    limb((length - depth, 0), (x, y), 0.8 * depth, 0.8 * radius)
    limb((x, y), (x + radius / 2 + animal.snout, y + radius / 2), radius, radius / 3)
    for back in (0.7, 0.2):
        ear = x - back * radius
        limb((ear, y - radius / 2), (ear - animal.ears / 3, y - radius - animal.ears), 7, 2)
    for fork in (-24, 0, 24) * animal.antlers:
        limb((x, y - radius), (x + fork, y - radius - 56), 3, 1.5, "#5b4630")
    if animal.tip:
        limb((tip[0], tip[1]), (tip[0] - 6, tip[1] + 2), thickness, 0.7 * thickness, animal.tip)
        cheek = y + radius / 2
        limb((x, cheek), (x + animal.snout, cheek + 2), radius / 2.2, radius / 5, animal.tip)
    eye = x + radius / 2.5, y - radius / 5
    limb(eye, eye, 2.8, 2.8, "#15110d")
    return image.crop(image.getbbox()).reduce(2)
