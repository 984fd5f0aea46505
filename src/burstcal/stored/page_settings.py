"""What the labelling page remembers between launches. Losing it loses no answer."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from burstcal.errors import InputError
from burstcal.tabular.documents import decode, write_json
from burstcal.tabular.publishing import publish_file
from burstcal.tabular.source import Source


class PageSettings(Struct, frozen=True):
    format_version: int = 1
    keys: list[str | None] = []  # the classes on the number keys, from 1 up
    labellers: dict[str, str] = {}  # the name that was given on each account


def read_page_settings(path: Path) -> PageSettings:
    with suppress(InputError):
        return decode(Source(path), PageSettings)
    return PageSettings()


def write_page_settings(settings: PageSettings, path: Path) -> None:
    with publish_file(path) as draft:
        write_json(settings, draft)
