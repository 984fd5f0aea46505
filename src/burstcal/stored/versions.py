"""Reading the format version of one of our JSON files."""

from msgspec import Struct

from burstcal.errors import InputError
from burstcal.tabular.documents import decode
from burstcal.tabular.source import Source


class _Versioned(Struct):
    format_version: int | None = None


def version_of(source: Source, newest: int) -> int:
    found = decode(source, _Versioned).format_version if source.kind == "json" else None
    if found is None:
        raise InputError(
            f"{source.name} was not written by burstcal. Pass what `burstcal run` wrote."
        )
    if found > newest:
        raise InputError(
            f"{source.name} has format version {found}, from a newer burstcal; this one reads "
            f"up to {newest}. Upgrade burstcal.",
            kind="newer-format",
        )
    return found
