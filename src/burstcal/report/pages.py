"""Self-contained HTML pages: no script, and nothing to fetch."""

import base64
import io
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from burstcal.errors import listed
from burstcal.report.numbers import estimate, interval_of, number, percent, small, value_of, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FILTERS = (number, whole, small, percent, estimate, value_of, interval_of, listed)
_DRAWING = threading.Lock()


def render(template: str, facts: Mapping[str, Any], figures: Mapping[str, "Figure"]) -> str:
    environment = Environment(
        loader=PackageLoader("burstcal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    drawn = {name: _as_address(figure) for name, figure in figures.items()}
    return environment.get_template(template).render(**facts, figures=drawn)


def _as_address(figure: "Figure") -> str:
    from matplotlib import rc_context

    svg = io.BytesIO()
    # The salt makes the same result give the same bytes. It is global, hence the lock.
    with _DRAWING, rc_context({"svg.hashsalt": "burstcal"}):
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
