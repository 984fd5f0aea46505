"""Typed decoding of JSON, with long lists a batch at a time."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Raw

from burstcal.errors import InputError
from burstcal.progress import track
from burstcal.tabular.source import Source

Item = TypeVar("Item")

_BATCH = 20_000
# Python writes these where JSON has no number.
_NOT_A_NUMBER = re.compile(rb'("\s*[:,]\s*|\d\s*,\s*|\[\s*)(?:NaN|-?Infinity)(?=\s*[,}\]])')


class Run(list[Raw]):
    """Entries as the one array that they form, which saves a pass to tell them apart."""


class BrokenRunError(Exception):
    """A run could not be decoded, and its entries must be taken one by one."""


def decode(source: Source, kind: type[Item]) -> Item:
    data = memoryview(source.data)[len(BOM_UTF8) if source.data.startswith(BOM_UTF8) else 0 :]
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except msgspec.DecodeError as error:
            if "invalid character" not in str(error):
                raise
            return msgspec.json.decode(_NOT_A_NUMBER.sub(rb"\1null", bytes(data)), type=kind)
    except RecursionError as error:
        raise InputError(f"{source.name} is nested too deeply. Export it again.") from error
    except msgspec.ValidationError as error:
        raise InputError(f"{source.name}: {error}. Export it again, unedited.") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = source.data.count(b"\n", 0, int(byte[1]) if byte else None) + 1
        raise InputError(
            f"{source.name}, line {line:,}: the JSON is cut short or damaged ({error}). Copy it "
            "again, or let the program that writes it finish."
        ) from error


def batches(source: Source, items: list[Raw], kind: type[Item]) -> Iterator[list[Item]]:
    """Decode a long list a part at a time, so that it is never in memory as Python objects."""
    if isinstance(items, Run):
        yield from (_whole_run(text, kind) for text in items)
        return
    decoder = msgspec.json.Decoder(kind, strict=False)
    starts = range(0, len(items), _BATCH)
    for start in track(starts, f"Reading {source.name}", len(starts)):
        batch: list[Item] = []
        try:
            batch.extend(map(decoder.decode, items[start : start + _BATCH]))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(
                f"{source.name}, entry {start + len(batch) + 1:,}: {error}. Correct that entry, "
                "or export the file again."
            ) from error
        yield batch


def _whole_run(text: Raw, kind: type[Item]) -> list[Item]:
    try:
        return msgspec.json.decode(text, type=list[kind], strict=False)  # type: ignore[valid-type]
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BrokenRunError from error


def entries(source: Source, items: list[Raw] | None, kind: type[Item]) -> list[Item]:
    return [item for batch in batches(source, items or [], kind) for item in batch]


def write_json(content: object, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n")
