"""The result folder of `run` and `apply`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from burstcal.errors import InputError
from burstcal.fitting.model import Model
from burstcal.progress import track
from burstcal.results.record import Record
from burstcal.results.summary import SUMMARY_VERSION, Summary
from burstcal.stored import integrity
from burstcal.stored.fieldwork import read_fieldwork, write_fieldwork
from burstcal.stored.legacy.result_v2 import posterior_from
from burstcal.stored.manifest import SUMMARY, publish_result
from burstcal.stored.model_file import MODEL, read_model, write_model
from burstcal.stored.posterior_files import FILES, read_posterior, write_posterior
from burstcal.stored.sheet import About, write_sheet
from burstcal.stored.typed_answers import keep_typed_answers
from burstcal.stored.versions import version_of
from burstcal.tabular.csv_output import TIME_LAYOUT, unescaped, write_csv
from burstcal.tabular.documents import decode
from burstcal.tabular.publishing import settle
from burstcal.tabular.source import Source

REPORT, QUEUE = "report.html", "review_queue.csv"
TABLES = (
    "probabilities",
    "sequences",
    "images",
    "counts",
    "site_counts",
    "labels_used",
    "held_out",
)
_NUMBERS = "probability top_probability p_not_empty estimate lower upper expected weight"
_NUMBERS += " design_lower design_upper given_answers"
_COUNTS = "label n_images confirmed over_half from_0_8 round order batch"
# Any other column is text, so that the ids 001 and 1 stay apart.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(_NUMBERS.split(), pl.Float64),
    **dict.fromkeys(_COUNTS.split(), pl.Int64),
    **dict.fromkeys(["keep", "present", "time_lapse"], pl.Boolean),
}
_TIMES = ("start", "end", "timestamp")


def write_result(
    folder: Path, record: Record, queue: pl.LazyFrame, about: About, report: Callable[[], str]
) -> None:
    """`report` is called last, so that it can be drawn in the meantime."""
    # What these two hold goes into the new result, so they may be inputs.
    inputs = [
        each
        for each in record.summary.inputs
        if Path(each.path or "").name not in (QUEUE, "labels_used.csv")
    ]
    summary = msgspec.to_builtins(record.summary)
    with publish_result(folder, summary, inputs) as staged:
        with ThreadPoolExecutor(1) as pool:
            checksums = {}
            for name, table in track(record.tables.items(), "Writing", len(record.tables)):
                write_csv(table, staged / f"{name}.csv")
                checksums[f"{name}.csv"] = pool.submit(integrity.checksum, staged / f"{name}.csv")
            write_sheet(queue, about, staged / QUEUE)
            write_model(record.model, staged / MODEL)
            write_posterior(record.posterior, staged)
            of_survey = write_fieldwork(record.fieldwork, staged) if record.fieldwork else []
            for name in (MODEL, *FILES.values(), *of_survey):
                checksums[name] = pool.submit(integrity.checksum, staged / name)
        summary["checksums"] = {name: each.result() for name, each in checksums.items()}
        keep_typed_answers(folder / QUEUE)
        (staged / REPORT).write_text(report(), encoding="utf-8")


def read_result(folder: Path) -> Record:
    folder = folder.parent if folder.name in (MODEL, SUMMARY) else folder
    settle(folder)
    if not (folder / SUMMARY).is_file() or not (folder / MODEL).is_file():
        raise InputError(
            f"{folder} holds no result. Give a project, which `burstcal start` makes from the "
            "classifier's file, or the output folder of `burstcal run`."
        )
    summary, model = read_summary(folder), read_model(folder)
    names = [name for name in TABLES if name != "held_out" or "held_out.csv" in summary.files]
    tables = {name: _scan(folder / f"{name}.csv") for name in names}
    with reading_tables(folder):
        integrity.require_unchanged(folder, summary, tables)
        if FILES["pairs"] in summary.files:
            return Record(model, summary, tables, read_posterior(folder), read_fieldwork(folder))
        posterior = posterior_from(tables, [row.name for row in summary.tables.counts])
    return Record(model, summary, tables, posterior)


def read_summary(folder: Path) -> Summary:
    source = Source(folder / SUMMARY)
    version_of(source, SUMMARY_VERSION)
    try:
        summary = decode(source, Summary)
        _ = summary.asked
    except (InputError, msgspec.ValidationError) as error:
        raise _damaged(source, error.__cause__ or error) from error
    if not summary.files:
        raise _damaged(source, "it lists no `files`")
    return summary


def read_saved_model(path: Path) -> Model:
    """A model file, held against the summary of its result if it still lies in one."""
    model, checksums = read_model(path), {}
    with suppress(InputError):
        checksums = read_summary(path.parent).checksums
    if path.name in checksums:
        integrity.require_checksum(path, checksums[path.name])
    return model


def _damaged(source: Source, cause: object) -> InputError:
    return InputError(
        f"{source.name} was changed or damaged ({cause}). Run burstcal again, into a new folder."
    )


@contextmanager
def reading_tables(where: object) -> Iterator[None]:
    """A result's tables are read lazily, so a fault in one shows only when it is used."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"A table in {where} was changed after burstcal wrote it, perhaps saved from Excel "
            f"({str(error).splitlines()[0]}). Run burstcal again to restore it."
        ) from error


def _scan(path: Path) -> pl.LazyFrame:
    if not path.is_file():
        raise InputError(f"{path} is missing from the result. Run burstcal again to restore it.")
    table = pl.scan_csv(path, infer_schema=False, glob=False)
    with reading_tables(path.parent):
        return table.select(_typed(name) for name in table.collect_schema())


def _typed(name: str) -> pl.Expr:
    if name in _TIMES:
        return pl.col(name).str.to_datetime(TIME_LAYOUT, time_unit="us")
    if _TYPES.get(name) is pl.Boolean:
        return pl.col(name).replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
    if name in _TYPES:
        return pl.col(name).cast(_TYPES[name])
    return pl.col(name).map_batches(unescaped, pl.String, is_elementwise=True)
