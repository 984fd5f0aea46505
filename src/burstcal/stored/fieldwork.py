"""What a result keeps of its survey, so that no later command opens an input again."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import msgspec
import polars as pl

from burstcal.errors import Cure, InputError
from burstcal.options import ENCODING, DateOrder, TableSource, parse_offset
from burstcal.reading.effort_table import read_effort
from burstcal.results.record import Record
from burstcal.stored.legacy.fieldwork_v0 import fieldwork_from_tables
from burstcal.stored.versions import version_of
from burstcal.survey.classes import Catalogue
from burstcal.survey.effort import Effort, EffortData
from burstcal.survey.fieldwork import Fieldwork
from burstcal.survey.inputs import Input
from burstcal.survey.taxa import Taxa
from burstcal.tabular.documents import decode
from burstcal.tabular.source import Source

FORMAT_VERSION = 1
_FACTS = "survey.json"
_TABLES = {name: f"survey_{name}.parquet" for name in ("sequences", "images", "box_counts")}
_ROWS_IN_A_GROUP = 100_000


class _Facts(msgspec.Struct):
    format_version: int
    effort: EffortData
    catalogue: Catalogue


def write_fieldwork(fieldwork: Fieldwork, folder: Path) -> list[str]:
    """Returns the names of its files."""
    facts = _Facts(FORMAT_VERSION, EffortData.of(fieldwork.effort), fieldwork.taxa.catalogue)
    (folder / _FACTS).write_bytes(msgspec.json.encode(facts, order="deterministic"))
    for name, file in _TABLES.items():
        table: pl.LazyFrame = getattr(fieldwork, name)
        with (folder / file).open("wb") as sink:
            table.sink_parquet(
                sink, compression="lz4", statistics=False, row_group_size=_ROWS_IN_A_GROUP
            )
    return [_FACTS, *_TABLES.values()]


def read_fieldwork(folder: Path) -> Fieldwork | None:
    """None for a result of an earlier release."""
    if not (folder / _FACTS).is_file():
        return None
    source = Source(folder / _FACTS)
    version_of(source, FORMAT_VERSION)
    facts = decode(source, _Facts)
    tables = (pl.scan_parquet(folder / file, glob=False) for file in _TABLES.values())
    return Fieldwork(facts.effort.effort(), Taxa(facts.catalogue), *tables)


def fieldwork_of(
    record: Record,
    deployments: TableSource = None,
    encoding: str = ENCODING,
    date_order: DateOrder | None = None,
    utc_offset: str | None = None,
) -> Fieldwork:
    """That of a result, under the table of deployments and the offset from UTC, if given."""
    kept = record.fieldwork
    fieldwork = kept or fieldwork_from_tables(record)
    offset, inputs = parse_offset(utc_offset), record.summary.inputs
    table = fieldwork.effort if fieldwork.effort.source else None
    if deployments is not None:
        table = read_effort([_opened(deployments, inputs, encoding, date_order)])
        _refuse_late_correction(table, inputs)
    elif table is not None and (date_order or encoding != ENCODING):
        table = _table_among(inputs, encoding, date_order) or table
    elif table is None:
        left = [each for each in inputs if not kept or each.role == "labels"]
        table = _table_among(left, encoding, date_order)
    if kept and offset is None and (table is None or _is_same(table, kept.effort)):
        return kept
    return fieldwork.resited(table, offset)


def _is_same(table: Effort, kept: Effort) -> bool:
    known = all(each.sha256 for each in table.inputs)
    return table is kept or (known and table.inputs == kept.inputs)


def _opened(
    given: TableSource, inputs: list[Input], encoding: str, order: DateOrder | None
) -> Source:
    """A file that the run read is read in the same way, unless an option says otherwise."""
    known = {each.path: each for each in inputs if each.path}
    if isinstance(given, str | Path) and (before := known.get(str(Path(given).resolve()))):
        encoding = before.encoding if encoding == ENCODING else encoding
        order = order or before.date_order
    return Source(given, name="the deployments", encoding=encoding, date_order=order)


def _table_among(inputs: list[Input], encoding: str, order: DateOrder | None) -> Effort | None:
    """That of an earlier release's result, or of a package that came as labels."""
    tables = [each.path for each in inputs if each.role == "deployments" and each.path]
    packages = [each.path for each in inputs if each.format == "camtrap-dp" and each.path]
    paths = list(dict.fromkeys(tables or packages))
    if lost := [path for path in paths if not Path(path).exists()]:
        raise InputError(
            f"The deployments of this result were in {lost[0]}, which is no longer there.",
            Cure("Give its new place", "deployments"),
        )
    sources = [_opened(path, inputs, encoding, order) for path in paths]
    if tables:
        return read_effort(sources)
    with suppress(InputError):  # a package may have no dates
        return read_effort(sources) if sources else None
    return None


def _refuse_late_correction(table: Effort, inputs: list[Input]) -> None:
    """Clocks are corrected as the scores are read, so a table that comes later is too late."""
    corrects = (table.deployments["correction"] != timedelta(0)).any()
    if corrects and "deployments" not in [each.role for each in inputs]:
        raise InputError(
            f"{table.source} corrects a camera's clock, and this result was made without it.",
            Cure(
                "Run again with that table; your labels still count", "deployments", command="run"
            ),
        )
