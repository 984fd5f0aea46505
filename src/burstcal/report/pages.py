"""Self-contained HTML pages: no script, and nothing to fetch."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from burstcal.errors import counted, listed
from burstcal.report import numbers
from burstcal.report.figures import image_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FILTERS = (
    *(numbers.number, numbers.whole, numbers.small, numbers.percent, numbers.estimate),
    *(numbers.value_of, numbers.interval_of, numbers.spelled, numbers.spelled_ratio),
    numbers.spelled_total,
    listed,
    counted,
)


def render(template: str | Path, facts: Mapping[str, Any], figures: Mapping[str, "Figure"]) -> str:
    environment = Environment(
        loader=PackageLoader("burstcal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    drawn = {name: address_of(image_of(figure, "svg")) for name, figure in figures.items()}
    if isinstance(template, Path):
        return environment.from_string(template.read_text("utf-8")).render(**facts, figures=drawn)
    return environment.get_template(template).render(**facts, figures=drawn)


def address_of(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
