"""The top level of every JSON format that we read, so that one pass serves all their readers."""

from typing import Any

import msgspec
from msgspec import Raw

from burstcal.tabular.documents import decode
from burstcal.tabular.source import Source


class Outline(msgspec.Struct):
    """The top-level keys of every JSON format that we read, still undecoded."""

    images: list[Raw] | None = None
    predictions: list[Raw] | None = None
    info: Any = None
    detection_categories: dict[str, str] | None = None
    classification_categories: dict[str, str] | None = None
    classification_category_descriptions: dict[str, str | None] | None = None
    annotations: list[Raw] | None = None
    categories: list[Raw] | None = None
    resources: list[Raw] | None = None
    taxonomic: Any = None
    checkpoint: Raw = Raw()
    instances: Raw = Raw()


def outline(source: Source) -> Outline:
    """The parts of a JSON source. Any other source has none."""
    if source.kind != "json":
        return Outline()
    if not isinstance(source.parsed, Outline):
        source.parsed = decode(source, Outline)
    return source.parsed
