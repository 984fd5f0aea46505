"""Figures and report pages."""

from collections.abc import Mapping
from typing import Any

# What a command writes to its summary.json. All the wording is made from that alone.
Summary = Mapping[str, Any]
